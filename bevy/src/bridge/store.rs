//! Bevy's world as the driver's store.

use std::any::{Any, TypeId};

use bevy_ecs::{
    change_detection::Tick, entity_disabling::Disabled, prelude::*, world::CommandQueue,
};
use foldhash::HashMap;
use torchpass::{
    __private::{Handles, LiveRow, Rows, Store, TypeIndex},
    Driver, ObjectId,
};

use super::{Storage, entities::ObjectEntities};
use crate::{SyncId, Synced};

/// Marked entities that are not objects yet.
pub(super) type Newcomers = QueryState<Entity, (With<Synced>, Without<SyncId>, Allow<Disabled>)>;

/// What the plugin knows of the world, for one game.
pub(super) struct Bridge {
    /// By type index.
    pub(super) storages: Vec<Box<dyn Storage>>,
    pub(super) indices: HashMap<TypeId, TypeIndex>,
    /// The order in which a new entity gets its components.
    pub(super) order: Vec<TypeIndex>,
    pub(super) entities: ObjectEntities,
    pub(super) newcomers: Newcomers,
    /// The driver knows of every change up to this tick.
    pub(super) seen: Tick,
    /// What hooks and RPCs have queued.
    pub(super) commands: CommandQueue,
}

impl Bridge {
    pub(super) fn new(
        world: &mut World,
        driver: &Driver,
        storages: Vec<(TypeId, Box<dyn Storage>)>,
    ) -> Self {
        let index = |id| {
            driver
                .type_index(id)
                .expect("the game has every registered type")
        };
        let indices = HashMap::from_iter(storages.iter().map(|&(id, _)| (id, index(id))));
        let order = storages.iter().map(|(id, _)| indices[id]).collect();
        let mut storages = storages;
        storages.sort_by_key(|(id, _)| indices[id]);
        Self {
            storages: storages.into_iter().map(|(_, storage)| storage).collect(),
            indices,
            order,
            entities: ObjectEntities::default(),
            newcomers: world.query_filtered(),
            seen: world.increment_change_tick(),
            commands: CommandQueue::default(),
        }
    }
}

pub(crate) struct WorldStore<'a> {
    pub(super) world: &'a mut World,
    pub(super) bridge: &'a mut Bridge,
}

impl Store for WorldStore<'_> {
    fn get(&self, ty: TypeIndex, object: ObjectId) -> Option<&dyn Any> {
        self.bridge.storages[ty.index()].get(self.world, object)
    }

    fn get_mut(&mut self, ty: TypeIndex, object: ObjectId) -> Option<&mut dyn Any> {
        self.bridge.storages[ty.index()].get_mut(self.world, object)
    }

    fn update(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    ) {
        self.bridge.storages[ty.index()].update(self.world, object, write);
    }

    fn update_rows(
        &mut self,
        ty: TypeIndex,
        rows: Rows<'_>,
        write: &mut dyn FnMut(&mut [LiveRow<'_>]) -> bool,
    ) {
        self.bridge.storages[ty.index()].update_rows(self.world, rows, write);
    }

    fn insert(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        value: Option<&mut dyn Any>,
        handles: &mut Handles,
    ) {
        let Bridge {
            storages, entities, ..
        } = &mut *self.bridge;
        storages[ty.index()].insert(self.world, entities, object, value);
        if let Some(entity) = entities.entity(object) {
            handles.bind(object, entity);
        }
    }

    fn remove(&mut self, ty: TypeIndex, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        let value = self.bridge.storages[ty.index()].remove(self.world, object)?;
        self.bridge.entities.shrunk.push(object);
        Some(value)
    }

    fn give_back(&mut self, ty: TypeIndex, object: ObjectId, value: &mut dyn Any) {
        let Bridge {
            storages, entities, ..
        } = &mut *self.bridge;
        storages[ty.index()].give_back(self.world, entities, object, value);
    }

    fn engine(&mut self) -> Option<&mut dyn Any> {
        Some(&mut self.bridge.commands)
    }

    fn iter(&self, ty: TypeIndex) -> Box<dyn Iterator<Item = (ObjectId, &dyn Any)> + '_> {
        self.bridge.storages[ty.index()].iter(self.world)
    }

    fn drain_touched(&mut self, ty: TypeIndex, out: &mut Vec<ObjectId>) {
        self.bridge.storages[ty.index()].drain_touched(out);
    }
}
