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

use super::{Shelf, links::Links};
use crate::{SyncId, Synced};

/// Marked entities that are not objects yet.
pub(super) type Newcomers = QueryState<Entity, (With<Synced>, Without<SyncId>, Allow<Disabled>)>;

/// What the plugin knows of the world, for one game.
pub(super) struct Bridge {
    /// By type index.
    pub(super) shelves: Vec<Box<dyn Shelf>>,
    pub(super) indices: HashMap<TypeId, TypeIndex>,
    /// The order in which a new entity gets its components.
    pub(super) order: Vec<TypeIndex>,
    pub(super) links: Links,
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
        shelves: Vec<(TypeId, Box<dyn Shelf>)>,
    ) -> Self {
        let index = |id| {
            driver
                .type_index(id)
                .expect("the game has every registered type")
        };
        let indices = HashMap::from_iter(shelves.iter().map(|&(id, _)| (id, index(id))));
        let order = shelves.iter().map(|(id, _)| indices[id]).collect();
        let mut shelves = shelves;
        shelves.sort_by_key(|(id, _)| indices[id]);
        Self {
            shelves: shelves.into_iter().map(|(_, shelf)| shelf).collect(),
            indices,
            order,
            links: Links::default(),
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
        self.bridge.shelves[ty.index()].get(self.world, object)
    }

    fn get_mut(&mut self, ty: TypeIndex, object: ObjectId) -> Option<&mut dyn Any> {
        self.bridge.shelves[ty.index()].get_mut(self.world, object)
    }

    fn update(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    ) {
        self.bridge.shelves[ty.index()].update(self.world, object, write);
    }

    fn update_rows(
        &mut self,
        ty: TypeIndex,
        rows: Rows<'_>,
        write: &mut dyn FnMut(&mut [LiveRow<'_>]) -> bool,
    ) {
        self.bridge.shelves[ty.index()].update_rows(self.world, rows, write);
    }

    fn insert(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        value: Option<&mut dyn Any>,
        handles: &mut Handles,
    ) {
        let Bridge { shelves, links, .. } = &mut *self.bridge;
        shelves[ty.index()].insert(self.world, links, object, value);
        if let Some(entity) = links.entity(object) {
            handles.bind(object, entity);
        }
    }

    fn remove(&mut self, ty: TypeIndex, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        let value = self.bridge.shelves[ty.index()].remove(self.world, object)?;
        self.bridge.links.shrunk.push(object);
        Some(value)
    }

    fn give_back(&mut self, ty: TypeIndex, object: ObjectId, value: &mut dyn Any) {
        let Bridge { shelves, links, .. } = &mut *self.bridge;
        shelves[ty.index()].give_back(self.world, links, object, value);
    }

    fn engine(&mut self) -> Option<&mut dyn Any> {
        Some(&mut self.bridge.commands)
    }

    fn iter(&self, ty: TypeIndex) -> Box<dyn Iterator<Item = (ObjectId, &dyn Any)> + '_> {
        self.bridge.shelves[ty.index()].iter(self.world)
    }

    fn drain_touched(&mut self, ty: TypeIndex, out: &mut Vec<ObjectId>) {
        self.bridge.shelves[ty.index()].drain_touched(out);
    }
}
