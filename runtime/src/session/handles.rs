//! Keeps the handles in live structs right as their objects appear and go.

use super::{Context, capture::Notify};
use crate::{
    ids::{ObjectId, Slot},
    replica::FieldKey,
};

impl Context<'_> {
    /// The cells with handles that name an object for which `test` holds.
    pub(super) fn holders(&self, test: &dyn Fn(ObjectId) -> bool) -> Vec<(FieldKey, Slot)> {
        let catalog = &self.registry.catalog;
        let keys = catalog
            .all_fields()
            .filter(|&key| catalog.field(key).has_refs);
        keys.flat_map(|key| {
            let mut slots = Vec::new();
            self.replica()
                .table(key.ty)
                .cells(key.index())
                .holders(test, &mut slots);
            slots.into_iter().map(move |slot| (key, slot))
        })
        .collect()
    }

    pub(super) fn rewrite_rebound_holders(&mut self) {
        let rebound = self.core.handles.take_changed();
        self.rewrite_holders(rebound);
    }

    /// Rewrites the handles that stand for `objects`, which have appeared or gone.
    pub(super) fn rewrite_holders(&mut self, mut objects: Vec<ObjectId>) {
        if objects.is_empty() {
            return;
        }
        let own = self.rewrite_own_holders();
        objects.sort_unstable();
        for (key, slot) in self.holders(&|object| objects.binary_search(&object).is_ok()) {
            // Only the replica knows of a target that was missing when this player took the field.
            let is_own = own.binary_search(&(key, slot)).is_ok();
            if is_own && self.core.owner_writes.is_offering(key, slot) {
                continue;
            }
            self.restore_cells(key, &[slot], Notify::No);
            let object = self.replica().table(key.ty).object(slot);
            if is_own {
                self.restart_draft(key, slot, object);
            } else if self.is_host() {
                // Any unsent handles beside those that went have new places in the cell.
                self.store.get_mut(key.ty, object);
            }
        }
        self.core.handles.note_holders_rewritten();
    }

    /// Rewrites a client's own owner fields from its drafts, which are newer than its replica.
    /// Returns those cells, sorted.
    fn rewrite_own_holders(&mut self) -> Vec<(FieldKey, Slot)> {
        if self.is_host() {
            return Vec::new();
        }
        let registry = self.registry;
        let keys = registry.types().flat_map(|(_, code)| &code.owner_fields);
        let mut cells = Vec::new();
        for &key in keys.filter(|&&key| registry.catalog.field(key).has_refs) {
            for object in self.session().owned_by(self.me()) {
                let Some(slot) = self.replica().table(key.ty).slot(object) else {
                    continue;
                };
                self.offer_if_changed(key, slot, object);
                let core = &*self.core;
                self.store.update(key.ty, object, &mut |live| {
                    core.owner_writes.restore(key, slot, live, &core.handles)
                });
                self.offer_if_changed(key, slot, object);
                cells.push((key, slot));
            }
        }
        cells.sort_unstable();
        cells
    }

    fn offer_if_changed(&mut self, key: FieldKey, slot: Slot, object: ObjectId) {
        if self.draft(key, slot, object, Notify::No) {
            self.core.owner_writes.offer(key, slot, object);
        }
    }
}
