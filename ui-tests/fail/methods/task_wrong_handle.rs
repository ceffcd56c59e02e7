use torchpass::{Task, prelude::*};

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[host_task]
    async fn run(_: Task) {}
}

fn main() {}
