//! The host's index of the timers in its replica, so that firing one costs one.

use std::collections::BTreeSet;

use crate::{
    ids::{GameTime, TimerId},
    replica::{Invocation, SessionState, Timer},
};

pub(crate) struct Timers {
    by_due: BTreeSet<(GameTime, TimerId)>,
}

impl Timers {
    pub(crate) fn new(session: &SessionState) -> Self {
        let timers = session.timers.iter();
        Self {
            by_due: timers.map(|(&id, timer)| (timer.due, id)).collect(),
        }
    }

    pub(crate) fn set(&mut self, id: TimerId, timer: Timer, session: &mut SessionState) {
        self.by_due.insert((timer.due, id));
        session.timers.set(id, timer);
    }

    /// Takes a timer out, to fire it or to cancel it.
    pub(crate) fn remove(&mut self, id: TimerId, session: &mut SessionState) -> Option<Invocation> {
        let timer = session.timers.remove(&id)?;
        self.by_due.remove(&(timer.due, id));
        Some(timer.call)
    }

    /// Earliest first.
    pub(crate) fn due(&self, now: GameTime) -> Vec<TimerId> {
        let due = self.by_due.iter().take_while(|&&(due, _)| due <= now);
        due.map(|&(_, id)| id).collect()
    }
}
