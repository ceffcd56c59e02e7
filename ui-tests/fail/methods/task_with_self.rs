use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[host_task]
    async fn run(&mut self) {}
}

fn main() {}
