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

impl RequestId {
    /// A timer's call has the same id on whichever host fires it, and no sender.
    pub(crate) fn of_timer(timer: TimerId) -> Self {
        let (high, low) = timer.0.halves();
        Self {
            sender: PlayerId::default(),
            process: ProcessId(high),
            number: low,
        }
    }

    fn is_timer(self) -> bool {
        self.sender == PlayerId::default()
    }

    /// Whoever hosts answers for a timer.
    pub(crate) fn sender_or(self, host: PlayerId) -> PlayerId {
        if self.is_timer() { host } else { self.sender }
    }

    /// Whether its failure concerns this run of its sender's program.
    pub(crate) fn is_of(self, process: ProcessId) -> bool {
        self.is_timer() || self.process == process
    }
}

/// Names a timer set with [`Context::send_after`](crate::Context::send_after).
///
/// Keep it in a synced field, and any later host can cancel the timer. The default names no timer.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct TimerId(pub(crate) ObjectId);
