use torchpass::{
    ControlError, Election, MigrationReason, Phase,
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::{story::*, town::*};

fn phases(cluster: &Cluster, player: PlayerId) -> Vec<Phase> {
    let phases = cluster
        .events(player)
        .iter()
        .filter_map(|event| match event {
            Event::PhaseChanged { phase, .. } => Some(*phase),
            _ => None,
        });
    phases.collect()
}

fn await_election(cluster: &mut Cluster, player: PlayerId, winner: PlayerId) {
    let names_winner = |event: &Event| {
        matches!(event, Event::HostElected { elected, is_local, .. }
            if *elected == winner && *is_local == (player == winner))
    };
    cluster.run_until(|cluster| cluster.events(player).iter().any(names_winner));
}

fn manual_town() -> Cluster {
    let mut cluster = town();
    cluster.set_config(|| Config::default().manual_migration(true));
    cluster
}

#[test]
fn a_migration_is_on_record_with_its_phases() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        cluster.forget_the_past();
        assert_eq!(cluster.session(b).candidates(), [a, b]);
        assert_eq!(cluster.session(b).last_migration(), None);

        cluster.migrate(going);

        let (reason, first_phase, pauses) = match going {
            Going::Leaves => (
                MigrationReason::HostLeft,
                Phase::WaitingForHost,
                Duration::ZERO..millis(150),
            ),
            Going::Crashes => (
                MigrationReason::HostLost,
                Phase::Electing,
                millis(1950)..millis(2400),
            ),
        };
        for player in [a, b] {
            let session = cluster.session(player);
            let last = session.last_migration().unwrap();
            assert_eq!(
                (last.reason, last.previous_host, last.elected),
                (reason, h, Some(a))
            );
            assert_eq!(
                (last.is_local, last.ticks_lost, last.hidden_state_lost),
                (player == a, 0, false)
            );
            assert!(pauses.contains(&last.pause), "{last:?}");
            assert_eq!(
                (last.epoch, session.last_seen_epoch().get()),
                (Some(session.last_seen_epoch()), 2)
            );
            assert_eq!(session.migration(), None);
        }
        let seen = phases(&cluster, b);
        assert_eq!(
            (seen.first(), seen.last()),
            (Some(&first_phase), Some(&Phase::Playing))
        );
    });
}

#[test]
fn in_manual_mode_nothing_moves_until_the_game_says_so() {
    each_way(|going| {
        let mut cluster = manual_town();
        let [h, a, b] = cluster.start();
        assert_eq!(
            cluster.session(a).become_host(),
            Err(ControlError::NotMigrating)
        );
        cluster.go(h, going);
        await_election(&mut cluster, a, a);
        await_election(&mut cluster, b, a);
        cluster.run_for(secs(3));
        assert_eq!(
            (cluster.hosts(), cluster.session(a).phase()),
            (vec![], Phase::Elected)
        );
        assert_eq!(
            cluster.session(b).become_host(),
            Err(ControlError::NotElected)
        );
        assert_eq!(
            cluster.session(b).reconnect_to_host(),
            Err(ControlError::HostNotReady)
        );

        cluster.session(b).wait_for_host().unwrap();
        cluster.session(a).become_host().unwrap();
        cluster.run_until(|cluster| {
            cluster
                .events(b)
                .iter()
                .any(|event| matches!(event, Event::HostReady { .. }))
        });
        cluster.run_for(secs(12));
        assert_eq!(
            (cluster.cx(b).host(), cluster.session(b).phase()),
            (h, Phase::WaitingForHost)
        );
        cluster.session(b).reconnect_to_host().unwrap();

        cluster.assert_progress();
        assert_eq!(cluster.hooks(b), [Seen::HostChanged(h, a)]);
        assert!(
            !cluster
                .hooks(a)
                .iter()
                .any(|seen| matches!(seen, Seen::Left(player, ..) if *player == b))
        );
    });
}

