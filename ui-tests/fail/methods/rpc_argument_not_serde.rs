use torchpass::prelude::*;

struct Prize;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    fn claim(&mut self, _: &mut Context, _count: u8, _prize: Prize) {}
}

fn main() {
    let _ = Round::claim(1, Prize);
}
