use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    fn claim<Prize>(&mut self, _: &mut Context, _: Prize) {}

    #[rpc(all)]
    fn say(&mut self, _: &mut Context, _: impl ToString) {}
}

fn main() {
    let _ = (Round::claim(1), Round::say(2));
}
