//! What is drawn of other players' objects, and of the host's.

use torchpass::{prelude::*, sim::Cluster};

use crate::duel::*;

fn launch(cluster: &mut Cluster, host: PlayerId, speed: f32) -> Ref<Drone> {
    cluster.cx(host).spawn(Drone {
        speed,
        ..Drone::default()
    })
}

/// Where a player draws a drone in each frame in which it is seen.
fn watch(cluster: &mut Cluster, on: PlayerId, drone: Ref<Drone>, time: Duration) -> Vec<f32> {
    film(cluster, on, time, |cx| cx.seen(drone).map(|seen| seen.at))
        .into_iter()
        .flatten()
        .collect()
}

#[test]
fn what_the_host_moves_is_drawn_evenly_on_every_screen_at_any_frame_rate() {
    for frame_rate in [30, 60, 144] {
        let (mut cluster, [host, .., guest]) = duel(1, bad());
        let drone = launch(&mut cluster, host, 4.0);
        for on in [host, guest] {
            cluster.set_frame_rate(on, frame_rate);
            cluster.run_for(SECOND);
            let places = watch(&mut cluster, on, drone, 10 * SECOND);
            assert_eq!(
                unevenness(&places, 4.0 / frame_rate as f32),
                0.0,
                "at {frame_rate}"
            );
        }
    }
}

#[test]
fn a_pawn_that_walks_by_input_is_drawn_evenly_by_all() {
    let (mut cluster, [host, _, walker, guest]) = duel(2, bad());
    cluster.set_frame_rate(host, 144);
    for it in [host, walker] {
        cluster.cx(it).set_input(walk(1));
    }
    cluster.run_for(3 * SECOND);
    for (on, of, frame_rate) in [
        (guest, walker, 60.0),
        (host, walker, 144.0),
        (walker, walker, 60.0),
        (guest, host, 60.0),
        (host, host, 144.0),
    ] {
        let places = film(&mut cluster, on, 20 * SECOND, |cx| seen_pawn(cx, of));
        let uneven = unevenness(&places, WALK / frame_rate);
        assert!(uneven < 0.01, "{uneven} of {on:.4}'s frames of {of:.4}");
    }
}

#[test]
fn an_owner_field_is_drawn_evenly_by_all_and_at_once_by_its_owner() {
    let (mut cluster, [host, _, owner, guest]) = duel(3, bad());
    let kite = cluster.cx(host).spawn(Kite::default());
    cluster
        .cx(host)
        .set_owner(kite, Some(owner), Orphan::Despawn);
    cluster.run_for(SECOND);
    let (warm, mut films) = (cluster.now() + 3 * SECOND, [vec![], vec![]]);
    cluster.play_for(23 * SECOND, |cluster, player| {
        let (is_warm, mut cx) = (cluster.now() > warm, cluster.cx(player));
        if player == owner {
            cx.get_mut(kite).unwrap().at += 0.1;
            assert_eq!(cx.seen(kite).unwrap().at, cx.get(kite).unwrap().at);
        } else if let Some(film) = [host, guest].iter().position(|&it| it == player && is_warm) {
            films[film].push(cx.seen(kite).unwrap().at);
        }
    });
    for places in films {
        assert!(
            unevenness(&places, 0.1) < 0.01,
            "{}",
            unevenness(&places, 0.1)
        );
    }
}

#[test]
fn what_coasts_goes_no_faster_than_it_went() {
    for seed in 0..20 {
        let (mut cluster, [host, .., guest]) = duel(seed, far());
        let drone = launch(&mut cluster, host, 4.0);
        cluster.set_frame_rate(guest, 144);
        cluster.run_for(SECOND);
        // A stop that is heard of late is made up for quickly, and that is no speed to go on at.
        cluster.cx(host).get_mut(drone).unwrap().speed = 0.0;
        cluster.network().cut_one_way(host, guest);
        cluster.run_for(SECOND / 10);
        cluster.cx(host).get_mut(drone).unwrap().speed = 4.0;
        cluster.network().heal();
        cluster.run_for(SECOND * (4 + seed as u32) / 120);
        cluster.crash(host);
        let places = watch(&mut cluster, guest, drone, SECOND);
        let ahead = places[places.len() - 1] - cluster.cx(guest).get(drone).unwrap().at;
        assert!((0.0..1.05).contains(&ahead), "seed {seed}: {ahead}");
    }
}

#[test]
fn a_unit_that_stops_is_drawn_exactly_at_its_last_value() {
    for seed in 0..10 {
        let (mut cluster, players @ [host, .., guest]) = duel(seed, far());
        let drone = launch(&mut cluster, host, 4.1);
        cluster.run_for(SECOND);
        cluster.cx(host).get_mut(drone).unwrap().speed = 0.0;
        let last = cluster.cx(host).get(drone).unwrap().at;
        if seed % 2 == 0 {
            assert!(
                watch(&mut cluster, guest, drone, SECOND)
                    .iter()
                    .all(|&at| at <= last)
            );
        } else {
            // News of the stop is lost, so it is guessed to go on.
            cluster.network().cut_one_way(host, guest);
            assert!(
                watch(&mut cluster, guest, drone, SECOND / 2)
                    .iter()
                    .any(|&at| at > last)
            );
            cluster.network().heal();
            cluster.run_for(2 * SECOND);
        }
        assert_eq!(
            players.map(|on| cluster.cx(on).seen(drone).unwrap().at),
            [last; 4]
        );
    }
}

