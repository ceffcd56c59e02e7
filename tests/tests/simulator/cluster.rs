//! The harness that games get: it replays, and its checks can fail.

use std::time::Duration;

use torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Migratable, Default)]
#[migratable(hooks)]
struct Clock {
    #[sync]
    ticks: u32,
    #[sync]
    motto: String,
    #[sync(hidden)]
    seed: u64,
}

#[torchpass::check]
impl MigratableHooks for Clock {
    fn on_host_update(&mut self, _: &mut Context, _: Duration) {
        self.ticks += 1;
        self.seed += 1;
    }
}

#[derive(Migratable, Default)]
struct Pawn {
    #[sync(owner)]
    x: u32,
}

fn cluster(seed: u64) -> Cluster {
    Cluster::new(seed, || {
        Game::new("clock", "1").system::<Clock>().player::<Pawn>()
    })
}

fn clock<'a>(cx: &'a mut Context) -> &'a mut Clock {
    cx.get_mut(Ref::system()).unwrap()
}

#[test]
fn a_seed_replays_byte_for_byte() {
    let story = |seed| {
        let mut cluster = cluster(seed);
        cluster
            .network()
            .set_conditions(Conditions::default().loss(0.2).jitter(SECOND / 20));
        let [host, _, last] = cluster.start();
        cluster.network().tap(last);
        cluster.crash(host);
        cluster.assert_agreement();
        (
            cluster.network().take_tapped(last),
            cluster.take_events(last),
        )
    };
    assert_eq!(story(1), story(1));
    assert_ne!(story(1), story(2));
}

#[test]
fn agreement_waits_for_what_a_client_has_just_written() {
    let mut cluster = cluster(1);
    let [_, a, b] = cluster.start();
    cluster.cx(a).get_mut(Ref::<Pawn>::player(a)).unwrap().x = 5;
    cluster.assert_agreement();
    assert_eq!(cluster.cx(b).get(Ref::<Pawn>::player(a)).unwrap().x, 5);
}

#[test]
#[should_panic(expected = r#"`Clock.motto` on system is "mine", and should be """#)]
fn a_disagreement_names_the_type_and_the_field() {
    let mut cluster = cluster(1);
    let [_, a] = cluster.start();
    clock(&mut cluster.cx(a)).motto = "mine".to_owned();
    cluster.assert_agreement();
}

#[test]
#[should_panic(expected = "not all following one host")]
fn two_sides_of_a_split_do_not_agree() {
    let mut cluster = cluster(1);
    let [host, a] = cluster.start();
    cluster.network().cut(host, a);
    cluster.assert_agreement();
}

#[test]
#[should_panic(expected = "cluster with seed 42")]
fn a_wait_that_never_ends_fails_with_the_seed() {
    let mut cluster = cluster(42);
    cluster.host();
    cluster.run_until(|cluster| cluster.hosts().is_empty());
}

#[test]
fn a_hung_host_keeps_its_role_and_a_frozen_one_loses_it() {
    let mut cluster = cluster(1);
    let [host, a, _] = cluster.start();
    cluster.hang(host);
    cluster.run_for(SECOND * 5);
    assert_eq!(cluster.hosts(), [host]);
    cluster.freeze(host);
    cluster.run_for(SECOND * 5);
    cluster.resume(host);
    cluster.assert_agreement();
    assert_eq!(cluster.hosts(), [a]);
}

#[test]
fn a_host_that_quits_hands_over_and_one_that_crashes_does_not() {
    let mut cluster = cluster(1);
    let [host, a, b, _] = cluster.start();
    cluster.quit(host);
    assert!(cluster.run_until(|cluster| cluster.hosts() == [a]) < SECOND / 10);
    cluster.assert_agreement();
    cluster.crash(a);
    assert!(cluster.run_until(|cluster| cluster.hosts() == [b]) > SECOND);
    cluster.restart(a);
    cluster.assert_agreement();
    assert_eq!(cluster.players().len(), 3);
}
