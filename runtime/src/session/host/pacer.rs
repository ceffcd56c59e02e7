//! When a host ticks, and which of its slower chores are due.

use std::{mem, time::Duration};

use crate::{
    ids::{GameTime, LocalTime},
    membership::{ANSWER_POLL, Settings},
};

/// The game is never told of a longer step than this or one tick, however long it was paused.
const MAX_STEP: Duration = Duration::from_millis(250);
const REVIEW_INTERVAL: Duration = Duration::from_millis(250);
const PING_INTERVAL: Duration = Duration::from_secs(1);
/// For this long after a takeover, a player who has just come over is not kept waiting for a tick.
const EAGER_FOR: Duration = Duration::from_secs(1);

pub(super) struct Pacer {
    began: LocalTime,
    next_tick: LocalTime,
    next_capture: GameTime,
    next_review: LocalTime,
    is_review_hurried: bool,
    next_pings: LocalTime,
    next_write_acks: LocalTime,
}

impl Pacer {
    pub(super) fn new(now: LocalTime) -> Self {
        Self {
            began: now,
            next_tick: now,
            next_capture: GameTime::default(),
            next_review: now,
            is_review_hurried: false,
            next_pings: now,
            next_write_acks: now,
        }
    }

    pub(super) fn is_tick_due(&self, now: LocalTime, settings: &Settings) -> bool {
        now + settings.tick_slack() >= self.next_tick
    }

    pub(super) fn is_eager(&self, now: LocalTime) -> bool {
        now - self.began < EAGER_FOR
    }

    /// Books the next tick, unless this one is out of turn. Returns the step that the game is told of.
    pub(super) fn begin_tick(
        &mut self,
        since_last: Duration,
        now: LocalTime,
        settings: &Settings,
    ) -> Duration {
        let interval = settings.tick_interval();
        if self.is_tick_due(now, settings) {
            // Ticks that were missed are not made up.
            self.next_tick = (self.next_tick + interval).max(now + interval / 2);
        }
        since_last.min(MAX_STEP.max(interval))
    }

    /// Whether this long between two ticks means that nobody was playing.
    pub(super) fn is_stall(since_last: Duration, settings: &Settings) -> bool {
        since_last > MAX_STEP.max(2 * settings.tick_interval())
    }

    pub(super) fn is_capture_due(&self, now: GameTime) -> bool {
        now >= self.next_capture
    }

    pub(super) fn begin_capture(&mut self, now: GameTime, settings: &Settings) {
        self.next_capture = now + settings.capture_interval;
    }

    pub(super) fn is_review_due(&self, now: LocalTime) -> bool {
        now >= self.next_review
    }

    /// Has the players reviewed in this tick, since they have changed.
    pub(super) fn hurry_review(&mut self) {
        self.is_review_hurried = true;
    }

    /// Says whether to review the players now, and if so books the next time.
    pub(super) fn take_review(&mut self, now: LocalTime) -> bool {
        let is_due = mem::take(&mut self.is_review_hurried) || self.is_review_due(now);
        if is_due {
            self.next_review = now + REVIEW_INTERVAL;
        }
        is_due
    }

    /// The same, for publishing their pings.
    pub(super) fn take_pings(&mut self, now: LocalTime) -> bool {
        take_turn(&mut self.next_pings, now, PING_INTERVAL)
    }

    /// The same, for answering owner writes. An answer only saves bytes, so it need not be prompt.
    pub(super) fn take_write_acks(&mut self, now: LocalTime, settings: &Settings) -> bool {
        take_turn(&mut self.next_write_acks, now, settings.heartbeat())
    }

    /// The chores are all done in ticks, so only those need waking for.
    pub(super) fn poll_timeout(&self, now: LocalTime) -> LocalTime {
        if self.is_eager(now) {
            self.next_tick.min(now + ANSWER_POLL)
        } else {
            self.next_tick
        }
    }
}

fn take_turn(next: &mut LocalTime, now: LocalTime, interval: Duration) -> bool {
    let is_due = now >= *next;
    if is_due {
        *next = now + interval;
    }
    is_due
}
