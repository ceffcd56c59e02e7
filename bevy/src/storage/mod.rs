//! A storage knows where the values of one synced type are in the world.

mod anchor;
mod component;
mod presence;
mod resource;

use std::{any::Any, iter::repeat_n};

use bevy_ecs::{change_detection::Tick, component::Mutable, entity::EntityHashSet, prelude::*};
use torchpass::{
    Context, Migratable, MigratableHooks, ObjectId,
    engine::{Handles, LiveRow, Rows, Slot},
};

use crate::{entities::ObjectEntities, mirror::Whose, parcel::Parcel, warnings::Warnings};

pub(crate) use anchor::{Anchor, AnchorStorage};
pub(crate) use component::ComponentStorage;
pub(crate) use resource::ResourceStorage;

type Values<'a> = Box<dyn Iterator<Item = (ObjectId, &'a dyn Any)> + 'a>;

/// Places a level's value under the object's name.
type Placing = Box<dyn FnOnce(&mut Context<'_>, &str)>;

/// A component that the plugin can sync as it is. Derive `Component`, `Migratable` and `Default`.
pub trait Syncable: Component<Mutability = Mutable> + Migratable + MigratableHooks {}

impl<T: Component<Mutability = Mutable> + Migratable + MigratableHooks> Syncable for T {}

/// The world, and which of its entities are objects.
pub(crate) struct Stage<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) entities: &'a mut ObjectEntities,
}

impl Stage<'_> {
    /// The object's entity. One that has none gets an empty one, which its components join later.
    fn entity_or_spawn(&mut self, object: ObjectId, handles: &mut Handles) -> Entity {
        let known = self.entities.entity(object);
        let known = known.or_else(|| self.entities.link_parked(object, self.world));
        let entity = known.unwrap_or_else(|| {
            let entity = self.world.spawn_empty().id();
            self.entities.link(object, entity);
            entity
        });
        // Even if it had one, for an object loses its handle with its last component.
        handles.bind(object, entity);
        entity
    }

    /// The same for many rows. Each step has a loop of its own, so its waits for memory overlap.
    fn entities_or_spawn(&mut self, rows: Rows<'_>, handles: &mut Handles) -> Vec<Entity> {
        let (mut last, mut new) = (Entity::PLACEHOLDER, Vec::new());
        let look_up = |(place, (_, object))| {
            last = self.entities.entity_after(last, object).unwrap_or_else(|| {
                new.push((place, object));
                Entity::PLACEHOLDER
            });
            last
        };
        let mut entities = Vec::from_iter(rows.iter().enumerate().map(look_up));
        if !self.entities.parked.is_empty() {
            new.retain(|&(place, object)| {
                let parked = self.entities.link_parked(object, self.world);
                if let Some(entity) = parked {
                    entities[place] = entity;
                    handles.bind(object, entity);
                }
                parked.is_none()
            });
        }
        if !new.is_empty() {
            let spawned = self.world.spawn_batch(repeat_n((), new.len()));
            for (entity, &(place, _)) in spawned.zip(&new) {
                entities[place] = entity;
            }
            self.entities.reserve(new.len());
            for &(place, object) in &new {
                self.entities.link(object, entities[place]);
            }
            handles.reserve::<Entity>(new.len());
        }
        if self.entities.shrunk.is_empty() {
            for (place, object) in new {
                handles.bind(object, entities[place]);
            }
        } else {
            for ((_, object), &entity) in rows.iter().zip(&entities) {
                handles.bind(object, entity);
            }
        }
        entities
    }
}

/// What the game has done to a resource, or to a component of an entity that was synced already.
pub(crate) enum Found {
    /// With the tick at which it was added.
    Added(ObjectId, Tick),
    Removed(ObjectId),
}

pub(crate) trait Storage: Send + Sync {
    /// The name of the game's type.
    fn name(&self) -> &'static str;

    // As in `Store`. None of these adds or removes a component in the world.

