use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    fn claim(&mut self, _prize: u32) {}

    #[rpc(host)]
    fn restart(&mut self) {}
}

fn main() {
    let _ = Round::claim(1);
}
