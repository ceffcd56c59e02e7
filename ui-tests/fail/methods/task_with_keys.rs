use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[host_task(restart)]
    async fn run(_: HostTask<Self>) {}
}

fn main() {}
