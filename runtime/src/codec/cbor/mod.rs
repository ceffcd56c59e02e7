//! CBOR (RFC 8949), with everything by name.
//!
//! ciborium frames the items. The mapping from serde is ours, because it must differ from
//! ciborium's in three ways:
//!
//! - `Some(None)` and `Some(())` are not `None`.
//! - It is human-readable in serde's sense. Untagged and flattened types are read through a buffer
//!   that says so whatever the format, and an `IpAddr` inside one would not come back otherwise.
//! - Equal values give equal bytes: hash maps and sets are sorted, and there is one NaN.

mod byte_runs;
mod marks;
mod merge;
mod raw;
mod read;
mod spot;
mod tag;
mod text;
mod write;

use std::marker::PhantomData;

use ciborium_ll::Header;
use serde::{Deserialize, Serialize};

pub(crate) use byte_runs::{lengthen, shorten};
pub(crate) use marks::{Replaced, append_marked, replace_marked};
pub(crate) use merge::merge;
pub(crate) use raw::Raw;
pub(crate) use read::Reader;
pub(crate) use text::describe;

use super::{CodecError, DecodeBudget, guard::DecodeMeter};

pub(crate) fn append<T: Serialize + ?Sized>(
    value: &T,
    out: &mut Vec<u8>,
) -> Result<(), CodecError> {
    value.serialize(write::Writer(out, spot::Nothing))
}

pub(crate) fn to_vec<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, CodecError> {
    let mut out = Vec::new();
    append(value, &mut out)?;
    Ok(out)
}

/// A map of `count` keys and values, which are already encoded.
pub(crate) fn map_of(count: usize, entries: &[u8]) -> Vec<u8> {
    let mut map = write::encoded(Header::Map(Some(count)));
    map.extend_from_slice(entries);
    map
}

/// The start of an array, which `count` encoded values follow.
pub(crate) fn array_of(count: usize) -> Vec<u8> {
    write::encoded(Header::Array(Some(count)))
}

/// The keys and values of one well-formed map.
pub(crate) fn entries_of(map: &[u8]) -> Result<&[u8], CodecError> {
    let mut reader = Reader::new(map);
    match reader.header()? {
        Header::Map(_) => Ok(reader.rest()),
        _ => Err(CodecError::new("it has something else where a map belongs")),
    }
}

/// Decodes one value through the guard.
pub(crate) fn decode<'de, T: Deserialize<'de>>(
    bytes: &'de [u8],
    budget: &mut DecodeBudget,
) -> Result<T, CodecError> {
    Reader::new(bytes).decode(budget)
}

impl<'de> Reader<'de> {
    /// Decodes all that is left as one value, through the guard.
    pub(crate) fn decode<T: Deserialize<'de>>(
        &mut self,
        budget: &mut DecodeBudget,
    ) -> Result<T, CodecError> {
        budget.admit(self.rest())?;
        let meter = DecodeMeter::new(*budget);
        let value = self.read_all(meter.guard(PhantomData));
        *budget = meter.finish()?;
        value
    }
}
