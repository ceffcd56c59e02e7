//! Each input acts once, at the clock's pace, on what its player saw.

use torchpass::{
    prelude::*,
    sim::{BadLink, Cluster},
};

use crate::duel::*;

#[test]
fn a_tap_acts_once_at_any_frame_rate_and_under_loss() {
    for frame_rate in [7, 30, 60, 500] {
        let (mut cluster, [host, .., guest]) = duel(
            frame_rate.into(),
            bad().loss(0.2).duplication(0.1).reordering(0.1),
        );
        let mut taps = 0;
        for who in [host, guest] {
            cluster.set_frame_rate(who, frame_rate);
            let mut frame = 0;
            taps = 0;
            film(&mut cluster, who, 5 * SECOND, |cx| {
                let is_tap = frame % frame_rate.div_ceil(6) == 0 && taps < 20;
                (frame, taps) = (frame + 1, taps + u32::from(is_tap));
                cx.set_input(Keys {
                    act: is_tap.then_some(Act::Tap),
                    look: frame,
                    walk: 0,
                });
            });
            cluster.set_frame_rate(who, 60);
        }
        cluster.run_for(2 * SECOND);
        for (on, of) in [(host, host), (host, guest), (guest, guest)] {
            let found = pawn(&mut cluster, on, of, |it| {
                (it.taps, it.noise, it.local.bangs)
            });
            assert_eq!(found, (taps, taps, taps), "at {frame_rate}");
        }
        assert_eq!(
            pawn(&mut cluster, guest, guest, |it| it.local.changes),
            taps
        );
    }
}

#[test]
fn a_key_is_drawn_in_the_next_frame_though_the_mouse_never_rests() {
    for (seed, frame_rate) in (0..12).zip([60, 144].into_iter().cycle()) {
        let (mut cluster, players) = duel(seed, bad());
        let who = players[seed as usize / 2 % 2];
        cluster.set_frame_rate(who, frame_rate);
        let (mut frame, pressed) = (0, 20 + seed as u32);
        let places = film(&mut cluster, who, SECOND, |cx| {
            cx.set_input(Keys {
                walk: i8::from(frame >= pressed),
                look: frame,
                act: None,
            });
            frame += 1;
            seen_pawn(cx, who)
        });
        assert_eq!(
            places.iter().position(|&at| at > 0.0),
            Some(pressed as usize + 1)
        );
    }
}

#[test]
fn a_step_that_sends_a_call_sends_one_however_often_it_is_replayed() {
    for is_crash in [false, true] {
        let (mut cluster, [host, heir, _, guest]) = duel(1, far());
        for it in [heir, guest] {
            cluster.cx(it).set_input(act(Act::Shout("ho".into())));
        }
        // Each shove is a misprediction.
        film(
            &mut cluster,
            host,
            Duration::from_millis(if is_crash { 50 } else { 150 }),
            |cx| cx.each(|pawn: &mut Pawn, _| pawn.at += 1.0),
        );
        unseat(&mut cluster, host, is_crash);
        cluster.run_for(5 * SECOND);
        for of in [heir, guest] {
            assert!(pawn(&mut cluster, of, of, |it| it.local.replays) > 0);
            for on in cluster.players() {
                let found = pawn(&mut cluster, on, of, |it| {
                    (it.heard.clone(), it.local.echoes)
                });
                assert_eq!(found, (vec![(of, "ho".into())], 1));
            }
        }
    }
}

#[test]
fn a_player_whose_clock_races_moves_no_faster() {
    let (mut cluster, [host, _, honest, cheat]) = duel(1, far());
    cluster.network().set_clock_drift(cheat, 900_000);
    for it in [honest, cheat] {
        cluster.cx(it).set_input(walk(1));
    }
    cluster.run_for(30 * SECOND);
    let [honest, cheat] = [honest, cheat].map(|of| pawn(&mut cluster, host, of, |it| it.at));
    assert!(
        honest > 29.0 * WALK && cheat < honest + WALK,
        "{cheat} against {honest}"
    );
}

#[test]
fn a_dead_players_pawn_stops_walking_and_is_given_the_default() {
    let (mut cluster, [host, heir, _, guest]) = duel(1, far());
    cluster.cx(guest).set_input(walk(1));
    cluster.run_for(SECOND);
    let last = pawn(&mut cluster, guest, guest, |it| it.at);
    cluster.crash(guest);
    pawn(&mut cluster, host, guest, |it| it.stun = 90);
    cluster.run_for(3 * SECOND);
    let (at, stun) = pawn(&mut cluster, host, guest, |it| (it.at, it.stun));
    assert!(at <= last && last - at < WALK / 5.0);
    assert_eq!(seen_pawn(&cluster.cx(heir), guest), at);
    assert!((25..=35).contains(&stun), "{stun}");
}

#[test]
fn a_player_who_leaves_loses_no_input_and_one_who_restarts_counts_anew() {
    let (mut cluster, [host, .., guest]) = duel(1, bad().loss(0.3));
    cluster.cx(guest).set_input(act(Act::Tap));
    cluster.update(guest);
    cluster.leave(guest);
    cluster.run_until(|it| !it.players().contains(&guest));
    assert_eq!(pawn(&mut cluster, host, guest, |it| it.taps), 1);

    cluster.restart(guest);
    cluster.cx(guest).set_input(act(Act::Tap));
    cluster.run_for(2 * SECOND);
    assert_eq!(
        [host, guest].map(|on| pawn(&mut cluster, on, guest, |it| it.taps)),
        [2, 2]
    );
}

