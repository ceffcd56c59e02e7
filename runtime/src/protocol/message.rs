//! Everything that players send each other.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::status::Status;
use crate::{
    ids::{Contact, Epoch, GameTime, PlayerId, RequestId, Tick, Version},
    replica::{Delta, Invocation, LeaveReason, Manifest, OwnerWrites, RequestError},
};

/// Rises with each release that changes a message's form or meaning.
pub(super) const PROTOCOL: u32 = 1;

/// How a message travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Delivery {
    /// Whole, once and in order, for as long as the link lasts. Any size.
    Reliable,
    /// Perhaps late, twice or never. At most [`Delivery::MAX_UNRELIABLE_BYTES`].
    Unreliable,
}

impl Delivery {
    /// The largest message that is sent unreliably.
    pub const MAX_UNRELIABLE_BYTES: usize = 1100;

    /// The largest message that a peer sends before it is [trusted](crate::Transport::trust).
    pub const MAX_STRANGER_BYTES: usize = 4096;

    /// For a message that a later one replaces.
    pub(super) fn quickest(message: &[u8]) -> Self {
        if message.len() <= Self::MAX_UNRELIABLE_BYTES {
            Self::Unreliable
        } else {
            Self::Reliable
        }
    }
}

/// The first two variants, and the first refusal, keep their form in every protocol, so that
/// different releases can tell each other why they cannot play.
#[derive(Serialize, Deserialize)]
pub(crate) enum Message<'a> {
    Hello {
        protocol: u32,
        #[serde(borrow, with = "serde_bytes")]
        credentials: &'a [u8],
    },
    Refusal(Refusal),
    /// Sent by the transport while the game is busy: the process lives, but promises nothing.
    KeepAlive,
    Status(Status),
    /// Players worth dialling.
    Introduction(Vec<Contact>),
    Frame(#[serde(borrow)] Frame<'a>),
    Requests(RequestBatch),
    Writes(OwnerWrites),
    Goodbye(DisconnectReason),
}

impl Message<'_> {
    pub(crate) fn encode(&self) -> Arc<[u8]> {
        let payload = match self {
            Self::Frame(frame) => frame.delta.public.len() + frame.delta.secret.len(),
            _ => 0,
        };
        let bytes = postcard::to_extend(self, Vec::with_capacity(payload + 128));
        bytes.expect("a message is plain data").into()
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Refusal {
    OtherProtocol,
    OtherSession,
    WrongSecret,
    WrongPassword,
    OtherBuild(Manifest),
    Full,
    Expelled(LeaveReason),
    Replaced,
    TooLarge { bytes: usize, limit: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum DisconnectReason {
    Left,
    /// The game panicked, or cannot go on.
    Crashed,
}

/// One tick, from the host. With the sender, `epoch` and `nonce` make its term.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Frame<'a> {
    pub(super) epoch: Epoch,
    pub(super) nonce: u32,
    pub(super) tick: Tick,
    pub(super) time: GameTime,
    /// Sent until the receiver is in this term.
    pub(super) takeover: Option<Takeover>,
    /// Makes this the term's last frame.
    pub(super) handoff: Option<Handoff>,
    #[serde(borrow)]
    pub(super) delta: Delta<'a>,
}

/// How a term began.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Takeover {
    pub(super) parent: Version,
    pub(super) secrets_lost: bool,
}

/// How a term ends, when its host has the time to say.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Handoff {
    pub(super) successor: PlayerId,
    pub(super) host_stays: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RequestBatch {
    /// The sender has given up on every request up to this one, so none is worth waiting for.
    pub(super) forgotten: u64,
    /// The number of the first body. The rest count on from it.
    pub(super) first: u64,
    pub(super) bodies: Vec<RequestBody>,
}

impl RequestBatch {
    pub(super) fn has_arguments_over(&self, bytes: usize) -> bool {
        let is_over =
            |body: &_| matches!(body, RequestBody::Call(call) if call.args.size() > bytes);
        self.bodies.iter().any(is_over)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum RequestBody {
    Call(Invocation),
    /// An `#[rpc(owner)]` failed here, and whoever sent it should hear.
    Failure(RequestId, RequestError),
}

impl RequestBody {
    /// About how much memory it holds.
    pub(super) fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Call(call) => call.args.size(),
                Self::Failure(..) => 2048,
            }
    }
}
