//! From the live structs to the replica on the host, and to the drafts on an owner.

use std::any::Any;

use super::{Context, core::Deferred};
use crate::{
    ids::{ObjectId, Slot},
    replica::{FieldKey, TypeIndex},
};

/// How many `on_change` methods may set each other off in a row. The last one's writes set off none.
const MAX_CHANGE_CHAIN: usize = 16;

/// Whether changes set off `on_change`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notify {
    Yes,
    No,
}

impl Context<'_> {
    fn touched(&mut self, ty: TypeIndex) -> Vec<ObjectId> {
        let mut touched = Vec::new();
        self.store.drain_touched(ty, &mut touched);
        touched.retain(|object| !object.is_local());
        touched
    }

    /// On the host, makes the replica equal to the live structs.
    pub(super) fn capture_all(&mut self) {
        if (0..MAX_CHANGE_CHAIN).all(|_| self.capture(Notify::Yes)) {
            self.capture(Notify::No);
        }
    }

    /// On the host, copies what the game has touched into the replica. Says whether that may have
    /// led to more changes.
    pub(super) fn capture(&mut self, notify: Notify) -> bool {
        let rebound = self.core.handles.take_changed();
        if !rebound.is_empty() {
            // A handle that was stored before it was bound can be named now.
            for (key, slot) in self.holders(&|object| object.is_null()) {
                self.store
                    .get_mut(key.ty, self.replica().table(key.ty).object(slot));
            }
        }
        for ty in self.registry.catalog.type_indices() {
            let touched = self.touched(ty);
            if !touched.is_empty() {
                self.capture_type(ty, &touched, notify);
            }
        }
        let has_effects = !(rebound.is_empty() && self.core.deferred.is_empty())
            || self.core.handles.has_changed();
        self.rewrite_holders(rebound);
        self.run_deferred();
        has_effects
    }

    fn capture_type(&mut self, ty: TypeIndex, touched: &[ObjectId], notify: Notify) {
        let core = &mut *self.core;
        let replica = core.node.replica_mut();
        // Whatever was touched beyond the number of rows must be new.
        let new = touched.len().saturating_sub(replica.table(ty).len());
        let mut known: Vec<(Slot, &dyn Any)> = Vec::with_capacity(touched.len() - new);
        let (mut born, mut born_live) = (Vec::with_capacity(new), Vec::with_capacity(new));
        let (mut gone, mut taken_off) = (Vec::new(), Vec::new());
        for &object in touched {
            match (self.store.get(ty, object), replica.table(ty).slot(object)) {
                (Some(live), Some(slot)) => known.push((slot, live)),
                (Some(live), None) => {
                    born.push(object);
                    born_live.push(live);
                }
                (None, slot) => {
                    if slot.is_some() {
                        replica.remove_row(ty, object);
                        gone.push(object);
                    }
                    taken_off.extend(object.is_placed().then_some(object));
                }
            }
        }

        if !born.is_empty() {
            replica.add_rows(ty, &born, &born_live, &core.handles);
        }

        // Each column is then read from one end to the other.
        known.sort_unstable_by_key(|&(slot, _)| slot);
        let (mut changed, mut old) = (Vec::new(), Vec::new());
        for key in self.registry.catalog.fields(ty) {
            let is_watched = notify == Notify::Yes && self.registry.on_change(key).is_some();
            replica.capture(
                key,
                &known,
                &core.handles,
                &mut changed,
                is_watched.then_some(&mut old),
            );
            let objects = changed.iter().map(|&slot| replica.table(ty).object(slot));
            let changes = old.drain(..).zip(objects);
            core.deferred
                .extend(changes.map(|(old, object)| Deferred::Change(key, object, old)));
        }
        for object in gone {
            self.forget_if_gone(object);
        }
        for object in taken_off {
            if self.exists(object) {
                self.note_taken_off(ty, object);
            }
        }
    }

    /// On a client, sorts what the game has touched into owner writes and scribbles.
    pub(super) fn collect_writes(&mut self) {
        for (ty, code) in self.registry.types() {
            let touched = self.touched(ty);
            if touched.is_empty() {
                continue;
            }
            self.note_scribbles(ty, &touched);
            if code.owner_fields.is_empty() {
                continue;
            }
            for object in touched {
                let slot = self.replica().table(ty).slot(object);
                let Some(slot) = slot.filter(|_| self.owner(object) == Some(self.me())) else {
                    continue;
                };
                for &key in &code.owner_fields {
                    if self.draft(key, slot, object, Notify::Yes) {
                        self.core.owner_writes.offer(key, slot, object);
                    }
                }
            }
        }
    }

    /// Offers every owner field that this player has, since the host may have seen none of them.
    pub(super) fn offer_all_writes(&mut self) {
        for object in self.session().owned_by(self.me()) {
            for (ty, code) in self.registry.types() {
                let Some(slot) = self.replica().table(ty).slot(object) else {
                    continue;
                };
                for &key in &code.owner_fields {
                    self.draft(key, slot, object, Notify::No);
                    self.core.owner_writes.offer(key, slot, object);
                }
            }
        }
    }

    /// Copies an owner field into its draft, and says whether it had changed.
    pub(super) fn draft(
        &mut self,
        key: FieldKey,
        slot: Slot,
        object: ObjectId,
        notify: Notify,
    ) -> bool {
        let Some(live) = self.store.get(key.ty, object) else {
            return false;
        };
        let is_watched = notify == Notify::Yes && self.registry.on_change(key).is_some();
        let (core, mut old) = (&mut *self.core, Vec::new());
        let changed = core.owner_writes.capture(
            key,
            (slot, live),
            &core.handles,
            is_watched.then_some(&mut old),
        );
        core.deferred
            .extend(old.pop().map(|old| Deferred::Change(key, object, old)));
        changed
    }
}