#[test]
fn nothing_is_drawn_between_the_ends_of_a_teleport_whoever_makes_it() {
    for seed in 0..8 {
        let (mut cluster, [host, _, owner, _]) = duel(seed, bad().loss(0.2));
        let (drone, kite) = (
            launch(&mut cluster, host, 1.0),
            cluster.cx(host).spawn(Kite::default()),
        );
        cluster
            .cx(host)
            .set_owner(kite, Some(owner), Orphan::Despawn);
        cluster.run_for(2 * SECOND);

        cluster.cx(host).get_mut(drone).unwrap().at += 100.0;
        pawn(&mut cluster, host, host, |pawn| pawn.at = 100.0);
        for it in [drone.id(), host.into()] {
            cluster.cx(host).teleport(it);
        }
        cluster.cx(owner).get_mut(kite).unwrap().at = 100.0;
        cluster.cx(owner).teleport(kite);
        cluster.cx(owner).set_input(act(Act::Blink));
        let mut places = [0.0; 4];
        cluster.play_for(2 * SECOND, |cluster, player| {
            let cx = cluster.cx(player);
            places = [
                cx.seen(drone).unwrap().at,
                cx.seen(kite).unwrap().at,
                seen_pawn(&cx, owner),
                seen_pawn(&cx, host),
            ];
            assert!(
                places
                    .iter()
                    .all(|at| (0.0..5.0).contains(at) || (100.0..105.0).contains(at)),
                "{places:?}"
            );
        });
        assert!(places.iter().all(|&at| at >= 100.0), "{places:?}");
    }
}

#[test]
fn a_new_bullet_is_already_moving_when_it_first_shows() {
    for on in 0..4 {
        let (mut cluster, players) = duel(on as u64, far());
        let drone = launch(&mut cluster, players[0], 20.0);
        let places = watch(&mut cluster, players[on], drone, SECOND / 2);
        assert!(
            places.len() > 10 && moves(&places).iter().all(|&step| step > 0.0),
            "{places:?}"
        );

        cluster.cx(players[2]).set_input(act(Act::Shoot));
        let frames = film(&mut cluster, players[on], SECOND, |cx| {
            cx.iter_seen::<Bullet>().next().map(|(_, seen)| seen.at)
        });
        let places = Vec::from_iter(frames.into_iter().flatten());
        assert!(
            places.len() > 10 && moves(&places).iter().all(|&step| step > 0.0),
            "{places:?}"
        );
    }
}

#[test]
fn a_death_comes_within_a_tick_of_what_is_drawn() {
    for seed in 0..10 {
        let (mut cluster, [host, .., guest]) = duel(seed, far().jitter(Duration::from_millis(35)));
        let drone = launch(&mut cluster, host, 30.0);
        cluster.run_for(2 * SECOND);
        let end = cluster.cx(host).get(drone).unwrap().at;
        cluster.cx(host).despawn(drone);
        let last = *watch(&mut cluster, guest, drone, SECOND).last().unwrap();
        assert!(
            (last - end).abs() <= 1.0,
            "it was last drawn at {last}, and died at {end}"
        );
    }
}

#[test]
fn with_no_host_others_coast_and_hold_and_the_drawing_clock_never_goes_back() {
    for seed in 0..4 {
        let (mut cluster, [host, first, second, guest]) = duel(seed, far());
        let drone = launch(&mut cluster, host, 4.0);
        cluster.run_for(SECOND);
        // The guest goes on past the tick that the heir will take over from.
        for heir in [first, second] {
            cluster.network().cut_one_way(host, heir);
        }
        cluster.run_for(SECOND / 4);
        let end = cluster.cx(host).get(drone).unwrap().at;
        cluster.crash(host);
        let (mut clocks, mut places) = (Vec::new(), Vec::new());
        cluster.play_for(5 * SECOND, |cluster, player| {
            if player == guest {
                clocks.push(cluster.session(guest).stats().drawing_clock);
                places.push(cluster.cx(guest).seen(drone).unwrap().at);
            }
        });
        assert!(cluster.session(guest).last_migration().unwrap().ticks_lost > 0);
        assert!(clocks.is_sorted() && clocks[clocks.len() - 1] - clocks[0] > 4 * SECOND);
        assert_eq!(places[45], places[90]);
        assert!(
            (0.5..=1.01).contains(&(places[90] - end)),
            "it coasted {}",
            places[90] - end
        );
    }
}

#[test]
fn a_field_is_blended_by_its_own_function_in_any_shape_of_type() {
    fn shortest(from: f32, to: f32, t: f32) -> f32 {
        (from + ((to - from + 180.0).rem_euclid(360.0) - 180.0) * t).rem_euclid(360.0)
    }

    #[derive(Migratable, Default)]
    struct Dial(
        #[sync] u8,
        #[sync(smooth = shortest)] f32,
        #[sync(smooth)] glam::Vec2,
        #[sync(smooth)] [f64; 1],
    );

    let mut cluster = Cluster::new(1, || Game::new("dial", "1").system::<Dial>());
    let [host, guest] = cluster.start();
    *cluster.cx(host).get_mut(Ref::system()).unwrap() = Dial(0, 350.0, glam::Vec2::ZERO, [0.0]);
    cluster.run_for(SECOND);
    *cluster.cx(host).get_mut(Ref::system()).unwrap() = Dial(0, 10.0, glam::Vec2::ONE, [1.0]);
    let frames = film(&mut cluster, guest, SECOND, |cx| {
        cx.seen(Ref::<Dial>::system()).unwrap()
    });
    assert!(frames.iter().all(|seen| seen.1 >= 350.0 || seen.1 <= 10.0));
    assert!(frames.iter().any(|seen| seen.1 != 350.0
        && seen.1 != 10.0
        && seen.2.x.fract() > 0.0
        && seen.3[0].fract() > 0.0));
}
