use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use crate::ids::LocalTime;

/// Longer than a call can wait in the replica, or its request be sent again.
const REMEMBER_FOR: Duration = Duration::from_secs(60);
const MAX_REMEMBERED: usize = 1 << 18;

/// A set that forgets.
pub(super) struct Recent<K> {
    keys: BTreeSet<K>,
    by_age: VecDeque<(LocalTime, K)>,
}

impl<K> Default for Recent<K> {
    fn default() -> Self {
        Self {
            keys: BTreeSet::new(),
            by_age: VecDeque::new(),
        }
    }
}

impl<K: Ord + Copy> Recent<K> {
    pub(super) fn contains(&self, key: &K) -> bool {
        self.keys.contains(key)
    }

    /// Says whether `key` is new.
    pub(super) fn insert(&mut self, key: K, now: LocalTime) -> bool {
        while let Some(&(at, oldest)) = self.by_age.front()
            && (now - at > REMEMBER_FOR || self.by_age.len() >= MAX_REMEMBERED)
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
