use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use crate::ids::LocalTime;

const MAX_REMEMBERED: usize = 1 << 18;

/// A set that forgets.
pub(super) struct Recent<K> {
    life: Duration,
    capacity: usize,
    keys: BTreeSet<K>,
    by_age: VecDeque<(LocalTime, K)>,
}

impl<K: Ord + Copy> Recent<K> {
    pub(super) fn new(life: Duration) -> Self {
        Self {
            life,
            capacity: MAX_REMEMBERED,
            keys: BTreeSet::new(),
            by_age: VecDeque::new(),
        }
    }

    /// One that keeps the last `capacity` keys, however old.
    pub(super) fn last(capacity: usize) -> Self {
        Self {
            capacity,
            ..Self::new(Duration::MAX)
        }
    }

    pub(super) fn contains(&self, key: &K) -> bool {
        self.keys.contains(key)
    }

    /// Says whether `key` is new.
    pub(super) fn insert(&mut self, key: K, now: LocalTime) -> bool {
        while let Some(&(at, oldest)) = self.by_age.front()
            && (now - at > self.life || self.by_age.len() >= self.capacity)
        {
            self.keys.remove(&oldest);
            self.by_age.pop_front();
        }
        let is_new = self.keys.insert(key);
        if is_new {
            self.by_age.push_back((now, key));
        }
        is_new
    }
}
