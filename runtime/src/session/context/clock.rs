//! The game's clock.

use std::time::Duration;

use super::Context;
use crate::ids::GameTime;

impl Context<'_> {
    /// The shared clock. It stands still within an update and in a pause, and counts through a
    /// migration. It goes back only on a machine that hears of a pause over a second late.
    pub fn now(&self) -> GameTime {
        self.now
    }

    /// A test of whether `duration` has passed from now, which a clock that goes back cannot delay.
    pub(in crate::session) fn countdown(
        &self,
        duration: Duration,
    ) -> impl FnMut(&Context<'_>) -> bool + Send + use<> {
        let (mut last, mut left) = (self.now, duration);
        move |cx| {
            left = left.saturating_sub(cx.now - last);
            last = cx.now;
            left.is_zero()
        }
    }

    /// Whether the game's clock is [paused](Self::set_paused).
    pub fn is_paused(&self) -> bool {
        self.session().play_clock().is_paused()
    }

    /// Stops the game's clock and its timers for everyone, or starts them again. Host only.
    ///
    /// Ticks, calls and hooks go on, with a `dt` of zero. A pause lasts through a migration, and a
    /// saved game loads unpaused.
    pub fn set_paused(&mut self, is_paused: bool) {
        if self.require_host("set_paused") && is_paused != self.is_paused() {
            let session = &mut self.world.replica.session;
            let old = session.play_clock();
            session
                .clock
                .set((), old.with_pause(is_paused, self.node.game_time()));
            self.world.events.clock_changed(old, session);
        }
    }
}
