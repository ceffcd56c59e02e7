//! This machine's own clock, which knows when the machine was not listening.

use std::time::Duration;

use super::{
    rare::{RarePath, RarePaths},
    settings::Settings,
};
use crate::ids::LocalTime;

/// A game whose every frame is long would seem to wake up for ever, and never miss anyone.
const MAX_JUMPS_IN_A_ROW: u32 = 3;

/// The time of one update.
#[derive(Clone, Copy)]
pub(crate) struct Now {
    pub(crate) time: LocalTime,
    /// When the clock last jumped. Nobody is blamed for silence before it.
    awoke: LocalTime,
}

impl Now {
    /// For a machine that has listened all along.
    #[cfg(test)]
    pub(crate) fn at_millis(millis: u64) -> Self {
        Self {
            time: LocalTime(millis * 1000),
            awoke: LocalTime::default(),
        }
    }

    /// The time since `moment` for which this machine was listening.
    pub(crate) fn waited(self, moment: LocalTime) -> Duration {
        self.time - moment.max(self.awoke)
    }

    pub(super) fn has_just_woken(self) -> bool {
        self.awoke == self.time
    }
}

pub(super) struct LocalClock {
    now: Now,
    jumps_in_a_row: u32,
    last_jump: LocalTime,
}

impl LocalClock {
    pub(super) fn new(time: LocalTime) -> Self {
        Self {
            now: Now { time, awoke: time },
            jumps_in_a_row: 0,
            last_jump: LocalTime::default(),
        }
    }

    pub(super) fn now(&self) -> Now {
        self.now
    }

    pub(super) fn advance(&mut self, time: LocalTime, settings: &Settings, rare: &RarePaths) {
        let (gap, timeout) = (time - self.now.time, settings.host_timeout);
        if gap > timeout / 2 {
            if self.now.time - self.last_jump >= timeout || gap >= settings.player_timeout {
                self.jumps_in_a_row = 0;
            }
            self.jumps_in_a_row = self.jumps_in_a_row.saturating_add(1);
            self.last_jump = time;
            if self.jumps_in_a_row <= MAX_JUMPS_IN_A_ROW {
                self.now.awoke = time;
                rare.count(RarePath::ClockJumped);
            }
        }
        self.now.time = self.now.time.max(time);
    }
}
