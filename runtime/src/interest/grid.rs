//! Finds the objects that may be in a view, by their group and roughly where they are.

use std::collections::{BTreeMap, btree_map::Range};

use crate::{codec::Position, ids::Slot, replica::Group};

/// A circle that is wider than this many cells is looked for in one sweep.
const MAX_STRIPES: i32 = 8;

/// Rounding towards zero is far quicker than rounding down, and makes only one cell too wide, this far from the origin.
const MIDDLE_CELL: f64 = 1e9;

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
    cells_per_unit: f64,
    buckets: BTreeMap<Bucket, Slot>,
    /// The buckets' contents. The vacant ones are empty.
    lists: Vec<(Bucket, Vec<Slot>)>,
    vacant: Vec<Slot>,
}

/// Where something is filed.
#[derive(Clone, Copy)]
pub(super) struct Place {
    list: Slot,
    index: Slot,
}

impl Default for Grid {
    fn default() -> Self {
        Self::new(f64::INFINITY)
    }
}

impl Grid {
    pub(super) fn new(cell_size: f64) -> Self {
        Self {
            cells_per_unit: cell_size.recip(),
            buckets: BTreeMap::new(),
            lists: Vec::new(),
            vacant: Vec::new(),
        }
    }

    pub(super) fn cell_size(&self) -> f64 {
        self.cells_per_unit.recip()
    }

    /// The cells at either end take all that lies beyond them.
    #[inline]
    pub(super) fn cell(&self, position: Position) -> Cell {
        position.map(|axis| (axis * self.cells_per_unit + MIDDLE_CELL) as i32)
    }

    pub(super) fn insert(&mut self, bucket: Bucket, entry: Slot) -> Place {
        let list = *self.buckets.entry(bucket).or_insert_with(|| {
            self.vacant.pop().unwrap_or_else(|| {
                self.lists.push((bucket, Vec::new()));
                Slot::at(self.lists.len() - 1)
            })
        });
        let (key, entries) = &mut self.lists[list.index()];
        *key = bucket;
        entries.push(entry);
        Place {
            list,
            index: Slot::at(entries.len() - 1),
        }
    }

    /// Returns the entry that has taken that place.
    pub(super) fn remove(&mut self, place: Place) -> Option<Slot> {
        let (bucket, entries) = &mut self.lists[place.list.index()];
        entries.swap_remove(place.index.index());
        if entries.is_empty() {
            *entries = Vec::new();
            self.buckets.remove(bucket);
            self.vacant.push(place.list);
        }
        entries.get(place.index.index()).copied()
    }

    fn list(&self, list: Slot) -> &[Slot] {
        &self.lists[list.index()].1
    }

    pub(super) fn in_bucket(&self, bucket: Bucket) -> impl Iterator<Item = Slot> {
        self.entries(self.buckets.range(bucket..=bucket))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Slot> {
        self.entries(self.buckets.range(..))
    }

    pub(super) fn in_group(&self, group: Option<Group>) -> impl Iterator<Item = Slot> {
        self.entries(
            self.buckets
                .range((group, Area::Anywhere)..=(group, Area::Cell([i32::MAX; 3]))),
        )
    }

    fn entries(&self, buckets: Range<'_, Bucket, Slot>) -> impl Iterator<Item = Slot> {
        buckets.flat_map(|(_, &list)| self.list(list)).copied()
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
            .map(|(_, &list)| self.list(list))
    }
}