#[test]
fn an_elected_player_that_does_not_act_is_passed_over() {
    each_way(|going| {
        let mut cluster = manual_town();
        let [h, a, b, c] = cluster.start();
        cluster.go(h, going);
        for player in [b, c] {
            await_election(&mut cluster, player, a);
            cluster.session(player).run_migration().unwrap();
        }

        cluster.run_until(|cluster| cluster.hosts() == [b]);
        await_election(&mut cluster, a, b);
        assert_eq!(
            cluster.session(a).become_host(),
            Err(ControlError::NotElected)
        );
        cluster.session(a).run_migration().unwrap();

        cluster.assert_progress();
    });
}

#[test]
fn aborting_ends_the_game_for_that_player_only() {
    let mut cluster = manual_town();
    let [h, a, b] = cluster.start();
    cluster.crash(h);
    await_election(&mut cluster, a, a);

    cluster.session(a).abort_migration("no time").unwrap();
    cluster.session(b).run_migration().unwrap();

    assert_eq!(cluster.ending(a), EndReason::Aborted("no time".into()));
    assert!(cluster.run_until(|cluster| cluster.hosts() == [b]) < secs(1));
}

#[test]
fn a_manual_migration_that_nobody_finishes_ends() {
    let mut cluster = manual_town();
    let [h, a] = cluster.start();
    cluster.crash(h);
    cluster.run_for(secs(30));
    assert_eq!(cluster.ending(a), EndReason::NoHost);
}

#[test]
fn the_lowest_ping_ranks_first_but_only_by_a_clear_margin_and_never_deposes() {
    let mut cluster = town();
    cluster.set_config(|| Config::default().election(Election::lowest_ping()));
    let [h, a, b] = cluster.start();
    let mut ranking_at = |to_a: u64, to_b: u64| {
        for (player, latency) in [(a, to_a), (b, to_b)] {
            let conditions = Conditions::default().latency(millis(latency));
            cluster.network().set_path(h, player, conditions);
            cluster.network().set_path(player, h, conditions);
        }
        cluster.run_for(secs(6));
        cluster.session(a).candidates().to_vec()
    };

    assert_eq!(ranking_at(100, 20), [b, a]);
    assert_eq!(ranking_at(90, 100), [b, a]);
    assert_eq!(ranking_at(20, 100), [a, b]);
    let ping = cluster.cx(a).player(b).unwrap().ping().unwrap();
    assert!((millis(195)..millis(240)).contains(&ping), "{ping:?}");
    assert_eq!(cluster.current_host(), h);
}

#[test]
fn a_game_can_rank_by_its_own_key_and_a_player_can_decline() {
    each_way(|going| {
        let mut cluster = town();
        let newest_first = || Election::by_key(|player| -(player.join_order() as i64));
        cluster.set_config(move || Config::default().election(newest_first()));
        let [_, a, b, c] = cluster.start();
        cluster.session(c).set_fit_to_host(false);
        cluster.settle();
        assert_eq!(cluster.session(a).candidates(), [b, a, c]);

        assert_eq!([(); 3].map(|()| cluster.migrate(going)), [b, a, c]);
    });
}

#[test]
fn a_handover_that_cannot_happen_says_why_and_play_goes_on() {
    let mut cluster = town();
    let h = cluster.host();
    assert_eq!(cluster.session(h).hand_over(None), Err(ControlError::Alone));
    let [a, b] = [cluster.join(), cluster.join()];
    assert_eq!(
        cluster.session(a).hand_over(None),
        Err(ControlError::NotHost)
    );
    assert_eq!(
        cluster.session(h).hand_over(Some(h)),
        Err(ControlError::NoSuchPlayer)
    );

    cluster.crash(b);
    cluster.session(h).hand_over(Some(b)).unwrap();
    assert_eq!(
        cluster.session(h).hand_over(None),
        Err(ControlError::AlreadyHandingOver)
    );
    cluster.run_until(|cluster| cluster.events(h).contains(&Event::HandoverFailed));

    cluster.assert_progress();
    assert_eq!(cluster.current_host(), h);
}

