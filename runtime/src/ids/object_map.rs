//! Finds an object's row.

use std::{collections::hash_map::Entry, mem};

use foldhash::HashMap;

use super::{ObjectId, Slot};

const PAGE: usize = 8;
const VACANT: Slot = Slot(u32::MAX);

/// A map from objects to slots. Objects that were spawned one after another share an entry, which
/// keeps the map of a large world small enough to stay in the processor's cache.
#[derive(Default)]
pub(crate) struct ObjectMap(HashMap<ObjectId, [Slot; PAGE]>);

impl ObjectMap {
    #[inline]
    pub(crate) fn get(&self, object: ObjectId) -> Option<Slot> {
        let (page, place) = object.page::<PAGE>();
        Some(self.0.get(&page)?[place]).filter(|&slot| slot != VACANT)
    }

    pub(crate) fn insert(&mut self, object: ObjectId, slot: Slot) {
        *self.place(object) = slot;
    }

    /// The slot of `object`, which is `slot` if it had none.
    pub(crate) fn get_or_insert(&mut self, object: ObjectId, slot: Slot) -> Slot {
        let place = self.place(object);
        if *place == VACANT {
            *place = slot;
        }
        *place
    }

    /// The same for many but the null ones, with one look-up for those that share an entry. `each` is
    /// given the pair, and the slot that its object has now.
    pub(crate) fn get_or_insert_each(
        &mut self,
        objects: &[ObjectId],
        slots: &[Slot],
        mut each: impl FnMut(ObjectId, Slot, Slot),
    ) {
        self.0.reserve(objects.len() / PAGE);
        let mut slots = slots.iter().copied();
        for run in objects.chunk_by(|a, b| a.page::<PAGE>().0 == b.page::<PAGE>().0) {
            if run[0].is_null() {
                slots.nth(run.len() - 1);
                continue;
            }
            let page = self
                .0
                .entry(run[0].page::<PAGE>().0)
                .or_insert([VACANT; PAGE]);
            for (&object, slot) in run.iter().zip(&mut slots) {
                let place = &mut page[object.page::<PAGE>().1];
                if *place == VACANT {
                    *place = slot;
                }
                each(object, slot, *place);
            }
        }
    }

    pub(crate) fn remove(&mut self, object: ObjectId) -> Option<Slot> {
        let (page, place) = object.page::<PAGE>();
        let Entry::Occupied(mut page) = self.0.entry(page) else {
            return None;
        };
        let slot = mem::replace(&mut page.get_mut()[place], VACANT);
        if *page.get() == [VACANT; PAGE] {
            page.remove();
        }
        Some(slot).filter(|&slot| slot != VACANT)
    }

    #[inline]
    fn place(&mut self, object: ObjectId) -> &mut Slot {
        let (page, place) = object.page::<PAGE>();
        &mut self.0.entry(page).or_insert([VACANT; PAGE])[place]
    }
}
