use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Pool<T>(Vec<T>);

#[torchpass::methods]
impl Pool<u32> {
    #[host_task]
    async fn refill(_: HostTask<Self>) {}
}

#[derive(Migratable, Default)]
struct Shop<T>(Vec<T>);

#[torchpass::methods]
impl<T: Default + Send + Sync + ToString + 'static> Shop<T> {
    #[host_task]
    async fn restock(_: HostTask<Self>) {}
}

fn main() {}
