//! Finds the objects that may be in a view, by their group and roughly where they are.

use std::collections::BTreeMap;

use crate::{codec::Position, ids::Slot, replica::Group};

/// A circle that is wider than this many cells is looked for in one sweep.
const MAX_STRIPES: i32 = 8;

type Cell = [i32; 3];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Area {
    /// A system or a player's state.
    EveryView,
    /// It has no location field, so no distance hides it.
    Anywhere,
    /// It has one, which names no place.
    Nowhere,
    Cell(Cell),
}

pub(super) type Bucket = (Option<Group>, Area);

/// Its entries are the atlas's.
pub(super) struct Grid {
    cell_size: f64,
    buckets: BTreeMap<Bucket, Vec<Slot>>,
}

impl Default for Grid {
    fn default() -> Self {
        Self::new(f64::INFINITY)
    }
}

impl Grid {
    pub(super) fn new(cell_size: f64) -> Self {
        Self {
            cell_size,
            buckets: BTreeMap::new(),
        }
    }

    pub(super) fn cell_size(&self) -> f64 {
        self.cell_size
    }

    /// The cells at either end take all that lies beyond them.
    #[inline]
    pub(super) fn cell(&self, position: Position) -> Cell {
        position.map(|axis| (axis / self.cell_size).floor() as i32)
    }

    /// Returns its place in the bucket.
    pub(super) fn insert(&mut self, bucket: Bucket, entry: Slot) -> usize {
        let entries = self.buckets.entry(bucket).or_default();
        entries.push(entry);
        entries.len() - 1
    }

    /// Returns the entry that has taken that place.
    pub(super) fn remove(&mut self, bucket: Bucket, place: usize) -> Option<Slot> {
        let entries = self.buckets.get_mut(&bucket)?;
        entries.swap_remove(place);
        let moved = entries.get(place).copied();
        if entries.is_empty() {
            self.buckets.remove(&bucket);
        }
        moved
    }

    pub(super) fn in_bucket(&self, bucket: Bucket) -> &[Slot] {
        self.buckets.get(&bucket).map_or(&[], Vec::as_slice)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &[Slot]> {
        self.buckets.values().map(Vec::as_slice)
    }

    pub(super) fn in_group(&self, group: Option<Group>) -> impl Iterator<Item = &[Slot]> {
        let buckets = self
            .buckets
            .range((group, Area::Anywhere)..=(group, Area::Cell([i32::MAX; 3])));
        buckets.map(|(_, entries)| entries.as_slice())
    }

    /// All of a group that are within `reach` of `center`, and some that are further.
    pub(super) fn near(
        &self,
        group: Option<Group>,
        center: Position,
        reach: f64,
    ) -> impl Iterator<Item = &[Slot]> {
        let [low, high] = [-reach, reach].map(|offset| self.cell(center.map(|axis| axis + offset)));
        let is_wide = high[0].saturating_sub(low[0]) >= MAX_STRIPES;
        let stripes = (low[0]..=if is_wide { low[0] } else { high[0] }).map(move |x| {
            let (first, last) = (
                [x, low[1], low[2]],
                [if is_wide { high[0] } else { x }, high[1], high[2]],
            );
            self.buckets
                .range((group, Area::Cell(first))..=(group, Area::Cell(last)))
        });
        let is_near =
            move |cell: &Cell| (1..3).all(|axis| (low[axis]..=high[axis]).contains(&cell[axis]));
        stripes
            .flatten()
            .filter(move |((_, area), _)| matches!(area, Area::Cell(cell) if is_near(cell)))
            .map(|(_, entries)| entries.as_slice())
    }
}
