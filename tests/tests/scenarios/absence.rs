//! Players last as long as the world.

use torchpass::{Snapshot, prelude::*, sim::Cluster};

use crate::{farm::*, story::*};

fn owned(cluster: &mut Cluster, owner: PlayerId, orphan: Orphan) -> Ref<Crop> {
    let mut cx = cluster.cx(cluster.current_host());
    let crop = cx.spawn(Crop::default());
    cx.set_owner(crop, Some(owner), orphan);
    crop
}

/// Saves the game and ends it, and has the same host load it.
fn reload(cluster: &mut Cluster) {
    let host = cluster.current_host();
    let saved: Snapshot = cluster.session(host).capture().unwrap();
    cluster
        .players()
        .into_iter()
        .for_each(|player| cluster.crash(player));
    let load = |config| Session::host_saved(game(), &saved, config);
    cluster.relaunch(host, Config::default(), load).unwrap();
}

#[test]
fn a_friend_who_is_away_for_twenty_minutes_finds_their_bag() {
    each_way(|going| {
        let mut cluster = Cluster::new(1, game);
        let players @ [_, _, friend] = cluster.gather();
        cluster.fill_bags(&players);
        cluster.go(friend, going);
        cluster.idle_for(secs(600));
        cluster.migrate(going);
        reload(&mut cluster);
        cluster.idle_for(secs(1200));

        cluster.restart(friend);
        assert_eq!(cluster.whole_bags(&players), 3);
        assert_eq!(
            cluster.cx(friend).absent_players().collect::<Vec<_>>(),
            [players[0]]
        );
    });
}

#[test]
fn after_a_load_an_absent_friends_cart_is_free_in_five_minutes_and_held_objects_wait() {
    let mut cluster = Cluster::new(1, game);
    let [h, friend] = cluster.gather();
    let objects = [Orphan::Unowned, Orphan::Hold].map(|orphan| owned(&mut cluster, friend, orphan));
    reload(&mut cluster);
    let other = cluster.join();
    cluster.idle_for(secs(290));
    assert_eq!(objects.map(|it| cluster.cx(h).owner(it)), [Some(friend); 2]);

    cluster.migrate(Going::Crashes);
    cluster.idle_for(secs(10));
    assert_eq!(
        objects.map(|it| cluster.cx(other).owner(it)),
        [None, Some(friend)]
    );
}

#[test]
fn a_lost_players_place_in_a_full_game_is_held_for_a_minute() {
    for lost in [0, 2] {
        let mut cluster = Cluster::new(1, game);
        cluster.set_config(|| Config::default().max_players(3));
        let players: [PlayerId; 3] = cluster.gather();
        let knock = |cluster: &mut Cluster| {
            cluster.join_with(game(), &cluster.ticket(players[1]), Config::default())
        };
        cluster.freeze(players[lost]);
        cluster.run_for(secs(12));
        let stranger = knock(&mut cluster);
        assert_eq!(cluster.ending(stranger), EndReason::Full);

        cluster.resume(players[lost]);
        cluster.settle();
        assert_eq!(cluster.cx(players[1]).players().len(), 3);

        cluster.crash(players[lost]);
        cluster.idle_for(secs(72));
        cluster.join();
    }
}

#[test]
fn a_game_can_forget_an_absent_player_and_no_other() {
    let mut cluster = Cluster::new(1, game);
    let players @ [h, a, b] = cluster.gather();
    cluster.fill_bags(&players);
    let horse = owned(&mut cluster, b, Orphan::Hold);
    cluster.leave(b);
    cluster.settle();
    cluster.cx(h).forget_player(a);
    cluster.cx(h).forget_player(b);
    cluster.settle();

    assert_eq!(
        cluster.count_events(h, |it| matches!(it, Event::CallIgnored { .. })),
        1
    );
    assert!(cluster.log(h).contains(&format!("forgot Some(\"{b}\")")));
    assert_eq!(
        cluster.count_events(
            a,
            |it| matches!(it, Event::PlayerForgotten { player, .. } if *player == b)
        ),
        1
    );
    assert!(!cluster.cx(a).exists(horse));
    cluster.restart(b);
    assert_eq!(cluster.whole_bags(&players), 2);
}

#[test]
fn a_friend_who_lost_their_key_can_be_given_their_state_objects_and_timers() {
    each_link_and_way(game, |mut cluster, going| {
        let [h, _, old] = cluster.gather();
        cluster.fill_bags(&[old]);
        cluster.edit(old, Ref::player(old), |it: &mut Farmer| it.hat = 1);
        let horse = owned(&mut cluster, old, Orphan::Hold);
        cluster.leave(old);
        cluster.ending(old);
        cluster
            .cx(h)
            .send_after(secs(0), Ref::player(old), Farmer::receive(2));
        let new = cluster.join();
        cluster.cx(h).transfer_player(old, new);
        cluster.migrate(going);

        let cx = cluster.cx(new);
        let farmer = cx.get(Ref::<Farmer>::player(new)).unwrap();
        assert_eq!(
            (&farmer.bag, farmer.hat, farmer.gifts),
            (&old.to_string(), 1, 2)
        );
        assert_eq!((cx.owner(horse), cx.exists(old)), (Some(new), false));
    });
}

#[test]
fn a_save_has_the_transfer_just_before_it_and_a_second_one_is_refused() {
    let mut cluster = Cluster::new(1, game);
    let [h, old, new] = cluster.gather();
    cluster.fill_bags(&[old]);
    cluster.leave(old);
    cluster.settle();

    cluster.cx(h).transfer_player(old, new);
    cluster.cx(h).transfer_player(old, h);
    reload(&mut cluster);
    let bag = cluster.read(h, Ref::player(new), |it: &Farmer| it.bag.clone());
    assert_eq!(bag, old.to_string());
}
