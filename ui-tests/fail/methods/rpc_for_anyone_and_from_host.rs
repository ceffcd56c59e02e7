use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host, anyone, from_host)]
    fn claim(&mut self, _: &mut Context) {}
}

fn main() {}
