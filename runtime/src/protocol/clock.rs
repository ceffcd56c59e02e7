use std::time::Duration;

use crate::ids::{GameTime, LocalTime};

/// An error larger than this is corrected at once rather than smoothed.
const STEP_MICROS: i128 = 250_000;
/// A long round trip may have been all on the way out. A clock set ahead by half of it would then
/// have to stand still for as long.
const MAX_FLIGHT: Duration = Duration::from_millis(250);

/// The shared clock: this machine's own, plus an offset that follows the host's.
pub(super) struct Clock {
    offset_micros: Option<i128>,
    now: GameTime,
}

impl Clock {
    /// For a joiner, which learns the time from its first frame.
    pub(super) fn unset() -> Self {
        Self {
            offset_micros: None,
            now: GameTime::default(),
        }
    }

    pub(super) fn starting_at(time: GameTime, local: LocalTime) -> Self {
        Self {
            offset_micros: Some(offset(time, local)),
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
    pub(super) fn sample(&mut self, reading: GameTime, round_trip: Duration, local: LocalTime) {
        let sample = offset(reading + (round_trip / 2).min(MAX_FLIGHT), local);
        self.offset_micros = Some(match self.offset_micros {
            Some(old) if (sample - old).abs() < STEP_MICROS => old + (sample - old) / 8,
            _ => sample,
        });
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
