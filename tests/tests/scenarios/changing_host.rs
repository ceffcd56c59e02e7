use std::panic::{AssertUnwindSafe, catch_unwind};

use torchpass::{
    MigrationReason,
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::{story::*, town::*};

#[test]
fn the_longest_connected_player_takes_over_with_the_hooks_in_order() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        cluster.edit(h, TOWN, |town| town.coins = 7);
        cluster.forget_the_past();

        assert_eq!(cluster.migrate(going), a);

        let left = Seen::Left(h, going.reason(), true);
        assert_eq!(
            cluster.hooks(a),
            [Seen::AfterRestore, Seen::BecameHost(h), left.clone()]
        );
        assert_eq!(cluster.hooks(b), [Seen::HostChanged(h, a)]);
        assert_eq!(cluster.glimpse(a, &Seen::BecameHost(h)).players, [h, a, b]);
        assert_eq!(cluster.glimpse(a, &left).players, [a, b]);
        assert_eq!(cluster.coins(b), 7);
        cluster.assert_progress();
    });
}

#[test]
fn every_migration_hook_has_its_event_in_the_same_order() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        cluster.forget_the_past();
        cluster.migrate(going);

        let twins = |events: &[Event]| -> Vec<Seen> {
            let twin = |event: &Event| match event {
                Event::AfterRestore => Some(Seen::AfterRestore),
                Event::BecameHost { previous, .. } => Some(Seen::BecameHost(*previous)),
                Event::HostChanged { previous, new, .. } => {
                    Some(Seen::HostChanged(*previous, *new))
                }
                Event::PlayerLeft {
                    player,
                    reason,
                    was_host,
                    ..
                } => Some(Seen::Left(*player, reason.clone(), *was_host)),
                _ => None,
            };
            events.iter().filter_map(twin).collect()
        };
        assert_eq!(twins(cluster.events(a)), cluster.hooks(a));
        assert_eq!(
            twins(cluster.events(b)),
            [Seen::HostChanged(h, a), Seen::Left(h, going.reason(), true)]
        );
    });
}

#[test]
fn a_host_that_hands_over_stays_as_a_client() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    cluster.forget_the_past();

    cluster.session(h).hand_over(Some(b)).unwrap();
    assert_eq!(cluster.await_successor(h), b);

    assert_eq!(cluster.hooks(h), [Seen::LostHost, Seen::HostChanged(h, b)]);
    assert_eq!(cluster.hooks(b), [Seen::AfterRestore, Seen::BecameHost(h)]);
    assert_eq!(cluster.hooks(a), [Seen::HostChanged(h, b)]);
    assert_eq!(cluster.cx(a).players().len(), 3);
    cluster.assert_progress();
}

#[test]
fn dropping_a_hosting_session_hands_over() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    cluster.edit(h, TOWN, |town| town.coins = 9);

    cluster.quit(h);
    let took = cluster.run_until(|cluster| cluster.cx(b).host() == a);

    assert!(took < millis(300), "{took:?}");
    assert_eq!(cluster.coins(b), 9);
}

#[test]
fn the_last_player_can_leave() {
    let mut cluster = town();
    let h = cluster.host();
    cluster.leave(h);
    assert_eq!(cluster.ending(h), EndReason::Left);
}

#[test]
fn a_round_ends_once_whenever_the_host_goes() {
    each_way(|going| {
        for goes_at in [secs(3), secs(6) - TICK, secs(6), secs(6) + TICK] {
            let mut cluster = town();
            let [h, a, _] = cluster.start();
            let ends = TimeUntil::after(cluster.cx(h).now(), secs(6));
            cluster.edit(h, TOWN, |town| town.round_ends = Some(ends));

            cluster.run_for(goes_at);
            cluster.go(h, going);
            cluster.run_for(secs(6));

            assert_eq!(
                cluster.read(a, TOWN, |town| town.rounds_ended),
                1,
                "at {goes_at:?}"
            );
        }
    });
}

#[test]
fn the_only_other_player_is_host_in_every_sense_inside_its_hooks() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a] = cluster.start();
        cluster.migrate(going);

        assert!(cluster.glimpse(a, &Seen::AfterRestore).is_host);
        assert!(cluster.glimpse(a, &Seen::BecameHost(h)).is_host);
        assert!(cluster.session(a).is_host());
    });
}

