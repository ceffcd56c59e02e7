use std::{
    any::{Any, type_name},
    mem,
};

use bevy_ecs::{change_detection::Tick, prelude::*};
use torchpass::{ObjectId, engine::Handles};

use super::{Found, Stage, Storage, Syncable, Values, take};
use crate::{entities::ObjectEntities, mirror::Whose, warnings::Warnings};

/// A resource, as a component of [`ObjectId::SYSTEM`]. No other object can have it.
#[derive(Default)]
pub(crate) struct ResourceStorage<T> {
    /// Whether the game has it. The world has it before then, too.
    is_listed: bool,
    is_touched: bool,
    is_leaving: bool,
    /// The last change that the session knows of.
    known: Tick,
    /// The value, until it is in the world.
    staged: Option<T>,
}

impl<T> ResourceStorage<T> {
    fn lists(&self, object: ObjectId) -> bool {
        self.is_listed && object == ObjectId::SYSTEM
    }
}

impl<T: Syncable + Resource> Storage for ResourceStorage<T> {
    fn name(&self) -> &'static str {
        type_name::<T>()
    }

    fn get<'a>(
        &'a self,
        world: &'a World,
        _: &ObjectEntities,
        object: ObjectId,
    ) -> Option<&'a dyn Any> {
        self.lists(object).then_some(())?;
        Some(self.staged.as_ref().or_else(|| world.get_resource::<T>())?)
    }

    fn get_mut<'a>(&'a mut self, stage: Stage<'a>, object: ObjectId) -> Option<&'a mut dyn Any> {
        self.lists(object).then_some(())?;
        match &mut self.staged {
            Some(staged) => {
                self.is_touched = true;
                Some(staged)
            }
            None => {
                let value = stage.world.get_resource_mut::<T>()?;
                self.is_touched = true;
                Some(value.into_inner())
            }
        }
    }

    fn update(
        &mut self,
        stage: Stage<'_>,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    ) {
        if !self.lists(object) {
            return;
        }
        if let Some(staged) = &mut self.staged {
            write(staged);
        } else if let Some(mut value) = stage.world.get_resource_mut::<T>()
            && write(value.bypass_change_detection())
        {
            self.is_touched |= value.last_changed() != self.known;
            value.set_changed();
            self.known = value.last_changed();
        }
    }

    fn insert(
        &mut self,
        stage: Stage<'_>,
        object: ObjectId,
        value: Option<&mut dyn Any>,
        _: &mut Handles,
    ) {
        if object != ObjectId::SYSTEM {
            return tracing::warn!(
                "`{}` is a resource, so {object} cannot have it",
                T::stable_name()
            );
        }
        (self.is_listed, self.is_leaving) = (true, false);
        self.is_touched |= value.is_some();
        match (stage.world.get_resource_mut::<T>(), value.map(take)) {
            (Some(mut place), Some(value)) => *place = value,
            // What the app put there stands in for the default.
            (Some(_), None) => {}
            (None, value) => self.staged = Some(value.unwrap_or_default()),
        }
    }

    fn remove(&mut self, stage: Stage<'_>, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        let value: T = take(self.get_mut(stage, object)?);
        (self.is_listed, self.is_leaving, self.staged) = (false, true, None);
        Some(Box::new(value))
    }

    fn give_back(&mut self, stage: Stage<'_>, _: ObjectId, value: &mut dyn Any) {
        if let Some(mut place) = stage
            .world
            .get_resource_mut::<T>()
            .filter(|_| self.is_leaving)
        {
            *place = take(value);
        }
    }

    fn iter<'a>(&'a self, world: &'a World, entities: &ObjectEntities) -> Values<'a> {
        let value = self.get(world, entities, ObjectId::SYSTEM);
        Box::new(value.map(|value| (ObjectId::SYSTEM, value)).into_iter())
    }

    fn drain_touched(&mut self, out: &mut Vec<ObjectId>) {
        out.extend(mem::take(&mut self.is_touched).then_some(ObjectId::SYSTEM));
    }

    fn look_for_changes(&mut self, world: &mut World, _: Whose) {
        if let Some(value) = world.get_resource_ref::<T>().filter(|_| self.is_listed) {
            self.is_touched |= mem::replace(&mut self.known, value.last_changed()) != self.known;
        }
    }

    fn look_for_edits(
        &mut self,
        stage: Stage<'_>,
        is_host: bool,
        _: &mut Warnings,
        found: &mut Vec<Found>,
    ) {
        match stage.world.get_resource_ref::<T>() {
            Some(value) if !self.is_listed && is_host => {
                (self.is_listed, self.is_touched) = (true, true);
                found.push(Found::Added(ObjectId::SYSTEM, value.added()));
            }
            None if self.is_listed => {
                self.is_listed = false;
                found.push(Found::Removed(ObjectId::SYSTEM));
            }
            _ => {}
        }
    }

    fn touch(&mut self, object: ObjectId) {
        self.is_touched |= object == ObjectId::SYSTEM;
    }

    fn settle_resource(&mut self, world: &mut World) {
        if mem::take(&mut self.is_leaving) {
            world.remove_resource::<T>();
        }
        if let Some(value) = self.staged.take() {
            world.insert_resource(value);
        }
    }

    fn repeat_changes(&mut self, world: &mut World, tick: Tick) {
        let now = world.change_tick();
        if let Some(mut value) = world.get_resource_mut::<T>()
            && value.last_changed().is_newer_than(tick, now)
        {
            value.set_changed();
        }
    }

    fn reset(&mut self, world: &mut World) {
        if self.is_listed || !world.contains_resource::<T>() {
            world.insert_resource(T::default());
        }
    }
}
