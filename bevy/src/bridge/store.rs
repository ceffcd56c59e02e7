//! Bevy's world as the session's store.

use std::any::{Any, TypeId};

use bevy_ecs::{entity::EntityHashSet, prelude::*, world::CommandQueue};
use foldhash::HashMap;
use torchpass::{
    ObjectId,
    engine::{Handles, LiveRow, Rows, Runner, Slot, Store, TypeIndex},
};

use crate::{
    entities::ObjectEntities,
    hosting::{Additions, Backlog, HiddenBacklog},
    storage::{Stage, Storage},
    views::ViewGroup,
    warnings::Warnings,
};

/// What the plugin knows of the world's synced values, for one game.
pub(crate) struct Tables {
    /// In the order of their indices.
    pub(super) storages: Vec<(TypeIndex, Box<dyn Storage>)>,
    indices: HashMap<TypeId, TypeIndex>,
    backlog: TypeIndex,
    /// `None` in an app without views.
    groups: Option<TypeIndex>,
    /// The objects whose `ViewGroup` a capture has looked at, until the session is told.
    pub(super) regrouped: Vec<ObjectId>,
    /// The game hides objects, in an app without views. Its backlog would name them to everyone.
    pub(super) has_undeclared_views: bool,
    pub(super) entities: ObjectEntities,
    pub(super) additions: Additions,
    /// Of the entities that await components, those that get them from this machine's hooks.
    pub(super) own_arrivals: EntityHashSet,
    /// What hooks and RPCs have queued.
    pub(super) commands: CommandQueue,
    pub(super) warnings: Warnings,
    /// Whether the game has an observer of `SessionEvent`.
    pub(super) is_observed: bool,
}

impl Tables {
    pub(super) fn new(runner: &Runner, storages: Vec<(TypeId, Box<dyn Storage>)>) -> Self {
        let index = |id| {
            runner
                .type_index(id)
                .expect("the game has every registered type")
        };
        let indices = HashMap::from_iter(storages.iter().map(|&(id, _)| (id, index(id))));
        let mut storages = Vec::from_iter(storages.into_iter().map(|(id, it)| (indices[&id], it)));
        storages.sort_by_key(|&(ty, _)| ty);
        let hidden_backlog = indices.get(&TypeId::of::<HiddenBacklog>());
        Self {
            storages,
            backlog: *hidden_backlog.unwrap_or_else(|| &indices[&TypeId::of::<Backlog>()]),
            groups: indices.get(&TypeId::of::<ViewGroup>()).copied(),
            regrouped: Vec::new(),
            has_undeclared_views: false,
            indices,
            entities: ObjectEntities::default(),
            additions: Additions::default(),
            own_arrivals: EntityHashSet::new(),
            commands: CommandQueue::default(),
            warnings: Warnings::default(),
            is_observed: true,
        }
    }

    /// `None` for a type that was registered after this game began.
    pub(super) fn index(&self, id: TypeId) -> Option<TypeIndex> {
        self.indices.get(&id).copied()
    }

    pub(super) fn has_views(&self) -> bool {
        self.groups.is_some()
    }

    pub(super) fn storage(&mut self, ty: TypeIndex) -> &mut dyn Storage {
        &mut *self.storages[ty.index()].1
    }
}

pub(crate) struct WorldStore<'a> {
    pub(super) world: &'a mut World,
    pub(super) tables: &'a mut Tables,
}

impl WorldStore<'_> {
    #[inline]
    fn open(&mut self, ty: TypeIndex) -> (&mut dyn Storage, Stage<'_>) {
        let Tables {
            storages, entities, ..
        } = self.tables;
        let world = &mut *self.world;
        (&mut *storages[ty.index()].1, Stage { world, entities })
    }
}

impl Store for WorldStore<'_> {
    fn get(&self, ty: TypeIndex, object: ObjectId) -> Option<&dyn Any> {
        self.tables.storages[ty.index()]
            .1
            .get(self.world, &self.tables.entities, object)
    }

    fn get_mut(&mut self, ty: TypeIndex, object: ObjectId) -> Option<&mut dyn Any> {
        let (storage, stage) = self.open(ty);
        storage.get_mut(stage, object)
    }

    fn update(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    ) {
        let (storage, stage) = self.open(ty);
        storage.update(stage, object, write);
    }

    fn update_rows(
        &mut self,
        ty: TypeIndex,
        rows: Rows<'_>,
        write: &mut dyn FnMut(&mut [LiveRow<'_>]) -> bool,
    ) {
        let (storage, stage) = self.open(ty);
        storage.update_rows(stage, rows, write);
    }

    fn forget_slots(&mut self, ty: TypeIndex) {
        self.tables.storage(ty).forget_slots();
    }

    fn insert_missing(
        &mut self,
        ty: TypeIndex,
        rows: Rows<'_>,
        handles: &mut Handles,
    ) -> Vec<Slot> {
        let (storage, stage) = self.open(ty);
        storage.insert_missing(stage, rows, handles)
    }

    fn insert(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        value: Option<&mut dyn Any>,
        handles: &mut Handles,
    ) {
        let is_new = self.get(ty, object).is_none();
        let entities = &self.tables.entities;
        let was_pending = entities
            .entity(object)
            .is_some_and(|it| entities.is_pending(it));
        let (storage, stage) = self.open(ty);
        storage.insert(stage, object, value, handles);
        if let Some(entity) = self.tables.entities.entity(object).filter(|_| is_new) {
            handles.bind(object, entity);
            self.tables
                .additions
                .note(self.world.change_tick(), object, ty.index());
            self.tables
                .own_arrivals
                .extend((!was_pending).then_some(entity));
        }
    }

    fn remove(&mut self, ty: TypeIndex, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        let (storage, stage) = self.open(ty);
        storage.remove(stage, object)
    }

    fn leave_view(&mut self, object: ObjectId) {
        self.tables.entities.left_view.insert(object);
    }

    fn give_back(&mut self, ty: TypeIndex, object: ObjectId, value: &mut dyn Any) {
        let (storage, stage) = self.open(ty);
        storage.give_back(stage, object, value);
    }

    fn wants_spawn_events(&self) -> bool {
        self.tables.is_observed
    }

    fn engine(&mut self) -> Option<&mut dyn Any> {
        Some(&mut self.tables.commands)
    }

    fn iter(&self, ty: TypeIndex) -> Box<dyn Iterator<Item = (ObjectId, &dyn Any)> + '_> {
        self.tables.storages[ty.index()]
            .1
            .iter(self.world, &self.tables.entities)
    }

    fn drain_touched(&mut self, ty: TypeIndex, out: &mut Vec<ObjectId>) {
        if self.tables.has_undeclared_views {
            self.tables.additions.withhold();
        }
        // Only now is it known what the tick's hooks have added.
        if ty == self.tables.backlog && self.tables.additions.publish(self.world) {
            self.tables.storage(ty).touch(ObjectId::SYSTEM);
        }
        let first = out.len();
        self.tables.storage(ty).drain_touched(out);
        if Some(ty) == self.tables.groups {
            self.tables.regrouped.extend(&out[first..]);
        }
    }

    fn drain_local_edits(&mut self, ty: TypeIndex, out: &mut Vec<ObjectId>) {
        let Tables {
            storages, warnings, ..
        } = self.tables;
        let (_, storage) = &mut storages[ty.index()];
        storage.look_for_local_edits(self.world, warnings);
        storage.drain_touched(out);
    }
}
