#[torchpass::methods]
fn main() {}
