use serde::{Deserialize, Serialize};
use torchpass::Input;

#[derive(Input, Serialize, Deserialize, Clone, PartialEq)]
struct Keys {
    #[latch]
    jump: bool,
}

fn main() {}
