//! What a player sends the host, and the answer to its owner writes.

use serde::{Deserialize, Serialize};

use crate::{
    ids::{PlayerId, RequestId},
    membership::{Payload, PayloadKind},
    replica::{Invocation, OwnerWrites, RequestError},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct RequestBatch {
    /// The sender has given up on every request up to this one, so none is worth waiting for.
    pub(crate) forgotten: u64,
    /// The number of the first body. The rest count on from it.
    pub(crate) first: u64,
    pub(crate) bodies: Vec<RequestBody>,
}

impl RequestBatch {
    pub(crate) fn has_arguments_over(&self, bytes: usize) -> bool {
        let is_over = |body: &_| RequestBody::argument_bytes(body) > bytes;
        self.bodies.iter().any(is_over)
    }
}

impl Payload for RequestBatch {
    const KIND: PayloadKind = PayloadKind::Requests;
}

impl Payload for OwnerWrites {
    const KIND: PayloadKind = PayloadKind::Writes;
}

/// The host has taken the owner writes up to this number. Until it says so, they are sent again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WriteAck(pub(crate) u64);

impl Payload for WriteAck {
    const KIND: PayloadKind = PayloadKind::WriteAck;
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum RequestBody {
    Call(Invocation),
    /// An `#[rpc(all)]`, for these players only.
    CallTo(Invocation, Vec<PlayerId>),
    /// An `#[rpc(owner)]` failed here, and whoever sent it should hear.
    Failure(RequestId, RequestError),
}

/// The size of a body on a 64-bit machine, which every machine counts so that they agree on what fits.
const BODY_BYTES: usize = 128;
const _: () = assert!(size_of::<RequestBody>() <= BODY_BYTES);

impl RequestBody {
    pub(crate) fn call(&self) -> Option<&Invocation> {
        match self {
            Self::Call(call) | Self::CallTo(call, _) => Some(call),
            Self::Failure(..) => None,
        }
    }

    /// What its arguments take, once they are copied for each player whom it is sent to apart.
    pub(crate) fn argument_bytes(&self) -> usize {
        match self {
            Self::Call(call) => call.args.size(),
            Self::CallTo(call, players) => {
                (call.args.size() + size_of::<PlayerId>()).saturating_mul(players.len().max(1))
            }
            Self::Failure(..) => 0,
        }
    }

    /// About how much memory it holds.
    pub(crate) fn size(&self) -> usize {
        BODY_BYTES + self.call().map_or(2048, |_| self.argument_bytes())
    }
}
