//! What a test can see of the messages on a network.

use std::sync::Arc;

use crate::{
    ids::{PlayerId, Tick},
    membership::Delivery,
};

/// A message seen by [`Network::tap`](super::Network::tap).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packet {
    /// Who sent it.
    pub from: PlayerId,
    /// How it was sent.
    pub delivery: Delivery,
    /// If it is a frame or a piece of one, that frame's tick. A large frame is still being sent some
    /// ticks later.
    pub tick: Option<Tick>,
    /// The message, as the session gave it to the transport.
    pub bytes: Arc<[u8]>,
}

/// A process's totals, keep-alives included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes of messages sent, whether or not they arrived.
    pub bytes_sent: u64,
    /// Bytes that left by its uplink, with every packet's headers and every resend.
    pub wire_bytes_sent: u64,
    /// Messages sent, whether or not they arrived.
    pub messages_sent: u64,
    /// Bytes of messages that arrived.
    pub bytes_received: u64,
    /// Messages that arrived.
    pub messages_received: u64,
}
