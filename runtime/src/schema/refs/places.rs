use std::hash::Hash;

use foldhash::HashMap;

use crate::ids::ObjectId;

pub(in super::super) type ObjectList = Places<ObjectId>;

/// The first few items are quicker to search than to hash.
const SEARCHED: usize = 16;

/// A list with each item once, so that a narrow type of handle has enough ordinals for it.
pub(in super::super) struct Places<T> {
    pub(in super::super) items: Vec<T>,
    later: HashMap<T, u32>,
}

impl<T> Default for Places<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            later: HashMap::default(),
        }
    }
}

impl<T> From<Places<T>> for Vec<T> {
    fn from(list: Places<T>) -> Self {
        list.items
    }
}

impl<T: Copy + Eq + Hash> Places<T> {
    /// The item's place, at the end if it is new.
    pub(in super::super) fn place_of(&mut self, item: T) -> u32 {
        let mut first = (0..).zip(self.items.iter().take(SEARCHED));
        let early = first.find_map(|(place, it)| (*it == item).then_some(place));
        if let Some(place) = early.or_else(|| self.later.get(&item).copied()) {
            return place;
        }
        let place = u32::try_from(self.items.len()).expect("a value has fewer than 2^32 handles");
        if self.items.len() >= SEARCHED {
            self.later.insert(item, place);
        }
        self.items.push(item);
        place
    }
}
