use std::mem;

use foldhash::HashSet;

use crate::ids::ObjectId;

/// At least this many deaths are remembered, and at most twice as many.
const REMEMBERED: usize = 4096;

/// The objects that a player with a view has lately seen die. Any other that it lacks may only be out of view.
#[derive(Debug, Default)]
pub(crate) struct Deaths {
    recent: HashSet<ObjectId>,
    earlier: HashSet<ObjectId>,
}

impl Deaths {
    pub(crate) fn note_death(&mut self, object: ObjectId) {
        if self.recent.len() == REMEMBERED {
            self.earlier = mem::take(&mut self.recent);
        }
        self.recent.insert(object);
    }

    /// A rollback, or a stored level, can bring an object back.
    pub(crate) fn note_alive(&mut self, object: ObjectId) {
        self.recent.remove(&object);
        self.earlier.remove(&object);
    }

    pub(super) fn contains(&self, object: ObjectId) -> bool {
        self.recent.contains(&object) || self.earlier.contains(&object)
    }
}
