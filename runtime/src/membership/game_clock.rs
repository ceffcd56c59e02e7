use std::time::Duration;

use crate::ids::{GameTime, LocalTime};

/// An error larger than this is corrected at once rather than smoothed.
const STEP_MICROS: i128 = 250_000;
/// A longer round trip may have been spent all on one way, or waiting out a long frame.
const MAX_EVEN_TRIP: Duration = Duration::from_millis(500);

/// The shared clock: this machine's own, plus an offset that follows the host's.
pub(super) struct GameClock {
    offset_micros: Option<i128>,
    /// Whether the offset has been measured, rather than guessed from a frame.
    is_measured: bool,
    now: GameTime,
}

impl GameClock {
    /// For a joiner, which learns the time from its first frame.
    pub(super) fn unset() -> Self {
        Self {
            offset_micros: None,
            is_measured: false,
            now: GameTime::default(),
        }
    }

    pub(super) fn starting_at(time: GameTime, local: LocalTime) -> Self {
        Self {
            offset_micros: Some(offset(time, local)),
            is_measured: true,
            now: time,
        }
    }

    pub(super) fn now(&self) -> GameTime {
        self.now
    }

    /// After a correction backwards, the clock stands still until it is right.
    pub(super) fn advance(&mut self, local: LocalTime) {
        if let Some(offset) = self.offset_micros {
            let micros = (i128::from(local.0) + offset).clamp(0, u64::MAX.into());
            self.now = self.now.max(GameTime(micros as u64));
        }
    }

    /// Takes a reading of the host's clock that made a trip of known length.
    pub(super) fn sample(
        &mut self,
        reading: GameTime,
        round_trip: Duration,
        just_woke: bool,
        local: LocalTime,
    ) {
        let earliest = offset(reading, local);
        let latest = offset(reading + round_trip, local);
        let sample = earliest.midpoint(latest);
        self.offset_micros = Some(match self.offset_micros {
            // The reading waited here through a long frame, and nothing better is known.
            _ if just_woke && !self.is_measured => latest,
            // All that it proves is that the host's clock lies between the two.
            old if round_trip > MAX_EVEN_TRIP => old.unwrap_or(earliest).clamp(earliest, latest),
            Some(old) if (sample - old).abs() < STEP_MICROS => old + (sample - old) / 8,
            _ => sample,
        });
        self.is_measured |= just_woke || round_trip <= MAX_EVEN_TRIP;
        self.advance(local);
    }

    /// The host's clock has passed `time`, so ours must not be behind it.
    pub(super) fn reach(&mut self, time: GameTime, local: LocalTime) {
        self.offset_micros = self.offset_micros.max(Some(offset(time, local)));
        self.advance(local);
    }

    /// A new host runs on from what it shows, with no correction left to make.
    pub(super) fn take_over(&mut self, local: LocalTime) {
        *self = Self::starting_at(self.now, local);
    }
}

fn offset(time: GameTime, local: LocalTime) -> i128 {
    i128::from(time.0) - i128::from(local.0)
}
