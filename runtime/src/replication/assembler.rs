//! Puts one host's frames together from their pieces, and keeps count of what has arrived.

use std::collections::{BTreeMap, VecDeque, btree_map::Entry};

use super::{
    parts::{Download, DownloadProgress},
    piece::{FrameId, Mark, Piece, Receipt},
    shards::ShardSet,
};
use crate::codec::{CodecError, Limits};

/// Frames whose shards are awaited, or that wait for an earlier one.
const MAX_SHARD_SETS: usize = 32;
const REMEMBERED_DATAGRAMS: usize = 256;

#[derive(Default)]
pub(crate) struct Assembler {
    shards: BTreeMap<FrameId, ShardSet>,
    download: Download,
    receipt: Receipt,
    owes_receipt: bool,
    /// The latest datagrams, since a copy that was counted would hide a loss.
    counted: VecDeque<Mark>,
    /// Spare shards of frames up to this one are only counted.
    applied: Option<FrameId>,
}

impl Assembler {
    /// Returns the frame that this piece completes.
    pub(crate) fn handle_piece(
        &mut self,
        piece: &Piece<'_>,
        limits: &Limits,
    ) -> Result<Option<Vec<u8>>, CodecError> {
        match piece {
            Piece::Probe(mark) => {
                self.count_datagram(*mark);
                Ok(None)
            }
            Piece::Part(part) => {
                self.receipt.part = Some((part.frame, part.index));
                self.owes_receipt = true;
                self.download.insert(part, limits)
            }
            Piece::Shard(shard) => {
                self.count_datagram(shard.frame.mark(shard.index.into()));
                if Some(shard.frame) <= self.applied {
                    return Ok(None);
                }
                let frame = match self.shards.entry(shard.frame) {
                    Entry::Occupied(set) => set.into_mut().insert(shard),
                    Entry::Vacant(set) => set.insert(ShardSet::new(shard)?).insert(shard),
                };
                if self.shards.len() > MAX_SHARD_SETS {
                    self.shards.pop_first();
                }
                frame
            }
        }
    }

    pub(super) fn count_datagram(&mut self, mark: Mark) {
        if mark <= self.receipt.datagram && self.counted.contains(&mark) {
            return;
        }
        if self.counted.len() >= REMEMBERED_DATAGRAMS {
            self.counted.pop_front();
        }
        self.counted.push_back(mark);
        self.receipt.datagram = self.receipt.datagram.max(mark);
        self.receipt.datagrams = self.receipt.datagrams.wrapping_add(1);
        self.owes_receipt = true;
    }

    pub(super) fn is_downloading(&self) -> bool {
        self.download.is_under_way()
    }

    pub(super) fn is_assembling(&self) -> bool {
        self.download.is_under_way()
            || self
                .shards
                .values()
                .next_back()
                .is_some_and(ShardSet::is_open)
    }

    pub(super) fn owes_receipt(&self) -> bool {
        self.owes_receipt
    }

    /// `applied` is the last frame that is no longer needed.
    pub(super) fn take_receipt(&mut self, applied: Option<FrameId>) -> Receipt {
        self.owes_receipt = false;
        let latest = self.receipt.datagram;
        self.applied = applied;
        self.shards.retain(|&id, _| Some(id) > applied);
        let next = self.shards.first_key_value();
        let overtaken = next.filter(|&(&id, _)| id < latest.frame || latest.probes > 0);
        Receipt {
            lacking: overtaken.and_then(|(&id, set)| Some((id, set.lacking()?))),
            ..self.receipt
        }
    }

    pub(super) fn take_progress(&mut self) -> Option<DownloadProgress> {
        self.download.take_progress()
    }
}
