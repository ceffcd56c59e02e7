//! Frames as datagrams with Reed-Solomon parity, so that a lost one is not waited for.

use std::{collections::BTreeMap, sync::Arc};

use super::piece::{FrameId, Piece, Shard};
use crate::{
    codec::CodecError,
    membership::{Delivery, Payload},
};

/// It leaves room for a shard's header, and is even, as the code needs.
const SHARD_BYTES: usize = Delivery::MAX_UNRELIABLE_BYTES - 28;
const MAX_SHARDS: usize = 128;
/// A larger frame is streamed.
pub(super) const MAX_SHARDED_BYTES: usize = MAX_SHARDS * SHARD_BYTES;
const MAX_PARITY: usize = 64;

/// How many shards a frame is cut into.
pub(super) fn count(frame_bytes: usize) -> usize {
    frame_bytes.div_ceil(SHARD_BYTES)
}

fn shard_bytes(frame_bytes: usize) -> usize {
    frame_bytes.div_ceil(count(frame_bytes)).next_multiple_of(2)
}

/// The fewest parity shards with which a frame is lost no more often than `tolerance`.
pub(super) fn parity_for(shards: usize, loss: f64, tolerance: f64) -> usize {
    if loss * shards as f64 <= tolerance {
        return 0;
    }
    // The chance that the last shard needed comes after exactly `parity` losses.
    let mut chance = (0..shards).fold(1.0, |chance, _| chance * (1.0 - loss));
    let (mut parity, mut success) = (0, chance);
    while 1.0 - success > tolerance && parity < MAX_PARITY.min(shards + 1) {
        chance *= loss * (shards + parity) as f64 / (parity + 1) as f64;
        (parity, success) = (parity + 1, success + chance);
    }
    parity
}

fn shard(frame: FrameId, whole: &[u8], index: usize, parity: usize, bytes: &[u8]) -> Arc<[u8]> {
    Piece::Shard(Shard {
        frame,
        frame_bytes: whole.len() as u32,
        index: index as u8,
        parity: parity as u8,
        bytes,
    })
    .encode()
}

/// The shards of a frame of at most [`MAX_SHARDED_BYTES`], and then `parity` more.
pub(super) fn split(id: FrameId, frame: &[u8], parity: usize) -> Vec<Arc<[u8]>> {
    let (count, size) = (count(frame.len()), shard_bytes(frame.len()));
    let own = frame.chunks(size).enumerate();
    let mut shards = Vec::from_iter(own.map(|(index, bytes)| shard(id, frame, index, 0, bytes)));
    if parity > 0 {
        let mut padded = frame.to_vec();
        padded.resize(count * size, 0);
        let extra = match count {
            1 => vec![padded; parity],
            _ => reed_solomon_simd::encode(count, parity, padded.chunks(size))
                .expect("the counts and the size are within the code's range"),
        };
        let extra = extra.iter().zip(count..);
        shards.extend(extra.map(|(bytes, index)| shard(id, frame, index, parity, bytes)));
    }
    shards
}

/// The shards of one frame that have arrived.
pub(super) struct ShardSet {
    frame_bytes: usize,
    /// The frame, with a gap for each missing shard. `None` once it has been given out.
    frame: Option<Vec<u8>>,
    /// A bit for each of the frame's own shards that is here.
    present: u128,
    parity: BTreeMap<usize, Vec<u8>>,
    parity_count: usize,
}

fn malformed() -> CodecError {
    CodecError::new("a shard does not fit its frame")
}

impl ShardSet {
    pub(super) fn new(first: &Shard<'_>) -> Result<Self, CodecError> {
        let frame_bytes = first.frame_bytes as usize;
        if !(1..=MAX_SHARDED_BYTES).contains(&frame_bytes) {
            return Err(malformed());
        }
        Ok(Self {
            frame_bytes,
            frame: Some(vec![0; count(frame_bytes) * shard_bytes(frame_bytes)]),
            present: 0,
            parity: BTreeMap::new(),
            parity_count: 0,
        })
    }

    pub(super) fn is_open(&self) -> bool {
        self.frame.is_some()
    }

    /// A bit for as many missing shards as are needed, unless that is most of them.
    pub(super) fn lacking(&self) -> Option<u128> {
        let count = count(self.frame_bytes);
        let needed = count.saturating_sub(self.present.count_ones() as usize + self.parity.len());
        let missing = (0..count)
            .map(|index| 1 << index)
            .filter(|bit| self.present & bit == 0);
        (self.is_open() && needed <= count / 2).then(|| missing.take(needed).sum())
    }

    /// Returns the frame, if this is the shard that makes it whole.
    pub(super) fn insert(&mut self, shard: &Shard<'_>) -> Result<Option<Vec<u8>>, CodecError> {
        let Some(frame) = &mut self.frame else {
            return Ok(None);
        };
        let (count, size) = (count(self.frame_bytes), shard_bytes(self.frame_bytes));
        let (index, parity) = (usize::from(shard.index), usize::from(shard.parity));
        if shard.frame_bytes as usize != self.frame_bytes
            || shard.bytes.len() > size
            || index >= count + parity
            || parity > MAX_PARITY
        {
            return Err(malformed());
        }
        if index < count || count == 1 {
            let place = index.min(count - 1);
            frame[place * size..][..shard.bytes.len()].copy_from_slice(shard.bytes);
            self.present |= 1 << place;
        } else {
            self.parity.insert(index - count, shard.bytes.to_vec());
            self.parity_count = parity;
        }
        let present = self.present.count_ones() as usize;
        if present + self.parity.len() < count {
            return Ok(None);
        }
        if present < count {
            let own = frame.chunks(size).enumerate();
            let own = own.filter(|(index, _)| self.present >> index & 1 == 1);
            let extra = self.parity.iter().map(|(&index, bytes)| (index, bytes));
            let restored = reed_solomon_simd::decode(count, self.parity_count, own, extra);
            for (index, bytes) in restored.map_err(|_| malformed())? {
                let gap = &mut frame[index * size..][..size];
                gap.copy_from_slice(bytes.get(..size).ok_or_else(malformed)?);
            }
        }
        frame.truncate(self.frame_bytes);
        self.parity.clear();
        Ok(self.frame.take())
    }
}
