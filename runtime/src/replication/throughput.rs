//! How fast a host's frames have been arriving.

use std::time::Duration;

use crate::ids::LocalTime;

const SHORTEST_ROUND: Duration = Duration::from_millis(100);

/// Only an arrival ends a round, so the rate outlasts the silence of a host that has crashed.
#[derive(Clone, Copy, Default)]
pub(super) struct Throughput {
    round_began: LocalTime,
    round_bytes: usize,
    bytes_per_second: f64,
}

impl Throughput {
    /// In the last whole round.
    pub(super) fn bytes_per_second(&self) -> f64 {
        self.bytes_per_second
    }

    pub(super) fn note_arrival(&mut self, bytes: usize, now: LocalTime) {
        let elapsed = now - self.round_began;
        if elapsed >= SHORTEST_ROUND {
            self.bytes_per_second = self.round_bytes as f64 / elapsed.as_secs_f64();
            (self.round_began, self.round_bytes) = (now, 0);
        }
        self.round_bytes += bytes;
    }
}
