#[torchpass::check(hots)]
fn main() {}
