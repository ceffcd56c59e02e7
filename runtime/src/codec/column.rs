//! Many values of one type as one run of bytes: a byte that names the format, then the values.

use std::{cell::Cell, fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, DeserializeSeed, Error, SeqAccess, Visitor},
};

use super::{CodecError, DecodeBudget, Shape, cbor, fits::fits, guard::DecodeMeter};

pub(super) const BITCODE: u8 = 0;
pub(super) const CBOR: u8 = 1;

/// bitcode unpacks all the numbers of a nested collection before the guard has seen how many there
/// are. A column that could unpack to more than this travels as CBOR.
const MAX_UNPACKED_BYTES: usize = 256 << 20;

fn is_safe_in_bitcode(bytes: &[u8], shape: &Shape) -> bool {
    let unpacked = shape.expansion.map(|by| bytes.len().saturating_mul(by));
    unpacked.is_some_and(|unpacked| unpacked <= MAX_UNPACKED_BYTES)
}

/// Appends the values. After an error `out` is as it was.
pub(crate) fn encode<'a, T: Serialize + 'a>(
    values: impl ExactSizeIterator<Item = &'a T> + Clone,
    shape: &Shape,
    out: &mut Vec<u8>,
) -> Result<(), CodecError> {
    let all_fit = || shape.always_fits || values.clone().all(|it| fits(it, &shape.root));
    let suits_bitcode = shape.expansion.is_some() && all_fit();
    let values = Sequence(values);
    if suits_bitcode
        && let Ok(bytes) = bitcode::serialize(&values)
        && is_safe_in_bitcode(&bytes, shape)
    {
        out.push(BITCODE);
        out.extend_from_slice(&bytes);
        return Ok(());
    }
    let start = out.len();
    out.push(CBOR);
    cbor::append(&values, out).inspect_err(|_| out.truncate(start))
}

/// Decodes exactly `count` values.
pub(crate) fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    count: usize,
    shape: &Shape,
    budget: &mut DecodeBudget,
) -> Result<Vec<T>, CodecError> {
    budget.admit(bytes)?;
    budget.spend(count.saturating_mul(size_of::<T>().max(1)))?;
    let meter = DecodeMeter::new(*budget);
    let (meter, values) = match bytes.split_first() {
        Some((&BITCODE, bytes)) if is_safe_in_bitcode(bytes, shape) => {
            from_bitcode(bytes, count, meter)
        }
        Some((&CBOR, bytes)) => {
            let values = cbor::Reader::new(bytes).read_all(Values::new(count, &meter));
            (meter, values)
        }
        _ => return Err(CodecError::new("it is not in this field's format")),
    };
    *budget = meter.finish()?;
    values
}

struct Sequence<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Sequence<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

thread_local! {
    /// bitcode takes no seed, so the count and the meter reach [`Parked`] through here.
    static PARKED: Cell<Option<(usize, DecodeMeter)>> = const { Cell::new(None) };
}

fn from_bitcode<T: DeserializeOwned>(
    bytes: &[u8],
    count: usize,
    meter: DecodeMeter,
) -> (DecodeMeter, Result<Vec<T>, CodecError>) {
    PARKED.set(Some((count, meter)));
    let values = bitcode::deserialize(bytes)
        .map(|Parked(values)| values)
        .map_err(CodecError::corrupt);
    let (_, meter) = PARKED.take().expect("the meter is put back after use");
    (meter, values)
}

struct Parked<T>(Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Parked<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (count, meter) = PARKED.take().expect("the meter is parked before use");
        let values = Values::new(count, &meter).deserialize(deserializer);
        PARKED.set(Some((count, meter)));
        values.map(Self)
    }
}

struct Values<'m, T> {
    count: usize,
    meter: &'m DecodeMeter,
    of: PhantomData<T>,
}

impl<'m, T> Values<'m, T> {
    fn new(count: usize, meter: &'m DecodeMeter) -> Self {
        let of = PhantomData;
        Self { count, meter, of }
    }
}

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for Values<'_, T> {
    type Value = Vec<T>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<T>, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Values<'_, T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} values", self.count)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Vec<T>, A::Error> {
        let len = seq.size_hint().unwrap_or(0);
        if len != self.count {
            return Err(A::Error::invalid_length(len, &self));
        }
        let mut values = Vec::with_capacity(len);
        while let Some(value) = seq.next_element_seed(self.meter.guard(self.of))? {
            values.push(value);
        }
        Ok(values)
    }
}
