use torchpass::{MigrationReason, RequestError, prelude::*, sim::Cluster};

use crate::{story::*, town::*};

#[test]
fn of_two_claimants_one_hosts_and_nothing_the_other_wrote_stays() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    cluster.network().cut(a, b);
    cluster.crash(h);
    cluster.run_until(|cluster| cluster.hosts().len() == 2);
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
fn two_players_who_lose_each_other_both_play_on_and_the_later_host_wins() {
    let mut cluster = town();
    let [h, a] = cluster.start();
    cluster.network().cut(h, a);
    cluster.run_for(secs(4));
    assert_eq!(cluster.hosts(), [h, a]);

    cluster.network().heal();
    cluster.assert_progress();

    assert_eq!(cluster.current_host(), a);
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
