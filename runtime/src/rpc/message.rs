//! What a player sends the host, and the answer to its owner writes.

use serde::{Deserialize, Serialize};

use crate::{
    ids::RequestId,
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
        let is_over =
            |body: &_| matches!(body, RequestBody::Call(call) if call.args.size() > bytes);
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
