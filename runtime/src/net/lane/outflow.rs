use std::{collections::VecDeque, sync::Arc, time::Duration};

use super::slice::{SLICE_BYTES, Slice};
use crate::{membership::Delivery, net::TransportCapabilities};

/// In slices.
const MIN_WINDOW: usize = 4;
const MAX_WINDOW: usize = TransportCapabilities::LANE_BYTES / Delivery::MAX_UNRELIABLE_BYTES;
/// How long slices may make a heartbeat wait. It is more than frames' own pacing allows, so that it holds
/// back only what that does not pace.
const MAX_QUEUE: Duration = Duration::from_millis(150);

/// The reliable messages that wait for one player's lane.
pub(super) struct Outflow {
    waiting: VecDeque<Arc<[u8]>>,
    /// How much of the first has left.
    offset: usize,
    waiting_bytes: usize,
    /// When each slice in the lane went in.
    in_lane: VecDeque<Duration>,
    window: usize,
    quickest_receipt: Duration,
}

impl Default for Outflow {
    fn default() -> Self {
        Self {
            waiting: VecDeque::new(),
            offset: 0,
            waiting_bytes: 0,
            in_lane: VecDeque::new(),
            window: 4 * MIN_WINDOW,
            quickest_receipt: Duration::MAX,
        }
    }
}

impl Outflow {
    pub(super) fn waiting_bytes(&self) -> usize {
        self.waiting_bytes
    }

    pub(super) fn push(&mut self, message: Arc<[u8]>) {
        self.waiting_bytes += message.len();
        self.waiting.push_back(message);
    }

    pub(super) fn poll_slice(&mut self, now: Duration) -> Option<Arc<[u8]>> {
        let message = self
            .waiting
            .front()
            .filter(|_| self.in_lane.len() < self.window)?;
        let rest = &message[self.offset..];
        let bytes = &rest[..rest.len().min(SLICE_BYTES)];
        let is_last = bytes.len() == rest.len();
        let slice = Slice::Data { bytes, is_last }.encode();
        self.waiting_bytes -= bytes.len();
        self.offset += bytes.len();
        if is_last {
            self.waiting.pop_front();
            self.offset = 0;
        }
        self.in_lane.push_back(now);
        Some(slice)
    }

    pub(super) fn expects_receipt(&self, count: u32) -> bool {
        (1..=self.in_lane.len()).contains(&(count as usize))
    }

    /// In each round trip the window doubles, unless the lane shows a queue, and then it halves.
    pub(super) fn handle_receipt(&mut self, count: u32, now: Duration) {
        let count = count as usize;
        let Some(sent_at) = self.in_lane.drain(..count).next_back() else {
            return;
        };
        let took = now.saturating_sub(sent_at);
        self.quickest_receipt = self.quickest_receipt.min(took);
        if took - self.quickest_receipt > MAX_QUEUE {
            self.window = self
                .window
                .saturating_sub(count.div_ceil(2))
                .max(MIN_WINDOW);
        } else if self.waiting_bytes > 0 {
            self.window = (self.window + count).min(MAX_WINDOW);
        }
    }

    pub(super) fn open_fully(&mut self) {
        self.window = MAX_WINDOW;
    }
}
