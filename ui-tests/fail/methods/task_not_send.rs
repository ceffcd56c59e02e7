use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[host_task]
    async fn run(task: HostTask<Self>) {
        let shared = std::rc::Rc::new(1);
        task.sleep(Duration::ZERO).await;
        drop(shared);
    }
}

fn main() {}
