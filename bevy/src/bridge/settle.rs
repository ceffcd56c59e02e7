//! The last part of a run of the driver: the world takes the shape that the driver gave the store.
//!
//! Every step here may set off observers, which may despawn anything.

use std::mem::take;

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use torchpass::{Driver, Event as SessionEvent, ObjectId, PlayerId};

use super::{
    collect::Removals,
    store::{Bridge, WorldStore},
};
use crate::{Mine, Owner, SyncId, Synced};

type Owners = Vec<(ObjectId, Option<PlayerId>)>;

impl WorldStore<'_> {
    /// The owners of new entities, and of those that changed hands.
    pub(super) fn owners_to_show(
        &mut self,
        driver: &mut Driver,
        events: &[SessionEvent],
    ) -> Owners {
        let changed = events.iter().filter_map(|event| match event {
            SessionEvent::OwnerChanged { object, .. } => Some(object),
            _ => None,
        });
        let objects = Vec::from_iter(self.bridge.entities.fresh.iter().chain(changed).copied());
        let Some(cx) = driver.context(self) else {
            return Owners::new();
        };
        objects
            .into_iter()
            .map(|object| (object, cx.owner(object)))
            .collect()
    }
}

fn edit(world: &mut World, entity: Entity, change: impl FnOnce(&mut EntityWorldMut<'_>)) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        change(&mut entity);
    }
}

fn despawn(world: &mut World, entity: Entity) {
    if let Ok(entity) = world.get_entity_mut(entity) {
        entity.despawn();
    }
}

impl Bridge {
    pub(super) fn settle(&mut self, world: &mut World, owners: &Owners, me: PlayerId) {
        // The driver knows of its own writes, but not of what observers do from here on.
        self.seen = world.increment_change_tick();
        let dying = self.unlink_empty();
        let fresh = take(&mut self.entities.fresh).into_iter();
        let fresh = Vec::from_iter(fresh.filter_map(|it| Some((it, self.entities.entity(it)?))));

        for &(object, entity) in &fresh {
            match world.get_entity_mut(entity) {
                Ok(mut entity) => _ = entity.insert(SyncId(object)),
                Err(_) => world.resource_mut::<Removals>().note_lost(object, entity),
            }
        }
        for &(object, owner) in owners {
            if let Some(entity) = self.entities.entity(object) {
                show_owner(world, entity, owner, me);
            }
        }
        let doomed = EntityHashSet::from_iter(dying.iter().copied());
        for ty in &self.order {
            self.storages[ty.index()].settle(world, &doomed);
        }
        for (stand_in, entity) in take(&mut self.entities.replaced) {
            replace(world, stand_in, entity);
        }
        for entity in dying {
            despawn(world, entity);
        }
        for entity in take(&mut self.entities.refused) {
            edit(world, entity, |entity| _ = entity.remove::<Synced>());
        }
        for (_, entity) in fresh.into_iter().filter(|(object, _)| !object.is_local()) {
            edit(world, entity, |entity| _ = entity.insert_if_new(Synced));
        }
    }

    /// Forgets the objects that have lost their last component, and returns their entities.
    fn unlink_empty(&mut self) -> Vec<Entity> {
        let mut shrunk = take(&mut self.entities.shrunk);
        shrunk.retain(|&object| !self.storages.iter().any(|storage| storage.has(object)));
        shrunk
            .iter()
            .filter_map(|&object| self.entities.by_object.swap_remove(object))
            .collect()
    }

    /// Clears the game out of the world.
    pub(super) fn dismantle(mut self, world: &mut World) {
        for &entity in self.entities.by_object.values() {
            despawn(world, entity);
        }
        for storage in &mut self.storages {
            storage.reset(world);
        }
        world.insert_resource(Removals::default());
    }
}

fn show_owner(world: &mut World, entity: Entity, owner: Option<PlayerId>, me: PlayerId) {
    if world.get(entity).copied() == owner.map(Owner) {
        return;
    }
    if owner != Some(me) {
        edit(world, entity, |entity| _ = entity.remove::<Mine>());
    }
    edit(world, entity, |entity| {
        match owner {
            Some(owner) if owner == me => entity.insert((Owner(owner), Mine)),
            Some(owner) => entity.insert(Owner(owner)),
            None => entity.remove::<Owner>(),
        };
    });
}

/// Despawns a placeholder, once its synced children are safe under the level's own entity.
fn replace(world: &mut World, stand_in: Entity, entity: Entity) {
    let children = world.get::<Children>(stand_in).map(|it| it.to_vec());
    for child in children.into_iter().flatten() {
        if child != entity
            && world.get::<SyncId>(child).is_some()
            && world.get_entity(entity).is_ok()
        {
            world.entity_mut(child).insert(ChildOf(entity));
        }
    }
    despawn(world, stand_in);
}
