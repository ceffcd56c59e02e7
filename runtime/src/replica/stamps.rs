use std::collections::VecDeque;

use crate::ids::{Slot, Tick};

const MIN_JOURNAL: usize = 64;

/// The tick that last changed each slot, and a journal of the latest changes, so that a recent
/// base costs what changed rather than what there is.
#[derive(Default)]
pub(super) struct Stamps {
    ticks: Vec<Tick>,
    journal: VecDeque<(Tick, Slot)>,
    /// The journal holds every change made after this tick.
    horizon: Tick,
    latest: Tick,
}

impl Stamps {
    pub(super) fn resize(&mut self, len: usize) {
        if len < self.ticks.len() {
            self.close_journal(self.latest);
        }
        self.ticks.resize(len, Tick::default());
    }

    /// Records a change that this machine made as host.
    pub(super) fn mark(&mut self, slot: Slot, tick: Tick) {
        if std::mem::replace(&mut self.ticks[slot.index()], tick) == tick {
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

    pub(super) fn mark_each(&mut self, slots: &[Slot], tick: Tick) {
        if slots.len() > self.max_journal() {
            self.mark_received(slots.iter().copied(), tick);
        } else {
            slots.iter().for_each(|&slot| self.mark(slot, tick));
        }
    }

    /// Past this length, a scan is cheaper than sorting the journal.
    fn max_journal(&self) -> usize {
        MIN_JOURNAL.max(self.ticks.len() / 4)
    }

    /// Records slots that arrived in a delta, whether or not their values differ: a player who is
    /// behind us may have seen a value that came and went.
    pub(super) fn mark_received(&mut self, slots: impl IntoIterator<Item = Slot>, tick: Tick) {
        for slot in slots {
            self.ticks[slot.index()] = tick;
        }
        self.close_journal(tick);
    }

    /// Stamps every slot, forgetting the stamps of a history that may have been rolled back.
    pub(super) fn mark_all(&mut self, tick: Tick) {
        self.ticks.fill(tick);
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
        base < self.latest && base < self.ticks[slot.index()]
    }

    /// The slots changed after `base`, in order. With no base, all of them.
    pub(super) fn since(&self, base: Option<Tick>) -> Vec<Slot> {
        let all = (0..Slot::at(self.ticks.len()).0).map(Slot);
        match base {
            None => all.collect(),
            Some(base) if base >= self.latest => Vec::new(),
            Some(base) if base < self.horizon => {
                all.filter(|slot| self.ticks[slot.index()] > base).collect()
            }
            Some(base) => {
                let start = self.journal.partition_point(|&(tick, _)| tick <= base);
                let mut slots: Vec<Slot> = (self.journal.range(start..))
                    .filter(|&&(tick, slot)| self.ticks[slot.index()] == tick)
                    .map(|&(_, slot)| slot)
                    .collect();
                slots.sort_unstable();
                slots
            }
        }
    }
}
