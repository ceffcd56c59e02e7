use std::{cmp::Ordering, collections::BinaryHeap, time::Duration};

/// Things that are due to happen. Those due together come out in the order they went in.
pub(super) struct Agenda<T> {
    entries: BinaryHeap<Entry<T>>,
    added: u64,
}

impl<T> Agenda<T> {
    pub(super) fn new() -> Self {
        Self {
            entries: BinaryHeap::new(),
            added: 0,
        }
    }

    pub(super) fn add(&mut self, due: Duration, item: T) {
        self.added += 1;
        let order = self.added;
        self.entries.push(Entry { due, order, item });
    }

    /// The first thing that is due by `limit`.
    pub(super) fn take_due(&mut self, limit: Duration) -> Option<(Duration, T)> {
        if self.entries.peek()?.due > limit {
            return None;
        }
        self.entries.pop().map(|entry| (entry.due, entry.item))
    }
}

struct Entry<T> {
    due: Duration,
    order: u64,
    item: T,
}

impl<T> Ord for Entry<T> {
    // Reversed, because the heap gives its greatest entry first.
    fn cmp(&self, other: &Self) -> Ordering {
        (other.due, other.order).cmp(&(self.due, self.order))
    }
}

impl<T> PartialOrd for Entry<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Entry<T> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order
    }
}

impl<T> Eq for Entry<T> {}
