use torchpass::{RequestError, prelude::*};

use crate::{story::*, town::*};

#[test]
fn a_player_who_returns_after_a_migration_finds_their_state_and_held_objects() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b, c] = cluster.start();
        let bag = Ref::<Bag>::player(c);
        cluster.edit(h, bag, |bag| {
            (bag.items, bag.hand) = (vec![1], "ace".into())
        });
        let horse = cluster.spawn_owned(1, c, Orphan::Hold);
        cluster.settle();
        cluster.go(c, going);
        cluster.run_until(|cluster| cluster.cx(b).player(c).is_none());

        cluster.migrate(going);
        cluster.forget_the_past();
        cluster.restart(c);
        cluster.settle();

        assert_eq!(cluster.hooks(a), [Seen::Restored(c)]);
        assert!(
            cluster
                .events(b)
                .iter()
                .any(|event| matches!(event, Event::PlayerRestored { .. }))
        );
        assert_eq!(
            cluster.read(c, bag, |bag| (bag.items.clone(), bag.hand.clone())),
            (vec![1], "ace".into())
        );
        assert!(!cluster.cx(c).is_proxy(horse));
    });
}

#[test]
fn a_player_who_returns_too_late_starts_afresh() {
    let mut cluster = town();
    cluster.set_config(|| Config::default().rejoin_window(secs(5)));
    let [h, a] = cluster.start();
    let bag = Ref::<Bag>::player(a);
    cluster.edit(h, bag, |bag| bag.items.push(1));
    cluster.leave(a);
    cluster.run_for(secs(6));
    assert!(cluster.cx(h).get(bag).is_none());

    cluster.restart(a);

    assert!(
        cluster
            .hooks(h)
            .ends_with(&[Seen::Left(a, LeaveReason::Left, false), Seen::Joined(a)])
    );
    assert_eq!(cluster.read(h, bag, |bag| bag.items.len()), 0);
}

#[test]
fn a_restarted_player_takes_its_live_seat_at_once() {
    let mut cluster = town();
    let [h, a, _] = cluster.start();
    cluster.cx(a).send(TOWN, Town::add_coins(1));
    cluster.settle();
    cluster.forget_the_past();

    cluster.crash(a);
    let started = cluster.now();
    cluster.restart(a);

    assert!(cluster.now() - started < secs(1));
    assert_eq!(cluster.hooks(h), [Seen::Restored(a)]);
    cluster.assert_progress();
}

#[test]
fn a_host_that_restarts_at_once_joins_its_successor() {
    let mut cluster = town();
    let [h, a, _] = cluster.start();
    cluster.edit(h, TOWN, |town| town.coins = 4);
    cluster.settle();
    let ticket = cluster.ticket(h);

    cluster.crash(h);
    cluster.restart_with(h, game(), &ticket, Config::default());
    cluster.await_successor(h);

    assert_eq!((cluster.cx(h).host(), cluster.coins(h)), (a, 4));
}

#[test]
fn bans_the_password_and_the_player_limit_hold_on_the_new_host() {
    each_way(|going| {
        let mut cluster = town();
        let with_password = || Config::default().password("swordfish");
        let h = cluster.host_with(game(), with_password().max_players(4));
        cluster.set_config(with_password);
        let [a, _, villain] = [(); 3].map(|()| cluster.join());
        cluster.cx(h).ban(villain, "cheating\u{7}");
        cluster.cx(h).set_max_players(3);
        // Out of range, so it is ignored.
        cluster.cx(h).set_max_players(5000);
        let banned = EndReason::Banned("cheating\u{fffd}".into());
        assert_eq!(cluster.ending(villain), banned);

        cluster.migrate(going);
        let ticket = cluster.ticket(a);
        cluster.restart_with(villain, game(), &ticket, with_password());
        assert_eq!(cluster.ending(villain), banned);
        for config in [Config::default(), Config::default().password("tuna")] {
            let guesser = cluster.join_with(game(), &ticket, config);
            assert_eq!(cluster.ending(guesser), EndReason::WrongPassword);
        }
        // A host that crashed has its place held for a minute.
        cluster.idle_for(secs(60));
        cluster.join();
        let fourth = cluster.join_with(game(), &ticket, with_password());
        assert_eq!(cluster.ending(fourth), EndReason::Full);
    });
}

#[test]
fn a_kicked_player_is_told_why_even_if_it_was_cut_off_and_may_join_again() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    cluster.network().isolate(b);
    cluster.cx(h).kick(b, "idle");
    cluster.run_for(secs(6));
    cluster.network().heal();

    assert_eq!(cluster.ending(b), EndReason::Kicked("idle".into()));
    assert!(
        cluster
            .hooks(h)
            .contains(&Seen::Left(b, LeaveReason::Kicked("idle".into()), false))
    );
    cluster.restart(b);
    cluster.settle();
    assert_eq!(cluster.cx(a).players().len(), 3);
}

#[test]
fn a_ban_can_be_lifted() {
    let mut cluster = town();
    let [h, a] = cluster.start();
    cluster.cx(h).ban(a, "a mistake");
    cluster.ending(a);
    assert!(cluster.cx(h).is_banned(a));

    cluster.cx(h).unban(a);
    cluster.restart(a);

    cluster.assert_progress();
}

#[test]
fn permissions_variables_and_addresses_survive() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        let mut cx = cluster.cx(h);
        cx.grant(b, "mayor");
        cx.set_variable("gravity", 9.8f32);
        cx.set_address(b, "the inn");

        cluster.migrate(going);
        cluster.cx(b).send(TOWN, Town::raise_flag(1));
        cluster.settle();
        cluster.cx(a).send(TOWN, Town::raise_flag(2));
        cluster.cx(a).revoke(b, "mayor");
        cluster.cx(b).send(TOWN, Town::raise_flag(3));
        cluster.settle();

        assert_eq!(cluster.read(b, TOWN, |town| town.flag), 1);
        for player in [a, b] {
            assert_eq!(
                cluster.failures(player),
                [RequestError::NotPermitted("mayor".into())]
            );
        }
        let j = cluster.join();
        let cx = cluster.cx(j);
        assert_eq!(
            (cx.variable("gravity"), cx.variable::<f32>("wind")),
            (Some(9.8f32), None)
        );
        assert_eq!(cx.player(b).unwrap().address(), Some("the inn"));
    });
}

#[test]
fn a_player_who_is_banned_in_a_hosts_last_tick_is_not_its_successor() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();

    cluster.cx(h).send_after(secs(0), TOWN, Town::banish(a));
    cluster.quit(h);

    assert_eq!(cluster.ending(a), EndReason::Banned("banished".into()));
    assert_eq!(cluster.await_successor(h), b);
}

#[test]
fn a_kick_by_the_last_hook_of_a_hosts_last_tick_is_carried_out_even_on_its_successor() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();

    cluster.edit(h, TOWN, |town| town.outlaw = Some(a));
    cluster.quit(h);

    assert_eq!(cluster.ending(a), EndReason::Kicked("outlawed".into()));
    assert_eq!(cluster.await_successor(h), b);
}
