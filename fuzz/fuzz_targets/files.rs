#![no_main]

use torchpass_fuzz::{seed, trials};

libfuzzer_sys::fuzz_target!(init: seed("files", trials::real_saved_games()), |input: &[u8]| trials::saved_game(input));
