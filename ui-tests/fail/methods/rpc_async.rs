use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    async fn claim(&mut self, _: &mut Context<'_>) {}
}

fn main() {}
