//! What a test can see of the messages on a network.

use std::sync::Arc;

use crate::{ids::PlayerId, membership::Delivery};

/// A message seen by [`Network::tap`](super::Network::tap).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packet {
    /// Who sent it.
    pub from: PlayerId,
    /// How it was sent.
    pub delivery: Delivery,
    /// The message, as the session gave it to the transport.
    pub bytes: Arc<[u8]>,
}

/// A process's totals, keep-alives included. Headers and retransmissions are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes sent, whether or not they arrived.
    pub bytes_sent: u64,
    /// Messages sent, whether or not they arrived.
    pub messages_sent: u64,
    /// Bytes that arrived.
    pub bytes_received: u64,
    /// Messages that arrived.
    pub messages_received: u64,
}
