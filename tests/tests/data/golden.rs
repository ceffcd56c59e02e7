//! Each format is for ever: its file in `golden` must always load, and is never made again.
//!
//! The public tests run in a browser too.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use torchpass::{Snapshot, SyncMap, prelude::*, sim::Cluster};

use crate::{
    handles::{Body, Unit, body},
    saved_games::{self, Prop, Purse, Quest},
    support::{load, read, skipped},
};

pub const FORMAT_1: &[u8] = include_bytes!("../../golden/saved-game-1.save");

const FORMAT_2: &[u8] = include_bytes!("../../golden/saved-game-2.save");

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
enum Shape {
    Unit,
    Newtype(i128),
    Tuple(f32, f64),
    Struct { letter: char, flag: Option<()> },
}

#[derive(Migratable, Default, Clone, PartialEq, Debug)]
struct Sampler {
    #[sync]
    shapes: Vec<Shape>,
    #[sync]
    map: HashMap<(i8, bool), String>,
    #[sync]
    large: SyncMap<u16, Duration>,
    #[sync]
    handles: Vec<Body>,
}

fn sampler(cx: &Context) -> Sampler {
    let record = Shape::Struct {
        letter: 'é',
        flag: Some(()),
    };
    Sampler {
        shapes: vec![
            Shape::Unit,
            Shape::Newtype(i128::MIN),
            Shape::Tuple(0.1, 0.1),
            record,
        ],
        map: [((-1, true), "a".into()), ((2, false), String::new())].into(),
        large: [(300, Duration::from_millis(1500))].into_iter().collect(),
        handles: vec![Body(0), body(cx, 1)],
    }
}

pub fn game() -> Game {
    saved_games::game().system::<Sampler>().component::<Unit>()
}

#[cfg_attr(test, test)]
pub fn format_1_loads_with_everything_in_it() {
    let (mut cluster, host) = load(game, &Snapshot::from_bytes(FORMAT_1).unwrap());
    assert!(skipped(&cluster, host).is_empty());
    let (horse, friend) = read(&mut cluster, host, |it: &Quest| {
        (it.horse, it.traitor.unwrap())
    });

    let cx = &mut cluster.cx(host);
    assert_eq!(cx.now().as_duration().as_secs(), 3);
    assert_eq!(cx.get(Ref::system()), Some(&sampler(cx)));
    assert_eq!(cx.get(Ref::<Purse>::player(friend)).unwrap().coins, 12);
    assert_eq!(
        (cx.get(horse), cx.owner(horse)),
        (Some(&Prop { health: 50 }), Some(friend))
    );
    assert!(cx.is_banned(cx.variable("cheat").unwrap()));
    assert_eq!(cx.level(), Some(&"castle".into()));
    assert_eq!(cx.get(cx.placed("gate")), Some(&Prop { health: 4 }));
    assert_eq!(cx.place("vase", Prop::default()), None);

    cluster.run_for(Duration::from_millis(1100));
    assert_eq!(read(&mut cluster, host, |it: &Quest| it.bells_rung), 3);
}

#[cfg_attr(test, test)]
pub fn format_2_loads_with_what_it_added() {
    let snapshot = Snapshot::from_bytes(FORMAT_2).unwrap();
    let (mut cluster, host) = load(game, &snapshot);
    assert!(skipped(&cluster, host).is_empty());
    assert!(
        snapshot.lacks_hidden_state() && !cluster.events(host).contains(&Event::HiddenStateLost)
    );
    assert_eq!(cluster.cx(host).level(), Some(&"dungeon".into()));

    cluster.cx(host).enter_level("castle".into());
    cluster.run_for(Duration::from_millis(1100));
    let cx = &mut cluster.cx(host);
    assert_eq!(cx.get(cx.placed("gate")), Some(&Prop { health: 4 }));
    assert_eq!(cx.place("vase", Prop::default()), None);
    assert_eq!(cx.get(Ref::<Quest>::system()).unwrap().bells_rung, 8);
}

/// Only the epoch and the player who loaded it are new, so those parts are left out.
#[cfg_attr(test, test)]
pub fn format_2_is_written_as_it_always_was() {
    use ciborium::Value;

    fn parts(file: &[u8]) -> Vec<(Value, Value)> {
        let body: Value = ciborium::from_reader(&file[crate::bad_files::HEADER_BYTES..]).unwrap();
        let sections = body.into_map().unwrap().into_iter();
        let mut parts: Vec<_> = sections
            .flat_map(|(_, it)| it.into_map().unwrap())
            .collect();
        let components = parts.iter().find(|(name, _)| *name == "components".into());
        parts.extend(components.unwrap().1.clone().into_map().unwrap());
        parts
    }
    let golden = Snapshot::from_bytes(FORMAT_2).unwrap();
    let mut cluster = Cluster::new(99, game);
    let start = |config| Session::host_saved(game(), &golden, config);
    let host = cluster.launch(Config::default(), start).unwrap();
    let again = cluster.session(host).capture().unwrap();
    assert_eq!(again.as_bytes()[..12], FORMAT_2[..12]);

    let (then, now) = (parts(FORMAT_2), parts(again.as_bytes()));
    assert_eq!(then.len(), now.len());
    for ((name, then), (new_name, now)) in then.into_iter().zip(now) {
        assert_eq!(name, new_name);
        match name.as_text().unwrap() {
            "epoch" | "components" => {}
            "players" | "Purse" => {
                let (then, now) = (then.into_array().unwrap(), now.into_array().unwrap());
                assert!(then.iter().all(|it| now.contains(it)), "{name:?}");
            }
            _ => assert_eq!(then, now, "{name:?}"),
        }
    }
}