#[test]
fn nobody_walks_in_a_pause_and_nobody_is_corrected_for_it() {
    let (mut cluster, [host, .., guest]) = duel(1, far());
    for it in [host, guest] {
        cluster.cx(it).set_input(walk(1));
    }
    cluster.run_for(SECOND);
    cluster.cx(host).set_paused(true);
    let places =
        |cluster: &mut Cluster| [host, guest].map(|of| pawn(cluster, host, of, |it| it.at));
    cluster.run_for(SECOND / 2);
    let paused_at = places(&mut cluster);
    assert_eq!(pawn(&mut cluster, guest, guest, |it| it.at), paused_at[1]);
    cluster.run_for(5 * SECOND);
    assert_eq!(places(&mut cluster), paused_at);

    cluster.cx(host).set_paused(false);
    cluster.run_for(SECOND);
    let ahead = pawn(&mut cluster, guest, guest, |it| it.at) - places(&mut cluster)[1];
    assert!(
        (0.0..WALK / 8.0).contains(&ahead) && places(&mut cluster)[1] > paused_at[1] + WALK / 2.0,
        "{ahead}"
    );
    assert_eq!(corrections(&mut cluster, guest), 0);
}

/// Has `sniper` fire at a quick drone as it is drawn, and counts the hits.
fn hits(cluster: &mut Cluster, sniper: PlayerId, shots: u32) -> u32 {
    let drone = cluster.cx(cluster.current_host()).spawn(Drone {
        speed: 10.0,
        ..Drone::default()
    });
    cluster.run_for(2 * SECOND);
    let mut frame = 0;
    film(cluster, sniper, SECOND * shots / 4, |cx| {
        let aim = cx.seen(drone).unwrap().at;
        cx.set_input(if frame % 15 == 0 && frame / 15 < shots {
            act(Act::Snipe(aim))
        } else {
            walk(1)
        });
        frame += 1;
    });
    cluster.run_for(SECOND);
    let wounds = cluster.cx(sniper).get(drone).unwrap().wounds;
    assert_eq!(
        cluster
            .cx(cluster.current_host())
            .get(drone)
            .unwrap()
            .wounds,
        wounds
    );
    wounds
}

#[test]
fn what_is_drawn_is_hit_under_the_first_host_and_the_next() {
    let (mut cluster, [host, .., guest]) = duel(1, bad());
    assert_eq!([host, guest].map(|it| hits(&mut cluster, it, 20)), [20, 20]);
    cluster.crash(host);
    cluster.run_for(4 * SECOND);
    assert_eq!(hits(&mut cluster, guest, 20), 20);
}

#[test]
fn an_input_that_is_older_than_the_rewind_moves_and_hits_nothing() {
    for (max_rewind, expected) in [(300, 0), (700, 8)] {
        let mut cluster = Cluster::new(1, game);
        cluster.set_config(move || Config::default().max_rewind(Duration::from_millis(max_rewind)));
        cluster.network().set_conditions(far().latency(SECOND / 4));
        let [host, guest] = cluster.start();
        assert_eq!(hits(&mut cluster, guest, 8), expected);
        assert!(pawn(&mut cluster, host, guest, |it| it.at) > WALK);
    }
}

#[test]
fn nothing_is_hit_between_the_ends_of_a_teleport() {
    let (mut cluster, [host, .., guest]) = duel(1, far());
    cluster.set_frame_rate(guest, 1000);
    let drone = cluster.cx(host).spawn(Drone::default());
    let mut frame = 0;
    cluster.play_for(10 * SECOND, |cluster, player| {
        let mut cx = cluster.cx(player);
        if player == host {
            cx.get_mut(drone).unwrap().at = (cx.tick().get() % 2) as f32;
            cx.teleport(drone);
        } else if player == guest {
            frame += 1;
            cx.set_input(if frame % 47 == 0 {
                act(Act::Snipe(0.5))
            } else {
                walk(0)
            });
        }
    });
    assert_eq!(cluster.cx(host).get(drone).unwrap().wounds, 0);
}

#[test]
fn an_input_that_is_too_large_is_reported_and_play_goes_on() {
    let (mut cluster, [host, .., guest]) = duel(1, far());
    cluster.cx(guest).set_input(Keys {
        walk: 1,
        ..act(Act::Shout("o".repeat(600)))
    });
    cluster.run_for(SECOND);
    assert!(cluster.events(guest).iter().any(|it| matches!(
        it,
        Event::CallIgnored {
            call: "set_input",
            ..
        }
    )));
    assert!(pawn(&mut cluster, host, guest, |it| it.at > 0.0
        && it.heard.is_empty()));
}

#[test]
fn a_bad_link_can_be_switched_on_and_off() {
    let (mut cluster, switch) = (Cluster::new(1, game), BadLink::default());
    let host = cluster.host();
    let guest = cluster.join_with(
        game(),
        &cluster.ticket(host),
        Config::default().bad_link(&switch),
    );
    for (conditions, expected) in [(Some(bad()), 140..230), (None, 20..60)] {
        switch.set(conditions);
        cluster.run_for(10 * SECOND);
        let round_trip = cluster.session(guest).stats().players[0]
            .round_trip
            .unwrap();
        assert!(expected.contains(&round_trip.as_millis()), "{round_trip:?}");
    }
    cluster.assert_agreement();
}
