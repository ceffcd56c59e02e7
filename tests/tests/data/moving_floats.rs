//! Floats that move a little travel as steps from their last values, and lose nothing by it.

use fastrand::Rng;
use torchpass::{Delivery, prelude::*, sim::Cluster};

use crate::support::{bytes_of, crash_host, hand_over};

/// Enough that a frame does not fit a datagram, and so is based on the tick before.
const FLOCK: usize = 400;

#[derive(Migratable, Default)]
struct Bird {
    #[sync]
    pos: [f32; 3],
}

fn cluster(seed: u64) -> Cluster {
    let mut cluster = Cluster::new(seed, || Game::new("flock", "1").component::<Bird>());
    cluster.set_config(|| Config::default().tick_rate(60));
    cluster
}

fn hatch(cx: &mut Context, rng: &mut Rng) -> Ref<Bird> {
    let pos = [(); 3].map(|()| 300.0 + 100.0 * rng.f32());
    cx.spawn(Bird { pos })
}

fn fly(cx: &mut Context, rng: &mut Rng) {
    cx.each(|bird: &mut Bird, _| bird.pos = bird.pos.map(|x| x + (rng.f32() - 0.5) / 10.0));
}

fn flock(cluster: &mut Cluster, player: PlayerId) -> Vec<(Ref<Bird>, [u32; 3])> {
    let cx = cluster.cx(player);
    let mut birds: Vec<_> = cx
        .iter::<Bird>()
        .map(|(id, bird)| (id, bird.pos.map(f32::to_bits)))
        .collect();
    birds.sort_unstable();
    birds
}

/// Plays `frames`, checks every bit on every machine, and returns the bytes that each float cost.
#[track_caller]
fn play(cluster: &mut Cluster, frames: u32, mut frame: impl FnMut(&mut Cluster, PlayerId)) -> f64 {
    let host = cluster.current_host();
    let before = bytes_of(cluster, host, "pos");
    for _ in 0..frames {
        frame(cluster, host);
        cluster.step();
    }
    cluster.run_for(Duration::from_millis(50));
    let bytes = u32::try_from(bytes_of(cluster, host, "pos") - before).unwrap();
    let truth = flock(cluster, host);
    for player in cluster.players() {
        assert_eq!(flock(cluster, player), truth);
    }
    f64::from(bytes) / f64::from(frames * u32::try_from(3 * FLOCK).unwrap())
}

fn hatched<const PLAYERS: usize>(rng: &mut Rng) -> (Cluster, [PlayerId; PLAYERS]) {
    let mut cluster = cluster(1);
    let players: [PlayerId; PLAYERS] = cluster.start();
    for _ in 0..FLOCK {
        hatch(&mut cluster.cx(players[0]), rng);
    }
    cluster.update(players[0]);
    (cluster, players)
}

#[test]
fn a_moving_float_costs_about_two_bytes_under_every_host() {
    let rng = &mut Rng::with_seed(1);
    let (mut cluster, [_, _, _, _]) = hatched(rng);
    for change_host in [hand_over, crash_host, hand_over] {
        change_host(&mut cluster);
        let cost = play(&mut cluster, 30, |cluster, host| {
            fly(&mut cluster.cx(host), rng);
        });
        assert!((1.5..2.5).contains(&cost), "{cost}");
    }
}

#[test]
fn birds_that_take_the_rows_of_others_do_not_step_from_them() {
    let rng = &mut Rng::with_seed(2);
    let (mut cluster, [_, _]) = hatched(rng);
    let cost = play(&mut cluster, 30, |cluster, host| {
        let (doomed, _) = flock(cluster, host)[rng.usize(..FLOCK)];
        cluster.cx(host).despawn(doomed);
        hatch(&mut cluster.cx(host), rng);
        // Saving captures, so every bird is captured twice in this tick, the new one too.
        fly(&mut cluster.cx(host), rng);
        cluster.session(host).capture().unwrap();
        fly(&mut cluster.cx(host), rng);
    });
    assert!(cost < 2.5, "{cost}");
}

#[test]
fn a_player_who_missed_ticks_catches_up_exactly() {
    let rng = &mut Rng::with_seed(3);
    let (mut cluster, [_, _, slow]) = hatched(rng);
    let mut frames = 0;
    play(&mut cluster, 90, |cluster, host| {
        frames += 1;
        match frames {
            5 => cluster.hang(slow),
            60 => cluster.resume(slow),
            _ => {}
        }
        fly(&mut cluster.cx(host), rng);
    });
    assert!(cluster.rare_paths()["SlowPlayerSkipped"] > 0);
}

#[test]
fn a_damaged_frame_of_steps_never_panics() {
    // The same seed gives the same game, so a frame from one run fits the next.
    let until_the_frame = || {
        let rng = &mut Rng::with_seed(4);
        let (mut cluster, [host, client]) = hatched(rng);
        for _ in 0..2 {
            fly(&mut cluster.cx(host), rng);
            cluster.step();
        }
        fly(&mut cluster.cx(host), rng);
        (cluster, host, client)
    };
    let (mut cluster, _, client) = until_the_frame();
    cluster.network().tap(client);
    cluster.step();
    let packets = cluster.network().take_tapped(client).into_iter();
    let frame = packets
        .map(|packet| packet.bytes)
        .max_by_key(|bytes| bytes.len())
        .unwrap();

    let mut reasons = String::new();
    // The headers, the rows and the count of steps.
    for (at, flip) in (0..36).flat_map(|at| [(at, 1), (at, 2)]) {
        let (mut cluster, host, client) = until_the_frame();
        let mut damaged = frame.to_vec();
        damaged[at] ^= flip;
        assert!(
            cluster
                .network()
                .inject(host, client, Delivery::Reliable, &damaged)
        );
        cluster.run_for(Duration::from_millis(40));
        if let Some(Event::Ended { reason, .. }) = cluster.events(client).last() {
            reasons += &reason.to_string();
        }
    }
    assert!(
        reasons.contains("`Bird.pos`: its steps do not match"),
        "{reasons}"
    );
}
