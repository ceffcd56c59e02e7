use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    slots::{SlotList, union},
    stamps::Stamps,
};
use crate::{
    codec::{CodecError, DecodeBudget},
    ids::{Slot, Tick},
};

/// The most entries that a peer can make one map hold.
pub(super) const MAX_ENTRIES: usize = 1 << 20;

/// A replicated map, for the session's own records. Like a table, it sends only what changed.
pub(crate) struct ReplicatedMap<K, V> {
    entries: Vec<Option<(K, V)>>,
    slots: BTreeMap<K, Slot>,
    free: BTreeSet<Slot>,
    stamps: Stamps,
    open_tick: Tick,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MapDelta<K, V>(Vec<(Slot, Option<(K, V)>)>);

impl<K, V> MapDelta<K, V> {
    pub(super) fn entries(&self) -> impl Iterator<Item = &(K, V)> {
        self.0.iter().filter_map(|(_, entry)| entry.as_ref())
    }
}

/// What a delta takes the place of, beside the entries that it names.
#[derive(Clone, Copy)]
pub(super) enum Replaces {
    Nothing,
    /// What was changed after this tick.
    After(Tick),
    All,
}

/// The keys whose entries a delta changed, with the values that they had.
pub(crate) type Edits<K, V> = BTreeMap<K, Option<V>>;

impl<K, V> Default for ReplicatedMap<K, V> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            slots: BTreeMap::new(),
            free: BTreeSet::new(),
            stamps: Stamps::default(),
            open_tick: Tick::default(),
        }
    }
}

impl<K: Ord + Clone, V: Clone + PartialEq> ReplicatedMap<K, V> {
    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: std::borrow::Borrow<Q>,
    {
        self.value(*self.slots.get(key)?)
    }

    fn value(&self, slot: Slot) -> Option<&V> {
        self.entries[slot.index()].as_ref().map(|(_, value)| value)
    }

