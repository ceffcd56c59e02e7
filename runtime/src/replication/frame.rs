//! The messages of replication.

use serde::{Deserialize, Serialize};

use super::piece::{FrameId, Receipt};
use crate::{
    ids::{Epoch, GameTime, PlayerId, Term, Tick, Version},
    membership::{Handoff, Payload, PayloadKind, Takeover},
    replica::{Delta, Divergence},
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
    /// Makes it fit a replica that went on to this tick of the parent term, past the takeover.
    pub(crate) repairs: Option<Tick>,
    /// Makes this the term's last frame.
    pub(crate) handoff: Option<Handoff>,
    #[serde(borrow)]
    pub(crate) delta: Delta<'a>,
}

impl Frame<'_> {
    pub(super) fn id(&self) -> FrameId {
        FrameId {
            epoch: self.epoch,
            tick: self.tick,
        }
    }

    pub(crate) fn version(&self, host: PlayerId) -> Version {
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

/// What a host says in place of a frame.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Notice {
    /// The term of this epoch is over, and the link has no room for its last frame.
    LastWord(Epoch, Handoff),
    /// The host took over here, so a player who went on should send its [`Divergence`].
    Rewind(Version),
}

impl Payload for Notice {
    const KIND: PayloadKind = PayloadKind::Notice;
}

impl Payload for Divergence {
    const KIND: PayloadKind = PayloadKind::Divergence;
}

/// How far a client has come. One that is lost is made good by the next, or by a status.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct FrameAck {
    pub(super) subscription: u32,
    pub(super) receipt: Receipt,
    pub(super) applied: Option<Reached>,
}

/// The last of this host's ticks that a client has applied.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Reached {
    pub(super) epoch: Epoch,
    pub(super) tick: Tick,
    pub(super) holds_secrets: bool,
    /// The host has taken every owner write that the client had made by then.
    pub(super) is_settled: bool,
}

impl Payload for FrameAck {
    const KIND: PayloadKind = PayloadKind::FrameAck;
}
