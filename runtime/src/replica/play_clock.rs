//! The time in which a game was played.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ids::GameTime;

/// The game's clock, which is the session's less the pauses. The session's never stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlayClock {
    /// All the pauses that are over.
    paused_for: Duration,
    paused_at: Option<GameTime>,
}

impl PlayClock {
    pub(crate) fn is_paused(self) -> bool {
        self.paused_at.is_some()
    }

    fn paused_by(self, now: GameTime) -> Duration {
        let current = self.paused_at.map_or(Duration::ZERO, |at| now - at);
        self.paused_for.saturating_add(current)
    }

    /// What the game's clock reads at `now`.
    #[inline]
    pub(crate) fn game_time(self, now: GameTime) -> GameTime {
        GameTime::default() + now.as_duration().saturating_sub(self.paused_by(now))
    }

    pub(crate) fn with_pause(self, is_paused: bool, now: GameTime) -> Self {
        Self {
            paused_for: self.paused_by(now),
            paused_at: is_paused.then_some(now),
        }
    }
}

/// Time played, summed over the players, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Play(u64);

impl Play {
    /// This, and `time` more for each of `players`.
    pub(crate) fn plus(self, time: Duration, players: usize) -> Self {
        let more = time.as_millis().saturating_mul(players as u128);
        Self(self.0.saturating_add(more.try_into().unwrap_or(u64::MAX)))
    }
}

/// How fast play adds up, in half players.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pace(u16);

impl Pace {
    pub(crate) const HALF: Self = Self(1);

    pub(crate) fn of(players: usize) -> Self {
        Self((2 * players).try_into().unwrap_or(u16::MAX))
    }
}

/// All the play that a game has had. It is written only when its pace changes or the host stalls,
/// so it costs an ordinary tick nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlayTally {
    before: Play,
    since: GameTime,
    pace: Pace,
}

impl PlayTally {
    pub(crate) fn at(self, now: GameTime) -> Play {
        self.before.plus((now - self.since) / 2, self.pace.0.into())
    }

    pub(crate) fn with_pace(self, pace: Pace, now: GameTime) -> Self {
        if pace == self.pace {
            return self;
        }
        Self {
            pace,
            ..self.with_stall(now, now)
        }
    }

    /// Leaves out a span in which no host made ticks.
    pub(crate) fn with_stall(self, from: GameTime, to: GameTime) -> Self {
        Self {
            before: self.at(from),
            since: to,
            pace: self.pace,
        }
    }
}