    /// In key order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.slots
            .iter()
            .filter_map(|(key, &slot)| Some((key, self.value(slot)?)))
    }

    pub(crate) fn set(&mut self, key: K, value: V) {
        if self.get(&key) == Some(&value) {
            return;
        }
        let slot = self.slots.get(&key).or(self.free.first());
        let slot = slot.copied().unwrap_or(Slot::at(self.entries.len()));
        self.put(slot, Some((key, value)));
        self.stamps.mark(slot, self.open_tick);
    }

    pub(crate) fn edit(&mut self, key: &K, change: impl FnOnce(&mut V)) {
        if let Some(mut value) = self.get(key).cloned() {
            change(&mut value);
            self.set(key.clone(), value);
        }
    }

    pub(crate) fn remove(&mut self, key: &K) -> Option<V> {
        let slot = *self.slots.get(key)?;
        self.stamps.mark(slot, self.open_tick);
        self.put(slot, None).map(|(_, value)| value)
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(&K, &V) -> bool) {
        let dropped = self.iter().filter(|(key, value)| !keep(key, value));
        for key in dropped.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.remove(&key);
        }
    }

    /// Removes entries in key order, up to the first that is not `spent`.
    pub(crate) fn remove_first_while(&mut self, spent: impl Fn(&K) -> bool) {
        while let Some(key) = self.slots.keys().next().filter(|key| spent(key)).cloned() {
            self.remove(&key);
        }
    }

    fn put(&mut self, slot: Slot, entry: Option<(K, V)>) -> Option<(K, V)> {
        if slot.index() >= self.entries.len() {
            self.free
                .extend((self.entries.len()..slot.index()).map(Slot::at));
            self.entries.resize(slot.index() + 1, None);
            self.stamps.resize(self.entries.len());
        }
        let old = self.entries[slot.index()].take();
        if let Some((key, _)) = &old {
            self.slots.remove(key);
        }
        match &entry {
            Some((key, _)) => {
                // A key that has moved leaves its old slot at once, whatever else the delta says.
                if let Some(left) = self.slots.insert(key.clone(), slot) {
                    self.entries[left.index()] = None;
                    self.free.insert(left);
                }
                self.free.remove(&slot)
            }
            None => self.free.insert(slot),
        };
        self.entries[slot.index()] = entry;
        old
    }

    /// Takes on all that `source` has changed after `base`, slot for slot.
    pub(super) fn mirror(&mut self, source: &Self, base: Option<Tick>) {
        for slot in source.stamps.since(base) {
            self.put(slot, source.entries[slot.index()].clone());
            self.stamps.mark(slot, self.open_tick);
        }
    }

    pub(super) fn open(&mut self, tick: Tick) {
        self.open_tick = tick;
    }

    pub(crate) fn any_since(&self, base: Option<Tick>) -> bool {
        self.stamps.any_since(base)
    }

    pub(crate) fn since(&self, base: Option<Tick>) -> impl Iterator<Item = &(K, V)> {
        let slots = self.stamps.since(base).into_iter();
        slots.filter_map(|slot| self.entries[slot.index()].as_ref())
    }

    pub(super) fn stamped_after(&self, tick: Tick) -> SlotList {
        SlotList::new(&self.stamps.since(Some(tick)))
    }

    pub(super) fn expand(
        &self,
        list: Option<&SlotList>,
        budget: &mut DecodeBudget,
    ) -> Result<Vec<Slot>, CodecError> {
        let list =
            list.ok_or_else(|| CodecError::new("it leaves out some of the session's records"))?;
        list.expand_below(self.entries.len(), budget)
    }

    /// What changed after `base`, and the `suspects` whether or not they did.
    pub(super) fn delta(&self, base: Option<Tick>, suspects: &[Slot]) -> MapDelta<K, V> {
        let slots = union(self.stamps.since(base), suspects).into_iter();
        MapDelta(
            slots
                .map(|slot| (slot, self.entries[slot.index()].clone()))
                .collect(),
        )
    }

    pub(super) fn check(&self, delta: &MapDelta<K, V>, most: usize) -> Result<(), CodecError> {
        // A map grows a slot at a time, and each new slot is in the delta.
        let reach = most.min(self.entries.len() + delta.0.len());
        if delta.0.iter().any(|(slot, _)| slot.index() >= reach) {
            return Err(CodecError::new("a record is outside its map"));
        }
        Ok(())
    }

    /// Applies a checked delta.
    pub(super) fn apply(
        &mut self,
        mut delta: MapDelta<K, V>,
        replaces: Replaces,
        tick: Tick,
    ) -> Edits<K, V> {
        let mut edits = Edits::new();
        if let Replaces::After(fork) = replaces {
            // The host sends those of them that it has.
            let undone = self.stamps.since(Some(fork)).into_iter();
            delta.0.splice(..0, undone.map(|slot| (slot, None)));
        }
        if let Replaces::All = replaces {
            let entries = std::mem::take(self).entries.into_iter().flatten();
            edits.extend(entries.map(|(key, value)| (key, Some(value))));
            self.stamps.mark_all(tick);
        }
        for (slot, entry) in delta.0 {
            if let Some((key, _)) = &entry {
                edits
                    .entry(key.clone())
                    .or_insert_with(|| self.get(key).cloned());
            }
            if let Some((key, value)) = self.put(slot, entry) {
                edits.entry(key).or_insert(Some(value));
            }
            self.stamps.mark_received(&[slot], tick);
        }
        edits.retain(|key, old| self.get(key) != old.as_ref());
        edits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_a_delta_repeats_does_not_come_back_once_it_is_removed() {
        let mut map = ReplicatedMap::default();
        let twice = [0, 1].map(|at| (Slot(at), Some(("banned", at))));
        map.apply(MapDelta(twice.into()), Replaces::Nothing, Tick(1));
        map.remove(&"banned");
        assert_eq!(map.delta(None, &[]).entries().count(), 0);
    }
}
