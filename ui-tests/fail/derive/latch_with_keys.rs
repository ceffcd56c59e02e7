use serde::{Deserialize, Serialize};
use torchpass::Input;

#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]
struct Keys {
    #[latch(once)]
    jump: bool,
}

fn main() {}
