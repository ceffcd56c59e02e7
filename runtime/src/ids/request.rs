use serde::{Deserialize, Serialize};

use super::{ObjectId, PlayerId};

/// Tells one run of a player's program from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct ProcessId(#[serde(with = "postcard::fixint::le")] pub(crate) u64);

impl ProcessId {
    /// Stands for whichever run played before the game was saved.
    pub(crate) const SAVED: Self = Self(0);
}

/// Counts the inputs of one run of a player's program, from one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct InputNumber(pub(crate) u64);

impl InputNumber {
    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// How many inputs this is after `earlier`, or zero.
    pub(crate) fn since(self, earlier: Self) -> usize {
        usize::try_from(self.0.saturating_sub(earlier.0)).unwrap_or(usize::MAX)
    }
}

/// Names one call made with [`Context::send`](crate::Context::send).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RequestId {
    pub(crate) sender: PlayerId,
    pub(crate) process: ProcessId,
    pub(crate) number: u64,
}

impl RequestId {
    /// A timer's call has the same id on whichever host fires it.
    pub(crate) fn of_timer(timer: TimerId, sender: Option<PlayerId>) -> Self {
        let (high, low) = timer.0.halves();
        Self {
            sender: sender.unwrap_or_default(),
            process: ProcessId(high),
            number: low,
        }
    }

    /// The id of a call that the host's logic made. It is a hash of what led to the call, so that a
    /// later host who makes the same one again gives it the same id.
    pub(crate) fn derived(cause: &impl Serialize) -> Self {
        let hash = blake3::hash(&postcard::to_stdvec(cause).expect("a cause is plain data"));
        let (halves, _) = hash.as_bytes().as_chunks();
        Self {
            sender: PlayerId::default(),
            process: ProcessId(u64::from_le_bytes(halves[0])),
            number: u64::from_le_bytes(halves[1]),
        }
    }

    /// The id of an object that this led to. It is the same on every machine that follows the cause.
    pub(crate) fn object(self) -> ObjectId {
        ObjectId::hashed(self.process.0 as u32, self.number)
    }

    /// The timer that [`of_timer`](Self::of_timer) was given.
    pub(crate) fn timer(self) -> TimerId {
        TimerId(ObjectId::spawned_from_halves(self.process.0, self.number))
    }

    /// Whether a player sent it, as opposed to a timer or the host's logic.
    pub(crate) fn player(self) -> Option<PlayerId> {
        Some(self.sender).filter(|&sender| sender != PlayerId::default())
    }

    /// Whoever hosts answers for the rest.
    pub(crate) fn sender_or(self, host: PlayerId) -> PlayerId {
        self.player().unwrap_or(host)
    }

    /// Whether its failure concerns this run of its sender's program.
    pub(crate) fn is_of(self, process: ProcessId) -> bool {
        self.player().is_none() || self.process == process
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