#[test]
fn without_migration_the_game_ends_once_and_leaks_nothing_into_the_next() {
    each_way(|going| {
        let mut cluster = town();
        cluster.set_config(|| Config::default().migrate(false));
        let [h, a, b] = cluster.start();
        cluster.network().tap(b);
        cluster.edit(h, TOWN, |town| town.coins = 5);
        cluster.settle();

        cluster.go(h, going);
        let reason = if going == Going::Leaves {
            EndReason::HostLeft
        } else {
            EndReason::HostLost
        };
        assert_eq!(
            [cluster.ending(a), cluster.ending(b)],
            [reason.clone(), reason]
        );
        cluster.run_for(secs(1));
        let endings = cluster
            .events(a)
            .iter()
            .filter(|event| matches!(event, Event::Ended { .. }));
        assert_eq!(endings.count(), 1);

        let old_packets = cluster.network().take_tapped(b);
        let next = cluster.host();
        let ticket = cluster.ticket(next);
        cluster.restart_with(b, game(), &ticket, Config::default());
        cluster.restart_with(h, game(), &ticket, Config::default());
        cluster.run_for(secs(1));
        let replayed = old_packets.iter().filter(|packet| {
            cluster
                .network()
                .inject(packet.from, b, packet.delivery, &packet.bytes)
        });
        assert!(replayed.count() > 0);
        cluster.settle();
        assert_eq!((cluster.cx(b).host(), cluster.coins(b)), (next, 0));
    });
}

#[test]
fn a_long_frame_on_the_host_is_not_a_crash() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    cluster.forget_the_past();

    cluster.hang(h);
    cluster.run_for(secs(5));
    cluster.resume(h);
    cluster.assert_progress();

    assert_eq!(
        [cluster.hooks(h), cluster.hooks(a), cluster.hooks(b)],
        [[], [], []]
    );
}

#[test]
fn a_host_whose_game_stays_hung_is_replaced() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();

    cluster.hang(h);
    let took = cluster.run_until(|cluster| cluster.cx(b).host() == a);

    assert!((secs(14)..secs(16)).contains(&took), "{took:?}");
    assert_eq!(
        cluster.session(b).last_migration().unwrap().reason,
        MigrationReason::HostStalled
    );
    cluster.resume(h);
    cluster.assert_progress();
    assert_eq!(cluster.current_host(), a);
}

#[test]
fn a_write_and_a_message_made_while_leaving_reach_the_successor_before_its_hook() {
    for (seed, drops_session) in (0..12).zip([true, false].into_iter().cycle()) {
        let mut cluster = Cluster::new(seed, game);
        let [h, _, _] = cluster.start();
        cluster
            .network()
            .set_conditions(Conditions::default().latency(millis(30)).loss(0.2));

        cluster.edit(h, TOWN, |town| town.coins = 3);
        cluster.cx(h).send(TOWN, Town::shout("bye".into()));
        if drops_session {
            cluster.quit(h)
        } else {
            cluster.leave(h)
        }
        let next = cluster.await_successor(h);

        let glimpse = cluster.glimpse(next, &Seen::BecameHost(h));
        assert_eq!(
            (glimpse.coins, glimpse.heard),
            (3, vec!["bye at 3 coins".to_owned()]),
            "{seed}"
        );
    }
}

#[test]
fn the_next_in_line_has_everything_if_the_successor_dies_at_any_step() {
    for steps in 0..24 {
        let mut cluster = town();
        cluster
            .network()
            .set_conditions(Conditions::default().latency(millis(30)));
        let [h, a, b, c] = cluster.start();
        cluster.edit(h, TOWN, |town| town.secret = "kept".into());
        cluster.settle();

        cluster.leave(h);
        let mut last_written = 0;
        for step in 0.. {
            if step == steps {
                cluster.crash(a);
            }
            if cluster.hosts().contains(&h) {
                last_written += 1;
                cluster.edit(h, TOWN, |town| town.coins = last_written);
            } else if step >= steps {
                break;
            }
            cluster.step();
        }
        cluster.run_until(|cluster| cluster.hosts() == [b]);
        cluster.settle();

        assert_eq!(cluster.coins(c), last_written, "after {steps} steps");
        assert_eq!(cluster.read(b, TOWN, |town| town.secret.clone()), "kept");
    }
}

#[test]
fn a_silent_client_does_not_lengthen_a_handovers_pause() {
    for silent in 1..4 {
        let mut cluster = town();
        cluster
            .network()
            .set_conditions(Conditions::default().latency(millis(30)));
        let players: [PlayerId; 5] = cluster.start();
        let (h, watcher) = (players[0], players[4]);

        cluster.freeze(players[silent]);
        cluster.leave(h);
        let took = cluster.run_until(|cluster| cluster.cx(watcher).host() != h);

        let pause = cluster.session(watcher).last_migration().unwrap().pause;
        assert!(
            took < millis(600) && pause <= millis(60) + 2 * TICK,
            "{took:?}, {pause:?}"
        );
    }
}

