//! Sorted lists of slots, and of the objects and ticks in them, as they travel.

use serde::{Deserialize, Serialize};

use crate::{
    codec::{CodecError, DecodeBudget},
    ids::{ObjectId, Slot, Tick},
};

/// Each number is the gap before a slot, doubled. An odd one is followed by the length of the run
/// of neighbours that comes next, so both scattered changes and whole tables are small.
#[derive(Serialize, Deserialize)]
pub(super) struct SlotList(#[serde(with = "serde_bytes")] Vec<u8>);

impl SlotList {
    pub(super) fn new(slots: &[Slot]) -> Self {
        let mut bytes = Vec::with_capacity(slots.len().min(4096));
        let mut next = 0;
        for run in runs(slots) {
            let gap = u64::from(run[0].0) - next;
            match run.len() {
                1 => push_number(&mut bytes, gap << 1),
                // No longer than a run would be, and quicker to read.
                2 => [gap << 1, 0]
                    .into_iter()
                    .for_each(|it| push_number(&mut bytes, it)),
                len => {
                    push_number(&mut bytes, gap << 1 | 1);
                    push_number(&mut bytes, len as u64);
                }
            }
            next += gap + run.len() as u64;
        }
        Self(bytes)
    }

    pub(super) fn size(&self) -> usize {
        self.0.len()
    }

    /// The slots, in order, all below `len`.
    pub(super) fn expand(
        &self,
        len: usize,
        budget: &mut DecodeBudget,
    ) -> Result<Vec<Slot>, CodecError> {
        match self.expand_and_cut(len, budget)? {
            (slots, false) => Ok(slots),
            (_, true) => Err(CodecError::new("a row is outside its table")),
        }
    }

    /// The same, for a list from a table that may be longer.
    pub(super) fn expand_below(
        &self,
        len: usize,
        budget: &mut DecodeBudget,
    ) -> Result<Vec<Slot>, CodecError> {
        self.expand_and_cut(len, budget).map(|(slots, _)| slots)
    }

    /// Also says whether any were cut off.
    fn expand_and_cut(
        &self,
        len: usize,
        budget: &mut DecodeBudget,
    ) -> Result<(Vec<Slot>, bool), CodecError> {
        let mut slots = Vec::with_capacity(self.0.len().min(len));
        let mut rest = self.0.as_slice();
        let mut next = 0u64;
        while !rest.is_empty() {
            let head = take_number(&mut rest)?;
            let start = next.saturating_add(head >> 1);
            let is_run = head & 1 == 1;
            next = start.saturating_add(if is_run { take_number(&mut rest)? } else { 1 });
            if next > len as u64 {
                slots.extend((start.min(len as u64) as u32..len as u32).map(Slot));
                break;
            }
            // No table is longer than a `u32` can count.
            if is_run {
                slots.extend((start as u32..next as u32).map(Slot));
            } else {
                slots.push(Slot(start as u32));
            }
        }
        budget.spend(size_of_val(slots.as_slice()))?;
        Ok((slots, next > len as u64))
    }
}

fn runs(slots: &[Slot]) -> impl Iterator<Item = &[Slot]> {
    // A whole table is one run, which its two ends show.
    let ends = slots.first().zip(slots.last());
    let is_one_run = ends.is_some_and(|(first, last)| last.index() - first.index() < slots.len());
    let rest = if is_one_run { &[] } else { slots };
    is_one_run
        .then_some(slots)
        .into_iter()
        .chain(rest.chunk_by(|a, b| a.0 + 1 == b.0))
}

/// Both lists must be in order.
pub(crate) fn remove_sorted(slots: &mut Vec<Slot>, unwanted: &[Slot]) {
    if unwanted.is_empty() {
        return;
    }
    if slots == unwanted {
        return slots.clear();
    }
    let mut unwanted = unwanted.iter().peekable();
    slots.retain(|slot| {
        while unwanted.next_if(|&other| other < slot).is_some() {}
        unwanted.peek() != Some(&slot)
    });
}

/// Both lists must be in order, and so is the result.
pub(super) fn union(mut slots: Vec<Slot>, more: &[Slot]) -> Vec<Slot> {
    if !more.is_empty() {
        slots.extend(more);
        slots.sort();
        slots.dedup();
    }
    slots
}

/// A varint below this is one byte, itself.
const ONE_BYTE: u8 = 0x80;

#[inline]
fn push_number(bytes: &mut Vec<u8>, number: u64) {
    if number < ONE_BYTE.into() {
        return bytes.push(number as u8);
    }
    let mut buffer = [0; 10];
    bytes.extend_from_slice(postcard::to_slice(&number, &mut buffer).expect("a varint fits"));
}

#[inline]
fn take_number(bytes: &mut &[u8]) -> Result<u64, CodecError> {
    let (number, rest) = match **bytes {
        [number @ ..ONE_BYTE, ref rest @ ..] => (number.into(), rest),
        _ => postcard::take_from_bytes(bytes).map_err(CodecError::new)?,
    };
    *bytes = rest;
    Ok(number)
}

/// Runs of objects that were spawned one after another, or of empty slots.
#[derive(Serialize, Deserialize)]
pub(super) struct ObjectList(Vec<(ObjectId, u32)>);

fn nth_of_run(first: ObjectId, n: u32) -> Option<ObjectId> {
    if first.is_null() {
        Some(first)
    } else {
        first.offset(n.into())
    }
}

impl ObjectList {
    pub(super) fn new(objects: impl Iterator<Item = ObjectId>) -> Self {
        let mut runs: Vec<(ObjectId, u32)> = Vec::new();
        for object in objects {
            match runs.last_mut() {
                Some((first, len)) if nth_of_run(*first, *len) == Some(object) => *len += 1,
                _ => runs.push((object, 1)),
            }
        }
        Self(runs)
    }

    /// Exactly `count` objects.
    pub(super) fn expand(
        &self,
        count: usize,
        budget: &mut DecodeBudget,
    ) -> Result<Vec<ObjectId>, CodecError> {
        let mismatch = || CodecError::new("the objects do not match their rows");
        if self.0.iter().map(|&(_, len)| u64::from(len)).sum::<u64>() != count as u64 {
            return Err(mismatch());
        }
        budget.spend(count.saturating_mul(size_of::<ObjectId>()))?;
        let mut objects = Vec::with_capacity(count);
        for &(first, len) in self.0.iter().filter(|&&(_, len)| len > 0) {
            nth_of_run(first, len - 1).ok_or_else(mismatch)?;
            objects.extend((0..len).map(|n| nth_of_run(first, n).unwrap_or_default()));
        }
        Ok(objects)
    }
}

/// Runs of one tick.
#[derive(Serialize, Deserialize)]
pub(super) struct TickList(Vec<(Tick, u32)>);

impl TickList {
    pub(super) fn new(ticks: impl Iterator<Item = Tick>) -> Self {
        let ticks = Vec::from_iter(ticks);
        let runs = ticks
            .chunk_by(Tick::eq)
            .map(|run| (run[0], run.len() as u32));
        Self(runs.collect())
    }

    /// About what it takes.
    pub(super) fn size(&self) -> usize {
        self.0.len() * 3
    }

    /// Exactly `count` ticks.
    pub(super) fn expand(
        &self,
        count: usize,
        budget: &mut DecodeBudget,
    ) -> Result<Vec<Tick>, CodecError> {
        if self.0.iter().map(|&(_, len)| u64::from(len)).sum::<u64>() != count as u64 {
            return Err(CodecError::new("an owner field does not say who wrote it"));
        }
        budget.spend(count.saturating_mul(size_of::<Tick>()))?;
        let runs = self
            .0
            .iter()
            .map(|&(tick, len)| std::iter::repeat_n(tick, len as usize));
        Ok(runs.flatten().collect())
    }
}
