//! Our own small world: a dense list per type.

use std::{any::Any, collections::hash_map::Entry};

use foldhash::HashMap;

use super::Store;
use crate::{
    ids::ObjectId,
    replica::TypeIndex,
    schema::{Handles, Migratable},
};

/// The values of one type, with the type erased.
pub(crate) trait Shelf: Send + Sync {
    fn at(&self, index: usize) -> &dyn Any;
    fn at_mut(&mut self, index: usize) -> &mut dyn Any;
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

    fn put(&mut self, index: usize, value: Option<&mut dyn Any>) {
        let value = value.map_or_else(T::default, |value| {
            std::mem::take(value.downcast_mut().expect("a shelf is given its own type"))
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
    indices: HashMap<ObjectId, u32>,
    is_touched: Vec<bool>,
    touched: Vec<ObjectId>,
}

impl Components {
    fn index(&self, object: ObjectId) -> Option<usize> {
        self.indices.get(&object).map(|&index| index as usize)
    }

    fn touch(&mut self, index: usize) {
        if !std::mem::replace(&mut self.is_touched[index], true) {
            self.touched.push(self.objects[index]);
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
            indices: HashMap::default(),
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
        components.touch(index);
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

    fn insert(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        value: Option<&mut dyn Any>,
        _: &mut Handles,
    ) {
        let components = &mut self.0[ty.index()];
        let index = match components.indices.entry(object) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                let index = u32::try_from(components.objects.len());
                components.objects.push(object);
                components.is_touched.push(false);
                *entry.insert(index.expect("a world holds fewer than 2^32 values of a type"))
            }
        } as usize;
        if value.is_some() {
            components.touch(index);
        }
        components.values.put(index, value);
    }

    fn remove(&mut self, ty: TypeIndex, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        let components = &mut self.0[ty.index()];
        let place = components.indices.remove(&object)?;
        let index = place as usize;
        components.touch(index);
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
        let Components {
            touched,
            indices,
            is_touched,
            ..
        } = components;
        // An object that was removed and added again is listed twice.
        out.extend(
            touched
                .drain(..)
                .filter(|object| match indices.get(object) {
                    Some(&index) => std::mem::take(&mut is_touched[index as usize]),
                    None => true,
                }),
        );
    }
}
