use bevy_ecs::prelude::*;
use torchpass::{__private::ByObject, ObjectId};

/// Which entity stands for each object, and what is yet to be done about it.
#[derive(Default)]
pub(crate) struct ObjectEntities {
    pub(super) by_object: ByObject<Entity>,
    /// Linked in this run.
    pub(super) fresh: Vec<ObjectId>,
    /// These lost a component in this run, and may have none left.
    pub(super) shrunk: Vec<ObjectId>,
    /// Entities that stood in for placed ones, each with the level's own.
    pub(super) replaced: Vec<(Entity, Entity)>,
    /// Entities that were marked on a machine that may not spawn.
    pub(super) refused: Vec<Entity>,
}

impl ObjectEntities {
    /// Returns the entity that stood for the object until now.
    pub(super) fn link(&mut self, object: ObjectId, entity: Entity) -> Option<Entity> {
        self.fresh.push(object);
        let (place, is_new) = self.by_object.enlist(object, entity);
        let earlier = std::mem::replace(&mut self.by_object.values_mut()[place], entity);
        (!is_new).then_some(earlier)
    }

    pub(super) fn entity(&self, object: ObjectId) -> Option<Entity> {
        self.by_object.get(object).copied()
    }

    pub(super) fn entity_or_spawn(&mut self, world: &mut World, object: ObjectId) -> Entity {
        self.entity(object).unwrap_or_else(|| {
            let entity = world.spawn_empty().id();
            self.link(object, entity);
            entity
        })
    }
}
