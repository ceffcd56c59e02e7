//! Finds the cells of a column that name an object.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::ids::{ObjectId, Slot};

/// A column with at most this many cells for each object asked about is quicker to scan than to index.
const SCANNED_PER_OBJECT: usize = 8;

/// Each object that a column names, with each slot that names it. It is built when it first pays.
#[derive(Default)]
pub(super) struct Holders(Option<BTreeSet<(ObjectId, Slot)>>);

impl Holders {
    /// Call for each write to a cell, with the objects that it named and those that it names.
    #[inline]
    pub(super) fn note(&mut self, slot: Slot, old: &[ObjectId], new: &[ObjectId]) {
        if old != new
            && let Some(index) = &mut self.0
        {
            for &object in old {
                index.remove(&(object, slot));
            }
            index.extend(new.iter().map(|&object| (object, slot)));
        }
    }

    /// The slots, in order, that name any of `wanted`. `cells` has the objects of every cell.
    pub(super) fn find<'a>(
        &mut self,
        wanted: &HashSet<ObjectId>,
        cells: impl ExactSizeIterator<Item = &'a [ObjectId]>,
    ) -> Vec<Slot> {
        let is_scanned = cells.len() <= wanted.len() * SCANNED_PER_OBJECT;
        let cells = cells
            .enumerate()
            .map(|(at, objects)| (Slot::at(at), objects));
        if is_scanned {
            let holders = cells.filter(|(_, objects)| objects.iter().any(|it| wanted.contains(it)));
            return holders.map(|(slot, _)| slot).collect();
        }
        let index = self.0.get_or_insert_with(|| {
            let pairs = cells.flat_map(|(slot, objects)| objects.iter().map(move |&it| (it, slot)));
            pairs.collect()
        });
        let naming = |&object| index.range((object, Slot(0))..=(object, Slot(u32::MAX)));
        let mut slots: Vec<_> = wanted
            .iter()
            .flat_map(naming)
            .map(|&(_, slot)| slot)
            .collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }
}

// A scan runs none of a game's code, so no game can count it.
#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn only_the_first_search_for_a_few_objects_visits_the_cells() {
        let cells: Vec<_> = (1..=1000).map(|number| [ObjectId::local(number)]).collect();
        let (mut holders, visits) = (Holders::default(), Cell::new(0));
        for (at, cell) in cells.iter().enumerate().take(10) {
            let visit = |_: &&[ObjectId]| visits.set(visits.get() + 1);
            let all = cells.iter().map(|it| &it[..]).inspect(visit);
            assert_eq!(
                holders.find(&HashSet::from_iter(*cell), all),
                [Slot::at(at)]
            );
        }
        assert_eq!(visits.get(), cells.len());
    }
}
