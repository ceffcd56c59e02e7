use std::{
    ops::{Deref, Index, IndexMut},
    slice::SliceIndex,
};

use super::tracked::{Collection, Entries, Tracked, like_plain};
use crate::{
    codec::Synced,
    schema::{RefRewriter, RewriteRefs},
};

/// A list that sends only the items that changed, and finds them without a scan.
///
/// Items go by their index, so removing one from the middle changes all that follow it: prefer
/// [`swap_remove`](Self::swap_remove), or a [`SyncMap`](crate::SyncMap).
///
/// Read it as the slice that it derefs to. It is saved as a [`Vec`]. It travels whole, like any
/// other value, if it is inside another type, holds handles, or is written by an owner.
///
/// ```
/// use torchpass::{Migratable, SyncVec};
///
/// #[derive(Migratable, Default)]
/// struct Board {
///     #[sync]
///     tiles: SyncVec<u8>,
/// }
///
/// let mut board = Board { tiles: vec![0; 10_000].into() };
/// board.tiles[42] = 7;
/// assert_eq!(board.tiles[41..43], [0, 7]);
/// ```
pub struct SyncVec<T>(Tracked<Vec<T>>);

like_plain!(SyncVec<T> [T], Vec<T>, T);

impl<T> SyncVec<T> {
    /// An empty list.
    pub fn new() -> Self {
        Vec::new().into()
    }

    /// Adds an item at the end.
    pub fn push(&mut self, item: T) {
        self.0.touch(self.len());
        self.0.items.push(item);
    }

    /// Takes the last item off.
    pub fn pop(&mut self) -> Option<T> {
        let item = self.0.items.pop()?;
        self.0.touch(self.len());
        Some(item)
    }

    /// The item at `index`. It is sent only if it ends up different.
    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        (index < self.len()).then(|| &mut self[index])
    }

    /// Exchanges two items.
    ///
    /// # Panics
    ///
    /// If an index is out of bounds.
    pub fn swap(&mut self, a: usize, b: usize) {
        self.0.items.swap(a, b);
        self.0.touch(a);
        self.0.touch(b);
    }

    /// Takes out the item at `index`, and puts the last one in its place.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    pub fn swap_remove(&mut self, index: usize) -> T {
        let item = self.0.items.swap_remove(index);
        self.0.touch(index);
        self.0.touch(self.len());
        item
    }

    /// The whole list, for any other change. The next tick compares every item, and still sends
    /// only those that differ.
    pub fn edit_all(&mut self) -> &mut Vec<T> {
        self.0.touch_all()
    }

    /// Removes every item.
    pub fn clear(&mut self) {
        self.edit_all().clear();
    }
}

impl<T> Deref for SyncVec<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0.items
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for SyncVec<T> {
    type Output = I::Output;

    fn index(&self, index: I) -> &I::Output {
        &self.0.items[index]
    }
}

impl<T> IndexMut<usize> for SyncVec<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.0.touch(index);
        &mut self.0.items[index]
    }
}

impl<T> Extend<T> for SyncVec<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        for item in items {
            self.push(item);
        }
    }
}

impl<T> Entries for Vec<T> {
    type Key = usize;
    type Value = T;

    fn count(&self) -> usize {
        self.len()
    }

    fn find(&self, index: &usize) -> Option<&T> {
        self.get(*index)
    }

    fn entries(&self) -> impl Iterator<Item = (usize, &T)> {
        self.iter().enumerate()
    }

    fn put(&mut self, index: usize, value: Option<T>) {
        match value {
            None => self.truncate(index),
            Some(value) if index < self.len() => self[index] = value,
            Some(value) if index == self.len() => self.push(value),
            // No working peer leaves a gap.
            Some(_) => {}
        }
    }
}