#[test]
fn a_new_hosts_first_frame_may_overtake_the_old_hosts_last() {
    let mut cluster = town();
    let [h, a, _, c] = cluster.start();
    cluster
        .network()
        .set_path(h, c, Conditions::default().latency(millis(400)));

    cluster.cx(h).send(TOWN, Town::shout("old".into()));
    cluster.leave(h);
    cluster.run_until(|cluster| cluster.hosts() == [a]);
    cluster.cx(a).send(TOWN, Town::add_coins(1));
    cluster.cx(a).send(TOWN, Town::shout("new".into()));
    cluster.run_for(secs(2));

    assert_eq!(
        cluster.read(c, TOWN, |town| town.heard.clone()),
        ["old at 0 coins", "new at 1 coins"]
    );
    cluster.assert_agreement();
}

#[test]
fn players_who_saw_different_ticks_agree_on_one_whole_tick() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    cluster.edit(h, Ref::<Bag>::player(a), |bag| bag.items.push(42));
    cluster.settle();

    cluster.network().cut_one_way(h, a);
    cluster.edit(h, Ref::<Bag>::player(a), |bag| bag.items.clear());
    cluster.edit(h, Ref::<Bag>::player(b), |bag| bag.items.push(42));
    // Any longer, and the one who is ahead would host.
    cluster.run_for(7 * TICK);
    assert_eq!(
        cluster.read(b, Ref::<Bag>::player(b), |bag| bag.items.clone()),
        [42]
    );
    cluster.crash(h);
    assert_eq!(cluster.await_successor(h), a);

    let holders =
        [a, b].map(|owner| cluster.read(b, Ref::<Bag>::player(owner), |bag| bag.items.len()));
    assert_eq!(holders, [1, 0]);
    assert!(cluster.session(b).last_migration().unwrap().ticks_lost >= 5);
}

#[test]
fn a_crash_during_a_spawn_or_a_level_change_leaves_all_of_it_or_none() {
    for steps in 0..8 {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        let mut cx = cluster.cx(h);
        cx.set_level("docks".into());
        cx.place("crane", Thing::worth(1));
        cx.spawn(Thing::worth(2));

        (0..steps).for_each(|_| cluster.step());
        cluster.crash(h);
        cluster.await_successor(h);

        let expected: &[u32] = if cluster.cx(a).level().is_some() {
            &[1, 2]
        } else {
            &[]
        };
        assert_eq!(cluster.values(b), expected);
        cluster.assert_progress();
    }
}

#[test]
fn a_panic_in_a_hook_is_a_crash_that_is_noticed_at_once() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    cluster.edit(h, TOWN, |town| town.coins = 1);
    cluster.settle();

    cluster.edit(h, TOWN, |town| town.panics = true);
    assert!(catch_unwind(AssertUnwindSafe(|| cluster.run_for(secs(1)))).is_err());
    let took = cluster.run_until(|cluster| cluster.cx(b).host() == a);

    assert!(took < millis(400), "{took:?}");
    assert_eq!(cluster.coins(b), 1);
    assert_eq!(cluster.ending(h), EndReason::Panicked);
    assert!(cluster.session(h).cx().is_none());
    assert!(
        cluster
            .hooks(a)
            .contains(&Seen::Left(h, LeaveReason::Lost, true))
    );
}

#[test]
fn host_and_heir_can_crash_together() {
    let mut cluster = town();
    let [h, a, b, c, d] = cluster.start();
    cluster.edit(h, TOWN, |town| town.secret = "kept".into());
    cluster.settle();

    cluster.crash(h);
    cluster.crash(a);

    assert_eq!(cluster.await_successor(h), b);
    assert_eq!(cluster.read(b, TOWN, |town| town.secret.clone()), "kept");
    assert_eq!(cluster.players(), [b, c, d]);
    cluster.assert_progress();
}

#[test]
fn state_kept_elsewhere_crosses_by_the_capture_hooks() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a] = cluster.start();
        cluster.edit(h, TOWN, |town| town.physics = 1);
        cluster.run_for(millis(1300));

        cluster.run_until(|cluster| cluster.take_events(h).contains(&Event::BeforeCapture));
        cluster.edit(h, TOWN, |town| town.physics = 2);
        cluster.go(h, going);
        cluster.await_successor(h);

        let expected = if going == Going::Leaves { 2 } else { 1 };
        assert_eq!(cluster.read(a, TOWN, |town| town.physics), expected);
    });
}

#[test]
fn the_last_state_can_be_read_and_saved_after_the_game_has_ended() {
    let mut cluster = town();
    cluster.set_config(|| Config::default().migrate(false));
    let [h, a] = cluster.start();
    cluster.edit(h, TOWN, |town| town.coins = 8);
    cluster.settle();

    cluster.crash(h);
    cluster.ending(a);

    assert_eq!(cluster.coins(a), 8);
    let saved = cluster.session(a).capture_partial().unwrap();
    let load = |config| Session::host_saved(game(), &saved, config);
    let next = cluster.launch(Config::default(), load).unwrap();
    assert_eq!(cluster.coins(next), 8);
}
