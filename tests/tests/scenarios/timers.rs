//! A timer keeps its arguments to itself, and waits for whoever it is for.

use torchpass::{prelude::*, sim::Cluster};

use crate::{farm::*, story::*};

#[test]
fn only_heirs_are_sent_a_timers_arguments() {
    each_link_and_way(game, |mut cluster, going| {
        let [h, a, _, _, outsider] = cluster.gather();
        cluster.network().tap(outsider);
        cluster
            .cx(h)
            .send_after(secs(15), FARM, Farm::announce("the traitor is you".into()));
        cluster.migrate(going);
        assert!(!cluster.was_sent(outsider, "traitor"));

        cluster.run_until(|cluster| !cluster.log(outsider).is_empty());
        assert_eq!(cluster.log(a), ["the traitor is you"]);
    });
}

#[test]
fn a_timer_for_an_owner_who_has_gone_fires_once_when_they_return() {
    for delay in [secs(0), secs(15)] {
        each_link_and_way(game, |mut cluster, going| {
            let [h, _, _, friend] = cluster.gather();
            cluster.go(friend, going);
            cluster
                .cx(h)
                .send_after(delay, Ref::player(friend), Farmer::receive(1));
            cluster.idle_for(secs(20));
            let host = cluster.migrate(going);

            cluster.restart(friend);
            cluster.settle();
            assert_eq!(
                cluster.read(host, Ref::player(friend), |it: &Farmer| it.gifts),
                1
            );
        });
    }
}

#[test]
fn a_gift_that_is_on_its_way_at_a_save_arrives_once_after_the_load() {
    for ticks in 0..12 {
        let mut cluster = Cluster::new(1, game);
        cluster
            .network()
            .set_conditions(torchpass::sim::Conditions::default().latency(millis(50)));
        let [h, friend] = cluster.gather();
        cluster.cx(h).send(Ref::player(friend), Farmer::receive(1));
        cluster.run_for(ticks * TICK);
        let saved = cluster.session(h).capture().unwrap();

        cluster.crash(friend);
        let load = |config| Session::host_saved(game(), &saved, config);
        cluster.relaunch(h, Config::default(), load).unwrap();
        cluster.restart(friend);
        cluster.settle();
        assert_eq!(
            cluster.read(h, Ref::player(friend), |it: &Farmer| it.gifts),
            1,
            "after {ticks} ticks"
        );
    }
}

#[test]
fn a_timer_that_fired_on_both_sides_of_a_long_split_reaches_its_owner_once() {
    let mut cluster = Cluster::new(1, game);
    let [h, guest] = cluster.gather();
    cluster
        .cx(h)
        .send_after(secs(20), Ref::player(guest), Farmer::receive(1));
    cluster.settle();
    cluster.network().isolate(guest);
    cluster.idle_for(secs(600));
    cluster.network().heal();
    cluster.settle();
    assert_eq!(
        cluster.read(h, Ref::player(guest), |it: &Farmer| it.gifts),
        1
    );
}
