use std::{any::Any, mem};

use bevy_ecs::{change_detection::Tick, entity::EntityHashSet, prelude::*};
use torchpass::{
    ObjectId,
    engine::{Handles, LiveRow, Rows, Slot},
};

use super::{
    Found, Placing, Stage, Storage, Syncable, Values,
    presence::{Place, Presence, index},
    take,
};
use crate::{
    components::{Mine, SyncId, Synced},
    entities::ObjectEntities,
    mirror::{Mirror, Whose},
    parcel::{Chute, Parcel},
    queries::{Watch, query_all, since},
    removals::Removals,
    warnings::{Mistake, Warnings},
};

/// Few enough to stay in the processor's cache until each of their fields is written.
const BATCH: usize = 128;

type Value<T> = (Entity, &'static SyncId, Ref<'static, T>);
type UnsyncedChild<T> = (With<T>, Without<Synced>, Without<SyncId>);

pub(crate) struct ComponentStorage<T: Component> {
    name: &'static str,
    presence: Presence,
    /// To be inserted, when the world settles.
    staged: Vec<Option<T>>,
    /// The rows of the last values in `staged`, until the session fills them in, as it does next.
    unfilled: Vec<Slot>,
    /// To be removed before that.
    leaving: Vec<Entity>,
    /// A level's entities, which lose the component unless the session has placed it by then.
    unplaced: Vec<Entity>,
    /// Placed entities that were given back their value as they left the view. The session has only a default to return.
    parked: EntityHashSet,
    chute: Chute<T>,
    mirror: Option<Box<dyn Mirror<T>>>,
    /// To be passed to the mirror.
    written: Vec<Entity>,
    all: QueryState<Value<T>>,
    changed: Watch<Value<T>, Changed<T>>,
    mine_changed: Watch<Value<T>, (Changed<T>, With<Mine>)>,
    /// `None` for a type that local children have as a matter of course.
    on_children: Option<QueryState<(Entity, &'static ChildOf), UnsyncedChild<T>>>,
}

/// Swaps the entity's `T` for the default, without marking it as changed.
fn lift<T: Syncable>(world: &mut World, entity: Entity) -> Option<T> {
    Some(mem::take(
        world.get_mut::<T>(entity)?.bypass_change_detection(),
    ))
}

impl<T: Syncable> ComponentStorage<T> {
    /// `is_games_own` unless it is one of Bevy's, or a mirror.
    pub(crate) fn new(
        world: &mut World,
        name: &'static str,
        is_games_own: bool,
        mirror: Option<Box<dyn Mirror<T>>>,
    ) -> Self {
        let now = world.increment_change_tick();
        Self {
            name,
            presence: Presence::default(),
            staged: Vec::new(),
            unfilled: Vec::new(),
            leaving: Vec::new(),
            unplaced: Vec::new(),
            parked: EntityHashSet::new(),
            chute: Parcel::chute(world),
            mirror,
            written: Vec::new(),
            all: query_all(world),
            changed: (query_all(world), now),
            mine_changed: (query_all(world), now),
            on_children: is_games_own.then(|| query_all(world)),
        }
    }

    fn value<'a>(&'a self, world: &'a World, entity: Entity) -> Option<&'a dyn Any> {
        match self.presence.place(entity) {
            Place::Nowhere => None,
            Place::OnEntity => Some(world.get::<T>(entity)?),
            Place::Staged(index) => Some(self.staged[index as usize].as_ref()?),
        }
    }

    fn note_written(&mut self, entity: Entity) {
        if self.mirror.is_some() {
            self.written.push(entity);
        }
    }

