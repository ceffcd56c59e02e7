use std::{
    collections::VecDeque,
    sync::atomic::{AtomicU64, Ordering},
};

use serde::Serialize;

use crate::codec::{Synced, same};

/// A small collection still remembers this many changes.
const MIN_JOURNAL: usize = 64;

/// A plain collection, seen as values under ordered keys.
pub trait Entries: Default {
    type Key: Ord + Clone;
    type Value;

    fn count(&self) -> usize;

    fn find(&self, key: &Self::Key) -> Option<&Self::Value>;

    /// In key order.
    fn entries(&self) -> impl Iterator<Item = (Self::Key, &Self::Value)>;

    /// Sets or removes an entry. Several changes must come in key order.
    fn put(&mut self, key: Self::Key, value: Option<Self::Value>);
}

/// A field's type that can travel entry by entry.
pub trait Collection: Synced {
    /// The plain collection inside.
    type Items: Entries<Key: Synced, Value: Synced> + Synced;

    /// Wraps the items.
    fn from_items(items: Self::Items) -> Self;

    /// The items and their journal.
    fn tracked(&self) -> &Tracked<Self::Items>;

    /// The items and their journal.
    fn tracked_mut(&mut self) -> &mut Tracked<Self::Items>;
}

/// One state of one collection. No other collection in the process has the same.
#[derive(Clone, Copy, PartialEq)]
pub(in super::super) struct Revision {
    lineage: u64,
    changes: u64,
}

impl Revision {
    fn first() -> Self {
        static LINEAGES: AtomicU64 = AtomicU64::new(0);
        Self {
            lineage: LINEAGES.fetch_add(1, Ordering::Relaxed),
            changes: 0,
        }
    }
}

/// A collection with a journal of the keys that changed last.
///
/// Two that were once equal can be compared by their journals alone. Any others, such as a clone
/// or one whose journal has overflowed, are compared entry by entry.
pub struct Tracked<E: Entries> {
    pub(in super::super) items: E,
    journal: VecDeque<E::Key>,
    revision: Revision,
    /// A revision of this collection, and one of another that was equal to it.
    twins: Option<(Revision, Revision)>,
}

impl<E: Entries> Tracked<E> {
    pub(in super::super) fn new(items: E) -> Self {
        Self {
            items,
            journal: VecDeque::new(),
            revision: Revision::first(),
            twins: None,
        }
    }

    pub(in super::super) fn revision(&self) -> Revision {
        self.revision
    }

    /// Notes that an entry may have changed.
    pub(in super::super) fn touch(&mut self, key: E::Key) {
        // Past this length, comparing or sending everything costs about the same.
        let room = MIN_JOURNAL.max(self.items.count() / 2);
        while self.journal.len() >= room {
            self.journal.pop_front();
        }
        self.journal.push_back(key);
        self.revision.changes += 1;
    }

    /// The items, any of which may change.
    pub(super) fn touch_all(&mut self) -> &mut E {
        self.journal.clear();
        self.revision.changes += 1;
        &mut self.items
    }

    /// The keys touched after `revision`, if the journal has them all.
    pub(in super::super) fn touched_since(
        &self,
        revision: Revision,
    ) -> Option<impl Iterator<Item = &E::Key>> {
        if revision.lineage != self.revision.lineage {
            return None;
        }
        let count = usize::try_from(self.revision.changes - revision.changes).ok()?;
        Some(self.journal.range(self.journal.len().checked_sub(count)?..))
    }

    fn touched_since_twins<'a>(&'a self, twin: &'a Self) -> Option<Vec<E::Key>> {
        let (ours, theirs) = self.twins?;
        let keys = self.touched_since(ours)?.chain(twin.touched_since(theirs)?);
        Some(keys.cloned().collect())
    }
}

impl<E: Entries<Value: Serialize + Clone + PartialEq>> Tracked<E> {
    /// The keys under which the two differ, in order.
    pub(in super::super) fn differences(&self, other: &Self) -> Vec<E::Key> {
        let touched = self.touched_since_twins(other);
        let touched = touched.or_else(|| other.touched_since_twins(self));
        let mut keys = touched.unwrap_or_else(|| {
            let entries = self.items.entries().chain(other.items.entries());
            entries.map(|(key, _)| key).collect()
        });
        keys.sort();
        keys.dedup();
        keys.retain(|key| !same(&self.items.find(key), &other.items.find(key)));
        keys
    }

