//! Random worlds, changed at random, through lossy links, new hosts and files.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use torchpass::{
    SyncMap, SyncVec,
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::support::{capture, load};

#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
#[serde(tag = "kind")]
enum Thought {
    #[default]
    Blank,
    Of {
        thing: Ref<Thing>,
    },
    Both {
        parts: Vec<Thought>,
    },
}

#[derive(Migratable, Clone, Default, PartialEq, Debug)]
struct Thing {
    #[sync]
    position: [f32; 2],
    #[sync]
    name: String,
    #[sync]
    friends: HashSet<Ref<Thing>>,
    #[sync]
    thought: Option<Thought>,
    #[sync]
    map: SyncMap<u8, i64>,
    #[sync]
    list: SyncVec<Option<u16>>,
    #[sync(hidden)]
    secrets: SyncMap<u8, u8>,
}

fn game() -> Game {
    Game::new("data", "1").component::<Thing>()
}

fn thought(rng: &mut Rng, thing: Ref<Thing>) -> Thought {
    match rng.u8(..3) {
        0 => Thought::Blank,
        1 => Thought::Of { thing },
        _ => Thought::Both {
            parts: vec![thought(rng, thing), thought(rng, thing)],
        },
    }
}

fn change(thing: &mut Thing, other: Ref<Thing>, rng: &mut Rng) {
    let index = rng.usize(..thing.list.len().max(1));
    let has_items = !thing.list.is_empty();
    // Keys and values repeat, so that entries come and go, and go back to what they were.
    let (key, item) = (rng.u8(..8), rng.bool().then(|| rng.u16(..3)));
    match rng.u8(..18) {
        0 => thing.position = [rng.f32(), rng.f32() * 1e30],
        1 => thing.name = (0..key).map(|_| rng.char(..)).collect(),
        2 => drop(thing.friends.insert(other)),
        3 => thing.thought = rng.bool().then(|| thought(rng, other)),
        4 | 5 => drop(thing.map.insert(key, rng.i64(-1..2))),
        6 | 7 => drop(thing.map.remove(&key)),
        8 => thing
            .map
            .extend((0..rng.u8(..100)).map(|key| (key, rng.i64(..)))),
        9 => thing.map.edit_all().retain(|_, _| rng.bool()),
        10 => thing.list.extend(vec![item; key.into()]),
        11 => drop(thing.list.pop()),
        12 if has_items => thing.list[index] = item,
        13 if has_items => drop(thing.list.swap_remove(index)),
        14 if has_items => thing.list.swap(0, index),
        15 => thing.list.edit_all().insert(index, item),
        16 => drop(thing.map.get_mut(&key).map(|value| *value /= 2)),
        _ => *thing.secrets.get_or_default(key) ^= 1,
    }
}

fn play(cx: &mut Context, rng: &mut Rng) {
    let mut things: Vec<_> = cx.iter::<Thing>().map(|(thing, _)| thing).collect();
    things.sort();
    let [Some(&thing), Some(&other)] = [rng.choice(&things), rng.choice(&things)] else {
        cx.spawn(Thing::default());
        return;
    };
    match rng.u8(..40) {
        0 if cx.is_host() => drop(cx.spawn(cx.get(thing).unwrap().clone())),
        1 if cx.is_host() => drop(cx.despawn(thing)),
        2 => *cx.get_mut(thing).unwrap() = cx.get(other).unwrap().clone(),
        _ => change(cx.get_mut(thing).unwrap(), other, rng),
    }
}

type World = BTreeMap<Ref<Thing>, Thing>;

fn world(cx: &Context) -> World {
    cx.iter::<Thing>()
        .map(|(id, thing)| (id, thing.clone()))
        .collect()
}

fn without_secrets(mut world: World) -> World {
    for thing in world.values_mut() {
        thing.secrets.clear();
    }
    world
}

fn play_for(steps: u32, cluster: &mut Cluster, rng: &mut Rng) {
    for _ in 0..steps {
        for host in cluster.hosts() {
            for _ in 0..rng.u8(..4) {
                play(&mut cluster.cx(host), rng);
            }
        }
        cluster.step();
    }
}

/// Compares the live structs themselves, and returns the host's.
#[track_caller]
fn assert_same_world(cluster: &mut Cluster, seed: u64) -> World {
    cluster.run_for(Duration::from_secs(1));
    cluster.assert_agreement();
    let host = cluster.current_host();
    let hosts = world(&cluster.cx(host));
    for client in cluster.players().into_iter().filter(|&it| it != host) {
        let expected = without_secrets(hosts.clone());
        assert_eq!(world(&cluster.cx(client)), expected, "seed {seed}");
    }
    hosts
}

#[test]
fn random_worlds_come_through_deltas_migrations_and_files_unchanged() {
    for seed in 0..24 {
        let rng = &mut Rng::with_seed(seed);
        let mut cluster = Cluster::new(seed, game);
        let [host, heir, _, last] = cluster.start();
        cluster
            .network()
            .set_conditions(Conditions::default().loss(0.2));
        play_for(80, &mut cluster, rng);
        assert_same_world(&mut cluster, seed);

        // Whoever is cut off is behind the others: an heir causes a rollback, and anyone else must
        // be caught up by a host that never made the ticks that it missed.
        let behind = if rng.bool() { heir } else { last };
        play(&mut cluster.cx(heir), rng);
        cluster.network().cut_one_way(host, behind);
        play_for(rng.u32(..40), &mut cluster, rng);
        if rng.bool() {
            cluster.crash(host);
        } else {
            cluster.leave(host);
        }
        cluster.run_until(|cluster| cluster.hosts().iter().any(|&next| next != host));
        cluster.network().heal();
        play_for(60, &mut cluster, rng);
        cluster.join();
        let world = assert_same_world(&mut cluster, seed);

        let (mut later, _) = load(game, &capture(&mut cluster));
        later.join();
        assert_eq!(assert_same_world(&mut later, seed), world, "seed {seed}");
        play_for(20, &mut later, rng);
        assert_same_world(&mut later, seed);
    }
}
