use serde::{Deserialize, Serialize};

use super::{ObjectId, PlayerId};

/// Tells one run of a player's program from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct ProcessId(#[serde(with = "postcard::fixint::le")] pub(crate) u64);

/// Names one call made with [`Context::send`](crate::Context::send).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RequestId {
    pub(crate) sender: PlayerId,
    pub(crate) process: ProcessId,
    pub(crate) number: u64,
}

/// Names a timer set with [`Context::send_after`](crate::Context::send_after).
///
/// Keep it in a synced field, and any later host can cancel the timer. The default names no timer.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct TimerId(pub(crate) ObjectId);
