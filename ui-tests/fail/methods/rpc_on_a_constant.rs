use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    const PRIZE: u32 = 1;
}

fn main() {
    let _ = Round::PRIZE;
}
