use torchpass::{RequestError, prelude::*, sim::Conditions};

use crate::{story::*, town::*};

#[test]
fn a_request_takes_effect_once_at_whatever_step_the_host_goes() {
    each_way(|going| {
        for (steps, heir_lags) in (0..10).flat_map(|steps| [(steps, false), (steps, true)]) {
            let mut cluster = town();
            cluster
                .network()
                .set_conditions(Conditions::default().latency(millis(30)));
            let [h, a, b] = cluster.start();
            if heir_lags && going == Going::Crashes {
                cluster.network().cut_one_way(h, a);
            }

            cluster.cx(b).send(TOWN, Town::add_coins(1));
            cluster.cx(b).send(TOWN, Town::shout("bought".into()));
            (0..steps).for_each(|_| cluster.step());
            cluster.go(h, going);
            cluster.await_successor(h);

            for player in [a, b] {
                let heard = cluster.read(player, TOWN, |town| town.heard.clone());
                assert_eq!(heard, ["bought at 1 coins"], "after {steps} steps");
            }
            assert_eq!((cluster.coins(a), cluster.failures(b)), (1, vec![]));
        }
    });
}

#[test]
fn requests_run_in_order_and_know_their_sender_on_the_host_too() {
    let mut cluster = town();
    let [h, a] = cluster.start();
    cluster.edit(h, TOWN, |town| town.greeted.clear());

    for player in [h, a] {
        let mut cx = cluster.cx(player);
        cx.send(TOWN, Town::add_coins(5));
        cx.send(TOWN, Town::spend(5));
        cx.send(TOWN, Town::sign());
        assert_eq!(
            cx.get(TOWN).unwrap().greeted.len(),
            usize::from(player == a)
        );
        cluster.settle();
        assert_eq!(cluster.failures(player), []);
    }

    assert_eq!(cluster.read(a, TOWN, |town| town.greeted.clone()), [h, a]);
}

#[test]
fn a_bodys_error_reaches_its_sender_as_plain_text() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    let pawn = cluster.spawn_owned(1, b, Orphan::Despawn);
    cluster.settle();

    for player in [h, a] {
        let sent = cluster.cx(player).send(TOWN, Town::spend(1));
        cluster.cx(player).send(pawn, Thing::whisper(String::new()));
        cluster.settle();

        let errors =
            ["too poor\u{fffd}[2J", "speak up"].map(|text| RequestError::Rejected(text.into()));
        assert_eq!(cluster.failures(player), errors);
        let names_it = |event: &Event| matches!(event, Event::RequestFailed { request, .. } if *request == sent);
        assert!(cluster.events(player).iter().any(names_it));
    }
    assert_eq!(cluster.failures(b), []);
}

#[test]
fn on_an_owned_object_only_the_owner_and_the_host_may_call_unless_it_says_anyone() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    let pawn = cluster.spawn_owned(1, a, Orphan::Despawn);
    cluster.settle();

    cluster.cx(b).send(pawn, Thing::give(b));
    cluster.cx(b).send(pawn, Thing::poke());
    cluster.settle();
    assert_eq!(cluster.failures(b), [RequestError::NotOwner]);
    assert_eq!(
        (cluster.cx(b).owner(pawn), cluster.values(b)),
        (Some(a), vec![2])
    );

    cluster.cx(h).send(pawn, Thing::give(b));
    cluster.settle();
    assert_eq!(cluster.cx(a).owner(pawn), Some(b));
}

#[test]
fn a_call_to_an_owner_who_is_slow_to_hear_is_delivered_by_the_next_host() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b, c] = cluster.start();
        let pawn = cluster.spawn_owned(1, c, Orphan::Despawn);
        cluster.settle();

        cluster.network().cut_one_way(h, c);
        cluster.cx(b).send(pawn, Thing::whisper("psst".into()));
        cluster.run_for(millis(400));
        cluster.go(h, going);
        cluster.await_successor(h);

        let whispers =
            [a, b, c].map(|player| cluster.read(player, pawn, |pawn| pawn.whispers.len()));
        assert_eq!(whispers, [0, 0, 1]);
    });
}

