//! All that a client keeps for one subscription: frames in pieces, frames that came too early, and
//! what it owes the host.

use std::{collections::BTreeMap, time::Duration};

use super::{
    assembler::Assembler,
    frame::{Frame, FrameAck, Reached},
    gauge::slowness,
    parts::DownloadProgress,
    piece::{FrameId, Piece},
    throughput::Throughput,
};
use crate::{
    codec::{CodecError, Limits},
    ids::{GameTime, LocalTime, PlayerId, Tick, Version},
    membership::{Payload, SubscriptionId},
    replica::{Divergence, Replica},
};

const MAX_EARLY_FRAMES: usize = 64;
const MAX_EARLY_BYTES: usize = 4 << 20;
/// Receipts alone go no more often than this, however fast the game updates.
const RECEIPT_GAP: Duration = Duration::from_millis(4);

/// A frame that waits for its base, or for its turn to be drawn.
struct EarlyFrame {
    base: Tick,
    time: GameTime,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Intake {
    source: Option<(PlayerId, SubscriptionId)>,
    assembler: Assembler,
    early: BTreeMap<FrameId, EarlyFrame>,
    /// It outlasts the subscription, in case this player comes to host.
    throughput: Throughput,
    has_applied: bool,
    last_ack: LocalTime,
    last_update: LocalTime,
    /// The version whose changes were reported, and from which tick.
    reported: Option<(Version, Tick)>,
}

impl Intake {
    /// Starts afresh, unless the subscription is the same as before.
    pub(crate) fn follow(&mut self, source: Option<(PlayerId, SubscriptionId)>) {
        if source != self.source {
            *self = Self {
                source,
                throughput: self.throughput,
                last_update: self.last_update,
                ..Self::default()
            };
        }
    }

    pub(crate) fn host(&self) -> Option<PlayerId> {
        self.source.map(|(host, _)| host)
    }

    /// Returns the frame that this piece completes.
    pub(crate) fn handle_piece(
        &mut self,
        piece: &Piece<'_>,
        limits: &Limits,
    ) -> Result<Option<Vec<u8>>, CodecError> {
        self.throughput.note_arrival(piece.bulk(), self.last_update);
        self.assembler.handle_piece(piece, limits)
    }

    /// For a frame that came as one datagram.
    pub(crate) fn count_whole(&mut self, frame: &Frame<'_>) {
        self.throughput.note_arrival(frame.bulk(), self.last_update);
        self.assembler.count_datagram(frame.id().mark(0));
    }

    /// The rate at which frames last came.
    pub(crate) fn bytes_per_second(&self) -> f64 {
        self.throughput.bytes_per_second()
    }

    pub(crate) fn take_progress(&mut self) -> Option<DownloadProgress> {
        self.assembler.take_progress()
    }

    pub(crate) fn note_applied(&mut self) {
        self.has_applied = true;
    }

    /// Keeps a frame for later, if it has a base and there is room. Says whether it did.
    pub(crate) fn keep_if_early(
        &mut self,
        frame: &Frame<'_>,
        bytes: &[u8],
        ours: Option<Version>,
    ) -> bool {
        let is_old = ours.is_some_and(|it| it.term.epoch == frame.epoch && it.tick >= frame.tick);
        let Some(base) = frame.delta.base.filter(|_| !is_old) else {
            return false;
        };
        let held: usize = self.early.values().map(|it| it.bytes.len()).sum();
        let has_room = self.early.len() < MAX_EARLY_FRAMES && held + bytes.len() <= MAX_EARLY_BYTES;
        if has_room {
            self.early.insert(
                frame.id(),
                EarlyFrame {
                    base,
                    time: frame.time,
                    bytes: bytes.to_vec(),
                },
            );
        }
        has_room
    }

    /// The next early frame whose base has come.
    pub(crate) fn poll_early(&mut self, ours: Version) -> Option<Vec<u8>> {
        let here = FrameId::of(ours);
        self.early.retain(|&id, _| id > here);
        let is_ready =
            |id: &FrameId, it: &mut EarlyFrame| id.epoch == here.epoch && it.base <= here.tick;
        Some(self.early.extract_if(.., is_ready).next()?.1.bytes)
    }

    /// The newest early frame that could be reached with no more from the host, and when it was made.
    fn last_in_hand(&self, ours: Version) -> Option<(FrameId, GameTime)> {
        let (mut reach, mut last) = (FrameId::of(ours), None);
        for (&id, frame) in &self.early {
            if id.epoch == reach.epoch && id.tick > reach.tick && frame.base <= reach.tick {
                (reach, last) = (id, Some((id, frame.time)));
            }
        }
        last
    }

    /// When the newest tick that this machine could show was made.
    pub(crate) fn newest_time(&self, replica: &Replica) -> GameTime {
        let early = replica.version().and_then(|ours| self.last_in_hand(ours));
        early.map_or(replica.time(), |(_, time)| time)
    }

    /// What this replica has changed after `fork`, unless the host has been told.
    pub(crate) fn poll_divergence(
        &mut self,
        fork: Version,
        replica: &Replica,
    ) -> Option<Divergence> {
        let ours = replica.version()?;
        let is_told = self
            .reported
            .is_some_and(|(at, since)| at == ours && since <= fork.tick);
        if is_told || replica.is_view() || ours.term != fork.term || ours.tick <= fork.tick {
            return None;
        }
        self.reported = Some((ours, fork.tick));
        Some(replica.divergence(fork.tick))
    }

    /// One acknowledgement for all that has come since the last. Call it in each update.
    pub(crate) fn poll_ack(
        &mut self,
        is_settled: bool,
        replica: Option<&Replica>,
        now: LocalTime,
    ) -> Option<FrameAck> {
        let gap = now - std::mem::replace(&mut self.last_update, now);
        let (host, subscription) = self.source?;
        let is_due = self.assembler.owes_receipt() && now - self.last_ack >= RECEIPT_GAP;
        if !(std::mem::take(&mut self.has_applied) || is_due) {
            return None;
        }
        self.last_ack = now;
        let version = replica
            .and_then(Replica::version)
            .filter(|version| version.term.host == host);
        let in_hand = version.map(|it| self.last_in_hand(it).map_or(FrameId::of(it), |(id, _)| id));
        let mut receipt = self.assembler.take_receipt(in_hand);
        receipt.in_hand = in_hand.map(|id| id.tick);
        receipt.slow_millis = u16::try_from(slowness(gap).as_millis()).unwrap_or(u16::MAX);
        Some(FrameAck {
            subscription: subscription.number,
            receipt,
            applied: version.map(|Version { term, tick }| Reached {
                epoch: term.epoch,
                tick,
                holds_secrets: replica.is_some_and(Replica::holds_secrets),
                is_settled,
            }),
        })
    }

    pub(crate) fn is_downloading(&self) -> bool {
        self.assembler.is_downloading()
    }

    /// Whether more of a frame is expected, or a receipt has yet to go.
    pub(crate) fn is_busy(&self) -> bool {
        self.assembler.owes_receipt() || self.assembler.is_assembling()
    }
}
