//! The state of one end of a link.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use super::ids::Address;
use crate::ids::PlayerId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// The dialler's handshake is done, and its first packet is on the way here.
    Opening,
    Open,
    Closed {
        sends_until: Duration,
    },
}

pub(super) struct End {
    pub(super) process: Address,
    pub(super) player: PlayerId,
    pub(super) stage: Stage,
    pub(super) trusts_peer: bool,
    pub(super) is_keeping_alive: bool,
    pub(super) last_sent: Duration,
    pub(super) last_heard: Duration,
    pub(super) outbox: Outbox,
}

/// What goes down a link in order.
pub(super) enum Segment {
    Open,
    Message(Arc<[u8]>),
    Close,
}

impl Segment {
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Message(bytes) => bytes.len(),
            Self::Open | Self::Close => 0,
        }
    }
}

pub(super) struct InFlight {
    pub(super) segment: Segment,
    /// When it last left the sender, or next will.
    pub(super) departs: Duration,
    pub(super) arrives: Duration,
    pub(super) losses: u32,
}

/// What one end has sent that has not yet arrived. Only the first segment is on the agenda.
#[derive(Default)]
pub(super) struct Outbox {
    pub(super) segments: VecDeque<InFlight>,
    pub(super) bytes: usize,
    pub(super) stream_busy_until: Duration,
    pub(super) datagrams_busy_until: Duration,
}