    #[inline]
    fn update_on(
        &mut self,
        world: &mut World,
        entity: Entity,
        object: impl FnOnce() -> ObjectId,
        write: impl FnOnce(&mut dyn Any) -> bool,
    ) {
        let cell = self.presence.cell(entity);
        if let Place::Staged(index) = cell.place {
            self.staged[index as usize].as_mut().map(|it| write(it));
            return;
        }
        let Some(mut value) = world
            .get_mut::<T>(entity)
            .filter(|_| cell.place == Place::OnEntity)
        else {
            return;
        };
        let is_edited = value.last_changed() != cell.known;
        if write(value.bypass_change_detection()) {
            value.set_changed();
            cell.known = value.last_changed();
            self.note_written(entity);
            if is_edited {
                self.presence.touch(entity, object());
            }
        }
    }

    #[cold]
    fn look_up(&mut self, entities: &ObjectEntities, slot: Slot, rows: Rows<'_>) -> Option<Entity> {
        let entity = entities
            .entity(rows.object(slot))
            .filter(|&it| self.has(it))?;
        self.presence.learn_slot(slot, entity);
        Some(entity)
    }

    #[inline]
    fn stage(&mut self, entities: &mut ObjectEntities, entity: Entity, value: T) {
        self.presence
            .set(entity, Place::Staged(index(self.staged.len())));
        self.staged.push(Some(value));
        self.unfilled.clear();
        entities.expect_delivery(entity);
    }

    /// Writes over the component that the entity has, listed or not. Gives `value` back if it has none.
    fn overwrite(&mut self, world: &mut World, entity: Entity, value: T) -> Option<T> {
        let Some(mut place) = world.get_mut::<T>(entity) else {
            return Some(value);
        };
        *place = value;
        self.presence.cell(entity).known = place.last_changed();
        self.presence.set(entity, Place::OnEntity);
        self.note_written(entity);
        None
    }

    fn put(&mut self, stage: Stage<'_>, entity: Entity, value: T) {
        let value = match self.presence.place(entity) {
            Place::OnEntity => self.overwrite(stage.world, entity, value),
            Place::Staged(index) => return self.staged[index as usize] = Some(value),
            Place::Nowhere => Some(value),
        };
        if let Some(value) = value {
            self.stage(stage.entities, entity, value);
        }
    }

    /// Takes the value, and leaves a default in the world if it was there.
    fn unlist(&mut self, world: &mut World, entity: Entity) -> Option<T> {
        match self.presence.set(entity, Place::Nowhere) {
            Place::Nowhere => None,
            Place::OnEntity => Some(lift(world, entity).unwrap_or_default()),
            Place::Staged(index) => self.staged[index as usize].take(),
        }
    }

    fn list(&mut self, entity: Entity, object: ObjectId, changed: Tick) {
        self.presence.set(entity, Place::OnEntity);
        self.presence.cell(entity).known = changed;
        self.presence.touch(entity, object);
    }

    /// Writes the rows whose values were staged last, which need no looking up.
    fn fill(&mut self, slots: &[Slot], write: &mut dyn FnMut(&mut [LiveRow<'_>]) -> bool) {
        let first = self.staged.len() - slots.len();
        let batches = self.staged[first..].chunks_mut(BATCH);
        let mut rows = Vec::with_capacity(BATCH);
        for (values, slots) in batches.zip(slots.chunks(BATCH)) {
            let pairs = slots.iter().zip(values);
            rows.clear();
            rows.extend(pairs.filter_map(|(&slot, it)| Some((slot, it.as_mut()? as &mut dyn Any))));
            write(&mut rows);
        }
    }
}

impl<T: Syncable> Storage for ComponentStorage<T> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn get<'a>(
        &'a self,
        world: &'a World,
        entities: &ObjectEntities,
        object: ObjectId,
    ) -> Option<&'a dyn Any> {
        self.value(world, entities.entity(object)?)
    }

    fn get_mut<'a>(&'a mut self, stage: Stage<'a>, object: ObjectId) -> Option<&'a mut dyn Any> {
        let entity = stage.entities.entity(object).filter(|&it| self.has(it))?;
        self.presence.touch(entity, object);
        if let Place::Staged(index) = self.presence.place(entity) {
            return Some(self.staged[index as usize].as_mut()?);
        }
        self.note_written(entity);
        self.presence.cell(entity).known = stage.world.change_tick();
        Some(stage.world.get_mut::<T>(entity)?.into_inner())
    }

