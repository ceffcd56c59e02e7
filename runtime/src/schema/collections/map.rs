use std::{borrow::Borrow, collections::BTreeMap, ops::Deref};

use super::tracked::{Collection, Entries, Tracked, like_plain};
use crate::{
    codec::Synced,
    schema::{RefRewriter, RewriteRefs},
};

/// An ordered map that sends only the entries that changed, and finds them without a scan.
///
/// Read it as the [`BTreeMap`] that it derefs to, which is also how it is saved. It travels whole,
/// like any other value, if it is inside another type, holds handles, or is written by an owner.
///
/// ```
/// use torchpass::{Migratable, SyncMap};
///
/// #[derive(Migratable, Default)]
/// struct Terrain {
///     #[sync]
///     heights: SyncMap<(i32, i32), u8>,
/// }
///
/// let mut terrain = Terrain::default();
/// terrain.heights.insert((3, 4), 10);
/// *terrain.heights.get_or_default((3, 4)) += 1;
/// assert_eq!(terrain.heights[&(3, 4)], 11);
/// ```
pub struct SyncMap<K: Ord + Clone, V>(Tracked<BTreeMap<K, V>>);

like_plain!(SyncMap<K, V> [K: Ord + Clone, V], BTreeMap<K, V>, (K, V));

impl<K: Ord + Clone, V> SyncMap<K, V> {
    /// An empty map.
    pub fn new() -> Self {
        BTreeMap::new().into()
    }

    /// Sets the value under `key`, and returns the one that was there.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.0.touch(key.clone());
        self.0.items.insert(key, value)
    }

    /// Takes out the value under `key`.
    pub fn remove<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let (key, value) = self.0.items.remove_entry(key)?;
        self.0.touch(key);
        Some(value)
    }

    /// The value under `key`. It is sent only if it ends up different.
    pub fn get_mut<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        let (owned, _) = self.0.items.get_key_value(key)?;
        self.0.touch(owned.clone());
        self.0.items.get_mut(key)
    }

    /// The value under `key`, which is first set to the default if there is none.
    pub fn get_or_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        self.0.touch(key.clone());
        self.0.items.entry(key).or_default()
    }

    /// The whole map, for any other change. The next tick compares every entry, and still sends
    /// only those that differ.
    pub fn edit_all(&mut self) -> &mut BTreeMap<K, V> {
        self.0.touch_all()
    }

    /// Removes every entry.
    pub fn clear(&mut self) {
        self.edit_all().clear();
    }
}

impl<K: Ord + Clone, V> Deref for SyncMap<K, V> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &BTreeMap<K, V> {
        &self.0.items
    }
}

impl<K: Ord + Clone, V> Extend<(K, V)> for SyncMap<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        for (key, value) in entries {
            self.insert(key, value);
        }
    }
}

impl<K: Ord + Clone, V> Entries for BTreeMap<K, V> {
    type Key = K;
    type Value = V;

    fn count(&self) -> usize {
        self.len()
    }

    fn find(&self, key: &K) -> Option<&V> {
        self.get(key)
    }

    fn entries(&self) -> impl Iterator<Item = (K, &V)> {
        self.iter().map(|(key, value)| (key.clone(), value))
    }

    fn put(&mut self, key: K, value: Option<V>) {
        match value {
            Some(value) => self.insert(key, value),
            None => self.remove(&key),
        };
    }
}
