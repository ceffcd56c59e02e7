use std::{any::Any, mem};

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use torchpass::{__private::TypeIndex, ObjectId};

use super::{ObjectEntities, Storage, StructuralChanges, Syncable, Values, take};

/// A resource, as a component of [`ObjectId::SYSTEM`]. No other object can have it.
#[derive(Default)]
pub(crate) struct ResourceStorage<T> {
    /// Whether the game has it. The world has it before then, too.
    is_listed: bool,
    is_touched: bool,
    is_leaving: bool,
    /// The value, until it is in the world.
    staged: Option<T>,
}

impl<T> ResourceStorage<T> {
    fn lists(&self, object: ObjectId) -> bool {
        self.is_listed && object == ObjectId::SYSTEM
    }
}

impl<T: Syncable + Resource> Storage for ResourceStorage<T> {
    fn get<'a>(&'a self, world: &'a World, object: ObjectId) -> Option<&'a dyn Any> {
        self.lists(object).then_some(())?;
        Some(self.staged.as_ref().or_else(|| world.get_resource::<T>())?)
    }

    fn get_mut<'a>(
        &'a mut self,
        world: &'a mut World,
        object: ObjectId,
    ) -> Option<&'a mut dyn Any> {
        self.lists(object).then_some(())?;
        self.is_touched = true;
        match &mut self.staged {
            Some(staged) => Some(staged),
            None => Some(world.get_resource_mut::<T>()?.into_inner()),
        }
    }

    fn update(
        &mut self,
        world: &mut World,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    ) {
        if !self.lists(object) {
            return;
        }
        if let Some(staged) = &mut self.staged {
            write(staged);
        } else if let Some(mut value) = world.get_resource_mut::<T>()
            && write(value.bypass_change_detection())
        {
            value.set_changed();
        }
    }

    fn insert(
        &mut self,
        world: &mut World,
        _: &mut ObjectEntities,
        object: ObjectId,
        value: Option<&mut dyn Any>,
    ) {
        if object != ObjectId::SYSTEM {
            return tracing::warn!(
                "`{}` is a resource, so {object} cannot have it",
                T::stable_name()
            );
        }
        (self.is_listed, self.is_leaving) = (true, false);
        self.is_touched |= value.is_some();
        match (world.get_resource_mut::<T>(), value.map(take)) {
            (Some(mut place), Some(value)) => *place = value,
            // What the app put there stands in for the default.
            (Some(_), None) => {}
            (None, value) => self.staged = Some(value.unwrap_or_default()),
        }
    }

    fn remove(&mut self, world: &mut World, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        let value: T = take(self.get_mut(world, object)?);
        (self.is_listed, self.is_leaving, self.staged) = (false, true, None);
        Some(Box::new(value))
    }

    fn give_back(
        &mut self,
        world: &mut World,
        _: &ObjectEntities,
        _: ObjectId,
        value: &mut dyn Any,
    ) {
        if let Some(mut place) = world.get_resource_mut::<T>().filter(|_| self.is_leaving) {
            *place = take(value);
        }
    }

    fn iter<'a>(&'a self, world: &'a World) -> Values<'a> {
        let value = self.get(world, ObjectId::SYSTEM);
        Box::new(value.map(|value| (ObjectId::SYSTEM, value)).into_iter())
    }

    fn drain_touched(&mut self, out: &mut Vec<ObjectId>) {
        out.extend(mem::take(&mut self.is_touched).then_some(ObjectId::SYSTEM));
    }

    fn collect(
        &mut self,
        world: &mut World,
        ty: TypeIndex,
        is_host: bool,
        changes: &mut StructuralChanges,
    ) {
        match world.get_resource_ref::<T>() {
            Some(value) if self.is_listed => self.is_touched |= value.is_changed(),
            Some(_) if is_host => {
                (self.is_listed, self.is_touched) = (true, true);
                changes.added.push((ty, ObjectId::SYSTEM));
            }
            None if self.is_listed => {
                (self.is_listed, self.is_touched) = (false, true);
                changes
                    .removed
                    .push((ty, ObjectId::SYSTEM, Box::<T>::default()));
            }
            _ => {}
        }
    }

    fn settle(&mut self, world: &mut World, _: &EntityHashSet) {
        if mem::take(&mut self.is_leaving) {
            world.remove_resource::<T>();
        }
        if let Some(value) = self.staged.take() {
            world.insert_resource(value);
        }
    }

    fn reset(&mut self, world: &mut World) {
        if self.is_listed || !world.contains_resource::<T>() {
            world.insert_resource(T::default());
        }
    }
}
