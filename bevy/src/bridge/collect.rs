//! The first part of a run: what the game has marked, added and removed since the last.

use std::mem;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use torchpass::{
    ObjectId,
    engine::{Edit, Runner},
};

use super::store::{Tables, WorldStore};
use crate::{
    components::{Placed, SyncId, Synced},
    mirror::Whose,
    queries::query_all,
    removals::{Removal, Removals},
    storage::{Found, Stage},
    templates::Templates,
    warnings::Mistake,
};

/// What has been collected, and is yet to be followed up.
pub(super) struct Collector {
    /// Marked entities that are not objects yet.
    newcomers: QueryState<Entity, (With<Synced>, Without<SyncId>)>,
    /// Removals, and what was added after them. They wait for the calls that were sent before.
    edits: Vec<Edit>,
    /// Entities that lose their markers, since they are no longer synced or never could be.
    pub(super) refused: Vec<Entity>,
    /// Those that a replay has spawned again. The first of each stays, and these go.
    pub(super) doubles: Vec<Entity>,
    /// A level's entities, each with the one that stood in for it.
    pub(super) placed: Vec<(ObjectId, Entity, Option<Entity>)>,
}

impl Collector {
    pub(super) fn new(world: &mut World) -> Self {
        Self {
            newcomers: query_all(world),
            edits: Vec::new(),
            refused: Vec::new(),
            doubles: Vec::new(),
            placed: Vec::new(),
        }
    }

    pub(super) fn has_newcomers(&mut self, world: &World) -> bool {
        self.newcomers.iter(world).next().is_some()
    }

    pub(super) fn has_removals(&self, world: &World) -> bool {
        let removals = world.resource::<Removals>();
        !(self.edits.is_empty() && removals.components.is_empty() && removals.unmarked.is_empty())
    }

    /// Puts back the markers that `retain` or `clear` took, or a client. Observers may run.
    pub(super) fn restore_markers(world: &mut World, tables: &mut Tables, is_host: bool) {
        for entity in world.resource::<Removals>().unmarked.clone() {
            let (Some(object), Ok(mut marked)) =
                (tables.entities.object(entity), world.get_entity_mut(entity))
            else {
                continue;
            };
            let is_unmarked =
                marked.contains::<SyncId>() && !marked.contains::<Synced>() && !object.is_local();
            if is_unmarked && is_host {
                continue;
            } else if is_unmarked {
                tables
                    .warnings
                    .warn(Mistake::RemovedOnClient, "Synced", entity);
            }
            tables.entities.expect_delivery(entity);
            match object.is_local() {
                true => marked.insert_if_new(SyncId(object)),
                false => marked.insert_if_new((SyncId(object), Synced)),
            };
        }
    }

    /// Takes what the game has removed out of the tables, before a new entity can reuse an index.
    pub(super) fn take_removals(
        &mut self,
        store: &mut WorldStore<'_>,
        runner: &mut Runner,
        is_steady: bool,
    ) {
        let WorldStore { world, tables } = store;
        let removals = mem::take(&mut *world.resource_mut::<Removals>());
        let (is_host, mut short_lived) = (runner.is_host(), EntityHashMap::new());
        let first = self.edits.len();
        let is_put_back = is_steady && !is_host && !runner.is_leaving();

        let warns = |object: ObjectId| is_put_back && !object.is_local();
        for Removal {
            entity,
            component,
            value,
            is_stray,
        } in removals.components
        {
            let Some(ty) = tables.index(component).filter(|_| !(is_stray && is_host)) else {
                continue;
            };
            if let Some(object) = tables.entities.object(entity) {
                if tables.storage(ty).forget(entity) {
                    self.edits.push(Edit::Removed(ty, object, value));
                    tables.entities.shrunk.push(entity);
                    if warns(object) && world.get_entity(entity).is_ok() {
                        let name = tables.storage(ty).name();
                        tables.warnings.warn(Mistake::RemovedOnClient, name, entity);
                    }
                }
            } else if removals.addressed.contains(&entity)
                && let Some(object) = *short_lived
                    .entry(entity)
                    .or_insert_with(|| runner.adopt(entity))
            {
                self.edits.insert(first, Edit::Added(ty, object));
                self.edits.push(Edit::Removed(ty, object, value));
            }
        }
        for entity in removals.unmarked {
            let is_lost = |object: &ObjectId| match world.get_entity(entity) {
                Ok(entity) => is_host && !entity.contains::<Synced>() && !object.is_local(),
                Err(_) => true,
            };
            let Some(object) = tables.entities.object(entity).filter(is_lost) else {
                continue;
            };
            for (ty, storage) in &mut tables.storages {
                if storage.forget(entity) {
                    self.edits.push(Edit::Removed(*ty, object, None));
                    if warns(object) {
                        tables
                            .warnings
                            .warn(Mistake::RemovedOnClient, "Synced", entity);
                    }
                }
            }
            tables.entities.unlink(entity);
            self.refused
                .extend(world.get_entity(entity).is_ok().then_some(entity));
        }
    }

