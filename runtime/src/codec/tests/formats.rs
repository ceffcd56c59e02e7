use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt::Debug,
    net::IpAddr,
    num::NonZero,
    time::Duration,
};

use serde::{Deserialize, Serialize, Serializer, de::DeserializeOwned};

use super::{decode, encode};
use crate::{
    codec::{
        cbor,
        column::{BITCODE, CBOR},
        same, shape_of,
    },
    ids::{ObjectId, PlayerId, PlayerKey, Ref, Term},
};

#[track_caller]
fn travels_as<T>(format: u8, values: &[T])
where
    T: Serialize + DeserializeOwned + PartialEq + Debug,
{
    let bytes = encode(values);
    assert_eq!(decode::<T>(&bytes, values.len()).unwrap(), values);
    assert_eq!(bytes[0], format);
}

fn unit(serial: u64) -> Ref<()> {
    Ref::new(ObjectId::spawned(Term::default(), serial))
}

fn player() -> PlayerId {
    PlayerKey::from_bytes([7; 32]).player()
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
enum Order {
    Wait,
    Follow(Ref<()>),
    Move(f32, f32),
    Give { to: PlayerId, items: Vec<Item> },
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct Item {
    #[serde(alias = "amount")]
    count: NonZero<u8>,
    lasts: Option<Duration>,
}

#[test]
fn ordinary_shapes_take_bitcode() {
    let item = Item {
        count: NonZero::<u8>::MAX,
        lasts: Some(Duration::from_secs(3)),
    };
    let give = Order::Give {
        to: player(),
        items: vec![item],
    };
    let orders = [Order::Wait, Order::Follow(unit(1)), Order::Move(1.0, 2.0)];
    travels_as(BITCODE, &orders);
    travels_as(BITCODE, &[None, Some(give)]);
    travels_as(BITCODE, &[[0.5_f32; 3]]);
    travels_as(BITCODE, &[Some(None), Some(Some(i128::MIN)), None]);
    travels_as(BITCODE, &[HashMap::from([(player(), vec![vec![1_u8]])])]);
    travels_as(BITCODE, &[IpAddr::from([127, 0, 0, 1])]);
    travels_as::<String>(BITCODE, &[]);
}

#[test]
fn a_reference_to_one_of_ten_thousand_units_costs_under_three_bytes() {
    let targets: Vec<_> = (0..10_000).map(|serial| Some(unit(serial))).collect();
    assert!(encode(&targets).len() < 30_000);
}

#[test]
fn a_skipped_field_takes_cbor_only_when_it_is_skipped() {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Sign {
        size: u8,
        lit: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        text: Option<char>,
    }
    let sign = |text| Sign {
        size: 1,
        lit: true,
        text,
    };
    travels_as(BITCODE, &[sign(Some('a'))]);
    travels_as(CBOR, &[sign(Some('a')), sign(None)]);
}

#[test]
fn a_skipped_variant_does_not_shift_the_others() {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    enum Mode {
        #[serde(skip)]
        #[expect(dead_code)]
        Editor,
        Easy,
        Hard,
    }
    let modes = [Mode::Easy, Mode::Hard];
    assert_eq!(decode::<Mode>(&encode(&modes), 2).unwrap(), modes);
}

#[test]
fn a_sequence_of_unknown_length_takes_cbor() {
    fn odd<S: Serializer>(numbers: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(numbers.iter().filter(|&it| it % 2 == 1))
    }
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Odd(#[serde(serialize_with = "odd")] Vec<u8>);
    travels_as(CBOR, &[Odd(vec![1; 300])]);
}

#[test]
fn an_adjacently_tagged_enum_takes_cbor_even_if_its_variants_look_alike() {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    #[serde(tag = "kind", content = "data")]
    enum Reward {
        Coins(Option<u8>),
        Title(Option<String>),
    }
    travels_as(CBOR, &[Reward::Coins(Some(1)), Reward::Title(None)]);
}

#[test]
fn recursive_types_take_cbor() {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    enum Tree {
        Fork(Box<Tree>, Box<Tree>),
        Leaf,
    }
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    #[serde(transparent)]
    struct Nest(Vec<Nest>);
    travels_as(CBOR, &[Tree::Fork(Tree::Leaf.into(), Tree::Leaf.into())]);
    travels_as(CBOR, &[Nest(vec![Nest(vec![])])]);
}

#[test]
fn cbor_matches_the_examples_of_rfc_8949() {
    let hex = |bytes: Result<Vec<u8>, _>| data_encoding::HEXLOWER.encode(&bytes.unwrap());
    assert_eq!(hex(cbor::to_vec(&-1000)), "3903e7");
    assert_eq!(hex(cbor::to_vec(&(1_u128 << 64))), "c249010000000000000000");
    assert_eq!(hex(cbor::to_vec(&(-1_i128 << 64))), "3bffffffffffffffff");
    assert_eq!(hex(cbor::to_vec(&100_000.0_f32)), "fa47c35000");
    assert_eq!(hex(cbor::to_vec(&f32::NAN)), "f97e00");
    let map = BTreeMap::from([(1, 2), (3, 4)]);
    assert_eq!(hex(cbor::to_vec(&map)), "a201020304");
}

#[test]
fn nan_equals_nan_whatever_its_bits_and_the_order_of_sets_beside_it() {
    let value = |nan: f32, last| (nan, (0..last).collect::<HashSet<u8>>());
    assert!(same(&value(f32::NAN, 50), &value(-f32::NAN, 50)));
    assert!(!same(&value(f32::NAN, 50), &value(f32::NAN, 51)));
    assert!(!same(&value(f32::NAN, 50), &value(0.0, 50)));
}

#[test]
fn the_shape_hash_follows_what_is_sent_and_ignores_the_names_of_types() {
    macro_rules! shape {
        ($name:ident { $($variants:tt)* }) => {{
            #[derive(Deserialize)]
            #[allow(dead_code)]
            enum $name { $($variants)* }
            shape_of::<Vec<Option<$name>>>()
        }};
    }
    let original = shape!(Old { A, B { x: u8, y: u8 } });
    assert_eq!(original, shape!(New { A, B { x: u8, y: u8 } }));
    assert_ne!(original, shape!(Old { A, B { y: u8, x: u8 } }));
    assert_ne!(original, shape!(Old { A, B { x: u8, y: i8 } }));
    assert_ne!(original, shape!(Old { B { x: u8, y: u8 }, A }));
    assert_ne!(original, shape!(Old { A, B { x: u8, y: u8 }, C }));
}
