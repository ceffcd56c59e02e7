use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    fn score(&mut self, _: &mut Context) -> u32 {
        1
    }
}

fn main() {
    let _ = Round::score();
}
