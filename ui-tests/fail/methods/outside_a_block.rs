use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

impl Round {
    #[rpc(host)]
    fn claim(&mut self, _: &mut Context, _prize: u32) {}

    #[host_task]
    async fn run(_: HostTask<Self>) {}
}

fn main() {
    let _ = Round::claim(1);
}
