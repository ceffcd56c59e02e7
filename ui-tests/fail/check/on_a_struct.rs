#[torchpass::check]
pub struct Round;

fn main() {}
