//! A storage knows where the values of one synced type are in the world.

mod component;
mod resource;

use std::any::Any;

use bevy_ecs::{component::Mutable, entity::EntityHashSet, prelude::*};
use torchpass::{
    __private::{LiveRow, Rows, TypeIndex},
    Context, Migratable, MigratableHooks, ObjectId,
};

use super::entities::ObjectEntities;

pub(crate) use component::ComponentStorage;
pub(crate) use resource::ResourceStorage;

type Values<'a> = Box<dyn Iterator<Item = (ObjectId, &'a dyn Any)> + 'a>;

/// Places a level's value under the object's name.
type Placing = Box<dyn FnOnce(&mut Context<'_>, &str)>;

/// A component that the plugin can sync as it is. Derive `Component`, `Migratable` and `Default`.
pub trait Syncable: Component<Mutability = Mutable> + Migratable + MigratableHooks {}

impl<T: Component<Mutability = Mutable> + Migratable + MigratableHooks> Syncable for T {}

/// Components that came and went without the driver's knowledge.
#[derive(Default)]
pub(crate) struct StructuralChanges {
    pub(super) removed: Vec<(TypeIndex, ObjectId, Box<dyn Any + Send>)>,
    pub(super) added: Vec<(TypeIndex, ObjectId)>,
}

pub(crate) trait Storage: Send + Sync {
    // As in `Store`. None of these adds or removes a component in the world.

    fn get<'a>(&'a self, world: &'a World, object: ObjectId) -> Option<&'a dyn Any>;

    fn get_mut<'a>(&'a mut self, world: &'a mut World, object: ObjectId)
    -> Option<&'a mut dyn Any>;

    fn update(
        &mut self,
        world: &mut World,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    );

    fn update_rows(
        &mut self,
        world: &mut World,
        rows: Rows<'_>,
        write: &mut dyn FnMut(&mut [LiveRow<'_>]) -> bool,
    ) {
        for (slot, object) in rows.iter() {
            self.update(world, object, &mut |live| write(&mut [(slot, live)]));
        }
    }

    fn insert(
        &mut self,
        world: &mut World,
        entities: &mut ObjectEntities,
        object: ObjectId,
        value: Option<&mut dyn Any>,
    );

    fn remove(&mut self, world: &mut World, object: ObjectId) -> Option<Box<dyn Any + Send>>;

    fn give_back(
        &mut self,
        world: &mut World,
        entities: &ObjectEntities,
        object: ObjectId,
        value: &mut dyn Any,
    );

    fn iter<'a>(&'a self, world: &'a World) -> Values<'a>;

    fn drain_touched(&mut self, out: &mut Vec<ObjectId>);

    // Before the driver works.

    /// Brings mirrors up to date.
    fn refresh(&mut self, _: &mut World) {}

    /// Touches what has changed since the world's last change tick.
    fn collect(
        &mut self,
        world: &mut World,
        ty: TypeIndex,
        is_host: bool,
        changes: &mut StructuralChanges,
    );

    /// Drops a component that the game removed. If it was listed, returns a default in its place.
    fn forget(&mut self, _: ObjectId) -> Option<Box<dyn Any + Send>> {
        None
    }

    /// Lists the component of a newly marked entity, and says whether it has one.
    fn adopt(&mut self, _: &World, _: ObjectId, _: Entity) -> bool {
        false
    }

    /// Moves the object's value to a level's entity, and takes out the value that the level gave it.
    fn move_to(&mut self, _: &mut World, _: ObjectId, _: Entity) -> Option<Placing> {
        None
    }

    // After it.

    /// Whether the object's entity has this component.
    fn has(&self, _: ObjectId) -> bool {
        false
    }

    /// Adds and removes in the world what the driver did here. `doomed` are about to be despawned.
    fn settle(&mut self, world: &mut World, doomed: &EntityHashSet);

    /// Clears what is left of an ended game once its entities have gone.
    fn reset(&mut self, _: &mut World) {}
}

fn take<T: Default + 'static>(value: &mut dyn Any) -> T {
    std::mem::take(
        value
            .downcast_mut()
            .expect("a storage is given values of its own type"),
    )
}
