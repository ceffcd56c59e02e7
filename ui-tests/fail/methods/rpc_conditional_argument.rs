use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    fn claim(&mut self, _: &mut Context, #[cfg(debug_assertions)] _cheat: bool) {}
}

fn main() {}