    fn update(
        &mut self,
        stage: Stage<'_>,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    ) {
        if let Some(entity) = stage.entities.entity(object) {
            self.update_on(stage.world, entity, || object, write);
        }
    }

    fn update_rows(
        &mut self,
        Stage { world, entities }: Stage<'_>,
        rows: Rows<'_>,
        write: &mut dyn FnMut(&mut [LiveRow<'_>]) -> bool,
    ) {
        if mem::take(&mut self.unfilled) == rows.slots() {
            return self.fill(rows.slots(), write);
        }
        let mut found = Vec::with_capacity(BATCH);
        for slots in rows.slots().chunks(BATCH) {
            // In a loop of their own, the look-ups wait for memory together.
            found.clear();
            for &slot in slots {
                let known = self.presence.in_slot(slot);
                debug_assert!(
                    known.is_none_or(|it| entities.object(it) == Some(rows.object(slot)))
                );
                found.extend(
                    known
                        .or_else(|| self.look_up(entities, slot, rows))
                        .map(|it| (slot, it)),
                );
            }
            for &(slot, entity) in &found {
                let object = || rows.object(slot);
                self.update_on(world, entity, object, |live| write(&mut [(slot, live)]));
            }
        }
    }

    fn forget_slots(&mut self) {
        self.presence.forget_slots();
    }

    fn insert(
        &mut self,
        mut stage: Stage<'_>,
        object: ObjectId,
        value: Option<&mut dyn Any>,
        handles: &mut Handles,
    ) {
        let (entity, is_touch) = (stage.entity_or_spawn(object, handles), value.is_some());
        let is_back = object.is_placed() && self.parked.remove(&entity);
        let kept = is_back.then(|| lift(stage.world, entity)).flatten();
        let value = kept.or_else(|| value.map(take)).unwrap_or_default();
        self.put(stage, entity, value);
        if is_touch {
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
        let (mut added, first) = (Vec::with_capacity(pairs.len()), self.staged.len());
        self.presence.reserve(pairs.len());
        for (entity, &slot) in pairs {
            if self
                .presence
                .add(entity, Place::Staged(index(first + added.len())))
            {
                stage.entities.expect_delivery(entity);
                added.push(slot);
            }
            self.presence.learn_slot(slot, entity);
        }
        self.staged
            .resize_with(first + added.len(), || Some(T::default()));
        self.unfilled.clone_from(&added);
        added
    }

    fn remove(&mut self, stage: Stage<'_>, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        let entity = stage.entities.entity(object)?;
        let value = self.unlist(stage.world, entity)?;
        self.touch(object);
        self.leaving.push(entity);
        stage.entities.shrunk.push(entity);
        Some(Box::new(value))
    }

    fn give_back(&mut self, stage: Stage<'_>, object: ObjectId, value: &mut dyn Any) {
        let is_leaving = |&entity: &Entity| self.presence.place(entity) != Place::OnEntity;
        let entity = stage.entities.entity(object).filter(is_leaving);
        if let Some(mut place) = entity.and_then(|entity| stage.world.get_mut::<T>(entity)) {
            *place.bypass_change_detection() = take(value);
            if object.is_placed() && stage.entities.left_view.contains(&object) {
                self.parked.extend(entity);
            }
        }
    }

    fn iter<'a>(&'a self, world: &'a World, entities: &'a ObjectEntities) -> Values<'a> {
        let members = self.presence.members();
        Box::new(members.filter_map(|it| Some((entities.object(it)?, self.value(world, it)?))))
    }

    fn drain_touched(&mut self, out: &mut Vec<ObjectId>) {
        self.presence.drain_touched(out);
    }

    fn refresh(&mut self, world: &mut World, whose: Whose, warnings: &mut Warnings) {
        if let Some(mirror) = &mut self.mirror {
            mirror.add_missing(world, whose == Whose::Everyones, warnings);
            mirror.read(world, whose, warnings);
        }
        if let Some(query) = &mut self.on_children
            && !warnings.has_warned(Mistake::OnUnsyncedChild, self.name)
            && let Some((child, _)) = query
                .iter(world)
                .find(|(_, it)| world.get::<Synced>(it.parent()).is_some())
        {
            warnings.warn(Mistake::OnUnsyncedChild, self.name, child);
        }
    }

    fn look_for_changes(&mut self, world: &mut World, whose: Whose) {
        let presence = &mut self.presence;
        let note = |(entity, &SyncId(object), value): (Entity, &SyncId, Ref<T>)| {
            let cell = presence.cell(entity);
            if cell.place == Place::OnEntity
                && mem::replace(&mut cell.known, value.last_changed()) != value.last_changed()
            {
                presence.touch(entity, object);
            }
        };
        match (whose, &mut self.changed, &mut self.mine_changed) {
            (Whose::Everyones, (query, looked), _) => {
                since(looked, world, |world| query.iter(world).for_each(note));
            }
            (Whose::Mine, _, (query, looked)) => {
                since(looked, world, |world| query.iter(world).for_each(note));
            }
        }
    }

    fn look_for_local_edits(&mut self, world: &mut World, warnings: &mut Warnings) {
        if let Some(mirror) = &mut self.mirror {
            mirror.read(world, Whose::Everyones, warnings);
        }
        self.look_for_changes(world, Whose::Everyones);
    }

    fn look_for_edits(
        &mut self,
        Stage { world, entities }: Stage<'_>,
        is_host: bool,
        warnings: &mut Warnings,
        found: &mut Vec<Found>,
    ) {
        // Counting takes a step for each archetype, and not for each entity.
        if self.all.iter(world).len() == self.presence.count_on_entities() {
            return;
        }
        let unlisted = self
            .all
            .iter(world)
            .filter(|it| self.presence.place(it.0) == Place::Nowhere);
        let unlisted =
            unlisted.map(|(entity, _, value)| (entity, value.added(), value.last_changed()));
        for (entity, added, changed) in Vec::from_iter(unlisted) {
            let Some(object) = entities.object(entity) else {
                continue;
            };
            if !is_host && !object.is_local() {
                if entities.was_delivered_at(entity, added) {
                    // Bevy added it with a component that requires it. The host has none.
                    self.leaving.push(entity);
                    continue;
                }
                warnings.warn(Mistake::InsertedOnClient, self.name, entity);
            }
            self.list(entity, object, changed);
            found.push(Found::Added(object, added));
        }
    }

    fn forget(&mut self, entity: Entity) -> bool {
        self.presence.set(entity, Place::Nowhere) != Place::Nowhere
    }

    fn touch(&mut self, object: ObjectId) {
        self.presence.touch_object(object);
    }

    fn adopt(&mut self, world: &World, object: ObjectId, entity: Entity) -> Option<Tick> {
        let ticks = world.get_entity(entity).ok()?.get_change_ticks::<T>()?;
        self.list(entity, object, ticks.changed);
        Some(ticks.added)
    }

    fn is_games_on(&self, world: &World, entity: Entity) -> bool {
        self.mirror.is_none() && world.get::<T>(entity).is_some()
    }

    fn take_unlisted(&mut self, world: &mut World, entity: Entity) -> Option<Box<dyn Any>> {
        Some(Box::new(lift::<T>(world, entity)?))
    }

    fn move_to(
        &mut self,
        stage: Stage<'_>,
        stand_in: Option<Entity>,
        entity: Entity,
    ) -> Option<Placing> {
        let from_level = lift::<T>(stage.world, entity);
        let from_host = stand_in.and_then(|it| self.unlist(stage.world, it));
        if let Some(value) = from_host.and_then(|it| self.overwrite(stage.world, entity, it)) {
            self.stage(stage.entities, entity, value);
        }
        let from_level = from_level?;
        // It stays only if placing it succeeds: the host may have taken it off.
        self.unplaced.push(entity);
        Some(Box::new(move |cx, name| _ = cx.place(name, from_level)))
    }

    fn has(&self, entity: Entity) -> bool {
        self.presence.place(entity) != Place::Nowhere
    }

    fn review(&mut self, world: &World, entity: Entity) {
        self.parked.remove(&entity);
        self.unplaced.extend(world.get::<T>(entity).map(|_| entity));
    }

    fn forget_parked(&mut self) {
        self.parked.clear();
    }

    fn settle_removals(&mut self, world: &mut World, doomed: &EntityHashSet) {
        for entity in self.unplaced.drain(..) {
            if self.presence.place(entity) == Place::Nowhere {
                self.leaving.push(entity);
            }
        }
        for entity in self.leaving.drain(..).filter(|it| !doomed.contains(it)) {
            if let Some(mirror) = &mut self.mirror {
                mirror.remove(world, entity);
            }
            Removals::remove_unseen::<T>(world, entity);
        }
    }

    fn has_arrivals(&self) -> bool {
        !self.staged.is_empty()
    }

    fn pack(&mut self, world: &mut World, entity: Entity, is_bare: bool, parcel: &mut Parcel) {
        let Place::Staged(index) = self.presence.place(entity) else {
            return;
        };
        let mut value = self.staged[index as usize].take();
        if !is_bare {
            value = value.and_then(|it| self.overwrite(world, entity, it));
        }
        let Some(value) = value else {
            return;
        };
        if let Some(mirror) = &mut self.mirror {
            mirror.pack(world, entity, &value, parcel);
            self.written.push(entity);
        }
        parcel.pack(&self.chute, value);
        // Only on a new entity is an observer's write sure to have another tick than the insertion.
        let now = world.change_tick().get();
        self.presence
            .unstage(entity, Tick::new(now.wrapping_sub(u32::from(!is_bare))));
    }

    fn settle_writes(
        &mut self,
        Stage { world, entities }: Stage<'_>,
        doomed: &EntityHashSet,
        is_host: bool,
    ) {
        (self.staged, self.unfilled) = Default::default();
        if let Some(mirror) = &mut self.mirror {
            // Each field that changed listed its entity.
            self.written
                .sort_unstable_by_key(|entity| entity.index_u32());
            self.written.dedup();
            self.written
                .retain(|&it| !doomed.contains(&it) && entities.object(it).is_some());
            mirror.write(world, &self.written, is_host);
            self.written.clear();
        }
    }

    fn added(&self, world: &World, entity: Entity) -> Option<Tick> {
        Some(
            world
                .get_entity(entity)
                .ok()?
                .get_change_ticks::<T>()?
                .added,
        )
    }

    fn set_added(&mut self, world: &mut World, entity: Entity, tick: Tick) {
        if let Some(mut value) = world.get_mut::<T>(entity) {
            let cell = self.presence.cell(entity);
            if cell.known == value.last_changed() {
                cell.known = tick;
            }
            value.set_last_added(tick);
        }
        if let Some(mirror) = &mut self.mirror {
            mirror.restamp(world, entity, Some(tick));
        }
    }

    fn repeat_changes(&mut self, world: &mut World, tick: Tick) {
        let changed = |world: &mut World| Vec::from_iter(self.changed.0.iter(world).map(|it| it.0));
        for entity in world.last_change_tick_scope(tick, changed) {
            if let Some(mut value) = world.get_mut::<T>(entity) {
                let cell = self.presence.cell(entity);
                let is_known = cell.known == value.last_changed();
                value.set_changed();
                if is_known {
                    cell.known = value.last_changed();
                }
            }
            if let Some(mirror) = &mut self.mirror {
                mirror.restamp(world, entity, None);
            }
        }
    }
}
