//! Visits to levels, and the host's word on which of their objects exist.

use std::{any::Any, collections::BTreeSet};

use super::world::{Objects, World};
use crate::{
    ids::{AssetPath, ObjectId, Slot},
    replica::{LevelVisit, SessionEdits, TypeIndex},
};

impl World<'_> {
    /// On the host, starts a new visit to a level.
    pub(crate) fn set_level(&mut self, path: AssetPath) {
        self.remove_placed();
        self.end_visit();
        self.replica.session.take_level(&path);
        let session = &mut self.replica.session;
        if session.secret.groups.len() > 0 {
            let stored = BTreeSet::from_iter(session.stored_objects());
            session
                .secret
                .groups
                .retain(|object, _| !object.is_placed() || stored.contains(object));
        }
        let visit = self.replica.make_id();
        self.replica
            .session
            .level
            .set((), LevelVisit { path, visit });
    }

    pub(crate) fn remove_placed(&mut self) {
        for object in self.placed_objects() {
            self.remove_object(object);
        }
    }

    /// On the host, drops all that is recorded of a level whose objects have been removed.
    pub(crate) fn end_visit(&mut self) {
        self.objects.placed.begin_visit();
        // Their rows go now, or the next capture would list them as destroyed in the new visit.
        for (ty, _, object) in Vec::from_iter(self.replica.placed_rows()) {
            self.replica.remove_row(ty, object);
        }
        let session = &mut self.replica.session;
        session.destroyed.retain(|_, _| false);
        session.owners.retain(|object, _| !object.is_placed());
        session.teleports.retain(|object, _| !object.is_placed());
        if let Some(controls) = &mut self.controls {
            controls.timers.wake_all();
            (controls.next_level, controls.has_changed_level) = (None, true);
        }
    }

    /// On the host, makes the rows of a level that it has come back to live, for the game to place.
    pub(crate) fn revive(&mut self, rows: &[(TypeIndex, Slot)]) {
        for &(ty, slot) in rows {
            self.insert_missing(ty, &[slot]);
        }
        for &(ty, slot) in rows {
            let object = self.replica.table(ty).object(slot);
            self.restorer().restore_fields(ty, slot, |_| true);
            self.objects.placed.hold_for_level(ty, object, self.types);
            self.start_tasks(ty, object);
        }
    }

    /// On a new host, spawns what its game has placed and no host has.
    pub(crate) fn spawn_early_placed(&mut self) {
        for (ty, object) in self.objects.placed.early() {
            self.objects.placed.dismiss_early(ty, object);
            self.touch(ty, object);
            self.announce_spawn(ty, object);
        }
        // A rollback takes away what the last host placed late.
        for (ty, object) in self.objects.placed.spares() {
            if !self.is_ruled_out(ty, object)
                && self.store.get(ty, object).is_none()
                && let Some(mut spare) = self.objects.placed.take_spare(ty, object)
            {
                let Objects {
                    placed, handles, ..
                } = &*self.objects;
                self.types.catalog().type_info(ty).copy_synced(
                    placed.original(ty, object),
                    &mut *spare,
                    handles,
                );
                self.insert(ty, object, &mut *spare);
            }
        }
    }

    fn placed_objects(&self) -> Vec<ObjectId> {
        let live = self.types.indices().flat_map(|ty| self.store.iter(ty));
        live.map(|(object, _)| object)
            .filter(|object| object.is_placed())
            .collect()
    }

    /// Makes a component of the level live, unless the host's word rules it out. Says whether it did.
    pub(crate) fn place(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        mut value: Box<dyn Any + Send>,
    ) -> bool {
        let (info, mut original) = (
            self.types.catalog().type_info(ty),
            (self.types.get(ty).new_default)(),
        );
        info.copy_synced(&*value, &mut *original, &self.objects.handles);
        self.objects.placed.note_placed(ty, object, original);
        if let Some(live) = self.store.get(ty, object) {
            info.copy_synced(live, &mut *value, &self.objects.handles);
        } else if self.is_ruled_out(ty, object) {
            self.objects.placed.keep_spare(ty, object, value);
            return false;
        } else if self.controls.is_none() {
            self.store
                .insert(ty, object, Some(&mut *value), &mut self.objects.handles);
            self.objects.placed.hold_for_host(ty, object);
            return true;
        }
        self.insert(ty, object, &mut *value);
        self.announce_placeholder(ty, object);
        true
    }

    /// Announces the components that the host has added to objects which the game has now placed.
    pub(crate) fn announce_additions(&mut self) {
        for object in self.objects.placed.take_just_placed() {
            for ty in self.types.indices() {
                self.announce_placeholder(ty, object);
            }
        }
    }

    /// Call before the game may write to a component.
    #[inline]
    pub(crate) fn note_borrow(&mut self, ty: TypeIndex, object: ObjectId) {
        let Objects {
            placed,
            handles,
            borrows,
            ..
        } = &mut *self.objects;
        if let Some(borrows) = borrows {
            borrows.push((ty, object));
        }
        if placed.is_catching_up()
            && let Some(live) = self.store.get(ty, object).filter(|_| !object.is_local())
        {
            placed.back_up(ty, object, || {
                let mut before = (self.types.get(ty).new_default)();
                self.types
                    .catalog()
                    .type_info(ty)
                    .copy_synced(live, &mut *before, handles);
                before
            });
        }
    }

    /// Undoes the writes to synced fields of code that a host ran as a client would.
    pub(crate) fn end_catch_up(&mut self) {
        for ((ty, object), before) in self.objects.placed.end_catch_up() {
            if let Some(live) = self.store.get_mut(ty, object) {
                let info = self.types.catalog().type_info(ty);
                info.copy_synced(&*before, live, &self.objects.handles);
            }
        }
    }

    /// On the host, records that a placed object lost a component, for whoever loads it later.
    pub(crate) fn note_taken_off(&mut self, ty: TypeIndex, object: ObjectId) {
        let mark = ObjectId::placed(object, &self.types.get(ty).name);
        self.replica.session.destroyed.set(mark, ());
    }

    fn is_destroyed(&self, object: ObjectId) -> bool {
        self.replica.session.destroyed.get(&object).is_some()
    }

    fn was_taken_off(&self, ty: TypeIndex, object: ObjectId) -> bool {
        let info = self.types.catalog().type_info(ty);
        let mut names = info.aliases.iter().chain([&info.name]);
        names.any(|name| self.is_destroyed(ObjectId::placed(object, name)))
    }

    fn is_ruled_out(&self, ty: TypeIndex, object: ObjectId) -> bool {
        self.is_destroyed(object)
            || !self.is_host() && self.replica.has_object(object)
            // In a view, one that has no row may only be out of sight.
            || self.replica.is_view()
            || self.was_taken_off(ty, object)
    }

    /// On a client, removes what only this machine has placed, once the host's word rules it out.
    pub(crate) fn remove_ruled_out(&mut self, edits: &SessionEdits) {
        let mut stale: Vec<ObjectId> = edits.destroyed.keys().copied().collect();
        stale.retain(|&object| self.is_destroyed(object));
        if !edits.level.is_empty() {
            stale.extend(self.placed_objects());
        }
        for object in stale {
            if !self.replica.has_object(object) {
                self.remove_object(object);
            }
        }
        if edits.destroyed.is_empty() && !self.replica.is_view() {
            return;
        }
        for (ty, object) in self.objects.placed.early() {
            if self.replica.table(ty).slot(object).is_none()
                && (self.replica.is_view() || self.was_taken_off(ty, object))
            {
                self.remove(object, [ty]);
            }
        }
    }
}
