//! The time in which a game was not played.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ids::GameTime;

/// It changes only at a pause or a stall, so two hosts who compare theirs see the same figures.
///
/// Its times are on the session's clock, which never stops. The game's clock is that less the pauses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlayClock {
    /// Time in which no host made ticks.
    stalled: Duration,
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

    /// Of two histories that parted, the one with less of this has been played for longer since.
    pub(crate) fn unplayed(self, now: GameTime) -> Duration {
        self.stalled.saturating_add(self.paused_by(now))
    }

    pub(crate) fn with_pause(self, is_paused: bool, now: GameTime) -> Self {
        Self {
            paused_for: self.paused_by(now),
            paused_at: is_paused.then_some(now),
            ..self
        }
    }

    /// A stall inside a pause has been counted already.
    pub(crate) fn with_stall(self, stall: Duration) -> Self {
        let stall = if self.is_paused() {
            Duration::ZERO
        } else {
            stall
        };
        Self {
            stalled: self.stalled.saturating_add(stall),
            ..self
        }
    }
}