#[test]
fn a_call_to_an_absent_owner_fails_and_one_to_no_owner_runs_on_the_host() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    let held = cluster.spawn_owned(1, b, Orphan::Hold);
    let free = cluster.cx(h).spawn(Thing::worth(2));
    cluster.leave(b);
    cluster.settle();

    for thing in [held, free] {
        cluster.cx(a).send(thing, Thing::whisper("hello".into()));
    }
    cluster.settle();

    assert_eq!(cluster.failures(a), [RequestError::OwnerAway]);
    assert_eq!(
        cluster.read(h, free, |thing| thing.whispers.clone()),
        ["hello"]
    );
}

#[test]
fn a_call_to_all_reaches_an_object_that_goes_in_the_same_tick_but_not_a_later_joiner() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    let barrel = cluster.cx(h).spawn(Thing::worth(3));
    cluster.settle();

    // A silent player keeps the call in the host's state while the newcomer joins.
    cluster.freeze(b);
    cluster.cx(a).send(barrel, Thing::explode());
    cluster.cx(a).send(TOWN, Town::shout("ouch".into()));
    cluster.run_for(millis(300));
    let j = cluster.join();
    cluster.resume(b);
    cluster.settle();

    for player in [h, a, b] {
        assert_eq!(
            cluster.read(player, TOWN, |town| town.heard.clone()),
            ["boom 3", "ouch at 0 coins"]
        );
    }
    assert_eq!(cluster.read(j, TOWN, |town| town.heard.len()), 0);
}

#[test]
fn a_players_last_requests_count_though_it_leaves_in_the_same_frame() {
    let mut cluster = town();
    let [h, a] = cluster.start();

    cluster.cx(a).send(TOWN, Town::add_coins(1));
    cluster.quit(a);
    cluster.settle();

    assert_eq!(
        cluster
            .glimpse(h, &Seen::Left(a, LeaveReason::Left, false))
            .coins,
        1
    );
}

#[test]
fn a_burst_of_requests_arrives_whole_and_an_oversized_one_is_refused() {
    let mut cluster = town();
    let [h, a] = cluster.start();

    let mut cx = cluster.cx(a);
    cx.send(TOWN, Town::shout("x".repeat(2 << 20)));
    for _ in 0..30_000 {
        cx.send(TOWN, Town::add_coins(1));
    }
    cluster.run_until(|cluster| cluster.coins(h) == 30_000);

    assert!(matches!(
        cluster.failures(a)[..],
        [RequestError::BadArguments(_)]
    ));
}

#[test]
fn a_timer_survives_fires_once_and_can_be_cancelled_by_a_later_host() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        let mut cx = cluster.cx(h);
        let due = cx.now() + secs(8);
        let fired = cx.send_after(secs(8), TOWN, Town::add_coins(1));
        let cancelled = cx.send_after(secs(8), TOWN, Town::add_coins(100));
        cx.get_mut(TOWN).unwrap().timer = cancelled;

        cluster.migrate(going);
        let timer = cluster.read(a, TOWN, |town| town.timer);
        assert!(cluster.cx(a).cancel_timer(timer));
        cluster.run_until(|cluster| cluster.coins(a) > 0);
        assert!(cluster.cx(a).now() >= due && cluster.cx(a).now() - due <= TICK);
        cluster.migrate(going);

        assert_eq!(cluster.coins(b), 1);
        assert!(!cluster.cx(b).cancel_timer(fired));
    });
}

#[test]
fn a_call_that_its_owner_never_took_is_reported_when_the_owner_goes_or_restarts() {
    for restarts in [false, true] {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        let pawn = cluster.spawn_owned(1, b, Orphan::Hold);
        cluster.settle();

        cluster.crash(b);
        for player in [h, a] {
            cluster.cx(player).send(pawn, Thing::whisper("psst".into()));
        }
        cluster.run_for(secs(1));
        if restarts {
            cluster.restart(b);
        }
        cluster.run_for(secs(12));

        for player in [h, a] {
            assert_eq!(cluster.failures(player), [RequestError::Unconfirmed]);
        }
    }
}

