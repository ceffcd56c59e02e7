//! Calls to chosen players.

use torchpass::{RequestError, sim::Cluster};

use crate::{farm::*, story::*};

#[test]
fn team_chat_reaches_the_team_once_and_nobody_else_through_a_change_of_host() {
    each_link_and_way(game, |mut cluster, going| {
        let [h, a, b, c, d, outsider] = cluster.gather();
        cluster.network().tap(outsider);
        cluster
            .cx(c)
            .send_to([a, c, d, d], FARM, Farm::say("flank left".into()));
        cluster.run_for(TICK * 2);
        assert_eq!(cluster.log(h), [""; 0]);
        cluster.go(h, going);
        cluster.await_successor(h);

        assert_eq!(
            [a, b, c, d, outsider].map(|it| cluster.log(it).len()),
            [1, 0, 1, 1, 0]
        );
        assert!(!cluster.was_sent(outsider, "flank left"));
    });
}

#[test]
fn what_a_call_to_chosen_players_writes_is_undone_whoever_hosts() {
    let mut cluster = Cluster::new(1, game);
    let [h, a, b] = cluster.gather();
    cluster.cx(b).send_to([h, a], FARM, Farm::cheer());
    cluster.settle();
    assert_eq!(
        [h, a, b].map(|it| cluster.farm(it, |farm| (farm.log.len(), farm.cheers))),
        [(1, 0), (1, 0), (0, 0)]
    );
}

#[test]
fn the_sender_hears_of_a_chosen_player_who_is_away_and_of_the_wrong_kind_of_call() {
    let mut cluster = Cluster::new(1, game);
    let [h, a, b] = cluster.gather();
    cluster.leave(b);
    cluster.settle();
    cluster
        .cx(a)
        .send_to([h, b], FARM, Farm::say("hello".into()));
    cluster.cx(a).send_to([h], FARM, Farm::celebrate());
    cluster.settle();

    assert_eq!(cluster.log(h), ["hello"]);
    assert!(
        matches!(cluster.failures(a)[..], [RequestError::PlayerAway(away), RequestError::BadArguments(_)] if away == b)
    );
}
