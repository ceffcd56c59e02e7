//! Handles to the objects of a level that comes and goes.

use torchpass::{prelude::*, sim::Cluster};

use crate::{
    handles::{Body, Unit, body},
    support::settle,
};

#[derive(Migratable, Default)]
struct Hunter {
    #[sync(owner)]
    prey: Option<Body>,
    #[sync]
    home: Option<Body>,
}

fn cluster() -> Cluster {
    Cluster::new(1, || {
        Game::new("hunt", "1")
            .player::<Hunter>()
            .component::<Unit>()
    })
}

fn load(cluster: &mut Cluster, players: &[PlayerId]) {
    settle(cluster);
    for &player in players {
        cluster.cx(player).place("deer", Unit::numbered(1));
    }
    settle(cluster);
}

/// Points both of a player's handles at the deer.
fn aim(cluster: &mut Cluster, host: PlayerId, hunter: PlayerId) {
    cluster
        .cx(hunter)
        .with(Ref::player(hunter), |it: &mut Hunter, cx| {
            it.prey = Some(body(cx, 1));
        });
    cluster
        .cx(host)
        .with(Ref::player(hunter), |it: &mut Hunter, cx| {
            it.home = Some(body(cx, 1));
        });
    settle(cluster);
}

#[track_caller]
fn assert_aimed(cluster: &mut Cluster, hunter: PlayerId) {
    for player in cluster.players() {
        let cx = cluster.cx(player);
        let it = cx.get(Ref::<Hunter>::player(hunter)).unwrap();
        assert_eq!(
            [it.prey, it.home],
            [Some(body(&cx, 1)); 2],
            "on {player:.8}"
        );
    }
}

#[test]
fn an_owners_handle_resolves_once_it_has_loaded_the_level_that_a_rollback_brought_back() {
    let mut cluster = cluster();
    let players @ [host, heir, hunter] = cluster.start();
    cluster.cx(host).set_level("wood".into());
    load(&mut cluster, &players);
    aim(&mut cluster, host, hunter);

    cluster.network().cut_one_way(host, heir);
    cluster.cx(host).set_level("cave".into());
    cluster.run_until(|cluster| cluster.cx(hunter).level() == Some(&"cave".into()));
    cluster.crash(host);
    cluster.run_until(|cluster| cluster.cx(hunter).host() == heir);
    load(&mut cluster, &[hunter]);

    assert_aimed(&mut cluster, hunter);
}
