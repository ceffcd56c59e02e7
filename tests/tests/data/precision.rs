//! `#[sync(precision = ..)]`.

use fastrand::Rng;
use glam::{DVec2, Vec3};
use serde::{Deserialize, Serialize};
use torchpass::{
    StartError,
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::support::{capture, crash_host, game_of, hand_over, read, settle, write};

const CENTIMETRE: f32 = 0.01;

#[derive(Migratable, Default)]
struct Probe {
    #[sync(precision = 0.25)]
    depth: f32,
    #[sync(precision = 1)]
    far: DVec2,
    #[sync(hidden, precision = 0.5)]
    secret: [f32; 2],
}

#[derive(Migratable, Default)]
struct Mote {
    #[sync(precision = CENTIMETRE)]
    at: Vec3,
    #[sync(owner, precision = 0.5)]
    aim: f32,
}

fn motes() -> Game {
    Game::new("data", "1").component::<Mote>()
}

fn depth(cluster: &mut Cluster, player: PlayerId) -> u32 {
    read(cluster, player, |it: &Probe| it.depth.to_bits())
}

#[test]
fn the_writer_keeps_the_exact_value_and_the_rest_see_the_nearest_multiple() {
    let mut cluster = Cluster::new(1, game_of::<Probe>);
    let [host, heir] = cluster.start();
    for _ in 0..11 {
        write(&mut cluster, host, |it: &mut Probe| it.depth += 0.0625);
        cluster.run_for(Duration::from_millis(50));
    }
    write(&mut cluster, host, |it: &mut Probe| {
        (it.far, it.secret) = (DVec2::new(1e8 + 0.4, -2.6), [0.3, 7.1]);
    });
    settle(&mut cluster);
    assert_eq!(depth(&mut cluster, host), 0.6875_f32.to_bits());
    assert_eq!(depth(&mut cluster, heir), 0.75_f32.to_bits());

    crash_host(&mut cluster);
    let saved = capture(&mut cluster);
    let loaded = cluster.launch(Config::default(), |config| {
        Session::host_saved(game_of::<Probe>(), &saved, config)
    });
    for player in [heir, loaded.unwrap()] {
        let seen = read(&mut cluster, player, |it: &Probe| {
            (it.depth, it.far, it.secret)
        });
        assert_eq!(seen, (0.75, DVec2::new(1e8, -3.0), [0.5, 7.0]));
    }
}

#[test]
fn values_that_are_too_large_or_not_finite_arrive_exactly() {
    let mut cluster = Cluster::new(1, game_of::<Probe>);
    let [host, client] = cluster.start();
    for value in [
        f32::NAN,
        1.0,
        f32::INFINITY,
        -2.5,
        1_048_576.1,
        f32::MIN,
        0.0,
    ] {
        write(&mut cluster, host, |it: &mut Probe| it.depth = value);
        settle(&mut cluster);
        assert_eq!(depth(&mut cluster, client), value.to_bits());
    }
}

#[test]
fn a_type_that_tidies_itself_as_it_is_read_never_steps_from_the_wrong_place() {
    #[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
    #[serde(from = "f32")]
    struct Percent(f32);
    impl From<f32> for Percent {
        fn from(value: f32) -> Self {
            Self(value.min(100.0))
        }
    }
    #[derive(Migratable, Default)]
    struct Tank {
        #[sync(precision = 1)]
        level: Percent,
    }
    let mut cluster = Cluster::new(1, game_of::<Tank>);
    let [host, client] = cluster.start();
    for level in [150.0, 149.0, 99.0] {
        write(&mut cluster, host, |it: &mut Tank| it.level.0 = level);
        cluster.run_for(Duration::from_millis(200));
    }
    assert!(read(&mut cluster, client, |it: &Tank| it.level == Percent(99.0)));
}

#[test]
fn an_owner_keeps_its_exact_value_too() {
    let mut cluster = Cluster::new(1, || Game::new("data", "1").player::<Mote>());
    let players @ [_, owner, _] = cluster.start();
    let mote = Ref::<Mote>::player(owner);
    cluster.cx(owner).get_mut(mote).unwrap().aim = 1.4;
    settle(&mut cluster);
    let aims = players.map(|it| cluster.cx(it).get(mote).unwrap().aim);
    assert_eq!(aims.map(f32::to_bits), [1.5, 1.4, 1.5].map(f32::to_bits));
}

#[test]
fn owner_fields_travel_as_steps_too() {
    let mut cluster = Cluster::new(1, motes);
    let [host, owner, watcher] = cluster.start();
    let all = [(); 400].map(|()| cluster.cx(host).spawn(Mote::default()));
    for &mote in &all[..200] {
        cluster
            .cx(host)
            .set_owner(mote, Some(owner), Orphan::Despawn);
    }
    settle(&mut cluster);
    let before = cluster.network().traffic(watcher).bytes_received;
    cluster.play_for(Duration::from_secs(2), |cluster, player| {
        let mut cx = cluster.cx(player);
        for (&mote, number) in all.iter().zip(1_u16..) {
            if cx.owner(mote).unwrap_or(host) == player {
                cx.get_mut(mote).unwrap().aim += 1.0 + f32::from(number) / 300.0;
            }
        }
    });
    let each = (cluster.network().traffic(watcher).bytes_received - before) / 60 / 400;
    assert!(each < 2, "{each} bytes");
    settle(&mut cluster);
}

#[test]
fn every_tick_that_arrives_is_right_however_things_move_and_whatever_is_lost() {
    for (seed, conditions) in (0..).zip([
        Conditions::default(),
        Conditions::mobile(),
        Conditions::wifi().uplink(12_000),
    ]) {
        let (mut cluster, mut rng) = (Cluster::new(seed, motes), Rng::with_seed(seed));
        let [first, _, _] = cluster.start();
        let all = [(); 150].map(|()| cluster.cx(first).spawn(Mote::default()));
        let mut speeds = vec![Vec3::ZERO; all.len()];
        cluster.network().set_conditions(conditions);
        let places = |cx: &Context| {
            all.iter()
                .filter_map(|&it| Some(cx.get(it)?.at))
                .collect::<Vec<_>>()
        };
        let mut checked = 0;
        for _ in 0..2 {
            let (host, mut made) = (cluster.current_host(), std::collections::BTreeMap::new());
            cluster.play_for(Duration::from_secs(4), |cluster, player| {
                let mut cx = cluster.cx(player);
                if player == host && !made.contains_key(&cx.tick()) {
                    made.insert(cx.tick(), places(&cx));
                    for (&mote, speed) in all.iter().zip(&mut speeds) {
                        match rng.u8(..60) {
                            0 => {
                                *speed = Vec3::new(rng.f32(), -rng.f32(), 0.0)
                                    * 10_f32.powi(rng.i32(-3..3));
                            }
                            1..5 => continue,
                            _ => {}
                        }
                        cx.get_mut(mote).unwrap().at += *speed;
                    }
                } else if let Some(exact) = made
                    .get(&cx.tick())
                    .filter(|_| player != host && player != first)
                {
                    let is_near = |(a, b): (Vec3, &Vec3)| {
                        a.abs_diff_eq(
                            *b,
                            CENTIMETRE * 0.501 + b.abs().max_element() * f32::EPSILON,
                        )
                    };
                    assert!(
                        places(&cx).into_iter().zip(exact).all(is_near),
                        "seed {seed}"
                    );
                    checked += 1;
                }
            });
            hand_over(&mut cluster);
        }
        assert!(checked > 100, "seed {seed}: {checked}");
    }
}

#[test]
fn a_precision_that_cannot_be_is_refused_at_the_start_by_name() {
    #[derive(Migratable, Default)]
    struct Odd {
        #[sync(precision = 0.1)]
        mixed: (f32, u32),
    }
    let probe = |field, precision| game_of::<Probe>().precision::<Probe>(field, precision);
    for (game, words) in [
        (
            game_of::<Odd>(),
            "`Odd.mixed` cannot have that `precision`: its type",
        ),
        (
            probe("dept", 0.1),
            "`Probe.dept` cannot have that `precision`: there is no",
        ),
        (probe("depth", f64::NAN), "above zero"),
    ] {
        let error = Cluster::new(1, motes)
            .launch(Config::default(), |config| Session::host(game, config))
            .unwrap_err();
        assert!(matches!(error, StartError::Precision { .. }));
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn builds_with_different_precisions_do_not_play_together() {
    let mut cluster = Cluster::new(1, game_of::<Probe>);
    let [host] = cluster.start();
    let (finer, ticket) = (
        game_of::<Probe>().precision::<Probe>("depth", 0.1),
        cluster.ticket(host),
    );
    let joiner = cluster.join_with(finer, &ticket, Config::default());
    cluster.run_for(Duration::from_secs(1));
    let last = cluster.events(joiner).last();
    assert!(
        matches!(last, Some(Event::Ended { reason, .. }) if reason.to_string().contains("Probe.depth"))
    );
}
