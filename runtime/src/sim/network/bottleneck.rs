//! A router's queue: first in, first out, and what does not fit is dropped.

use std::time::Duration;

/// IP, UDP and QUIC's header, tag and framing.
pub(super) const HEADER_BYTES: usize = 60;
pub(super) const PACKET_BYTES: usize = 1200;

const MAX_WAIT: Duration = Duration::from_millis(100);
/// However slow the line, there is room for this many whole packets.
const MIN_PACKETS: usize = 3;

#[derive(Default)]
pub(super) struct Bottleneck {
    free_at: Duration,
}

impl Bottleneck {
    /// When a packet that comes at `now` has left, unless it is dropped.
    pub(super) fn pass(
        &mut self,
        now: Duration,
        bytes: usize,
        bytes_per_second: Option<u64>,
    ) -> Option<Duration> {
        let Some(rate) = bytes_per_second else {
            self.free_at = Duration::ZERO;
            return Some(now);
        };
        let time_for = |bytes: usize| Duration::from_nanos(bytes as u64 * 1_000_000_000 / rate);
        if self.free_at > now + MAX_WAIT.max(time_for(MIN_PACKETS * PACKET_BYTES)) {
            return None;
        }
        self.free_at = self.free_at.max(now) + time_for(bytes);
        Some(self.free_at)
    }

    pub(super) fn free_at(&self) -> Duration {
        self.free_at
    }
}
