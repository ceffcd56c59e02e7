//! Placed components, whose state comes from the host and whose plain fields come from the level.
//! Either may come first.

use std::any::Any;

use foldhash::{HashMap, HashSet};

use super::{
    Context,
    core::Deferred,
    hooks::{Hook, HookKind},
};
use crate::{ids::ObjectId, replica::TypeIndex};

#[derive(Default)]
pub(super) struct Scenery {
    /// What the game has placed in this visit. While one is not live its value waits here, since
    /// the host may bring it back and the game will not place it again.
    placed: HashMap<(TypeIndex, ObjectId), Option<Box<dyn Any + Send>>>,
    /// Live components that came before their object was placed, and have not been announced.
    stand_ins: HashSet<(TypeIndex, ObjectId)>,
    /// Objects that were placed over a stand-in since the last update, and may have others.
    just_placed: Vec<ObjectId>,
}

impl Scenery {
    pub(super) fn begin_visit(&mut self) {
        self.placed.clear();
    }

    pub(super) fn note_placed(&mut self, ty: TypeIndex, object: ObjectId) {
        self.placed.insert((ty, object), None);
        if !self.stand_ins.is_empty() {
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

    pub(super) fn is_stand_in(&self, ty: TypeIndex, object: ObjectId) -> bool {
        self.stand_ins.contains(&(ty, object))
    }

    /// Says whether it was one.
    pub(super) fn dismiss_stand_in(&mut self, ty: TypeIndex, object: ObjectId) -> bool {
        self.stand_ins.remove(&(ty, object))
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
            scenery.stand_ins.insert((ty, object));
        }
        is_early
    }

    /// Queues the event and the hook that a stand-in was spared, if this is one.
    pub(super) fn announce_stand_in(&mut self, ty: TypeIndex, object: ObjectId) {
        if self.core.scenery.dismiss_stand_in(ty, object) {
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
                self.announce_stand_in(ty, object);
            }
        }
        self.run_deferred();
    }

    /// Runs a spawn hook as a client's, even on a host: the first host has done the host's part.
    pub(super) fn run_late_spawn_hook(&mut self, ty: TypeIndex, object: ObjectId) {
        let code = self.registry.code(ty);
        let fields = &self.registry.catalog.type_info(ty).fields;
        (code.lend)(self, object, &mut |value, cx| {
            let mut synced = (code.new_default)();
            for field in fields {
                field.copy(value, &mut *synced, &cx.core.handles);
            }
            cx.core.acts_as_client = true;
            (code.run_hook)(value, cx, &Hook::Spawn {});
            cx.core.acts_as_client = false;
            for field in fields {
                field.copy(&*synced, value, &cx.core.handles);
            }
        });
    }

    /// On the host, records that a placed object lost a component, for whoever loads it later.
    pub(super) fn note_taken_off(&mut self, ty: TypeIndex, object: ObjectId) {
        let mark = ObjectId::placed(object, &self.registry.code(ty).name);
        self.ledger_mut().destroyed.set(mark, ());
    }

    /// Whether the host's word is that the level's object does not have this component.
    pub(super) fn is_ruled_out(&self, ty: TypeIndex, object: ObjectId) -> bool {
        let info = self.registry.catalog.type_info(ty);
        let names = info.aliases.iter().chain([&info.name]);
        let mut marks = names
            .map(|name| ObjectId::placed(object, name))
            .chain([object]);
        !self.is_host() && self.replica().has_object(object)
            || marks.any(|mark| self.ledger().destroyed.get(&mark).is_some())
    }
}
