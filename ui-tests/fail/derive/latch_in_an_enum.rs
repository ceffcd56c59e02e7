use serde::{Deserialize, Serialize};
use torchpass::Input;

#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]
enum Keys {
    #[default]
    Idle,
    #[latch]
    Jump,
}

fn main() {}
