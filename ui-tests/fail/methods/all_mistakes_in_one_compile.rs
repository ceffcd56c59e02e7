use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(hots)]
    fn claim(&mut self, _: &mut Context) {}

    #[rpc(all)]
    fn say(&mut self, _: &mut Context, _: &str) {}

    #[host_task]
    fn run(_: HostTask<Self>) {}
}

fn main() {}