    /// Becomes equal to `source`, given their [`differences`](Self::differences).
    pub(in super::super) fn follow(&mut self, source: &Self, differences: &[E::Key]) {
        for key in differences {
            self.items.put(key.clone(), source.items.find(key).cloned());
            self.touch(key.clone());
        }
        self.twins = Some((self.revision, source.revision));
    }
}

impl<E: Entries + Clone> Clone for Tracked<E> {
    fn clone(&self) -> Self {
        Self::new(self.items.clone())
    }
}

/// The traits that a collection takes from its plain form, `$items`.
macro_rules! like_plain {
    ($name:ident<$($parameter:ident),*> [$($bounded:tt)*], $items:ty, $item:ty) => {
        impl<$($bounded)*> Default for $name<$($parameter),*> {
            fn default() -> Self {
                Self::new()
            }
        }

        impl<$($bounded)*> From<$items> for $name<$($parameter),*> {
            fn from(items: $items) -> Self {
                Self(Tracked::new(items))
            }
        }

        impl<$($bounded)*> From<$name<$($parameter),*>> for $items {
            fn from(collection: $name<$($parameter),*>) -> Self {
                collection.0.items
            }
        }

        impl<$($bounded)*> FromIterator<$item> for $name<$($parameter),*> {
            fn from_iter<I: IntoIterator<Item = $item>>(items: I) -> Self {
                <$items>::from_iter(items).into()
            }
        }

        impl<$($bounded)*> IntoIterator for $name<$($parameter),*> {
            type Item = $item;
            type IntoIter = <$items as IntoIterator>::IntoIter;

            fn into_iter(self) -> Self::IntoIter {
                self.0.items.into_iter()
            }
        }

        impl<'a, $($bounded)*> IntoIterator for &'a $name<$($parameter),*> {
            type Item = <&'a $items as IntoIterator>::Item;
            type IntoIter = <&'a $items as IntoIterator>::IntoIter;

            fn into_iter(self) -> Self::IntoIter {
                self.0.items.iter()
            }
        }

        impl<$($bounded)*> Clone for $name<$($parameter),*> where $items: Clone {
            fn clone(&self) -> Self {
                Self(self.0.clone())
            }
        }

        impl<$($bounded)*> PartialEq for $name<$($parameter),*> where $items: PartialEq {
            fn eq(&self, other: &Self) -> bool {
                self.0.items == other.0.items
            }
        }

        impl<$($bounded)*> Eq for $name<$($parameter),*> where $items: Eq {}

        impl<$($bounded)*> std::fmt::Debug for $name<$($parameter),*>
        where
            $items: std::fmt::Debug,
        {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.items.fmt(f)
            }
        }

        impl<$($bounded)*> serde::Serialize for $name<$($parameter),*>
        where
            $($parameter: serde::Serialize),*
        {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.0.items.serialize(serializer)
            }
        }

        impl<'de, $($bounded)*> serde::Deserialize<'de> for $name<$($parameter),*>
        where
            $($parameter: serde::Deserialize<'de>),*
        {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <$items>::deserialize(deserializer).map(Self::from)
            }
        }

        impl<$($bounded)*> RewriteRefs for $name<$($parameter),*>
        where
            $($parameter: RewriteRefs),*
        {
            const HOLDS_HANDLES: bool = <$items>::HOLDS_HANDLES;

            fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
                self.0.touch_all().rewrite_refs(refs);
            }
        }

        impl<$($bounded)*> Collection for $name<$($parameter),*> where $($parameter: Synced),* {
            type Items = $items;

            fn from_items(items: $items) -> Self {
                items.into()
            }

            fn tracked(&self) -> &Tracked<$items> {
                &self.0
            }

            fn tracked_mut(&mut self) -> &mut Tracked<$items> {
                &mut self.0
            }
        }
    };
}

pub(super) use like_plain;
