use torchpass::{MigrationReason, RequestError, prelude::*, sim::Cluster};

use crate::{
    farm::{self, Farmer},
    story::*,
    town::*,
};

#[test]
fn of_two_claimants_one_hosts_and_nothing_the_other_wrote_stays() {
    let mut cluster = town();
    let [h, a, b] = cluster.gather();
    cluster.network().cut(a, b);
    cluster.crash(h);
    cluster.play_on(a);
    cluster.play_on(b);
    for (claimant, value) in [(a, 1), (b, 2)] {
        cluster.cx(claimant).spawn(Thing::worth(value));
        cluster.edit(claimant, TOWN, |town| {
            (town.coins, town.secret) = (value, value.to_string())
        });
    }
    cluster.run_for(secs(1));

    cluster.network().heal();
    cluster.settle();

    let winner = cluster.current_host();
    let (loser, value) = if winner == a { (b, 1) } else { (a, 2) };
    assert_eq!(
        (cluster.values(loser), cluster.coins(loser)),
        (vec![value], value)
    );
    assert!(
        cluster
            .hooks(loser)
            .ends_with(&[Seen::LostHost, Seen::HostChanged(loser, winner)])
    );
    cluster.migrate(Going::Crashes);
    assert_eq!(
        cluster.read(loser, TOWN, |town| town.secret.clone()),
        value.to_string()
    );
}

#[test]
fn a_host_that_froze_comes_back_as_a_client_and_expels_nobody() {
    for frozen in [secs(3), secs(40)] {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        cluster.forget_the_past();

        cluster.freeze(h);
        cluster.run_for(frozen);
        cluster.resume(h);
        cluster.assert_progress();

        assert_eq!(cluster.hooks(h), [Seen::LostHost, Seen::HostChanged(h, a)]);
        assert_eq!(cluster.hooks(b), [Seen::HostChanged(h, a)]);
        assert_eq!(cluster.hooks(a).last(), Some(&Seen::Restored(h)));
        assert_eq!(
            cluster.session(h).last_migration().unwrap().reason,
            MigrationReason::Merged
        );
    }
}

#[test]
fn one_player_who_freezes_or_drops_out_never_deposes_the_host() {
    for away in [secs(1), secs(4), secs(9), secs(30)] {
        for (absent, freezes) in [(1, true), (1, false), (2, true), (2, false)] {
            let mut cluster = town();
            let players: [PlayerId; 3] = cluster.start();
            let (h, absent) = (players[0], players[absent]);

            if freezes {
                cluster.freeze(absent)
            } else {
                cluster.network().isolate(absent)
            }
            cluster.run_for(away);
            cluster.resume(absent);
            cluster.network().heal();
            cluster.assert_progress();

            assert_eq!(cluster.current_host(), h, "away for {away:?}");
            assert!(!cluster.hooks(h).contains(&Seen::LostHost));
        }
    }
}

#[test]
fn when_a_split_heals_the_larger_side_wins_and_recent_requests_carry_over() {
    let mut cluster = town();
    let [h, a, b, c, d] = cluster.start();
    cluster.network().split(&[h, a], &[b, c, d]);
    cluster.cx(a).send(TOWN, Town::add_coins(100));
    cluster.run_for(secs(20));
    assert_eq!(cluster.hosts(), [h, b]);
    cluster.cx(a).send(TOWN, Town::add_coins(10));
    cluster.cx(c).send(TOWN, Town::add_coins(1));
    cluster.run_for(secs(1));
    assert_eq!(cluster.coins(a), 110);

    cluster.network().heal();
    cluster.run_until(|cluster| cluster.cx(a).host() == b);
    cluster.settle();

    assert_eq!(cluster.coins(h), 11);
    assert_eq!(cluster.failures(a), [RequestError::Unconfirmed]);
}

#[test]
fn an_idle_guests_outage_costs_the_host_none_of_its_play() {
    each_link(game, |mut cluster| {
        let [h, a] = cluster.gather();
        cluster.network().isolate(a);
        for _ in 0..180 {
            cluster.cx(h).send(TOWN, Town::add_coins(1));
            cluster.idle_for(secs(1));
        }
        assert_eq!(cluster.hosts(), [h, a]);

        cluster.network().heal();
        cluster.settle();
        assert_eq!((cluster.current_host(), cluster.coins(a)), (h, 180));
    });
}

#[test]
fn a_host_that_pauses_or_loads_keeps_its_play_from_a_guest_who_was_cut_off() {
    for pauses in [true, false] {
        let mut cluster = town();
        let [h, a] = cluster.gather();
        cluster.network().isolate(a);
        cluster.edit(h, TOWN, |town| town.coins = 7);
        cluster.idle_for(secs(60));
        if pauses {
            cluster.cx(h).set_paused(true);
        } else {
            cluster.hang(h);
        }
        cluster.run_for(secs(20));
        cluster.resume(h);

        cluster.network().heal();
        cluster.settle();
        assert_eq!((cluster.current_host(), cluster.coins(a)), (h, 7));
    }
}

#[test]
fn a_guest_who_hosted_through_its_own_outage_keeps_its_owner_fields() {
    each_link(farm::game, |mut cluster| {
        let [h, a] = cluster.gather();
        cluster.network().isolate(a);
        cluster.run_until(|cluster| cluster.session(a).is_host());
        cluster.edit(a, Ref::player(a), |it: &mut Farmer| it.hat = 9);
        cluster.run_for(secs(1));

        cluster.network().heal();
        cluster.settle();
        assert_eq!(cluster.current_host(), h);
        assert_eq!(cluster.read(h, Ref::player(a), |it: &Farmer| it.hat), 9);
    });
}