    fn get<'a>(
        &'a self,
        world: &'a World,
        entities: &ObjectEntities,
        object: ObjectId,
    ) -> Option<&'a dyn Any>;

    fn get_mut<'a>(&'a mut self, stage: Stage<'a>, object: ObjectId) -> Option<&'a mut dyn Any>;

    fn update(
        &mut self,
        stage: Stage<'_>,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    );

    fn update_rows(
        &mut self,
        Stage { world, entities }: Stage<'_>,
        rows: Rows<'_>,
        write: &mut dyn FnMut(&mut [LiveRow<'_>]) -> bool,
    ) {
        for (slot, object) in rows.iter() {
            self.update(Stage { world, entities }, object, &mut |live| {
                write(&mut [(slot, live)])
            });
        }
    }

    fn insert(
        &mut self,
        stage: Stage<'_>,
        object: ObjectId,
        value: Option<&mut dyn Any>,
        handles: &mut Handles,
    );

    fn forget_slots(&mut self) {}

    fn insert_missing(
        &mut self,
        Stage { world, entities }: Stage<'_>,
        rows: Rows<'_>,
        handles: &mut Handles,
    ) -> Vec<Slot> {
        let mut added = Vec::new();
        for (slot, object) in rows.iter() {
            if self.get(world, entities, object).is_none() {
                self.insert(Stage { world, entities }, object, None, handles);
                added.push(slot);
            }
        }
        added
    }

    fn remove(&mut self, stage: Stage<'_>, object: ObjectId) -> Option<Box<dyn Any + Send>>;

    fn give_back(&mut self, _: Stage<'_>, _: ObjectId, _: &mut dyn Any) {}

    fn iter<'a>(&'a self, world: &'a World, entities: &'a ObjectEntities) -> Values<'a>;

    fn drain_touched(&mut self, out: &mut Vec<ObjectId>);

    // Before the session works.

    /// Brings mirrors up to date. Observers may run.
    fn refresh(&mut self, _: &mut World, _: Whose, _: &mut Warnings) {}

    /// Touches the values that the game has changed.
    fn look_for_changes(&mut self, _: &mut World, _: Whose) {}

    /// The same for everyone's, mirrors included, on a client that is about to undo them.
    fn look_for_local_edits(&mut self, world: &mut World, _: &mut Warnings) {
        self.look_for_changes(world, Whose::Everyones);
    }

    /// Lists what the game has added, or removed without an observer's knowing.
    fn look_for_edits(
        &mut self,
        _: Stage<'_>,
        _is_host: bool,
        _: &mut Warnings,
        _: &mut Vec<Found>,
    ) {
    }

    /// Drops a component that the game has removed, and says whether it was listed.
    fn forget(&mut self, _: Entity) -> bool {
        false
    }

    /// Has the next capture look at an object, whether or not it has the component.
    fn touch(&mut self, object: ObjectId);

    /// Lists the component of a newly marked entity, if it has one, and returns when it was added.
    fn adopt(&mut self, _: &World, _: ObjectId, _: Entity) -> Option<Tick> {
        None
    }

    /// Whether the game itself has put this component on a newly marked entity. A mirror is the plugin's doing.
    fn is_games_on(&self, _: &World, _: Entity) -> bool {
        false
    }

    /// Takes the value of an entity that is not to be an object.
    fn take_unlisted(&mut self, _: &mut World, _: Entity) -> Option<Box<dyn Any>> {
        None
    }

    /// Moves the object's value from its stand-in, if any, to a level's entity. Takes out the value
    /// that the level gave it.
    fn move_to(&mut self, _: Stage<'_>, _stand_in: Option<Entity>, _: Entity) -> Option<Placing> {
        None
    }

    // After it.

    /// Whether the entity has this component, or is about to get it.
    fn has(&self, _: Entity) -> bool {
        false
    }

    /// Has an entity that was parked lose this component, unless the session has brought that back too.
    fn review(&mut self, _: &World, _: Entity) {}

    /// Says that all the parked entities have been despawned.
    fn forget_parked(&mut self) {}

    /// Removes from the world what the session removed. `doomed` are about to be despawned.
    fn settle_removals(&mut self, _: &mut World, _doomed: &EntityHashSet) {}

    /// The same for a resource, which is also inserted. It comes before all entities.
    fn settle_resource(&mut self, _: &mut World) {}

    /// Whether any component waits to be packed.
    fn has_arrivals(&self) -> bool {
        false
    }

    /// Packs the component that waits for an entity. `is_bare` if that has none at all.
    fn pack(&mut self, _: &mut World, _: Entity, _is_bare: bool, _: &mut Parcel) {}

    /// Passes on to mirrors what the session wrote, and ends the run.
    fn settle_writes(&mut self, _: Stage<'_>, _doomed: &EntityHashSet, _is_host: bool) {}

    /// When the entity's component was added to the world.
    fn added(&self, _: &World, _: Entity) -> Option<Tick> {
        None
    }

    /// Makes it seem to have been added at this tick.
    fn set_added(&mut self, _: &mut World, _: Entity, _: Tick) {}

    /// Marks as changed now whatever has changed after `tick`.
    fn repeat_changes(&mut self, _: &mut World, _tick: Tick) {}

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
