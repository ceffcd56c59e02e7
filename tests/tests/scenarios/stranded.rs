//! A player who is cut off waits, and loses nothing by it.

use torchpass::{ControlError, Phase, SnapshotError, prelude::*, sim::Cluster};

use crate::{farm::*, story::*};

fn strandings(cluster: &Cluster, player: PlayerId) -> Vec<bool> {
    let events = cluster.events(player).iter();
    events
        .filter_map(|event| match event {
            Event::Stranded { is_whole, .. } => Some(*is_whole),
            _ => None,
        })
        .collect()
}

#[test]
fn a_player_who_was_offline_while_the_heirs_left_does_not_empty_the_bags() {
    each_link(game, |mut cluster| {
        let players @ [h, a, b, c] = cluster.gather();
        cluster.fill_bags(&players);
        cluster.network().isolate(c);
        cluster.leave(a);
        cluster.leave(b);
        cluster.run_for(secs(20));

        cluster.network().heal();
        cluster.settle();
        assert_eq!(
            (cluster.current_host(), cluster.whole_bags(&players)),
            (h, 4)
        );
    });
}

#[test]
fn a_stranded_player_is_told_keeps_its_bag_and_cannot_save_over_a_good_game() {
    let mut cluster = Cluster::new(1, game);
    let players @ [_, heir, _, c] = cluster.gather();
    cluster.fill_bags(&players);
    assert_eq!(cluster.session(c).play_on(), Err(ControlError::NotStranded));
    cluster.network().isolate(c);
    cluster.network().isolate(heir);
    cluster.run_for(secs(30));

    assert_eq!(
        [heir, c].map(|it| strandings(&cluster, it)),
        [[true], [false]]
    );
    assert_eq!(cluster.session(c).phase(), Phase::Stranded);
    assert_eq!(
        cluster.read(c, Ref::player(c), |it: &Farmer| it.bag.clone()),
        c.to_string()
    );
    assert!(matches!(
        cluster.session(c).capture(),
        Err(SnapshotError::Partial)
    ));
}

#[test]
fn nothing_is_shown_as_done_offline_and_all_of_it_arrives_afterwards() {
    for seconds in [10, 180] {
        each_link(game, |mut cluster| {
            let [h, _, b] = cluster.gather();
            cluster.network().isolate(b);
            for _ in 0..seconds {
                cluster.cx(b).send(FARM, Farm::count_down(1));
                cluster.edit(b, Ref::player(b), |it: &mut Farmer| it.gifts += 1);
                cluster.idle_for(secs(1));
            }
            assert_eq!(cluster.farm(b, |farm| farm.wages), 0);

            cluster.network().heal();
            cluster.settle();
            cluster.settle();
            assert_eq!(cluster.farm(b, |farm| farm.wages), seconds);
            assert_eq!(
                cluster.read(h, Ref::player(b), |it: &Farmer| it.gifts),
                seconds
            );
            assert_eq!(cluster.failures(b), []);
        });
    }
}

#[test]
fn after_five_minutes_a_whole_machine_hosts_and_any_other_ends() {
    let mut cluster = Cluster::new(1, game);
    let [h, heir, _, c] = cluster.gather();
    cluster.network().isolate(c);
    cluster.network().isolate(heir);
    cluster.idle_for(secs(295));
    assert_eq!((cluster.hosts(), cluster.players().len()), (vec![h], 4));

    cluster.idle_for(secs(20));
    assert_eq!(cluster.hosts(), [h, heir]);
    assert_eq!(cluster.ending(c), EndReason::StateLost);
}

#[test]
fn players_who_all_lack_the_secrets_wait_for_an_heir_who_has_them() {
    each_link(game, |mut cluster| {
        let players @ [h, a, b, c, d] = cluster.gather();
        cluster.fill_bags(&players);
        cluster.network().isolate(b);
        cluster.crash(h);
        cluster.crash(a);
        cluster.run_for(secs(30));
        assert_eq!(
            [c, d].map(|it| cluster.session(it).phase()),
            [Phase::Stranded; 2]
        );

        cluster.network().heal();
        assert_eq!(cluster.await_successor(h), b);
        assert_eq!(cluster.whole_bags(&players), 5);
    });
}

#[test]
fn every_save_of_a_game_that_played_on_without_its_secrets_says_so() {
    let mut cluster = Cluster::new(1, game);
    let [h, a, b, c] = cluster.gather();
    [h, a, b]
        .into_iter()
        .for_each(|player| cluster.crash(player));
    cluster.play_on(c);
    assert!(cluster.events(c).contains(&Event::HiddenStateLost));
    cluster.join();
    let next = cluster.migrate(Going::Leaves);

    let saved = cluster.session(next).capture().unwrap();
    let load = |config| Session::host_saved(game(), &saved, config);
    let later = cluster.launch(Config::default(), load).unwrap();
    assert!(saved.lacks_hidden_state());
    assert!(
        cluster
            .session(later)
            .capture()
            .unwrap()
            .lacks_hidden_state()
    );
}

#[test]
fn a_guest_is_not_stranded_by_a_friend_who_said_goodbye_or_is_still_joining() {
    each_link(game, |mut cluster| {
        let [h, a, b] = cluster.gather();
        cluster.leave(b);
        cluster.ending(b);
        cluster.settle();
        let joiner = cluster.join_with(game(), &cluster.ticket(h), Config::default());
        cluster.run_until(|cluster| cluster.cx(h).player(joiner).is_some());
        cluster.crash(joiner);
        cluster.run_until(|cluster| cluster.cx(a).player(joiner).is_some());
        cluster.crash(h);

        assert_eq!(cluster.await_successor(h), a);
        assert_eq!(strandings(&cluster, a), [false; 0]);
    });
}

#[test]
fn a_stranded_heir_can_save_the_whole_game_and_quit() {
    let mut cluster = Cluster::new(1, game);
    let players @ [h, a, b] = cluster.gather();
    cluster.fill_bags(&players);
    assert!(cluster.session(b).capture().is_err());
    cluster.crash(h);
    cluster.crash(a);
    cluster.await_stranded(b);
    assert!(cluster.session(b).capture().is_ok());
    cluster.leave(b);
    cluster.ending(b);

    let saved = cluster.session(b).capture().unwrap();
    let load = |config| Session::host_saved(game(), &saved, config);
    cluster.relaunch(b, Config::default(), load).unwrap();
    assert_eq!(cluster.whole_bags(&players), 3);
}

#[test]
fn friends_who_crashed_and_start_again_end_the_wait_for_them() {
    let mut cluster = Cluster::new(1, game);
    let players @ [h, a, b] = cluster.gather();
    cluster.fill_bags(&players);
    let ticket = cluster.ticket(b);
    cluster.crash(h);
    cluster.crash(a);
    cluster.await_stranded(b);

    cluster.restart_with(h, game(), &ticket, Config::default());
    cluster.run_until(|cluster| cluster.session(h).phase() == Phase::Playing);
    assert_eq!(
        (cluster.current_host(), cluster.whole_bags(&players)),
        (b, 3)
    );
}
