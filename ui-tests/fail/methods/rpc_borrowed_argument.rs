use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(all)]
    fn say(&mut self, _: &mut Context, _text: &str) {}
}

fn main() {
    let _ = Round::say("hello");
}
