//! Floats as their distance from values that the receiver already has.
//!
//! A moving float keeps most of its bits, so the difference between the two bit patterns, taken as
//! integers, is small. Adding it back gives exactly the same bits.

use std::{any::Any, mem::needs_drop};

use serde::{Serialize, de::DeserializeOwned};

use super::{CodecError, DecodeBudget, Shape, Synced, from_postcard, lanes};

const WORD: usize = size_of::<u32>();

/// For a constant branch, so that most other types never compile the code for floats.
pub(crate) const fn may_be_floats<T>() -> bool {
    !needs_drop::<T>() && size_of::<T>() >= WORD && align_of::<T>() >= WORD
}

/// The number of 32-bit words in a value, if it is made of floats alone.
pub(crate) fn width(shape: &Shape) -> Option<usize> {
    shape.float_words
}

/// 32 bits of a float.
trait Word {
    fn bits(&self) -> u32;
    fn step(&mut self, step: i32);
}

impl Word for f32 {
    fn bits(&self) -> u32 {
        self.to_bits()
    }

    fn step(&mut self, step: i32) {
        *self = Self::from_bits(self.bits().wrapping_add_signed(step));
    }
}

impl Word for [u8; WORD] {
    fn bits(&self) -> u32 {
        u32::from_le_bytes(*self)
    }

    fn step(&mut self, step: i32) {
        *self = self.bits().wrapping_add_signed(step).to_le_bytes();
    }
}

/// The steps from `old` to `new`, unless the values would be smaller whole.
pub(crate) fn encode<T: Synced>(mut old: Vec<T>, mut new: Vec<T>, width: usize) -> Option<Vec<u8>> {
    if let (Some(old), Some(new)) = (bare_floats(&mut old), bare_floats(&mut new)) {
        return between(old, new, width);
    }
    let (mut old, mut new) = (Words::of(&old, width)?, Words::of(&new, width)?);
    // A type that tidies itself as it is read leaves the receiver with other bits than ours.
    if old.reread::<T>()?.bytes != old.bytes {
        return None;
    }
    between(old.words(), new.words(), width)
}

fn between<W: Word>(old: &[W], new: &[W], width: usize) -> Option<Vec<u8>> {
    let step = |(old, new): (&W, &W)| new.bits().wrapping_sub(old.bits()).cast_signed();
    let steps: Vec<i32> = old.iter().zip(new).map(step).collect();
    // bitcode packs the signs and exponents, but never gets a float below three bytes.
    lanes::pack(&steps, width).filter(|bytes| bytes.len() <= steps.len() * 3 + 1)
}

fn step_each<W: Word>(steps: &[i32], words: &mut [W]) {
    for (word, &step) in words.iter_mut().zip(steps) {
        word.step(step);
    }
}

/// Moves `values` by these steps.
pub(crate) fn decode<T: Synced>(
    bytes: &[u8],
    mut values: Vec<T>,
    width: usize,
    budget: &mut DecodeBudget,
) -> Result<Vec<T>, CodecError> {
    let steps = lanes::unpack(bytes, values.len(), width, budget)?;
    if let Some(floats) = bare_floats(&mut values) {
        step_each(&steps, floats);
        return Ok(values);
    }
    // A former host has values of its own making, which everyone else has only as they were read.
    let words = Words::of(&values, width).and_then(|words| words.reread::<T>());
    let mut words = words.ok_or_else(|| CodecError::new("it steps from unreadable values"))?;
    step_each(&steps, words.words());
    from_postcard(&words.bytes, budget)
}

/// The floats themselves, for the types that need no serde to reach them.
fn bare_floats(values: &mut dyn Any) -> Option<&mut [f32]> {
    fn flat<const N: usize>(values: &mut dyn Any) -> Option<&mut [f32]> {
        Some(values.downcast_mut::<Vec<[f32; N]>>()?.as_flattened_mut())
    }
    match values {
        _ if values.is::<Vec<[f32; 2]>>() => flat::<2>(values),
        _ if values.is::<Vec<[f32; 3]>>() => flat::<3>(values),
        _ if values.is::<Vec<[f32; 4]>>() => flat::<4>(values),
        _ => Some(values.downcast_mut::<Vec<f32>>()?),
    }
}

/// A list of values in postcard, which writes its length and then the bare bits of each float.
struct Words {
    bytes: Vec<u8>,
    start: usize,
    width: usize,
}

impl Words {
    fn of<T: Serialize>(values: &[T], width: usize) -> Option<Self> {
        let start = postcard::to_slice(&values.len(), &mut [0; 10]).ok()?.len();
        let mut bytes = vec![0; start + values.len() * width * WORD];
        let written = postcard::to_slice(values, &mut bytes).ok()?.len();
        (written == bytes.len()).then_some(Self {
            bytes,
            start,
            width,
        })
    }

    /// The words of the values that these words are read as.
    fn reread<T: Serialize + DeserializeOwned>(&self) -> Option<Self> {
        let values: Vec<T> = postcard::from_bytes(&self.bytes).ok()?;
        Self::of(&values, self.width)
    }

    fn words(&mut self) -> &mut [[u8; WORD]] {
        self.bytes[self.start..].as_chunks_mut().0
    }
}
