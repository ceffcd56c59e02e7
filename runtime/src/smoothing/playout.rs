//! How long to wait before showing what another machine made, so that the next part has come by then.

use std::{collections::VecDeque, time::Duration};

use crate::ids::LocalTime;

/// How many arrivals the delay is judged on.
const WINDOW: usize = 128;
/// A longer gap is an outage, which no delay should try to hide.
const MAX_GAP_MICROS: i64 = 250_000;
/// However high the rate, this much unevenness is covered.
const MIN_SPREAD_MICROS: i64 = 40_000;
/// The delay closes on what is needed with this time constant, and bends time by at most a tenth.
const SETTLING_MICROS: i64 = 500_000;
const MAX_BEND: i64 = 10;

/// Follows a stream of things that are each stamped by their maker's clock.
///
/// A *lag* is this machine's time less the newest stamp that has come. It rises between arrivals, and
/// its peaks are the delay that would have been needed. So latency, jitter, loss and a low rate all count
/// alike, and the two clocks need not agree.
#[derive(Default)]
pub(crate) struct Playout {
    newest: Option<i64>,
    has_news: bool,
    last_lag: Option<i64>,
    peaks: VecDeque<i64>,
    needed: i64,
    delay: Option<i64>,
    polled_at: LocalTime,
}

/// With room to add and subtract, since a stamp may come from a peer.
fn signed(micros: u64) -> i64 {
    micros.min(1 << 60) as i64
}

impl Playout {
    pub(crate) fn handle_arrival(&mut self, stamp_micros: u64) {
        let stamp = Some(signed(stamp_micros));
        self.has_news |= stamp > self.newest;
        self.newest = self.newest.max(stamp);
    }

    /// Forgets a stream that has ended. The delay moves smoothly to that of the next.
    pub(crate) fn restart(&mut self) {
        *self = Self {
            delay: self.delay,
            needed: self.needed,
            polled_at: self.polled_at,
            ..Self::default()
        };
    }

    /// The stamp that is to be shown now, if anything has come. `interval` is the usual time between two.
    pub(crate) fn poll(&mut self, now: LocalTime, interval: Duration) -> Option<u64> {
        let (time, interval) = (signed(now.0), interval.as_micros() as i64);
        let elapsed = time - signed(std::mem::replace(&mut self.polled_at, now).0);
        let lag = self.newest.map(|newest| time - newest);
        let peak = std::mem::replace(&mut self.last_lag, lag);
        if let Some(lag) = lag.filter(|_| std::mem::take(&mut self.has_news)) {
            let most = lag + interval + MAX_GAP_MICROS;
            self.note_peak(peak.filter(|&peak| peak <= most));
            self.needed = self
                .covered_peak(interval)
                .unwrap_or(lag + interval)
                .min(most)
                + interval / 8;
            self.delay.get_or_insert(self.needed);
        }

        let delay = self.delay.as_mut()?;
        let error = self.needed - *delay;
        *delay += if error.abs() > SETTLING_MICROS {
            error
        } else {
            let elapsed = elapsed.min(SETTLING_MICROS);
            (error * elapsed / SETTLING_MICROS).clamp(-elapsed / MAX_BEND, elapsed / MAX_BEND)
        };
        Some((time - *delay).max(0) as u64)
    }

    /// Polls, and says how long it will be until the newest arrival is shown.
    pub(crate) fn poll_lead(&mut self, now: LocalTime, interval: Duration) -> Duration {
        let shown = self.poll(now, interval).map(signed);
        let lead = self
            .newest
            .zip(shown)
            .map_or(0, |(newest, shown)| newest - shown);
        Duration::from_micros(lead.max(0) as u64)
    }

    fn note_peak(&mut self, peak: Option<i64>) {
        self.peaks.extend(peak);
        if self.peaks.len() > WINDOW {
            self.peaks.pop_front();
        }
    }

    /// All but the highest peak, as far as they are what one lost message causes. Coasting hides the rest, and a
    /// longer delay would put every shot out of the host's reach.
    fn covered_peak(&self, interval: i64) -> Option<i64> {
        let mut peaks = Vec::from(self.peaks.clone());
        peaks.sort_unstable();
        let usual = peaks.get(peaks.len() / 2)?;
        let highest = peaks[peaks.len().saturating_sub(2).max(peaks.len() / 2)];
        Some(highest.min(usual + interval.max(MIN_SPREAD_MICROS)))
    }
}
