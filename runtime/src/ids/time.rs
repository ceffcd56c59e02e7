use std::{
    fmt,
    ops::{Add, Sub},
    time::Duration,
};

use serde::{Deserialize, Serialize};

fn micros(duration: Duration) -> u64 {
    u64::try_from(duration.as_micros()).unwrap_or(u64::MAX)
}

/// Defines a point in time, in whole microseconds, with arithmetic that saturates.
macro_rules! instant {
    ($(#[$doc:meta])* $access:vis $name:ident) => {
        $(#[$doc])*
        #[derive(
            Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
        )]
        #[serde(transparent)]
        $access struct $name(pub(crate) u64);

        impl Add<Duration> for $name {
            type Output = Self;

            fn add(self, duration: Duration) -> Self {
                Self(self.0.saturating_add(micros(duration)))
            }
        }

        impl Sub for $name {
            type Output = Duration;

            /// The time from `earlier` to this, or zero.
            fn sub(self, earlier: Self) -> Duration {
                Duration::from_micros(self.0.saturating_sub(earlier.0))
            }
        }
    };
}

instant! {
    /// A moment on the clock that all players share. It starts at zero with the game.
    pub GameTime
}

instant! {
    /// A moment on this machine's own clock.
    pub(crate) LocalTime
}

impl LocalTime {
    /// The moment `duration` earlier, or the clock's start.
    pub(crate) fn before(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(micros(duration)))
    }
}

impl GameTime {
    /// The time since the game began.
    pub fn as_duration(self) -> Duration {
        Duration::from_micros(self.0)
    }

    /// The seconds since the game began.
    pub fn as_secs_f64(self) -> f64 {
        self.as_duration().as_secs_f64()
    }
}

impl fmt::Display for GameTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3} s", self.as_secs_f64())
    }
}

/// A deadline on the shared clock. Synced, it keeps counting down through a migration.
///
/// The default is already due.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct TimeUntil(GameTime);

impl TimeUntil {
    /// A deadline that never comes.
    pub const NEVER: Self = Self(GameTime(u64::MAX));

    /// The deadline `delay` after `now`.
    pub fn after(now: GameTime, delay: Duration) -> Self {
        Self(now + delay)
    }

    /// Whether the deadline has come.
    pub fn is_due(self, now: GameTime) -> bool {
        now >= self.0
    }

    /// The time left, or zero.
    pub fn remaining(self, now: GameTime) -> Duration {
        self.0 - now
    }
}

/// A stopwatch on the shared clock. Synced, it keeps counting through a migration.
///
/// The default started with the game.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct TimeSince(GameTime);

impl TimeSince {
    /// A stopwatch that starts at `now`.
    pub fn start(now: GameTime) -> Self {
        Self(now)
    }

    /// The time since the start.
    pub fn elapsed(self, now: GameTime) -> Duration {
        now - self.0
    }
}
