use serde::{Deserialize, Serialize};
use torchpass::Input;

#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]
#[latch]
struct Keys {
    jump: bool,
}

fn main() {}
