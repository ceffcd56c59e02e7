use std::collections::VecDeque;

use crate::ids::{Slot, Tick};

const MIN_JOURNAL: usize = 64;

/// The tick that last changed each slot, and a journal of the latest changes, so that a recent
/// base costs what changed rather than what there is.
#[derive(Default)]
pub(super) struct Stamps {
    len: usize,
    /// Empty while every slot has the tick `shared`, as those of a quiet column do.
    ticks: Vec<Tick>,
    shared: Tick,
    journal: VecDeque<(Tick, Slot)>,
    /// The journal holds every change made after this tick.
    horizon: Tick,
    latest: Tick,
}

impl Stamps {
    pub(super) fn resize(&mut self, len: usize) {
        if len < self.len {
            self.close_journal(self.latest);
            self.ticks.truncate(len);
        } else if self.len == 0 {
            self.shared = Tick::default();
        } else if len > self.len {
            self.each_mut().resize(len, Tick::default());
        }
        self.len = len;
    }

    fn tick(&self, slot: Slot) -> Tick {
        *self.ticks.get(slot.index()).unwrap_or(&self.shared)
    }

    fn each_mut(&mut self) -> &mut Vec<Tick> {
        if self.ticks.is_empty() {
            self.ticks.resize(self.len, self.shared);
        }
        &mut self.ticks
    }

    /// Records a change that this machine made as host.
    pub(super) fn mark(&mut self, slot: Slot, tick: Tick) {
        if std::mem::replace(&mut self.each_mut()[slot.index()], tick) == tick {
            return;
        }
        self.latest = tick;

        if self.journal.len() >= self.max_journal()
            && let Some((dropped, _)) = self.journal.pop_front()
        {
            self.horizon = dropped;
        }
        self.journal.push_back((tick, slot));
    }

    /// The same, for slots that are all different.
    pub(super) fn mark_each(&mut self, slots: &[Slot], tick: Tick) {
        if slots.len() > self.max_journal() {
            self.mark_received(slots, tick);
        } else {
            slots.iter().for_each(|&slot| self.mark(slot, tick));
        }
    }

    /// Past this length, a scan is cheaper than sorting the journal.
    fn max_journal(&self) -> usize {
        MIN_JOURNAL.max(self.len / 4)
    }

    /// Records slots that arrived in a delta, each once, whether or not their values differ: a
    /// player who is behind us may have seen a value that came and went.
    pub(super) fn mark_received(&mut self, slots: &[Slot], tick: Tick) {
        if slots.len() == self.len {
            return self.mark_all(tick);
        }
        let ticks = self.each_mut();
        slots.iter().for_each(|slot| ticks[slot.index()] = tick);
        self.close_journal(tick);
    }

    /// Stamps every slot, forgetting the stamps of a history that may have been rolled back.
    pub(super) fn mark_all(&mut self, tick: Tick) {
        self.ticks.clear();
        self.shared = tick;
        self.close_journal(tick);
    }

    fn close_journal(&mut self, tick: Tick) {
        self.journal.clear();
        self.horizon = tick;
        self.latest = tick;
    }

    pub(super) fn any_since(&self, base: Option<Tick>) -> bool {
        base.is_none_or(|base| base < self.latest)
    }

    pub(super) fn has_changed_since(&self, slot: Slot, base: Tick) -> bool {
        base < self.latest && base < self.tick(slot)
    }

    /// The slots changed after `base`, in order. With no base, all of them.
    pub(super) fn since(&self, base: Option<Tick>) -> Vec<Slot> {
        let all = (0..Slot::at(self.len).0).map(Slot);
        match base {
            None => all.collect(),
            Some(base) if base >= self.latest => Vec::new(),
            Some(base) if base < self.horizon => {
                all.filter(|&slot| self.tick(slot) > base).collect()
            }
            Some(base) => {
                let start = self.journal.partition_point(|&(tick, _)| tick <= base);
                let mut slots: Vec<Slot> = (self.journal.range(start..))
                    .filter(|&&(tick, slot)| self.tick(slot) == tick)
                    .map(|&(_, slot)| slot)
                    .collect();
                slots.sort_unstable();
                slots
            }
        }
    }
}
