//! What a client writes to fields that are not its own, and how a change of host undoes that.

use foldhash::HashSet;

use super::Context;
use crate::{
    ids::{ObjectId, Slot},
    replica::TypeIndex,
    schema::FieldAccess,
};

/// Of one type.
#[derive(Clone, Default)]
pub(super) struct LocalEdits {
    /// What this machine has touched as a client, and so may have scribbled on.
    dirty: HashSet<ObjectId>,
    /// The rows that have been given a component since the last update began.
    arrivals: Vec<Slot>,
}

impl LocalEdits {
    pub(super) fn note_arrivals(&mut self, slots: &[Slot]) {
        self.arrivals.extend_from_slice(slots);
    }

    pub(super) fn forget_arrivals(&mut self) {
        self.arrivals = Vec::new();
    }

    pub(super) fn forget(&mut self, object: ObjectId) {
        self.dirty.remove(&object);
    }
}

impl Context<'_> {
    pub(super) fn note_scribbles(&mut self, ty: TypeIndex, touched: &[ObjectId]) {
        self.core.scribbles[ty.index()].arrivals.sort_unstable();
        for &object in touched {
            let arrivals = &self.core.scribbles[ty.index()].arrivals;
            let is_dirty = match self.replica().table(ty).slot(object) {
                // To an engine, adding a component is a touch. Believing that would leave a new
                // host with the whole world to check.
                Some(slot) if arrivals.binary_search(&slot).is_ok() => !self.is_pristine(ty, slot),
                Some(_) => true,
                None => self.store.get(ty, object).is_some(),
            };
            if is_dirty {
                self.core.scribbles[ty.index()].dirty.insert(object);
            }
        }
    }

    /// Whether a client's live component is known to be just what it may see of the replica's.
    fn is_pristine(&self, ty: TypeIndex, slot: Slot) -> bool {
        let table = self.replica().table(ty);
        let object = table.object(slot);
        self.store.get(ty, object).is_some_and(|live| {
            self.registry.catalog.fields(ty).all(|key| {
                let seen = Some(slot).filter(|_| self.replica().shows(key, object, self.me()));
                (table.cells(key.index())).matches(seen, live, &self.core.handles)
            })
        })
    }

    /// Undoes whatever this machine wrote as a client, except to its own owner fields. On a new
    /// host, those and the objects that only it has placed are left touched, to be captured.
    pub(super) fn reset_scribbles(&mut self) {
        for ty in self.registry.catalog.type_indices() {
            let mut objects = Vec::from_iter(self.core.scribbles[ty.index()].dirty.drain());
            objects.sort_unstable();
            for object in objects {
                if let Some(slot) = self.replica().table(ty).slot(object) {
                    let owns = self.owner(object) == Some(self.me());
                    let was_kept = self.make_live(ty, &[slot]).is_empty() && owns;
                    self.restore_fields(ty, slot, |field| !was_kept || field != FieldAccess::Owner);
                } else if object.is_placed() && !self.replica().has_object(object) {
                    self.store.get_mut(ty, object);
                } else {
                    self.remove_types(object, [ty]);
                }
            }
        }
    }
}
