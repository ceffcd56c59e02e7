use std::{
    any::TypeId,
    sync::{Mutex, MutexGuard, PoisonError},
};

use foldhash::HashSet;

/// Beyond this many, any handle is taken for one of them.
const MAX_STRAYS: usize = 4096;

/// The handles that were sent as null. Only binding one of these can change a cell that names nothing.
///
/// They are noted while the table of handles is shared, hence the lock.
#[derive(Debug, Default)]
pub(super) struct Strays(Mutex<HashSet<(TypeId, u64)>>);

impl Strays {
    pub(super) fn note(&self, handle: (TypeId, u64)) {
        let mut strays = self.lock();
        if strays.len() < MAX_STRAYS {
            strays.insert(handle);
        }
    }

    /// Says whether the handle may be one. If so, export again whatever names nothing, which notes
    /// the others anew.
    pub(super) fn take(&mut self, handle: (TypeId, u64)) -> bool {
        let strays = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        if strays.len() == MAX_STRAYS {
            strays.clear();
            return true;
        }
        !strays.is_empty() && strays.remove(&handle)
    }

    fn lock(&self) -> MutexGuard<'_, HashSet<(TypeId, u64)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
