use std::{any::Any, mem};

use crate::{
    ids::Slot,
    schema::{LiveRow, Migratable},
};

/// The values of one type, with the type erased.
pub(crate) trait Storage: Send + Sync {
    fn at(&self, place: usize) -> &dyn Any;
    fn at_mut(&mut self, place: usize) -> &mut dyn Any;
    /// The values at these places, which must rise strictly, each with its slot.
    fn pick(&mut self, places: &[(usize, Slot)]) -> Vec<LiveRow<'_>>;
    /// Adds defaults, up to this length.
    fn pad(&mut self, len: usize);
    /// Takes `value`, or the default, into `place`, which may be one past the end.
    fn put(&mut self, place: usize, value: Option<&mut dyn Any>);
    fn swap_remove(&mut self, place: usize) -> Box<dyn Any + Send>;
}

pub(crate) fn new_storage<T: Migratable>() -> Box<dyn Storage> {
    Box::new(Vec::<T>::new())
}

impl<T: Migratable> Storage for Vec<T> {
    fn at(&self, place: usize) -> &dyn Any {
        &self[place]
    }

    fn at_mut(&mut self, place: usize) -> &mut dyn Any {
        &mut self[place]
    }

    fn pick(&mut self, places: &[(usize, Slot)]) -> Vec<LiveRow<'_>> {
        let (mut rest, mut next) = (self.iter_mut(), 0);
        let mut rows: Vec<LiveRow<'_>> = Vec::with_capacity(places.len());
        for &(place, slot) in places {
            let value = rest.nth(place - next);
            rows.push((slot, value.expect("the places are in the storage")));
            next = place + 1;
        }
        rows
    }

    fn pad(&mut self, len: usize) {
        self.resize_with(len, T::default);
    }

    fn put(&mut self, place: usize, value: Option<&mut dyn Any>) {
        let value = value.map_or_else(T::default, |value| {
            mem::take(
                value
                    .downcast_mut()
                    .expect("a storage is given its own type"),
            )
        });
        match self.get_mut(place) {
            Some(old) => *old = value,
            None => self.push(value),
        }
    }

    fn swap_remove(&mut self, place: usize) -> Box<dyn Any + Send> {
        Box::new(Vec::swap_remove(self, place))
    }
}
