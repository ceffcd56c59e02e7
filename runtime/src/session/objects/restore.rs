//! From the replica to the live structs.

use std::any::Any;

use super::{
    hook_queue::{HookQueue, PendingHook},
    types::Types,
};
use crate::{
    ids::{ObjectId, Slot},
    replica::{Audience, FieldKey, Replica, TypeIndex, is_secret},
    schema::{FieldAccess, Handles},
    store::{Rows, Store},
};

/// Whether changes set off `on_change`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notify {
    Yes,
    No,
}

impl Notify {
    pub(crate) fn watches(self, key: FieldKey, types: &Types) -> bool {
        self == Self::Yes && types.is_watched(key)
    }
}

/// Writes what one audience sees of the replica into the live structs.
pub(crate) struct Restorer<'a> {
    pub(super) audience: Audience,
    pub(super) types: &'a Types,
    pub(super) replica: &'a Replica,
    pub(super) handles: &'a Handles,
    pub(super) store: &'a mut dyn Store,
    pub(super) hooks: &'a mut HookQueue,
}

impl Restorer<'_> {
    /// Writes public fields that are known to be out of date.
    pub(crate) fn overwrite(&mut self, ty: TypeIndex, keys: &[FieldKey], slots: &[Slot]) {
        let table = self.replica.table(ty);
        let columns: Vec<_> = keys.iter().map(|key| table.cells(key.index())).collect();
        self.store
            .update_rows(ty, Rows { table, slots }, &mut |batch| {
                let writes = columns
                    .iter()
                    .map(|cells| cells.overwrite(batch, self.handles));
                writes.fold(false, |any, wrote| any | wrote)
            });
    }

    /// Restores the `wanted` fields of one row, and blanks those of them that may not be seen.
    pub(crate) fn restore_fields(
        &mut self,
        ty: TypeIndex,
        slot: Slot,
        wanted: impl Fn(FieldAccess) -> bool,
    ) {
        let catalog = self.types.catalog();
        self.restore_keys(ty, slot, |key| wanted(catalog.field(key).access));
    }

    /// The same, for fields that are chosen one by one.
    pub(crate) fn restore_keys(
        &mut self,
        ty: TypeIndex,
        slot: Slot,
        wanted: impl Fn(FieldKey) -> bool,
    ) {
        let (catalog, table) = (self.types.catalog(), self.replica.table(ty));
        let object = table.object(slot);
        self.store.update(ty, object, &mut |live| {
            let keys = catalog.fields(ty).filter(|&key| wanted(key));
            keys.fold(false, |wrote, key| {
                let cells = table.cells(key.index());
                if self.replica.shows(self.audience, key, object) {
                    cells.restore(slot, live, self.handles, None) | wrote
                } else {
                    cells.restore_blank(live, self.handles) | wrote
                }
            })
        });
    }

    /// Restores one field in those of `slots` where it may be seen.
    pub(crate) fn restore_cells(&mut self, key: FieldKey, slots: &[Slot], notify: Notify) {
        let table = self.replica.table(key.ty);
        let cells = table.cells(key.index());
        let is_seen = |slot: &Slot| self.replica.shows(self.audience, key, table.object(*slot));
        let slots: &Vec<_> = &slots.iter().copied().filter(is_seen).collect();
        let is_watched = notify.watches(key, self.types);
        let (mut old, mut replaced) = (Vec::new(), Vec::new());
        self.store
            .update_rows(key.ty, Rows { table, slots }, &mut |batch| {
                batch.iter_mut().fold(false, |any, (slot, live)| {
                    let wrote =
                        cells.restore(*slot, *live, self.handles, is_watched.then_some(&mut old));
                    replaced.extend(old.pop().map(|old| (*slot, old)));
                    any | wrote
                })
            });
        // So that the hooks run in the same order on every machine.
        replaced.sort_by_key(|&(slot, _)| slot);
        for (slot, old) in replaced {
            self.hooks
                .push(PendingHook::Change(key, table.object(slot), old));
        }
    }

    /// Makes hidden and private fields what may be seen of them, after a change of role.
    pub(crate) fn restore_secrets(&mut self) {
        let (catalog, replica) = (self.types.catalog(), self.replica);
        for ty in catalog.type_indices() {
            if catalog
                .fields(ty)
                .any(|key| is_secret(catalog.field(key).access))
            {
                for (slot, _) in replica.table(ty).rows() {
                    self.restore_fields(ty, slot, is_secret);
                }
            }
        }
    }

    /// Gives a value that is no longer in the store its last synced fields.
    pub(crate) fn restore_detached(&self, ty: TypeIndex, object: ObjectId, value: &mut dyn Any) {
        let table = self.replica.table(ty);
        let Some(slot) = table.slot(object) else {
            return;
        };
        for key in self.types.catalog().fields(ty) {
            if self.replica.shows(self.audience, key, object) {
                table
                    .cells(key.index())
                    .restore(slot, value, self.handles, None);
            }
        }
    }
}
