//! Placed components, whose state comes from the host and whose plain fields come from the level.
//! Either may come first.

use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
};

use foldhash::{HashMap, HashSet};

use super::{Context, core::Deferred, hooks::HookKind};
use crate::{
    ids::ObjectId,
    replica::{SessionEdits, TypeIndex},
};

#[derive(Default)]
pub(super) struct PlacedObjects {
    /// What the game has placed in this visit. While one is not live its value waits here, since
    /// the host may bring it back and the game will not place it again.
    placed: HashMap<(TypeIndex, ObjectId), Option<Box<dyn Any + Send>>>,
    /// Live components that came before their object was placed, and have not been announced.
    placeholders: HashSet<(TypeIndex, ObjectId)>,
    /// Objects that were placed over a stand-in since the last update, and may have others.
    just_placed: Vec<ObjectId>,
    /// While a late spawn hook runs, the synced fields of all that it has borrowed, as they were.
    borrowed: Option<BTreeMap<(TypeIndex, ObjectId), Box<dyn Any + Send>>>,
}

impl PlacedObjects {
    pub(super) fn begin_visit(&mut self) {
        self.placed.clear();
    }

    pub(super) fn note_placed(&mut self, ty: TypeIndex, object: ObjectId) {
        self.placed.insert((ty, object), None);
        if !self.placeholders.is_empty() {
            self.just_placed.push(object);
        }
    }

    pub(super) fn keep_spare(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        value: Box<dyn Any + Send>,
    ) {
        if let Some(spare) = self.placed.get_mut(&(ty, object)) {
            *spare = Some(value);
        }
    }

    pub(super) fn take_spare(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
    ) -> Option<Box<dyn Any + Send>> {
        object
            .is_placed()
            .then(|| self.placed.get_mut(&(ty, object))?.take())?
    }

    #[inline]
    pub(super) fn is_catching_up(&self) -> bool {
        self.borrowed.is_some()
    }

    pub(super) fn is_placeholder(&self, ty: TypeIndex, object: ObjectId) -> bool {
        self.placeholders.contains(&(ty, object))
    }

    /// Says whether it was one.
    pub(super) fn dismiss_placeholder(&mut self, ty: TypeIndex, object: ObjectId) -> bool {
        self.placeholders.remove(&(ty, object))
    }
}

impl Context<'_> {
    /// Makes a component that has arrived a stand-in, if the game has yet to place its object.
    pub(super) fn hold_for_level(&mut self, ty: TypeIndex, object: ObjectId) -> bool {
        let scenery = &mut self.core.scenery;
        let mut types = self.registry.catalog.type_indices();
        let is_early =
            object.is_placed() && !types.any(|ty| scenery.placed.contains_key(&(ty, object)));
        if is_early {
            scenery.placeholders.insert((ty, object));
        }
        is_early
    }

    /// Queues the event and the hook that a stand-in was spared, if this is one.
    pub(super) fn announce_placeholder(&mut self, ty: TypeIndex, object: ObjectId) {
        if self.core.scenery.dismiss_placeholder(ty, object) {
            self.emit_spawned(ty, object);
            if self.may_have_hook(ty, HookKind::Spawn) {
                self.core
                    .deferred
                    .push_back(Deferred::LateSpawn(ty, object));
            }
        }
    }

    /// Announces the components that the host has added to objects which the game has now placed.
    pub(super) fn announce_additions(&mut self) {
        for object in std::mem::take(&mut self.core.scenery.just_placed) {
            for ty in self.registry.catalog.type_indices() {
                self.announce_placeholder(ty, object);
            }
        }
        self.run_deferred();
    }

    /// Runs a spawn hook as a client's, even on a host, and undoes its writes to synced fields: the
    /// first host has done that part.
    pub(super) fn run_late_spawn_hook(&mut self, ty: TypeIndex, object: ObjectId) {
        self.core.scenery.borrowed = Some(BTreeMap::new());
        self.run_one_deferred(Deferred::Spawn(ty, object));
        for ((ty, object), before) in self.core.scenery.borrowed.take().into_iter().flatten() {
            if let Some(live) = self.store.get_mut(ty, object) {
                let info = self.registry.catalog.type_info(ty);
                info.copy_synced(&*before, live, &self.core.handles);
            }
        }
    }

    /// Call before the game may write to a component.
    #[inline]
    pub(super) fn note_borrow(&mut self, ty: TypeIndex, object: ObjectId) {
        if let Some(borrowed) = &mut self.core.scenery.borrowed
            && let Entry::Vacant(entry) = borrowed.entry((ty, object))
            && let Some(live) = self.store.get(ty, object).filter(|_| !object.is_local())
        {
            let before = entry.insert((self.registry.code(ty).new_default)());
            let info = self.registry.catalog.type_info(ty);
            info.copy_synced(live, &mut **before, &self.core.handles);
        }
    }

    /// On the host, records that a placed object lost a component, for whoever loads it later.
    pub(super) fn note_taken_off(&mut self, ty: TypeIndex, object: ObjectId) {
        let mark = ObjectId::placed(object, &self.registry.code(ty).name);
        self.session_mut().destroyed.set(mark, ());
    }

    fn was_taken_off(&self, ty: TypeIndex, object: ObjectId) -> bool {
        let info = self.registry.catalog.type_info(ty);
        let names = info.aliases.iter().chain([&info.name]);
        let mut marks = names.map(|name| ObjectId::placed(object, name));
        marks.any(|mark| self.session().destroyed.get(&mark).is_some())
    }

    /// Whether the host's word is that the level's object does not have this component.
    pub(super) fn is_ruled_out(&self, ty: TypeIndex, object: ObjectId) -> bool {
        self.session().destroyed.get(&object).is_some()
            || !self.is_host() && self.replica().has_object(object)
            || self.was_taken_off(ty, object)
    }

    /// On a client, removes what only this machine has placed, once the host's word rules it out.
    pub(super) fn drop_stale_scenery(&mut self, edits: &SessionEdits) {
        let mut stale: Vec<ObjectId> = edits.destroyed.keys().copied().collect();
        stale.retain(|object| self.session().destroyed.get(object).is_some());
        if !edits.level.is_empty() {
            stale.extend(self.placed_objects());
        }
        for object in stale {
            if !self.replica().has_object(object) {
                self.remove_object(object);
            }
        }
        if edits.destroyed.is_empty() {
            return;
        }
        let placed = self.core.scenery.placed.iter();
        let live = placed
            .filter(|(_, spare)| spare.is_none())
            .map(|(&it, _)| it);
        let unsent = live.filter(|&(ty, object)| self.replica().table(ty).slot(object).is_none());
        for (ty, object) in BTreeSet::from_iter(unsent) {
            if self.was_taken_off(ty, object) {
                self.remove_types(object, [ty]);
            }
        }
    }
}
