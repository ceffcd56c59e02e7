use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    fn claim(&mut self, _: &mut Context) {}

    #[rpc(all)]
    fn claim(&mut self, _: &mut Context, _prize: u32) {}
}

fn main() {
    let _ = Round::claim();
}
