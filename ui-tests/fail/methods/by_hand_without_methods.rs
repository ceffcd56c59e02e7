use torchpass::{SnapshotReader, SnapshotWriter, prelude::*};

#[derive(Default)]
struct Round;

impl Migratable for Round {
    fn write_snapshot(&self, _: &mut SnapshotWriter) {}

    fn read_snapshot(&mut self, _: &mut SnapshotReader) {}
}

#[torchpass::methods]
impl Round {
    #[host_task]
    async fn run(_: HostTask<Self>) {}
}

fn main() {}
