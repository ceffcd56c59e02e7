use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[host_task]
    async fn run(_: HostTask<Self>, _rounds: u32) {}
}

fn main() {}
