//! What a frame is cut into for the way, and what its receiver says has arrived.

use serde::{Deserialize, Serialize};

use crate::{
    ids::{Epoch, Tick, Version},
    membership::{Payload, PayloadKind},
};

/// What a packet costs beside its message: IP, UDP and QUIC.
pub(super) const HEADER_BYTES: usize = 60;

#[derive(Serialize, Deserialize)]
pub(crate) enum Piece<'a> {
    #[serde(borrow)]
    Shard(Shard<'a>),
    #[serde(borrow)]
    Part(Part<'a>),
    /// A datagram that only asks for a receipt.
    Probe(Mark),
}

impl Piece<'_> {
    /// That of the frame whose bytes it carries.
    pub(crate) fn tick(&self) -> Option<Tick> {
        match self {
            Self::Shard(Shard { frame, .. }) | Self::Part(Part { frame, .. }) => Some(frame.tick),
            Self::Probe(_) => None,
        }
    }
}

impl Payload for Piece<'_> {
    const KIND: PayloadKind = PayloadKind::Piece;

    fn bulk(&self) -> usize {
        match self {
            Self::Shard(Shard { bytes, .. }) | Self::Part(Part { bytes, .. }) => bytes.len(),
            Self::Probe(_) => 0,
        }
    }
}

/// Names a frame among all that one host sends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct FrameId {
    pub(super) epoch: Epoch,
    pub(super) tick: Tick,
}

impl FrameId {
    pub(super) fn of(Version { term, tick }: Version) -> Self {
        Self {
            epoch: term.epoch,
            tick,
        }
    }

    pub(super) fn mark(self, index: u32) -> Mark {
        Mark {
            frame: self,
            index,
            probes: 0,
        }
    }
}

/// A piece's place in the order of sending. It is no count of its own, so players can share pieces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub(super) frame: FrameId,
    pub(super) index: u32,
    /// How many probes have followed that piece.
    pub(super) probes: u32,
}

/// One datagram of a frame. Any of them will do, as many as the frame was cut into.
#[derive(Serialize, Deserialize)]
pub(crate) struct Shard<'a> {
    pub(super) frame: FrameId,
    pub(super) frame_bytes: u32,
    /// The frame's own bytes come first, and then the parity.
    pub(super) index: u8,
    /// How many parity shards there are. Only they say so.
    pub(super) parity: u8,
    #[serde(with = "serde_bytes")]
    pub(super) bytes: &'a [u8],
}

/// One reliable message of a frame.
#[derive(Serialize, Deserialize)]
pub(crate) struct Part<'a> {
    pub(super) frame: FrameId,
    pub(super) index: u32,
    /// Of all the parts together.
    pub(super) total_bytes: u64,
    pub(super) is_deflated: bool,
    #[serde(with = "serde_bytes")]
    pub(super) bytes: &'a [u8],
}

/// What has reached a client. Each says all that the ones before it did.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Receipt {
    /// The latest datagram, and how many there have been.
    pub(super) datagram: Mark,
    pub(super) datagrams: u16,
    pub(super) part: Option<(FrameId, u32)>,
    /// The first frame that came short of shards, with a bit for each that would make it whole.
    pub(super) lacking: Option<(FrameId, u128)>,
    /// The newest tick that it could apply. Those past its replica's wait to be drawn, and are not lost.
    pub(super) in_hand: Option<Tick>,
    /// How long these may have waited for a slow update, which is no fault of the link's.
    pub(super) slow_millis: u16,
}
