//! Every serde shape is synced and saved, with no work for the game.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt::Debug,
    net::{IpAddr, SocketAddr},
    num::NonZero,
};

use glam::{IVec2, Mat4, Quat, Vec3, Vec3A};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use torchpass::{PlayerKey, prelude::*};

use crate::support::assert_survives;

/// A value on its own, and deep inside collections, behind options that start as `None`.
#[derive(Migratable, Clone, PartialEq, Debug)]
struct Holder<T> {
    #[sync]
    alone: Option<T>,
    #[sync]
    nested: Option<BTreeMap<u8, List<T>>>,
}

type List<T> = Vec<(bool, Box<T>)>;

impl<T> Default for Holder<T> {
    fn default() -> Self {
        Self {
            alone: None,
            nested: None,
        }
    }
}

#[track_caller]
fn assert_all_survive<T, const N: usize>(values: [T; N])
where
    T: Serialize + DeserializeOwned + Clone + PartialEq + Debug + Send + Sync + 'static,
{
    let alone = values.last().cloned();
    let list = values.map(|value| (true, Box::new(value))).into();
    assert_survives(&Holder {
        alone,
        nested: Some([(1, list)].into()),
    });
}

/// All that might be read one way by CBOR and another way through serde's buffer.
#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
struct Names {
    player: PlayerId,
    object: ObjectId,
    target: Option<Ref<()>>,
    scores: HashMap<PlayerId, i8>,
    threats: BTreeMap<Ref<()>, f32>,
    address: IpAddr,
    ends: TimeUntil,
    #[expect(clippy::option_option)]
    answer: Option<Option<u8>>,
}

fn names() -> Names {
    let player = PlayerKey::from_bytes([3; 32]).player();
    Names {
        player,
        object: ObjectId::SYSTEM,
        target: Some(Ref::player(player)),
        scores: [(player, -1)].into(),
        threats: [(Ref::default(), 0.1), (Ref::player(player), 0.2)].into(),
        address: [127, 0, 0, 1].into(),
        ends: TimeUntil::NEVER,
        answer: Some(None),
    }
}

macro_rules! tagged_enum_survives {
    ($($test:ident: $(#[$attribute:meta])?;)*) => {$(
        #[test]
        fn $test() {
            #[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
            $(#[$attribute])?
            enum Effect {
                Nothing,
                Push { by: Vec3, strength: u8 },
                Mark(Names),
            }
            let push = Effect::Push { by: Vec3::X, strength: 2 };
            assert_all_survive([Effect::Nothing, push, Effect::Mark(names())]);
        }
    )*};
}

tagged_enum_survives! {
    an_ordinary_enum_survives: ;
    an_internally_tagged_enum_survives: #[serde(tag = "kind")];
    an_adjacently_tagged_enum_survives: #[serde(tag = "kind", content = "data")];
    an_untagged_enum_survives: #[serde(untagged)];
}

#[test]
fn flattened_structs_and_maps_survive() {
    #[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
    struct Profile {
        level: u8,
        #[serde(flatten)]
        names: Names,
        #[serde(flatten)]
        extras: HashMap<String, u32>,
    }
    let extras = [("luck".into(), 7), ("wit".into(), 2)].into();
    assert_all_survive([Profile {
        level: 3,
        names: names(),
        extras,
    }]);
}

#[test]
fn fields_that_are_sometimes_skipped_survive() {
    #[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
    struct Sign {
        #[serde(default, skip_serializing_if = "String::is_empty")]
        text: String,
        size: u8,
        lit: bool,
    }
    let sign = |text: &str| Sign {
        text: text.into(),
        size: 1,
        lit: true,
    };
    assert_all_survive([sign("keep out"), sign("")]);
}

#[test]
fn recursive_types_survive() {
    #[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
    enum Plan {
        Done,
        Then(Names, Box<Plan>),
        Any(Vec<Plan>),
    }
    let chain = (0..40).fold(Plan::Done, |rest, _| Plan::Then(names(), rest.into()));
    assert_all_survive([Plan::Any(vec![Plan::Done, chain])]);
}

#[test]
fn glams_types_survive() {
    let turn = Quat::from_rotation_y(0.3);
    assert_all_survive([(
        Vec3::ONE,
        Vec3A::NEG_Z,
        IVec2::MIN,
        turn,
        Mat4::from_quat(turn),
    )]);
}

#[test]
fn an_assets_path_survives() {
    assert_all_survive([AssetPath::from("props/crate.glb")]);
}

#[test]
fn the_edges_of_the_standard_types_survive() {
    assert_all_survive([(
        u128::MAX,
        i128::MIN,
        i64::MIN,
        f64::MIN_POSITIVE,
        f32::INFINITY,
    )]);
    assert_all_survive([None, Some(None), Some(Some(()))]);
    assert_all_survive([('\0', "é".repeat(5000), NonZero::<i16>::MIN, Duration::MAX)]);
    assert_all_survive([
        Err(SocketAddr::from(([0; 16], 1))),
        Ok(HashSet::from([1..2, 3..4])),
    ]);
}

#[test]
fn an_enum_a_tuple_struct_and_a_unit_struct_are_components() {
    #[derive(Migratable, Default, Serialize, Deserialize, Clone, PartialEq, Debug)]
    enum Stage {
        #[default]
        Lobby,
        Round(u8),
    }
    #[derive(Migratable, Default, Clone, PartialEq, Debug)]
    struct Score(#[sync] u32, #[sync] String);
    #[derive(Migratable, Default)]
    struct Marker;

    assert_survives(&Stage::Round(2));
    assert_survives(&Score(7, "seven".into()));
    let game = || Game::new("data", "1").component::<Marker>();
    let snapshot = crate::support::saved(game, |cx| {
        cx.spawn(Marker);
    });
    let (mut cluster, _) = crate::support::load(game, &snapshot);
    let joiner = cluster.join();
    assert_eq!(cluster.cx(joiner).iter::<Marker>().count(), 1);
}
