//! Tells a player when something large that it sent has reached the host, however slow its line.
//!
//! A fence follows it down the stream, and the host sends the fence back. Until then, to send it again
//! would only add to the queue.

use serde::{Deserialize, Serialize};

use crate::membership::{Payload, PayloadKind};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct FenceId(u64);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Fence {
    Ask(FenceId),
    Answer(FenceId),
}

impl Payload for Fence {
    const KIND: PayloadKind = PayloadKind::Fence;
}

#[derive(Default)]
pub(crate) struct Fences {
    sent: FenceId,
    passed: FenceId,
}

impl Fences {
    /// The next one to send.
    pub(crate) fn raise(&mut self) -> FenceId {
        self.sent.0 += 1;
        self.sent
    }

    pub(crate) fn handle_answer(&mut self, fence: FenceId) {
        self.passed = fence.clamp(self.passed, self.sent);
    }

    /// The link that they were on has gone.
    pub(crate) fn abandon(&mut self) {
        self.passed = self.sent;
    }

    pub(crate) fn has_passed(&self, fence: FenceId) -> bool {
        fence <= self.passed
    }

    pub(crate) fn is_uploading(&self) -> bool {
        !self.has_passed(self.sent)
    }
}
