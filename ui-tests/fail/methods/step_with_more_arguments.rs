use serde::{Deserialize, Serialize};
use torchpass::prelude::*;

#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]
struct Keys;

#[derive(Migratable, Default)]
struct Ship;

#[torchpass::methods]
impl Ship {
    #[input]
    fn fly(&mut self, _: &mut Context, _: &Keys, _: Duration, _: u8) {}
}

fn main() {}
