use fastrand::Rng;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::codec::{CodecError, DecodeBudget, Limits, Shape, Synced, steps};

fn width<T: DeserializeOwned>() -> Option<usize> {
    steps::width(&Shape::of::<T>()).filter(|_| steps::may_be_floats::<T>())
}

fn encode<T: Synced>(old: &[T], new: &[T]) -> Option<Vec<u8>> {
    steps::encode(old.to_vec(), new.to_vec(), width::<T>().unwrap())
}

fn decode<T: Synced>(bytes: &[u8], old: &[T]) -> Result<Vec<T>, CodecError> {
    let budget = &mut DecodeBudget::new(&Limits::default());
    steps::decode(bytes, old.to_vec(), width::<T>().unwrap(), budget)
}

/// Keeps to the arena as it is read.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
#[serde(from = "f32")]
struct Clamped(f32);

impl From<f32> for Clamped {
    fn from(x: f32) -> Self {
        Self(x.min(100.0))
    }
}

#[test]
fn only_a_fixed_number_of_floats_can_step() {
    assert_eq!(width::<f32>(), Some(1));
    assert_eq!(width::<([f32; 3], f64)>(), Some(5));
    assert_eq!(width::<(f32, u32)>(), None);
    assert_eq!(width::<Option<f32>>(), None);
    assert_eq!(width::<Vec<f32>>(), None);
    assert_eq!(width::<[f32; 0]>(), None);
}

#[test]
fn every_bit_survives_among_small_steps() {
    let odd = [
        0.0,
        -0.0,
        f32::NAN,
        -f32::NAN,
        f32::INFINITY,
        f32::MIN,
        f32::from_bits(1),
    ];
    let mut rng = Rng::with_seed(1);
    let bits = |values: &[f32]| values.iter().map(|x| x.to_bits()).collect::<Vec<_>>();
    for (from, to) in odd.iter().flat_map(|&from| odd.map(|to| (from, to))) {
        let mut old: Vec<f32> = (0..200).map(|_| 100.0 + rng.f32()).collect();
        let mut new: Vec<f32> = old.iter().map(|x| x + rng.f32() / 50.0 - 0.01).collect();
        old.push(from);
        new.push(to);
        let bytes = encode(&old, &new).unwrap();
        assert!(bytes.len() <= 2 * new.len() + 8);
        assert_eq!(bits(&decode(&bytes, &old).unwrap()), bits(&new));
    }
}

#[test]
fn arrays_and_structs_of_the_same_floats_take_the_same_steps() {
    let (old, new) = ([[100.0_f32, -7.0]; 9], [[100.01, -7.001]; 9]);
    let pairs = |values: [[f32; 2]; 9]| values.map(|[x, y]| (x, y));

    let bytes = encode(&old, &new).unwrap();

    assert_eq!(encode(&pairs(old), &pairs(new)).unwrap(), bytes);
    assert_eq!(decode(&bytes, &pairs(old)).unwrap(), pairs(new));
    assert_eq!(decode(&bytes, &old).unwrap(), new);
}

#[test]
fn leaps_travel_whole() {
    assert_eq!(encode(&[[1.0_f32; 3]], &[[-900.0; 3]]), None);
}

#[test]
fn a_value_that_is_changed_by_reading_is_not_stepped_from() {
    assert_eq!(encode(&[Clamped(150.0)], &[Clamped(150.01)]), None);
}

#[test]
fn a_former_host_steps_from_its_own_value_as_the_others_read_it() {
    let bytes = encode(&[Clamped(100.0)], &[Clamped(99.99)]).unwrap();
    assert_eq!(decode(&bytes, &[Clamped(150.0)]).unwrap(), [Clamped(99.99)]);
}

#[test]
fn damaged_steps_are_refused() {
    let (old, new) = ([[100.0_f32; 3]; 2], [[100.01; 3]; 2]);
    let bytes = encode(&old, &new).unwrap();
    for end in 0..bytes.len() {
        assert!(decode(&bytes[..end], &old).is_err());
    }
    let error = |bytes: &[u8], old: &[[f32; 3]]| decode(bytes, old).unwrap_err().to_string();
    assert!(error(&[&bytes[..], &[0]].concat(), &old).contains("left over"));
    assert!(error(&bytes, &old[..1]).contains("do not match"));
}
