use std::{any::Any, mem};

use bevy_ecs::{entity::EntityHashSet, entity_disabling::Disabled, prelude::*};
use torchpass::{
    __private::{ByObject, LiveRow, Rows, TypeIndex},
    ObjectId,
};

use super::{ObjectEntities, Placing, Storage, StructuralChanges, Syncable, Values, take};
use crate::{SyncId, mirror::Mirror};

type Changes<T> = QueryState<(Entity, &'static SyncId), (Changed<T>, Allow<Disabled>)>;

pub(crate) struct ComponentStorage<T: Component> {
    rows: ByObject<Row<T>>,
    touched: Vec<ObjectId>,
    changes: Changes<T>,
    mirror: Option<Box<dyn Mirror>>,
    /// To be inserted, when the world settles.
    staged: Vec<ObjectId>,
    /// To be removed then, unless the object has the component again.
    leaving: Vec<(ObjectId, Entity)>,
    /// To be passed to the mirror then.
    written: Vec<Entity>,
}

struct Row<T> {
    entity: Entity,
    /// The value, until it is on the entity.
    staged: Option<Box<T>>,
    is_touched: bool,
}

impl<T: Syncable> Row<T> {
    fn on(entity: Entity) -> Self {
        Self {
            entity,
            staged: None,
            is_touched: false,
        }
    }

    fn get<'a>(&'a self, world: &'a World) -> Option<&'a dyn Any> {
        Some(
            self.staged
                .as_deref()
                .or_else(|| world.get::<T>(self.entity))?,
        )
    }

    fn touch(&mut self, object: ObjectId, touched: &mut Vec<ObjectId>) {
        if !mem::replace(&mut self.is_touched, true) {
            touched.push(object);
        }
    }
}

/// Swaps the entity's `T` for the default, without marking it as changed.
fn lift<T: Syncable>(world: &mut World, entity: Entity) -> Option<T> {
    Some(mem::take(
        world.get_mut::<T>(entity)?.bypass_change_detection(),
    ))
}

impl<T: Syncable> ComponentStorage<T> {
    pub(crate) fn new(world: &mut World, mirror: Option<Box<dyn Mirror>>) -> Self {
        Self {
            rows: ByObject::default(),
            touched: Vec::new(),
            changes: world.query_filtered(),
            mirror,
            staged: Vec::new(),
            leaving: Vec::new(),
            written: Vec::new(),
        }
    }

    /// Lists the entity's component as touched, and says whether it is new to the storage.
    fn touch(
        rows: &mut ByObject<Row<T>>,
        touched: &mut Vec<ObjectId>,
        object: ObjectId,
        entity: Entity,
    ) -> bool {
        let (place, is_new) = rows.enlist(object, Row::on(entity));
        rows.values_mut()[place].touch(object, touched);
        is_new
    }

    fn unlist(&mut self, object: ObjectId) -> Option<Row<T>> {
        let mut row = self.rows.swap_remove(object)?;
        row.touch(object, &mut self.touched);
        Some(row)
    }

    fn update_at(
        &mut self,
        world: &mut World,
        place: usize,
        write: impl FnOnce(&mut dyn Any) -> bool,
    ) {
        let row = &mut self.rows.values_mut()[place];
        if let Some(staged) = &mut row.staged {
            write(&mut **staged);
        } else if let Some(mut value) = world.get_mut::<T>(row.entity)
            && write(value.bypass_change_detection())
        {
            value.set_changed();
            self.written.push(row.entity);
        }
    }

    fn put(&mut self, world: &mut World, object: ObjectId, entity: Entity, value: T) {
        let (place, _) = self.rows.enlist(object, Row::on(entity));
        let row = &mut self.rows.values_mut()[place];
        (row.entity, row.staged) = (entity, None);
        if let Some(mut place) = world.get_mut::<T>(entity) {
            *place = value;
        } else {
            row.staged = Some(Box::new(value));
            self.staged.push(object);
        }
        self.written.push(entity);
    }
}

impl<T: Syncable> Storage for ComponentStorage<T> {
    fn get<'a>(&'a self, world: &'a World, object: ObjectId) -> Option<&'a dyn Any> {
        self.rows.get(object)?.get(world)
    }

    fn get_mut<'a>(
        &'a mut self,
        world: &'a mut World,
        object: ObjectId,
    ) -> Option<&'a mut dyn Any> {
        let row = self.rows.get_mut(object)?;
        row.touch(object, &mut self.touched);
        self.written.push(row.entity);
        match &mut row.staged {
            Some(staged) => Some(&mut **staged),
            None => Some(world.get_mut::<T>(row.entity)?.into_inner()),
        }
    }

    fn update(
        &mut self,
        world: &mut World,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    ) {
        if let Some(place) = self.rows.place(object) {
            self.update_at(world, place, write);
        }
    }

    fn update_rows(
        &mut self,
        world: &mut World,
        rows: Rows<'_>,
        write: &mut dyn FnMut(&mut [LiveRow<'_>]) -> bool,
    ) {
        // In loops of their own, the steps of each look-up wait for memory together.
        let objects = Vec::from_iter(rows.iter());
        let place = |(slot, object)| Some((slot, self.rows.place(object)?));
        let places = Vec::from_iter(objects.into_iter().filter_map(place));
        for (slot, place) in places {
            self.update_at(world, place, |live| write(&mut [(slot, live)]));
        }
    }

    fn insert(
        &mut self,
        world: &mut World,
        entities: &mut ObjectEntities,
        object: ObjectId,
        value: Option<&mut dyn Any>,
    ) {
        let entity = entities.entity_or_spawn(world, object);
        let is_touch = value.is_some();
        self.put(world, object, entity, value.map(take).unwrap_or_default());
        if is_touch {
            Self::touch(&mut self.rows, &mut self.touched, object, entity);
        }
    }

    fn remove(&mut self, world: &mut World, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        let Row { entity, staged, .. } = self.unlist(object)?;
        self.leaving.push((object, entity));
        Some(staged.unwrap_or_else(|| Box::new(lift(world, entity).unwrap_or_default())))
    }

    fn give_back(
        &mut self,
        world: &mut World,
        entities: &ObjectEntities,
        object: ObjectId,
        value: &mut dyn Any,
    ) {
        let entity = entities.entity(object).filter(|_| !self.has(object));
        if let Some(mut place) = entity.and_then(|entity| world.get_mut::<T>(entity)) {
            *place.bypass_change_detection() = take(value);
        }
    }

    fn iter<'a>(&'a self, world: &'a World) -> Values<'a> {
        let rows = self.rows.objects().iter().zip(self.rows.values());
        Box::new(rows.filter_map(|(&object, row)| Some((object, row.get(world)?))))
    }

    fn drain_touched(&mut self, out: &mut Vec<ObjectId>) {
        // An object whose component was removed and added again is listed twice.
        let is_first = |&object: &ObjectId| {
            self.rows
                .get_mut(object)
                .is_none_or(|row| mem::take(&mut row.is_touched))
        };
        out.extend(self.touched.drain(..).filter(is_first));
    }

    fn refresh(&mut self, world: &mut World) {
        if let Some(mirror) = &mut self.mirror {
            mirror.read(world);
        }
    }

    fn collect(
        &mut self,
        world: &mut World,
        ty: TypeIndex,
        _: bool,
        changes: &mut StructuralChanges,
    ) {
        self.changes
            .iter(world)
            .for_each(|(entity, &SyncId(object))| {
                if Self::touch(&mut self.rows, &mut self.touched, object, entity) {
                    changes.added.push((ty, object));
                }
            });
    }

    fn forget(&mut self, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        self.unlist(object)?;
        Some(Box::<T>::default())
    }

    fn adopt(&mut self, world: &World, object: ObjectId, entity: Entity) -> bool {
        world.get::<T>(entity).is_some()
            && Self::touch(&mut self.rows, &mut self.touched, object, entity)
    }

    fn move_to(&mut self, world: &mut World, object: ObjectId, entity: Entity) -> Option<Placing> {
        let from_level = lift::<T>(world, entity);
        if let Some(row) = self.rows.get_mut(object) {
            let value = row
                .staged
                .take()
                .map(|staged| *staged)
                .or_else(|| lift(world, row.entity));
            self.put(world, object, entity, value.unwrap_or_default());
        }
        let from_level = from_level?;
        // It stays only if placing it succeeds: the host may have taken it off.
        self.leaving.push((object, entity));
        Some(Box::new(move |cx, name| {
            cx.place(name, from_level);
        }))
    }

    fn has(&self, object: ObjectId) -> bool {
        self.rows.place(object).is_some()
    }

    fn settle(&mut self, world: &mut World, doomed: &EntityHashSet) {
        for (object, entity) in self.leaving.drain(..) {
            if self.rows.place(object).is_some() || doomed.contains(&entity) {
                continue;
            }
            if let Some(mirror) = &mut self.mirror {
                mirror.remove(world, entity);
            }
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.remove::<T>();
            }
        }
        for object in self.staged.drain(..) {
            if let Some(row) = self.rows.get_mut(object)
                && let Some(value) = row.staged.take()
                && let Ok(mut entity) = world.get_entity_mut(row.entity)
            {
                entity.insert(*value);
            }
        }
        if let Some(mirror) = &mut self.mirror {
            // Each field that changed listed its entity.
            self.written.sort_unstable();
            self.written.dedup();
            self.written.retain(|entity| !doomed.contains(entity));
            mirror.write(world, &self.written);
        }
        self.written.clear();
    }
}