    /// Lists what the game has added to synced entities, and touches the values of `whose` it has changed.
    pub(super) fn look(&mut self, store: &mut WorldStore<'_>, is_host: bool, whose: Option<Whose>) {
        let WorldStore { world, tables } = store;
        let Tables {
            storages,
            entities,
            warnings,
            additions,
            ..
        } = tables;
        let mut found = Vec::new();
        for (ty, storage) in storages {
            storage.look_for_edits(Stage { world, entities }, is_host, warnings, &mut found);
            self.edits.extend(found.drain(..).map(|found| match found {
                Found::Added(object, added) => {
                    additions.note(added, object, ty.index());
                    Edit::Added(*ty, object)
                }
                Found::Removed(object) => Edit::Removed(*ty, object, None),
            }));
            if let Some(whose) = whose {
                storage.look_for_changes(world, whose);
            }
        }
    }

    /// Makes objects of newly marked entities, and runs their hooks.
    pub(super) fn adopt(
        &mut self,
        store: &mut WorldStore<'_>,
        runner: &mut Runner,
        templates: &Templates,
    ) {
        let (mut added, mut placed) = (Vec::new(), Vec::new());
        for entity in Vec::from_iter(self.newcomers.iter(store.world)) {
            if store.tables.entities.object(entity).is_some() {
                continue;
            } else if let Some(name) = store.world.get::<Placed>(entity) {
                placed.push((entity, name.clone()));
            } else if let Some(object) = self.name(store, runner, entity) {
                let Tables {
                    storages,
                    entities,
                    additions,
                    ..
                } = store.tables;
                entities.link(object, entity);
                for (ty, storage) in storages {
                    if let Some(tick) = storage.adopt(store.world, object, entity) {
                        additions.note(tick, object, ty.index());
                        added.push(Edit::Added(*ty, object));
                    }
                }
                store.tables.own_arrivals.insert(entity);
            } else {
                if self.doubles.last() != Some(&entity) {
                    store
                        .tables
                        .warnings
                        .warn(Mistake::SpawnedOnClient, "", entity);
                }
                self.refused.push(entity);
            }
        }
        runner.apply(store, added);
        for (entity, name) in &placed {
            self.place(store, runner, templates, *entity, name.name());
        }
        if !placed.is_empty() {
            runner.flush(store);
        }
    }

    /// The object that a marked entity is to be, if it can be one.
    fn name(
        &mut self,
        store: &mut WorldStore<'_>,
        runner: &mut Runner,
        entity: Entity,
    ) -> Option<ObjectId> {
        if runner.step().is_none() {
            return runner.adopt(entity);
        }
        let storages = store
            .tables
            .storages
            .iter()
            .filter(|(_, it)| it.is_games_on(store.world, entity));
        let types = Vec::from_iter(storages.map(|&(ty, _)| ty));
        let object = runner.adopt_in_step(store, entity, &types)?;
        if store.tables.entities.entity(object).is_none() {
            return Some(object);
        }
        for ty in types {
            if let Some(value) = store.tables.storage(ty).take_unlisted(store.world, entity) {
                runner.respawn(store, (ty, object), &*value);
            }
        }
        self.doubles.push(entity);
        None
    }

    /// Tells the session of the removals, and of what was added to entities that it knew.
    pub(super) fn apply_edits(&mut self, store: &mut WorldStore<'_>, runner: &mut Runner) {
        for edit in &self.edits {
            if let &Edit::Removed(ty, object, _) = edit {
                store.tables.storage(ty).touch(object);
            }
        }
        runner.apply(store, mem::take(&mut self.edits));
    }

    /// Makes a level's entity stand for the placed object. If the host's word came first, another
    /// entity has stood in for it, and its synced values move over.
    fn place(
        &mut self,
        store: &mut WorldStore<'_>,
        runner: &mut Runner,
        templates: &Templates,
        entity: Entity,
        name: &str,
    ) {
        let Some(object) = runner.context(store).map(|cx| cx.placed::<()>(name).id()) else {
            return;
        };
        let WorldStore { world, tables } = store;
        let Tables {
            storages,
            entities,
            warnings,
            ..
        } = tables;
        let stand_in = entities.entity(object);
        let earlier = stand_in.or(entities.parked.get(&object).copied());
        if earlier.is_some_and(|it| world.get::<Placed>(it).is_some()) {
            warnings.warn(Mistake::PlacedTwice, "", format_args!("{name:?}"));
            return self.refused.push(entity);
        } else if stand_in.is_none() && templates.name(object).is_some() {
            warnings.warn(Mistake::PlacedAgain, "", format_args!("{name:?}"));
        }
        entities.link(object, entity);
        entities.shrunk.push(entity);
        let storages = storages.iter_mut();
        let placings =
            storages.filter_map(|(_, it)| it.move_to(Stage { world, entities }, stand_in, entity));
        let placings = Vec::from_iter(placings);
        self.placed.push((object, entity, stand_in));

        let Some(mut cx) = runner.context(store) else {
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
