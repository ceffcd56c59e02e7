//! Visits to levels, and the host's word on which of their objects exist.

use std::{any::Any, collections::BTreeSet};

use super::world::{Objects, World};
use crate::{
    ids::{AssetPath, ObjectId},
    replica::{LevelVisit, SessionEdits, TypeIndex},
};

impl World<'_> {
    /// On the host, starts a new visit to a level.
    pub(crate) fn set_level(&mut self, path: AssetPath) {
        for object in self.placed_objects() {
            self.remove_object(object);
        }
        self.objects.placed.begin_visit();
        // Their rows go now, or the next capture would list them as destroyed in the new visit.
        for ty in self.types.indices() {
            let rows = self.replica.table(ty).rows().map(|(_, object)| object);
            for object in rows.filter(|object| object.is_placed()).collect::<Vec<_>>() {
                self.replica.remove_row(ty, object);
            }
        }
        let visit = self.replica.make_id();
        let session = &mut self.replica.session;
        session.destroyed.retain(|_, _| false);
        session.level.set((), LevelVisit { path, visit });
        self.events.level_changed(session);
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
        self.objects.placed.note_placed(ty, object);
        if let Some(live) = self.store.get(ty, object) {
            let info = self.types.catalog().type_info(ty);
            info.copy_synced(live, &mut *value, &self.objects.handles);
        } else if self.is_ruled_out(ty, object) {
            self.objects.placed.keep_spare(ty, object, value);
            return false;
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
            placed, handles, ..
        } = &mut *self.objects;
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

    /// Undoes a late spawn hook's writes to synced fields: the first host has done that part.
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
        if edits.destroyed.is_empty() {
            return;
        }
        let live = self.objects.placed.live();
        let unsent = live.filter(|&(ty, object)| self.replica.table(ty).slot(object).is_none());
        for (ty, object) in BTreeSet::from_iter(unsent) {
            if self.was_taken_off(ty, object) {
                self.remove(object, [ty]);
            }
        }
    }
}
