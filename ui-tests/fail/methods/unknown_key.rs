use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods(host)]
impl Round {}

fn main() {}
