//! The messages of replication.

use serde::{Deserialize, Serialize};

use crate::{
    ids::{Epoch, GameTime, PlayerId, Term, Tick, Version},
    membership::{Handoff, Payload, PayloadKind, Takeover},
    replica::Delta,
};

/// One tick, from the host. With the sender, `epoch` and `nonce` make its term.
#[derive(Serialize, Deserialize)]
pub(crate) struct Frame<'a> {
    pub(crate) epoch: Epoch,
    pub(crate) nonce: u32,
    pub(crate) tick: Tick,
    pub(crate) time: GameTime,
    /// Sent until the receiver is in this term.
    pub(crate) takeover: Option<Takeover>,
    /// Makes this the term's last frame.
    pub(crate) handoff: Option<Handoff>,
    #[serde(borrow)]
    pub(crate) delta: Delta<'a>,
}

impl Frame<'_> {
    pub(super) fn version(&self, host: PlayerId) -> Version {
        let term = Term {
            epoch: self.epoch,
            host,
            nonce: self.nonce,
        };
        Version {
            term,
            tick: self.tick,
        }
    }

    /// Where its term took over from the one before.
    pub(super) fn parent(&self) -> Option<Version> {
        self.takeover.map(|takeover| takeover.parent)
    }
}

impl Payload for Frame<'_> {
    const KIND: PayloadKind = PayloadKind::Frame;

    fn bulk(&self) -> usize {
        self.delta.chunks.iter().map(|chunk| chunk.len()).sum()
    }
}

/// A client has applied a frame. One that is lost is made good by the next, or by a status.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct FrameAck {
    pub(super) subscription: u32,
    pub(super) epoch: Epoch,
    pub(super) tick: Tick,
    pub(super) holds_secrets: bool,
    /// The host has taken every owner write that the client had made by then.
    pub(super) is_settled: bool,
}

impl Payload for FrameAck {
    const KIND: PayloadKind = PayloadKind::FrameAck;
}
