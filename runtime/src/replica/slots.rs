//! Sorted lists of slots, and of the objects in them, as they travel.

use serde::{Deserialize, Serialize};

use crate::{
    ids::{ObjectId, Slot},
    schema::{Budget, CodecError},
};

/// Each number is the gap before a slot, doubled. An odd one is followed by the length of the run
/// of neighbours that comes next, so both scattered changes and whole tables are small.
#[derive(Serialize, Deserialize)]
pub(super) struct SlotList(#[serde(with = "serde_bytes")] Vec<u8>);

impl SlotList {
    pub(super) fn new(slots: &[Slot]) -> Self {
        let mut bytes = Vec::with_capacity(slots.len().min(4096));
        let mut push = |number: u64| {
            let mut buffer = [0; 10];
            let written = postcard::to_slice(&number, &mut buffer).expect("a varint fits");
            bytes.extend_from_slice(written);
        };
        let mut next = 0;
        for run in runs(slots) {
            let gap = u64::from(run[0].0) - next;
            push(gap << 1 | u64::from(run.len() > 1));
            if run.len() > 1 {
                push(run.len() as u64);
            }
            next += gap + run.len() as u64;
        }
        Self(bytes)
    }

    pub(super) fn size(&self) -> usize {
        self.0.len()
    }

    /// The slots, in order, all below `len`.
    pub(super) fn expand(&self, len: usize, budget: &mut Budget) -> Result<Vec<Slot>, CodecError> {
        let mut slots = Vec::with_capacity(self.0.len().min(len));
        let mut rest = self.0.as_slice();
        let mut next = 0u64;
        while !rest.is_empty() {
            let head = take_number(&mut rest)?;
            let count = if head & 1 == 1 {
                take_number(&mut rest)?
            } else {
                1
            };
            let start = next.saturating_add(head >> 1);
            next = start.saturating_add(count);
            if next > len as u64 {
                return Err(CodecError::new("a row is outside its table"));
            }
            // No table is longer than a `u32` can count.
            slots.extend((start as u32..next as u32).map(Slot));
        }
        budget.spend(size_of_val(slots.as_slice()))?;
        Ok(slots)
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

fn take_number(bytes: &mut &[u8]) -> Result<u64, CodecError> {
    let (number, rest) = postcard::take_from_bytes(bytes).map_err(CodecError::new)?;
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
        budget: &mut Budget,
    ) -> Result<Vec<ObjectId>, CodecError> {
        let mismatch = || CodecError::new("the objects do not match their rows");
        if self.0.iter().map(|&(_, len)| u64::from(len)).sum::<u64>() != count as u64 {
            return Err(mismatch());
        }
        budget.spend(count.saturating_mul(size_of::<ObjectId>()))?;
        let runs = self
            .0
            .iter()
            .flat_map(|&(first, len)| (0..len).map(move |n| (first, n)));
        runs.map(|(first, n)| nth_of_run(first, n).ok_or_else(mismatch))
            .collect()
    }
}
