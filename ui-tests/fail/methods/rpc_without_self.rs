use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    fn claim(_: &mut Context) {}
}

fn main() {
    let _ = Round::claim();
}
