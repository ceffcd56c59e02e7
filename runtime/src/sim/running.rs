//! Letting time pass in a cluster.

use std::time::Duration;

use super::{Cluster, machine::FRAME};
use crate::ids::PlayerId;

/// How long a cluster waits for something to come true.
pub(super) const PATIENCE: Duration = Duration::from_secs(60);

impl Cluster {
    /// The simulated time since the cluster was made.
    pub fn now(&self) -> Duration {
        self.network.now()
    }

    /// Updates one player's session once, now. No time passes.
    #[track_caller]
    pub fn update(&mut self, player: PlayerId) {
        let events = self.session(player).update();
        let index = self.index(player);
        self.machines[index].events.extend(events);
    }

    /// Runs for one frame, a sixtieth of a second.
    pub fn step(&mut self) {
        self.run_for(FRAME);
    }

    /// Runs for a simulated time.
    pub fn run_for(&mut self, time: Duration) {
        self.play_for(time, |_, _| {});
    }

    /// Runs for a simulated time, and calls `frame` after each update of each player: it is the
    /// rest of that player's game loop.
    pub fn play_for(&mut self, time: Duration, mut frame: impl FnMut(&mut Self, PlayerId)) {
        let deadline = self.now() + time;
        while let Some(player) = self.update_next(deadline) {
            frame(self, player);
        }
    }

    /// Runs until `is_done`, which is asked at once and then after each update of each player.
    /// Returns how long that took, and panics if it is a simulated minute.
    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> Duration {
        let started = self.now();
        while !is_done(self) {
            if self.update_next(started + PATIENCE).is_none() {
                self.fail(format_args!(
                    "the condition was still false after {PATIENCE:?}"
                ));
            }
        }
        self.now() - started
    }

    /// Runs up to and through the next update. With none due by `deadline`, runs up to that.
    pub(super) fn update_next(&mut self, deadline: Duration) -> Option<PlayerId> {
        let now = self.now();
        let running = self
            .machines
            .iter_mut()
            .filter(|machine| machine.is_running());
        let next = running.min_by_key(|machine| machine.next_frame);
        let Some(machine) = next.filter(|machine| machine.next_frame <= deadline) else {
            self.network.advance(deadline.saturating_sub(now));
            self.update_exiting();
            return None;
        };
        let due = machine.next_frame.max(now);
        machine.next_frame = due + machine.frame;
        self.network.advance(due - now);
        machine.events.extend(machine.session.as_mut()?.update());
        let player = machine.player;
        self.update_exiting();
        Some(player)
    }
}
