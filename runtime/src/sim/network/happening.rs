//! What can be on a network's agenda.

use std::{sync::Arc, time::Duration};

use super::ids::{Address, EndId};
use crate::ids::PlayerId;

pub(super) enum Happening {
    Handshake(Box<Dial>),
    /// A datagram reaches this end.
    Datagram(EndId, Arc<[u8]>),
    /// The first segment in this end's outbox reaches the other.
    Segment(EndId),
    KeepAlive(EndId),
    Probe(EndId),
}

/// One try at a handshake.
pub(super) struct Dial {
    pub(super) from: Address,
    pub(super) peer: PlayerId,
    pub(super) to: Option<Address>,
    pub(super) gives_up: Duration,
    pub(super) losses: u32,
}
