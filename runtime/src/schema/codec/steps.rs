//! Floats as their distance from values that the receiver already has.
//!
//! A moving float keeps most of its bits, so the difference between the two bit patterns, taken as
//! integers, is small. Adding it back gives exactly the same bits.

use std::mem::needs_drop;

use serde::{Serialize, de::DeserializeOwned};

use super::{Budget, CodecError, Shape, column::Sequence, from_postcard};

const WORD: usize = size_of::<i32>();

/// The number of 32-bit words in a `T`, if it is made of floats alone.
#[inline]
pub(crate) fn width<T>(shape: &Shape) -> Option<usize> {
    // A constant branch, so that most other types never compile the code that depends on this.
    if const { needs_drop::<T>() || size_of::<T>() < WORD || align_of::<T>() < WORD } {
        return None;
    }
    shape.float_words
}

/// The steps from `old` to `new`, unless the values would be smaller whole.
pub(crate) fn encode<'a, T: Serialize + DeserializeOwned + 'a>(
    old: impl ExactSizeIterator<Item = &'a T> + Clone,
    new: impl ExactSizeIterator<Item = &'a T> + Clone,
    width: usize,
) -> Option<Vec<u8>> {
    let (old, new) = (Words::of(old, width)?, Words::of(new, width)?);
    // A type that tidies itself as it is read leaves the receiver with other bits than ours.
    if old.reread::<T>()?.bytes != old.bytes {
        return None;
    }
    let steps = old.iter().zip(new.iter());
    let steps: Vec<i32> = steps.map(|(old, new)| new.wrapping_sub(old)).collect();
    let bytes = postcard::to_extend(&steps, Vec::with_capacity(steps.len() * WORD)).ok()?;
    // bitcode packs the signs and exponents, but never gets a float below three bytes.
    (bytes.len() <= steps.len() * 3 + 1).then_some(bytes)
}

/// The values that lie these steps away from `old`.
pub(crate) fn decode<'a, T: Serialize + DeserializeOwned + 'a>(
    bytes: &[u8],
    old: impl ExactSizeIterator<Item = &'a T> + Clone,
    width: usize,
    budget: &mut Budget,
) -> Result<Vec<T>, CodecError> {
    let steps: Vec<i32> = from_postcard(bytes, budget)?;
    let mismatch = || CodecError::new("its steps do not match the values that they start from");
    if steps.len() != old.len() * width {
        return Err(mismatch());
    }
    // A former host has values of its own making, which everyone else has only as they were read.
    let words = Words::of(old, width).and_then(|words| words.reread::<T>());
    let mut words = words.ok_or_else(mismatch)?;
    let (floats, _) = words.bytes[words.start..].as_chunks_mut();
    for (float, step) in floats.iter_mut().zip(steps) {
        *float = i32::from_le_bytes(*float).wrapping_add(step).to_le_bytes();
    }
    from_postcard(&words.bytes, budget)
}

/// A list of values in postcard, which writes its length and then the bare bits of each float.
struct Words {
    bytes: Vec<u8>,
    start: usize,
    width: usize,
}

impl Words {
    fn of<'a, T: Serialize + 'a>(
        values: impl ExactSizeIterator<Item = &'a T> + Clone,
        width: usize,
    ) -> Option<Self> {
        let start = postcard::to_slice(&values.len(), &mut [0; 10]).ok()?.len();
        let mut bytes = vec![0; start + values.len() * width * WORD];
        let written = postcard::to_slice(&Sequence(values), &mut bytes)
            .ok()?
            .len();
        (written == bytes.len()).then_some(Self {
            bytes,
            start,
            width,
        })
    }

    /// The words of the values that these words are read as.
    fn reread<T: Serialize + DeserializeOwned>(&self) -> Option<Self> {
        let values: Vec<T> = postcard::from_bytes(&self.bytes).ok()?;
        Self::of(values.iter(), self.width)
    }

    fn iter(&self) -> impl Iterator<Item = i32> {
        let (floats, _) = self.bytes[self.start..].as_chunks();
        floats.iter().map(|&float| i32::from_le_bytes(float))
    }
}
