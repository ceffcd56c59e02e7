//! The shapes that an RPC or a host task may take, and that each one is registered.
#![deny(warnings)]

use std::fmt::Display;

use serde::{Serialize, de::DeserializeOwned};
use torchpass::{Call, Context as Net, SnapshotReader, SnapshotWriter, prelude::*, sim::Cluster};

#[derive(Migratable, Default)]
struct Log {
    #[sync]
    lines: Vec<String>,
}

fn log(cx: &mut Context, line: impl Display) {
    let log = cx.get_mut(Ref::<Log>::system()).unwrap();
    log.lines.push(line.to_string());
}

mod elsewhere {
    use super::*;

    #[torchpass::methods]
    impl Log {
        /// Docs and visibility move to the sender.
        #[rpc(host)]
        pub fn patterns(&mut self, cx: &mut Net<'_>, (a, b): (u8, u8), mut sum: u8, _: bool) {
            sum += a + b;
            self.lines.push(format!("patterns {sum} {}", cx.is_host()));
        }

        #[torchpass::rpc(host, anyone)]
        pub(super) fn r#move(&mut self, _: &Context, to: Option<Ref<Self>>) -> Result<(), impl Display + use<>> {
            self.lines.push("move".into());
            to.map(drop).ok_or("nowhere")
        }

        #[cfg(any())]
        #[rpc(host)]
        pub fn per_platform(&mut self, _: &mut Context, _: Missing) {}

        #[cfg(all())]
        #[rpc(host)]
        pub fn per_platform(&mut self, _: &mut Context) {
            self.lines.push("per platform".into());
        }
    }
}

/// More blocks are fine while they declare nothing.
#[torchpass::methods]
impl Log {
    fn sorted(&self) -> Vec<String> {
        let mut lines = self.lines.clone();
        lines.sort();
        lines
    }
}

trait Item: Display + Default + Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl Item for u8 {}

#[derive(Migratable, Default)]
struct Pool<T: Item, const SIZE: usize> {
    #[sync]
    items: Vec<T>,
}

#[torchpass::methods]
impl<T, const SIZE: usize> Pool<T, SIZE>
where
    T: Item,
{
    #[rpc(host)]
    fn add(&mut self, cx: &mut Context, item: T) {
        log(cx, format!("generic {item} {SIZE}"));
        self.items.push(item);
    }

    #[host_task]
    async fn start(task: HostTask<Self>) {
        task.with(|_, cx| log(cx, "generic task")).await;
    }
}

#[derive(Default)]
struct ByHand;

#[torchpass::methods]
impl Migratable for ByHand {
    fn write_snapshot(&self, _: &mut SnapshotWriter) {}

    fn read_snapshot(&mut self, _: &mut SnapshotReader) {}
}

impl MigratableHooks for ByHand {}

#[torchpass::methods]
impl ByHand {
    #[rpc(host)]
    fn poke(&self, cx: &mut Context) {
        log(cx, "by hand");
    }
}

fn main() {
    let game = || {
        let game = Game::new("shapes", "1").system::<Log>();
        game.system::<Pool<u8, 4>>().system::<ByHand>()
    };
    let mut cluster = Cluster::new(1, game);
    let [_, player] = cluster.start();

    let mut cx = cluster.cx(player);
    let calls: [Call<Log>; 3] = [Log::patterns((1, 2), 3, true), Log::r#move(None), Log::per_platform()];
    for call in calls {
        cx.send(Ref::system(), call);
    }
    cx.send(Ref::system(), Pool::<u8, 4>::add(7));
    cx.send(Ref::system(), ByHand::poke());
    drop(cx);
    cluster.run_for(Duration::from_secs(1));

    let lines = cluster.cx(player).get(Ref::<Log>::system()).unwrap().sorted();
    assert_eq!(lines, ["by hand", "generic 7 4", "generic task", "move", "patterns 6 true", "per platform"]);
}
