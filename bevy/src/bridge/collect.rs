//! The first part of a run of the driver: what the game's systems have marked, changed and removed.

use std::any::TypeId;

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use torchpass::{Driver, ObjectId};

use super::{
    storage::StructuralChanges,
    store::{Bridge, WorldStore},
};
use crate::{Placed, SyncId, components::Anchor};

type Linked<'w, 's> = Query<'w, 's, &'static SyncId, Allow<Disabled>>;

/// Since the driver last ran. It includes the plugin's own, which the storages no longer list.
#[derive(Resource, Default)]
pub(crate) struct Removals(Vec<Removal>);

struct Removal {
    object: ObjectId,
    entity: Entity,
    /// `None` if the whole entity was despawned or unmarked.
    component: Option<TypeId>,
}

impl Removals {
    fn note(&mut self, linked: &Linked, entity: Entity, component: Option<TypeId>) {
        if let Ok(&SyncId(object)) = linked.get(entity) {
            self.0.push(Removal {
                object,
                entity,
                component,
            });
        }
    }

    /// For an entity that an observer despawned before it could be given its id.
    pub(super) fn note_lost(&mut self, object: ObjectId, entity: Entity) {
        self.0.push(Removal {
            object,
            entity,
            component: None,
        });
    }
}

pub(crate) fn note_removal<T: Component>(
    removal: On<Remove, T>,
    linked: Linked,
    removals: Option<ResMut<Removals>>,
) {
    if let Some(mut removals) = removals {
        removals.note(&linked, removal.entity, Some(TypeId::of::<T>()));
    }
}

pub(super) fn note_unlinking(
    removal: On<Remove, SyncId>,
    linked: Linked,
    mut removals: ResMut<Removals>,
) {
    removals.note(&linked, removal.entity, None);
}

impl Bridge {
    /// Adds the plugin's own components. That may fire observers, so the driver is still at home.
    pub(super) fn refresh(&mut self, world: &mut World) {
        for storage in &mut self.storages {
            storage.refresh(world);
        }
        for entity in Vec::from_iter(self.newcomers.iter(world)) {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert_if_new(Anchor);
            }
        }
    }
}

impl WorldStore<'_> {
    pub(super) fn collect(&mut self, driver: &mut Driver) {
        if driver.context(self).is_none() {
            return;
        }
        let mut changes = StructuralChanges::default();
        self.collect_removals(&mut changes);
        let Bridge {
            storages,
            order,
            seen,
            ..
        } = &mut *self.bridge;
        self.world.last_change_tick_scope(*seen, |world| {
            for &ty in &*order {
                storages[ty.index()].collect(world, ty, driver.is_host(), &mut changes);
            }
        });

        let (mut spawned, mut placed) = (Vec::new(), Vec::new());
        for entity in Vec::from_iter(self.bridge.newcomers.iter(self.world)) {
            if let Some(name) = self.world.get::<Placed>(entity) {
                placed.push((entity, name.clone()));
            } else if let Some(object) = driver.make_id() {
                self.adopt(object, entity, &mut changes);
                spawned.push((object, entity));
            } else {
                tracing::warn!("{entity} stays local: only the host can spawn a `Synced` entity");
                self.bridge.entities.refused.push(entity);
            }
        }
        if let Some(mut cx) = driver.context(self) {
            for (object, entity) in spawned {
                cx.bind_handle(object, entity);
            }
        }
        driver.absorb(self, changes.removed, changes.added);
        for (entity, placed) in &placed {
            self.place(driver, *entity, placed.name());
        }
        if !placed.is_empty() {
            driver.follow_handles(self);
        }
    }

    fn collect_removals(&mut self, changes: &mut StructuralChanges) {
        let Bridge {
            storages,
            indices,
            order,
            entities,
            ..
        } = &mut *self.bridge;
        for Removal {
            object,
            entity,
            component,
        } in self.world.resource_mut::<Removals>().0.drain(..)
        {
            if entities.entity(object) != Some(entity) {
                continue;
            }
            let types = match component {
                // A type that was registered after this game began has no index.
                Some(id) => indices.get(&id).map_or(&[][..], std::slice::from_ref),
                None => order,
            };
            for &ty in types {
                let blank = storages[ty.index()].forget(object);
                changes
                    .removed
                    .extend(blank.map(|blank| (ty, object, blank)));
            }
            match component {
                Some(_) => entities.shrunk.push(object),
                None => _ = entities.by_object.swap_remove(object),
            }
        }
    }

    fn adopt(&mut self, object: ObjectId, entity: Entity, changes: &mut StructuralChanges) {
        let Bridge {
            storages,
            order,
            entities,
            ..
        } = &mut *self.bridge;
        entities.link(object, entity);
        for &ty in &*order {
            if storages[ty.index()].adopt(self.world, object, entity) {
                changes.added.push((ty, object));
            }
        }
    }

    /// Makes a level's entity stand for the placed object. If the host's word came first, another
    /// entity has stood in for it, and its synced values move over.
    fn place(&mut self, driver: &mut Driver, entity: Entity, name: &str) {
        let Some(object) = driver.context(self).map(|cx| cx.placed::<()>(name).id()) else {
            return;
        };
        let Bridge {
            storages,
            order,
            entities,
            ..
        } = &mut *self.bridge;
        if entities
            .entity(object)
            .is_some_and(|it| self.world.get::<Placed>(it).is_some())
        {
            tracing::warn!("{entity} stays local: another entity is already `Placed` as {name:?}");
            return entities.refused.push(entity);
        }
        let placings = order
            .iter()
            .filter_map(|ty| storages[ty.index()].move_to(self.world, object, entity));
        let placings = Vec::from_iter(placings);
        let stand_in = entities.link(object, entity);
        entities
            .replaced
            .extend(stand_in.map(|stand_in| (stand_in, entity)));
        entities.shrunk.push(object);

        let Some(mut cx) = driver.context(self) else {
            return;
        };
        if cx.exists(object) {
            cx.bind_handle(object, entity);
        }
        for place in placings {
            place(&mut cx, name);
        }
    }
}
