//! The state of one end of a link.

use std::time::Duration;

use super::{bottleneck::Bottleneck, ids::Address, outbox::Outbox};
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
    /// Its process has yet to poll the news of it, and so means its messages for an earlier link.
    pub(super) is_unreported: bool,
    pub(super) trusts_peer: bool,
    pub(super) is_keeping_alive: bool,
    pub(super) last_sent: Duration,
    pub(super) last_heard: Duration,
    pub(super) outbox: Outbox,
    /// The path's own, beyond the uplink.
    pub(super) bottleneck: Bottleneck,
    /// Whether each of these is on the agenda.
    pub(super) waits_for_turn: bool,
    pub(super) will_retry: bool,
}