#[test]
fn a_call_that_its_owner_took_before_leaving_is_not_reported() {
    let mut cluster = town();
    let [_, a, b, slow] = cluster.start();
    let pawn = cluster.spawn_owned(1, b, Orphan::Hold);
    cluster.settle();

    // A silent player keeps the call in the host's state.
    cluster.freeze(slow);
    cluster.cx(a).send(pawn, Thing::whisper("psst".into()));
    cluster.run_for(millis(400));
    cluster.leave(b);
    cluster.run_for(millis(400));

    assert_eq!(cluster.failures(a), []);
}

#[test]
fn a_timer_that_a_rollback_fires_again_is_heard_once() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    cluster
        .cx(h)
        .send_after(secs(1), TOWN, Town::shout("noon".into()));
    cluster.run_for(millis(800));
    cluster.network().cut_one_way(h, a);
    cluster.run_until(|cluster| cluster.read(b, TOWN, |town| town.heard.len()) == 1);

    cluster.crash(h);
    cluster.await_successor(h);

    let heard = [a, b].map(|player| cluster.read(player, TOWN, |town| town.heard.len()));
    assert_eq!(heard, [1, 1]);
}

#[test]
fn a_timers_failure_on_its_owner_reaches_the_host() {
    let mut cluster = town();
    let [h, a] = cluster.start();
    let pawn = cluster.spawn_owned(1, a, Orphan::Hold);

    cluster
        .cx(h)
        .send_after(secs(0), pawn, Thing::whisper(String::new()));
    cluster.settle();

    assert_eq!(
        cluster.failures(h),
        [RequestError::Rejected("speak up".into())]
    );
}

#[test]
fn an_owners_error_that_is_lost_with_the_host_is_reported_to_the_caller() {
    let mut cluster = town();
    cluster.set_config(|| Config::default().heirs(0));
    let [h, a, caller, owner] = cluster.start();
    let pawn = cluster.spawn_owned(1, owner, Orphan::Hold);
    cluster.settle();

    cluster.network().cut_one_way(h, caller);
    cluster.cx(caller).send(pawn, Thing::whisper(String::new()));
    cluster.run_for(millis(400));
    cluster.crash(h);
    cluster.play_on(a);
    cluster.await_successor(h);

    assert_eq!(cluster.failures(caller), [RequestError::Unconfirmed]);
    assert_eq!(cluster.failures(owner), []);
}

#[test]
fn an_owners_error_reaches_the_caller_once_at_whatever_step_the_host_goes() {
    each_way(|going| {
        for (steps, lost) in (0..16).flat_map(|steps| [0, 1, 2].map(|lost| (steps, lost))) {
            let mut cluster = town();
            cluster
                .network()
                .set_conditions(Conditions::default().latency(millis(30)));
            let [h, heir, caller, owner] = cluster.start();
            let pawn = cluster.spawn_owned(1, owner, Orphan::Hold);
            cluster.settle();

            match (going, lost) {
                // The heir never sees the call, and the caller sends it again after the owner's report.
                (Going::Crashes, 1) => {
                    cluster.network().cut_one_way(h, heir);
                    cluster.network().set_path(
                        caller,
                        heir,
                        Conditions::default().latency(millis(300)),
                    );
                }
                // The call has left the replica, and the owner's report is still on its way.
                (Going::Crashes, 2) => {
                    cluster
                        .network()
                        .set_path(owner, h, Conditions::default().loss(0.5))
                }
                _ => {}
            }
            cluster.cx(caller).send(pawn, Thing::whisper(String::new()));
            (0..steps).for_each(|_| cluster.step());
            cluster.go(h, going);
            cluster.await_successor(h);
            cluster.run_for(secs(2));

            let error = RequestError::Rejected("speak up".into());
            assert_eq!(
                cluster.failures(caller),
                [error],
                "after {steps} steps, case {lost}"
            );
        }
    });
}
