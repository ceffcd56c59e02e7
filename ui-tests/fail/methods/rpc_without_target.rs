use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc]
    fn claim(&mut self, _: &mut Context) {}
}

fn main() {
    let _ = Round::claim();
}
