//! What the fuzz targets run. All but the tickets' trial is shared with the tests.

#[path = "../../tests/tests/bad_input/game.rs"]
mod game;
pub mod tickets;
#[path = "../../tests/tests/bad_input/trials.rs"]
pub mod trials;

use std::{fs, path::Path};

/// Adds real inputs to a target's corpus. They are made afresh, so they follow the wire format.
pub fn seed(target: &str, inputs: Vec<Vec<u8>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("corpus")
        .join(target);
    fs::create_dir_all(&corpus).expect("the corpus folder can be made");
    for (number, input) in inputs.iter().enumerate() {
        fs::write(corpus.join(format!("real-{number}")), input).expect("a seed can be written");
    }
}
