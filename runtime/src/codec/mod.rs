//! Values to bytes and back: bitcode where it is safe, CBOR elsewhere, and one guard for both.

mod bits;
pub(crate) mod cbor;
pub(crate) mod column;
mod error;
mod fits;
pub(crate) mod grid;
mod guard;
mod hash;
mod lanes;
mod limits;
mod location;
pub(crate) mod motion;
pub(crate) mod samples;
mod shape;
pub(crate) mod steps;
#[cfg(test)]
mod tests;
mod trace;
mod tree;

use std::{any::Any, marker::PhantomData};

use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, DeserializeSeed},
};

pub use limits::Limits;

pub(crate) use error::CodecError;
pub(crate) use hash::stable_hash;
pub(crate) use limits::DecodeBudget;
pub(crate) use location::{Location, Locator, Position};
pub(crate) use shape::Shape;

/// What the type of a `#[sync]` field must be.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be synced",
    label = "needs `Serialize`, `Deserialize`, `Clone` and `PartialEq`",
    note = "add the missing ones: `#[derive(Serialize, Deserialize, Clone, PartialEq)]`",
    note = "for a type from another crate, convert it with `#[sync(with = module)]`"
)]
pub trait Synced: Serialize + DeserializeOwned + Clone + PartialEq + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + Clone + PartialEq + Send + Sync + 'static> Synced for T {}

/// Equality under which NaN equals NaN, at any depth.
#[inline]
#[expect(
    clippy::eq_op,
    reason = "only a value that holds a NaN differs from itself"
)]
pub(crate) fn same<T: Serialize + PartialEq>(a: &T, b: &T) -> bool {
    a == b || (a != a && b != b && same_bytes(a, b))
}

/// [`same`], for the loops over whole columns.
#[inline]
pub(crate) fn same_cell<T: Synced>(a: &T, b: &T) -> bool {
    (is_empty_list(a) && is_empty_list(b)) || same(a, b)
}

/// `==` hands these types to `memcmp`, which with AVX-512 takes some 200 ns over the dangling
/// pointer of an empty one. For any other type this compiles to `false`.
#[inline]
fn is_empty_list<T: Any>(value: &T) -> bool {
    let value: &dyn Any = value;
    macro_rules! is_empty {
        ($($list:ty),*) => { $(value.downcast_ref().is_some_and(<$list>::is_empty))||* };
    }
    is_empty!(
        String,
        Vec<u8>,
        Vec<u16>,
        Vec<u32>,
        Vec<u64>,
        Vec<usize>,
        Vec<i32>,
        Vec<bool>
    )
}

/// Equality in all that travels.
#[cold]
pub(crate) fn same_bytes<T: Serialize>(a: &T, b: &T) -> bool {
    matches!((cbor::to_vec(a), cbor::to_vec(b)), (Ok(a), Ok(b)) if a == b)
}

/// Decodes one of our own messages through the guard.
pub(crate) fn from_postcard<'de, T: Deserialize<'de>>(
    bytes: &'de [u8],
    budget: &mut DecodeBudget,
) -> Result<T, CodecError> {
    budget.admit(bytes)?;
    let meter = guard::DecodeMeter::new(*budget);
    let mut input = postcard::Deserializer::from_bytes(bytes);
    let value = meter.guard(PhantomData).deserialize(&mut input);
    *budget = meter.finish()?;
    match (value, input.finalize()) {
        (Ok(value), Ok([])) => Ok(value),
        (Ok(_), _) => Err(CodecError::new("it has bytes left over")),
        (Err(cause), _) => Err(CodecError::corrupt(cause)),
    }
}

/// A hash of a type's serde shape, the same in every build that sends it the same way.
pub(crate) fn shape_of<A: DeserializeOwned>() -> u64 {
    Shape::of::<A>().hash()
}
