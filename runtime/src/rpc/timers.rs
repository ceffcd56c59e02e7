//! The host's index of the timers in its replica, so that firing one costs one.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use crate::{
    ids::{GameTime, ObjectId, TimerId},
    replica::{SessionState, Timer},
};

pub(crate) struct Timers {
    by_due: BTreeSet<(GameTime, TimerId)>,
    /// Those that are due, and wait for something to happen to their object.
    parked: BTreeMap<ObjectId, BTreeSet<(GameTime, TimerId)>>,
}

impl Timers {
    pub(crate) fn new(session: &SessionState) -> Self {
        let timers = session.timers.iter();
        Self {
            by_due: timers.map(|(&id, timer)| (timer.due, id)).collect(),
            parked: BTreeMap::new(),
        }
    }

    pub(crate) fn set(&mut self, id: TimerId, timer: Timer, session: &mut SessionState) {
        self.by_due.insert((timer.due, id));
        session.set_timer(id, timer);
    }

    /// Takes a timer out, to fire it or to cancel it.
    pub(crate) fn remove(&mut self, id: TimerId, session: &mut SessionState) -> Option<Timer> {
        let timer = session.remove_timer(id)?;
        self.by_due.remove(&(timer.due, id));
        if let Some(parked) = self.parked.get_mut(&timer.call.object) {
            parked.remove(&(timer.due, id));
        }
        Some(timer)
    }

    /// Sets a timer aside until its object is [woken](Self::wake).
    pub(crate) fn park(&mut self, id: TimerId, timer: &Timer) {
        self.by_due.remove(&(timer.due, id));
        self.parked
            .entry(timer.call.object)
            .or_default()
            .insert((timer.due, id));
    }

    pub(crate) fn wake(&mut self, object: ObjectId) {
        self.by_due
            .extend(self.parked.remove(&object).into_iter().flatten());
    }

    pub(crate) fn wake_all(&mut self) {
        self.by_due
            .extend(mem::take(&mut self.parked).into_values().flatten());
    }

    /// Earliest first.
    pub(crate) fn due(&self, now: GameTime) -> Vec<TimerId> {
        let due = self.by_due.iter().take_while(|&&(due, _)| due <= now);
        due.map(|&(_, id)| id).collect()
    }
}
