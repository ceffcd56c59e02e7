use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{decode, encode};
use crate::codec::column::{BITCODE, CBOR};

#[track_caller]
fn assert_refused<T: DeserializeOwned>(bytes: &[u8], cause: &str) {
    let error = decode::<T>(bytes, 1).err().expect("it was accepted");
    assert!(error.to_string().contains(cause), "{error}");
}

#[test]
fn a_few_bytes_cannot_ask_for_gigabytes_of_boxes() {
    let mut bytes = vec![BITCODE];
    bytes.extend(bitcode::serialize(&vec![vec![(); 70_000]]).unwrap());
    let len = bytes.len();
    assert_eq!(bytes[len - 4..], 70_000_u32.to_le_bytes());
    bytes[len - 4..].copy_from_slice(&u32::MAX.to_le_bytes());
    assert_refused::<Vec<Box<()>>>(&bytes, "max_memory_bytes");
}

type Kilobyte = [[u32; 16]; 16];

#[test]
fn nones_are_charged_for_the_room_that_they_take() {
    let bytes = encode(&[vec![None::<u8>; 2_000_000]]);
    assert!(bytes.len() < 251_000);
    assert_refused::<Vec<Option<Kilobyte>>>(&bytes, "max_memory_bytes");
}

#[test]
fn boxes_are_charged_for_what_is_in_them() {
    type Roomy = Box<[Option<[Kilobyte; 32]>; 2]>;
    let bytes = encode(&[vec![[None::<u8>; 2]; 1_000_000]]);
    let limits = &crate::Limits {
        max_memory_bytes: 16 << 20,
        ..Default::default()
    };
    let shape = super::Shape::of::<Vec<[Option<u8>; 2]>>();
    let budget = &mut super::DecodeBudget::new(limits);
    let error = super::column::decode::<Vec<Roomy>>(&bytes, 1, &shape, budget).unwrap_err();
    assert!(error.to_string().contains("max_memory_bytes"), "{error}");
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct Nest(Vec<Nest>);

#[test]
fn deep_nesting_is_refused_in_either_format() {
    #[derive(Deserialize)]
    #[serde(untagged)]
    #[expect(dead_code)]
    enum Buffered {
        List(Vec<Buffered>),
    }
    let arrays_of_one = [vec![CBOR], vec![0x81; 50_000], vec![0x80]].concat();
    assert_refused::<Nest>(&arrays_of_one, "max_depth");
    assert_refused::<Buffered>(&arrays_of_one, "max_depth");
    let lengths_of_one = [vec![BITCODE], vec![1; 50_000], vec![0]].concat();
    assert_refused::<Nest>(&lengths_of_one, "not in this field's format");
}

#[test]
fn a_column_must_have_as_many_values_as_rows() {
    assert!(decode::<u8>(&encode(&[1_u8, 2]), 3).is_err());
    assert!(decode::<Nest>(&encode(&[Nest(vec![])]), 0).is_err());
}

#[test]
fn no_cut_or_changed_byte_causes_a_panic() {
    fn mangle<T: Serialize + DeserializeOwned>(values: &[T]) {
        let bytes = encode(values);
        for at in 0..bytes.len() {
            assert!(decode::<T>(&bytes[..at], values.len()).is_err());
            for byte in 0..=u8::MAX {
                let mut changed = bytes.clone();
                changed[at] = byte;
                drop(decode::<T>(&changed, values.len()));
            }
        }
    }
    let entry = |key: &str| (key.to_owned(), (Some(-1.5_f32), Ok::<_, char>(u128::MAX)));
    let map = BTreeMap::from([entry("a"), entry("é")]);
    mangle(&[map.clone(), BTreeMap::new()]);
    mangle(&[(map, Nest(vec![Nest(vec![])]))]);
}
