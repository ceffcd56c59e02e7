//! Our own small world: a dense list per type.

use std::{any::Any, mem};

use super::Store;
use crate::{
    ids::{ObjectId, ObjectMap, Slot},
    replica::TypeIndex,
    schema::{Handles, Migratable},
};

/// The values of one type, with the type erased.
pub(crate) trait Shelf: Send + Sync {
    fn at(&self, index: usize) -> &dyn Any;
    fn at_mut(&mut self, index: usize) -> &mut dyn Any;
    fn reserve(&mut self, count: usize);
    /// Takes `value`, or the default, into `index`, which may be one past the end.
    fn put(&mut self, index: usize, value: Option<&mut dyn Any>);
    fn swap_remove(&mut self, index: usize) -> Box<dyn Any + Send>;
}

pub(crate) fn new_shelf<T: Migratable>() -> Box<dyn Shelf> {
    Box::new(Vec::<T>::new())
}

impl<T: Migratable> Shelf for Vec<T> {
    fn at(&self, index: usize) -> &dyn Any {
        &self[index]
    }

    fn at_mut(&mut self, index: usize) -> &mut dyn Any {
        &mut self[index]
    }

    fn reserve(&mut self, count: usize) {
        Vec::reserve(self, count);
    }

    fn put(&mut self, index: usize, value: Option<&mut dyn Any>) {
        let value = value.map_or_else(T::default, |value| {
            mem::take(value.downcast_mut().expect("a shelf is given its own type"))
        });
        match self.get_mut(index) {
            Some(place) => *place = value,
            None => self.push(value),
        }
    }

    fn swap_remove(&mut self, index: usize) -> Box<dyn Any + Send> {
        Box::new(Vec::swap_remove(self, index))
    }
}

struct Components {
    values: Box<dyn Shelf>,
    objects: Vec<ObjectId>,
    indices: ObjectMap,
    is_touched: Vec<bool>,
    touched: Vec<ObjectId>,
}

impl Components {
    fn index(&self, object: ObjectId) -> Option<usize> {
        self.indices.get(object).map(Slot::index)
    }

    fn touch(&mut self, index: usize, object: ObjectId) {
        if !mem::replace(&mut self.is_touched[index], true) {
            self.touched.push(object);
        }
    }
}

pub(crate) struct World(Vec<Components>);

impl World {
    /// Takes a shelf for each type, in order.
    pub(crate) fn new(shelves: impl Iterator<Item = Box<dyn Shelf>>) -> Self {
        let components = shelves.map(|values| Components {
            values,
            objects: Vec::new(),
            indices: ObjectMap::default(),
            is_touched: Vec::new(),
            touched: Vec::new(),
        });
        Self(components.collect())
    }
}

impl Store for World {
    fn get(&self, ty: TypeIndex, object: ObjectId) -> Option<&dyn Any> {
        let components = &self.0[ty.index()];
        Some(components.values.at(components.index(object)?))
    }

    fn get_mut(&mut self, ty: TypeIndex, object: ObjectId) -> Option<&mut dyn Any> {
        let components = &mut self.0[ty.index()];
        let index = components.index(object)?;
        components.touch(index, object);
        Some(components.values.at_mut(index))
    }

    fn update(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    ) {
        let components = &mut self.0[ty.index()];
        if let Some(index) = components.index(object) {
            write(components.values.at_mut(index));
        }
    }

    fn update_each(
        &mut self,
        ty: TypeIndex,
        objects: &[ObjectId],
        write: &mut dyn FnMut(usize, &mut dyn Any) -> bool,
    ) {
        let components = &mut self.0[ty.index()];
        // In a loop of their own, the look-ups wait for memory together rather than in turn.
        let indices: Vec<_> = objects.iter().map(|&id| components.index(id)).collect();
        for (place, index) in indices.into_iter().enumerate() {
            if let Some(index) = index {
                write(place, components.values.at_mut(index));
            }
        }
    }

    fn reserve(&mut self, ty: TypeIndex, count: usize) {
        let components = &mut self.0[ty.index()];
        components.values.reserve(count);
        components.objects.reserve(count);
    }

    fn insert(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        value: Option<&mut dyn Any>,
        _: &mut Handles,
    ) {
        let components = &mut self.0[ty.index()];
        let end = Slot::at(components.objects.len());
        let index = components.indices.get_or_insert(object, end).index();
        if index == end.index() {
            components.objects.push(object);
            components.is_touched.push(false);
        }
        if value.is_some() {
            components.touch(index, object);
        }
        components.values.put(index, value);
    }

    fn remove(&mut self, ty: TypeIndex, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        let components = &mut self.0[ty.index()];
        let place = components.indices.remove(object)?;
        let index = place.index();
        components.touch(index, object);
        components.objects.swap_remove(index);
        components.is_touched.swap_remove(index);
        if let Some(&moved) = components.objects.get(index) {
            components.indices.insert(moved, place);
        }
        Some(components.values.swap_remove(index))
    }

    fn iter(&self, ty: TypeIndex) -> Box<dyn Iterator<Item = (ObjectId, &dyn Any)> + '_> {
        let components = &self.0[ty.index()];
        let objects = components.objects.iter().enumerate();
        Box::new(objects.map(|(index, &object)| (object, components.values.at(index))))
    }

    fn drain_touched(&mut self, ty: TypeIndex, out: &mut Vec<ObjectId>) {
        let components = &mut self.0[ty.index()];
        let mut touched = mem::take(&mut components.touched);
        // An object that was removed and added again is listed twice.
        touched.retain(|&object| {
            let index = components.index(object);
            index.is_none_or(|index| mem::take(&mut components.is_touched[index]))
        });
        if out.is_empty() {
            *out = touched;
        } else {
            out.append(&mut touched);
        }
    }
}
