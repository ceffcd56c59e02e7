//! An object lasts only while it has a synced component, so every marked entity counts as having one.

use std::any::{Any, type_name};

use bevy_ecs::{change_detection::Tick, prelude::*};
use torchpass::{
    Migratable, ObjectId,
    engine::{Handles, LiveRow, Rows, Slot},
};

use super::{
    Placing, Stage, Storage, Values,
    presence::{Place, Presence},
};
use crate::{components::Synced, entities::ObjectEntities};

/// It is never in the world.
#[derive(Migratable, Default)]
#[migratable(rename = "Synced")]
pub(crate) struct Anchor;

#[derive(Default)]
pub(crate) struct AnchorStorage {
    presence: Presence,
    anchor: Anchor,
}

impl AnchorStorage {
    fn find(&self, entities: &ObjectEntities, object: ObjectId) -> Option<Entity> {
        entities.entity(object).filter(|&entity| self.has(entity))
    }
}

impl Storage for AnchorStorage {
    fn name(&self) -> &'static str {
        type_name::<Synced>()
    }

    fn get<'a>(
        &'a self,
        _: &World,
        entities: &ObjectEntities,
        object: ObjectId,
    ) -> Option<&'a dyn Any> {
        self.find(entities, object)
            .map(|_| &self.anchor as &dyn Any)
    }

    fn get_mut<'a>(&'a mut self, stage: Stage<'a>, object: ObjectId) -> Option<&'a mut dyn Any> {
        self.presence
            .touch(self.find(stage.entities, object)?, object);
        Some(&mut self.anchor)
    }

    fn update(
        &mut self,
        stage: Stage<'_>,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    ) {
        if self.find(stage.entities, object).is_some() {
            write(&mut self.anchor);
        }
    }

    // It has no fields to write.
    fn update_rows(
        &mut self,
        _: Stage<'_>,
        _: Rows<'_>,
        _: &mut dyn FnMut(&mut [LiveRow<'_>]) -> bool,
    ) {
    }

    fn insert(
        &mut self,
        mut stage: Stage<'_>,
        object: ObjectId,
        value: Option<&mut dyn Any>,
        handles: &mut Handles,
    ) {
        let entity = stage.entity_or_spawn(object, handles);
        self.presence.set(entity, Place::OnEntity);
        if value.is_some() {
            self.presence.touch(entity, object);
        }
    }

    fn insert_missing(
        &mut self,
        mut stage: Stage<'_>,
        rows: Rows<'_>,
        handles: &mut Handles,
    ) -> Vec<Slot> {
        let entities = stage.entities_or_spawn(rows, handles);
        let pairs = entities.into_iter().zip(rows.slots());
        let mut added = Vec::with_capacity(pairs.len());
        self.presence.reserve(pairs.len());
        for (entity, &slot) in pairs {
            if self.presence.add(entity, Place::OnEntity) {
                added.push(slot);
            }
        }
        added
    }

    fn remove(&mut self, stage: Stage<'_>, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        let entity = self.find(stage.entities, object)?;
        self.forget(entity);
        self.touch(object);
        stage.entities.shrunk.push(entity);
        Some(Box::new(Anchor))
    }

    fn iter<'a>(&'a self, _: &'a World, entities: &'a ObjectEntities) -> Values<'a> {
        let objects = self.presence.members().filter_map(|it| entities.object(it));
        Box::new(objects.map(|object| (object, &self.anchor as &dyn Any)))
    }

    fn drain_touched(&mut self, out: &mut Vec<ObjectId>) {
        self.presence.drain_touched(out);
    }

    fn forget(&mut self, entity: Entity) -> bool {
        self.presence.set(entity, Place::Nowhere) != Place::Nowhere
    }

    fn touch(&mut self, object: ObjectId) {
        self.presence.touch_object(object);
    }

    fn adopt(&mut self, world: &World, object: ObjectId, entity: Entity) -> Option<Tick> {
        self.presence.set(entity, Place::OnEntity);
        self.presence.touch(entity, object);
        self.added(world, entity)
    }

    fn move_to(
        &mut self,
        _: Stage<'_>,
        stand_in: Option<Entity>,
        entity: Entity,
    ) -> Option<Placing> {
        if stand_in.is_some_and(|it| self.forget(it)) {
            self.presence.set(entity, Place::OnEntity);
        }
        Some(Box::new(|cx, name| _ = cx.place(name, Anchor)))
    }

    fn has(&self, entity: Entity) -> bool {
        self.presence.place(entity) != Place::Nowhere
    }

    fn added(&self, world: &World, entity: Entity) -> Option<Tick> {
        Some(
            world
                .get_entity(entity)
                .ok()?
                .get_change_ticks::<Synced>()?
                .added,
        )
    }

    fn set_added(&mut self, world: &mut World, entity: Entity, tick: Tick) {
        if let Some(mut synced) = world.get_mut::<Synced>(entity) {
            synced.set_last_added(tick);
        }
    }
}
