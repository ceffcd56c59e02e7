//! Bugs that the campaign found, each cut down to a story.

use torchpass::{RequestError, prelude::*, sim::Cluster};

#[derive(Migratable, Default)]
struct Shop {
    #[sync]
    sales: u32,
    #[local]
    hooks: Vec<&'static str>,
}

const SHOP: Ref<Shop> = Ref::system();

#[torchpass::methods]
impl Shop {
    #[rpc(host)]
    fn buy(&mut self, _: &mut Context) {
        self.sales += 1;
    }

    #[rpc(host)]
    fn haggle(&mut self, _: &mut Context) -> Result<(), &'static str> {
        Err("no")
    }
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
struct Spark;

#[torchpass::check]
impl MigratableHooks for Spark {
    fn on_spawn(&mut self, cx: &mut Context) {
        cx.get_mut(SHOP).unwrap().hooks.push("spawn");
    }

    fn on_despawn(&mut self, cx: &mut Context) {
        cx.get_mut(SHOP).unwrap().hooks.push("despawn");
    }
}

fn cluster() -> Cluster {
    Cluster::new(1, || {
        Game::new("shop", "1").system::<Shop>().component::<Spark>()
    })
}

fn failures(cluster: &Cluster, player: PlayerId) -> Vec<&RequestError> {
    let events = cluster.events(player).iter();
    events
        .filter_map(|event| match event {
            Event::RequestFailed { error, .. } => Some(error),
            _ => None,
        })
        .collect()
}

#[test]
fn an_object_that_comes_and_goes_inside_one_hook_gets_both_of_its_own() {
    let mut cluster = cluster();
    let host = cluster.host();
    let mut cx = cluster.cx(host);
    cx.with(SHOP, |_, cx| {
        let spark = cx.spawn(Spark);
        cx.despawn(spark);
    });
    assert_eq!(cx.get(SHOP).unwrap().hooks, ["spawn", "despawn"]);
}

#[test]
fn a_host_that_loses_a_merge_hears_of_its_failed_request_once() {
    let mut cluster = cluster();
    let [host, a, _] = cluster.start();
    cluster.network().isolate(host);
    cluster.cx(host).send(SHOP, Shop::haggle());
    cluster.run_until(|cluster| cluster.session(a).is_host());
    cluster.network().heal();
    cluster.assert_agreement();
    cluster.run_for(Duration::from_secs(2));
    assert_eq!(failures(&cluster, host).len(), 1);
}

#[test]
fn a_request_made_at_the_end_of_a_long_load_is_not_given_up_on() {
    let mut cluster = cluster();
    let [host, a] = cluster.start();
    cluster.hang(a);
    cluster.run_for(Duration::from_secs(12));
    cluster.cx(a).send(SHOP, Shop::buy());
    cluster.resume(a);
    cluster.run_for(Duration::from_secs(2));
    assert!(failures(&cluster, a).is_empty());
    assert_eq!(cluster.cx(host).get(SHOP).unwrap().sales, 1);
}
