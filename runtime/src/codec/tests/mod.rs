//! What cannot be seen from outside: which format a column takes, and bytes that no peer of ours
//! would send.

mod formats;
mod guard;
mod lanes;
mod steps;

use serde::{Serialize, de::DeserializeOwned};

use super::{CodecError, DecodeBudget, Limits, Shape, column};

fn encode<T: Serialize + DeserializeOwned>(values: &[T]) -> Vec<u8> {
    let mut bytes = Vec::new();
    column::encode(values.iter(), &Shape::of::<T>(), &mut bytes).unwrap();
    bytes
}

fn decode<T: DeserializeOwned>(bytes: &[u8], count: usize) -> Result<Vec<T>, CodecError> {
    let budget = &mut DecodeBudget::new(&Limits::default());
    column::decode(bytes, count, &Shape::of::<T>(), budget)
}
