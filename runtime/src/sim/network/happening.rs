//! What can be on a network's agenda.

use std::{sync::Arc, time::Duration};

use super::{
    ids::{Address, EndId},
    outbox::Piece,
};
use crate::ids::PlayerId;

pub(super) enum Happening {
    Handshake(Box<Dial>),
    /// A datagram reaches this end.
    Datagram(EndId, Arc<[u8]>),
    /// A packet of this end's stream reaches the other.
    Piece(EndId, Piece),
    /// This end notices that one was lost.
    Loss(EndId, Piece),
    /// The queues have room for more of this end's stream.
    Turn(EndId),
    /// With how often its stream has been found held up.
    Retry(EndId, u32),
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
