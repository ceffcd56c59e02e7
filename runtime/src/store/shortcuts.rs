//! From a slot in the replica straight to a place in a storage, without asking for the object.

use std::mem;

use crate::ids::Slot;

const UNKNOWN: u32 = u32::MAX;

/// The pairs of slot and place that have been looked up so far.
#[derive(Default)]
pub(super) struct Shortcuts {
    /// By slot.
    places: Vec<u32>,
    /// By place.
    slots: Vec<u32>,
}

impl Shortcuts {
    pub(super) fn place(&self, slot: Slot) -> Option<usize> {
        let place = *self.places.get(slot.index())?;
        (place != UNKNOWN).then_some(place as usize)
    }

    pub(super) fn learn(&mut self, slot: Slot, place: usize) {
        *entry(&mut self.places, slot.index()) = Slot::at(place).0;
        *entry(&mut self.slots, place) = slot.0;
    }

    /// Forgets the way to `place`, whose component has gone or moved.
    pub(super) fn forget(&mut self, place: usize) {
        let slot = self.slots.get_mut(place);
        let slot = slot.map_or(UNKNOWN, |slot| mem::replace(slot, UNKNOWN));
        if slot != UNKNOWN {
            self.places[slot as usize] = UNKNOWN;
        }
    }
}

fn entry(list: &mut Vec<u32>, index: usize) -> &mut u32 {
    if index >= list.len() {
        // Several at a time, since a snapshot brings its rows in order.
        list.resize((index + 1).next_multiple_of(64), UNKNOWN);
    }
    &mut list[index]
}
