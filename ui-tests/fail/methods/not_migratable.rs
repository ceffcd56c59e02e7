use torchpass::prelude::*;

#[derive(Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    fn claim(&mut self, _: &mut Context) {}

    #[rpc(all)]
    fn cheer(&mut self, _: &mut Context) {}
}

fn main() {
    let _ = (Round::claim(), Round::cheer());
}
