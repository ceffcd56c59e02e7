use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    #[host_task]
    fn claim(&mut self, _: &mut Context) {}
}

fn main() {}