#[test]
fn a_player_who_was_passed_over_ranks_below_one_who_is_unfit() {
    let mut cluster = manual_town();
    let [h, a, b] = cluster.start();
    cluster.session(b).set_fit_to_host(false);
    cluster.crash(h);
    await_election(&mut cluster, b, a);
    cluster.session(b).run_migration().unwrap();

    assert!(cluster.run_until(|cluster| cluster.hosts() == [b]) < secs(7));
}

#[test]
fn a_long_claim_timeout_gives_the_elected_player_that_long() {
    let mut cluster = town();
    cluster.set_config(|| {
        Config::default()
            .manual_migration(true)
            .claim_timeout(secs(90))
    });
    let [h, a] = cluster.start();
    cluster.crash(h);
    cluster.run_for(secs(80));

    assert_eq!(cluster.session(a).become_host(), Ok(()));
}

#[test]
fn consent_to_follow_one_host_does_not_pass_to_the_next() {
    let mut cluster = manual_town();
    let [h, a, b, c] = cluster.start();
    cluster.crash(h);
    await_election(&mut cluster, a, a);
    cluster.session(a).become_host().unwrap();
    cluster.run_for(secs(1));
    cluster.crash(a);
    cluster.session(b).run_migration().unwrap();
    cluster.session(c).reconnect_to_host().unwrap();

    cluster.run_until(|cluster| cluster.hosts() == [b]);
    cluster.run_for(secs(1));

    assert_eq!(cluster.session(c).phase(), Phase::WaitingForHost);
    cluster.session(c).reconnect_to_host().unwrap();
    cluster.assert_progress();
}

#[test]
fn word_that_the_host_is_lost_saves_the_timeout() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    cluster.crash(h);
    cluster.run_for(millis(100));

    for player in [a, b] {
        cluster.session(player).report_host_lost(h);
    }

    assert!(cluster.run_until(|cluster| cluster.cx(b).host() == a) < millis(400));
}

#[test]
fn a_false_alarm_is_harmless_even_to_two_players_or_with_migration_off() {
    for migrates in [true, false] {
        let mut cluster = town();
        cluster.set_config(move || Config::default().migrate(migrates));
        let [h, a] = cluster.start();
        cluster.forget_the_past();

        cluster.session(a).report_host_lost(h);
        cluster.run_for(secs(3));
        // Word of another player does not make this host's next hiccup fatal.
        cluster.session(a).report_host_lost(a);
        cluster.freeze(h);
        cluster.run_for(millis(800));
        cluster.resume(h);

        cluster.assert_progress();
        assert_eq!((cluster.current_host(), phases(&cluster, a)), (h, vec![]));
    }
}

#[test]
fn a_host_that_names_its_successor_and_leaves_gets_that_one_if_they_stay() {
    for stays in [true, false] {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        cluster.settle();

        cluster.session(h).hand_over(Some(b)).unwrap();
        cluster.leave(h);
        if !stays {
            cluster.quit(b);
        }

        assert!(cluster.run_until(|cluster| cluster.hosts().iter().any(|&it| it != h)) < secs(1));
        assert_eq!(cluster.await_successor(h), if stays { b } else { a });
    }
}

#[test]
fn a_long_host_timeout_is_waited_out_and_loses_no_request() {
    let mut cluster = town();
    cluster.set_config(|| Config::default().host_timeout(secs(20)));
    let [h, a, b] = cluster.start();

    cluster.crash(h);
    cluster.cx(b).send(TOWN, Town::add_coins(1));

    assert!(cluster.run_until(|cluster| cluster.hosts() == [a]) > secs(19));
    cluster.settle();
    assert_eq!((cluster.coins(a), cluster.failures(b)), (1, vec![]));
}