#[test]
fn a_router_that_restarts_changes_no_host() {
    for outage in (4_000..14_000).step_by(1_370).map(millis) {
        each_link(game, |mut cluster| {
            let [h, a, b, c] = cluster.gather();
            for guest in [a, b, c] {
                cluster.network().isolate(guest);
            }
            cluster.edit(h, TOWN, |town| town.coins = 7);
            cluster.run_for(outage);

            cluster.network().heal();
            cluster.settle();
            assert_eq!(
                (cluster.current_host(), cluster.coins(a)),
                (h, 7),
                "{outage:?}"
            );
            assert!(
                !cluster
                    .hooks(c)
                    .iter()
                    .any(|it| matches!(it, Seen::HostChanged(..)))
            );
        });
    }
}

#[test]
fn two_guests_who_wake_together_do_not_erase_what_the_host_played_alone() {
    each_link(game, |mut cluster| {
        let [h, a, b] = cluster.gather();
        cluster.freeze(a);
        cluster.freeze(b);
        cluster.edit(h, TOWN, |town| town.coins = 7);
        cluster.idle_for(secs(60));
        cluster.network().isolate(h);
        cluster.resume(a);
        cluster.resume(b);
        cluster.run_until(|cluster| cluster.hosts().len() == 2);

        cluster.network().heal();
        cluster.settle();
        assert_eq!((cluster.current_host(), cluster.coins(a)), (h, 7));
    });
}

#[test]
fn heirs_who_were_cut_off_do_not_erase_the_play_of_a_guest_whose_host_has_crashed() {
    for wait in 0..4 {
        let mut cluster = town();
        let [h, a, b, c] = cluster.gather();
        cluster.network().isolate(a);
        cluster.network().isolate(b);
        cluster.idle_for(secs(15));
        cluster.cx(c).send(TOWN, Town::add_coins(7));
        cluster.idle_for(secs(30));
        cluster.crash(h);
        cluster.run_for(secs(wait));

        cluster.network().heal();
        cluster.run_for(secs(10));
        cluster.settle();
        assert_eq!(cluster.coins(a), 7, "after {wait} s");
    }
}

#[test]
fn a_host_whose_lid_was_shut_yields_to_the_guest_who_played_on() {
    each_link(game, |mut cluster| {
        let [h, a] = cluster.gather();
        cluster.freeze(h);
        cluster.run_until(|cluster| cluster.session(a).is_host());
        cluster.edit(a, TOWN, |town| town.coins = 7);
        cluster.idle_for(secs(30));

        cluster.resume(h);
        cluster.settle();
        assert_eq!((cluster.current_host(), cluster.coins(h)), (a, 7));
    });
}

#[test]
fn the_loser_of_a_merge_is_handed_the_play_that_was_dropped() {
    let mut cluster = town();
    let [h, _, b] = cluster.gather();
    cluster.network().isolate(b);
    cluster.play_on(b);
    cluster.edit(b, TOWN, |town| {
        (town.coins, town.secret) = (9, "alone".into())
    });
    cluster.network().heal();
    cluster.settle();
    assert_eq!((cluster.current_host(), cluster.coins(b)), (h, 0));

    let dropped = cluster
        .take_events(b)
        .into_iter()
        .find_map(|event| match event {
            Event::PlayDropped { snapshot, .. } => Some(snapshot),
            _ => None,
        });
    let load = |config| Session::host_saved(game(), &dropped.unwrap(), config);
    let later = cluster.launch(Config::default(), load).unwrap();
    assert_eq!(
        cluster.read(later, TOWN, |town| (town.coins, town.secret.clone())),
        (9, "alone".into())
    );
}

#[test]
fn a_whole_side_beats_a_larger_one_that_played_on_without_the_secrets() {
    each_link(game, |mut cluster| {
        cluster.set_config(|| Config::default().heirs(1));
        let [h, a, b, c, d] = cluster.gather();
        cluster.edit(h, TOWN, |town| town.secret = "kept".into());
        cluster.network().split(&[h, a], &[b, c, d]);
        cluster.play_on(b);
        cluster.run_until(|cluster| cluster.cx(d).host() == b);

        cluster.network().heal();
        cluster.settle();
        assert_eq!(cluster.current_host(), h);
        assert_eq!(cluster.read(h, TOWN, |town| town.secret.clone()), "kept");
    });
}

#[test]
fn sides_that_were_apart_for_an_hour_become_one_game() {
    let mut cluster = town();
    let [h, _, b] = cluster.gather();
    cluster.network().isolate(b);
    cluster.idle_for(secs(3600));
    assert_eq!(cluster.hosts(), [h, b]);

    cluster.network().heal();
    cluster.assert_progress();
    assert_eq!(cluster.current_host(), h);
}

#[test]
fn a_host_that_nobody_hears_is_replaced_though_it_hears_them() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    cluster.network().cut_one_way(h, a);
    cluster.network().cut_one_way(h, b);

    cluster.run_until(|cluster| cluster.cx(b).host() == a);
    cluster.network().heal();
    cluster.assert_progress();

    assert_eq!(cluster.current_host(), a);
}

#[test]
fn a_player_whose_every_frame_is_long_still_notices_a_crash() {
    let mut cluster = town();
    let [h, a] = cluster.start();
    let crawl = |cluster: &mut Cluster| {
        for _ in 0..8 {
            cluster.hang(a);
            cluster.run_for(millis(1500));
            cluster.resume(a);
            cluster.update(a);
        }
        cluster.session(a).is_host()
    };

    assert!(!crawl(&mut cluster));
    cluster.crash(h);
    assert!(crawl(&mut cluster));
}
