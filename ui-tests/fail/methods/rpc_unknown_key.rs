use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host, anybody)]
    fn claim(&mut self, _: &mut Context) {}

    #[rpc(server)]
    fn restart(&mut self, _: &mut Context) {}
}

fn main() {}
