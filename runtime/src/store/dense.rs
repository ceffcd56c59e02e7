//! Our own small world: a dense list per type.

use std::{any::Any, mem};

use super::{ByObject, Rows, Storage, Store, change_log::ChangeLog, shortcuts::Shortcuts};
use crate::{
    ids::{ObjectId, Slot},
    replica::{BATCH_ROWS, TypeIndex},
    schema::{Handles, LiveRow},
};

struct Components {
    values: Box<dyn Storage>,
    /// The objects, in the same order as the values, each with whether it is touched.
    index: ByObject<bool>,
    touched: Vec<ObjectId>,
    shortcuts: Shortcuts,
    /// `None` until the game asks what has changed.
    changes: Option<ChangeLog>,
}

impl Components {
    fn place(&self, object: ObjectId) -> Option<usize> {
        self.index.place(object)
    }

    /// Where the components of these rows are, by place and each once.
    fn places(&mut self, rows: Rows<'_>) -> Vec<(usize, Slot)> {
        let mut places = Vec::with_capacity(rows.slots().len());
        for &slot in rows.slots() {
            let look_up = || self.place(rows.object(slot));
            if let Some(place) = self.shortcuts.place(slot) {
                debug_assert_eq!(Some(place), look_up(), "a shortcut outlived its row");
                places.push((place, slot));
            } else if let Some(place) = look_up() {
                self.shortcuts.learn(slot, place);
                places.push((place, slot));
            }
        }
        if !places.is_sorted_by(|a, b| a.0 < b.0) {
            places.sort_unstable_by_key(|&(place, _)| place);
            places.dedup_by_key(|&mut (place, _)| place);
        }
        places
    }

    fn touch(&mut self, place: usize, object: ObjectId) {
        if !mem::replace(&mut self.index.values_mut()[place], true) {
            self.touched.push(object);
        }
    }

    fn log(&mut self, note: impl FnOnce(&mut ChangeLog)) {
        if let Some(log) = &mut self.changes {
            note(log);
        }
    }
}

pub(crate) struct DenseStore(Vec<Components>);

impl DenseStore {
    /// Takes a storage for each type, in order.
    pub(crate) fn new(storages: impl Iterator<Item = Box<dyn Storage>>) -> Self {
        let components = storages.map(|values| Components {
            values,
            index: ByObject::default(),
            touched: Vec::new(),
            shortcuts: Shortcuts::default(),
            changes: None,
        });
        Self(components.collect())
    }

    /// The objects whose component has changed since the last call, in order. At first, all of them.
    pub(crate) fn take_changed(&mut self, ty: TypeIndex) -> Vec<ObjectId> {
        let Components { changes, index, .. } = &mut self.0[ty.index()];
        let mut changed = match changes.replace(ChangeLog::default()) {
            Some(log) => log.objects().to_vec(),
            None => index.objects().to_vec(),
        };
        changed.sort_unstable();
        changed
    }
}

impl Store for DenseStore {
    fn get(&self, ty: TypeIndex, object: ObjectId) -> Option<&dyn Any> {
        let components = &self.0[ty.index()];
        Some(components.values.at(components.place(object)?))
    }

    fn get_mut(&mut self, ty: TypeIndex, object: ObjectId) -> Option<&mut dyn Any> {
        let components = &mut self.0[ty.index()];
        let place = components.place(object)?;
        components.touch(place, object);
        components.log(|log| log.note_written(object));
        Some(components.values.at_mut(place))
    }

    fn update(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    ) {
        let components = &mut self.0[ty.index()];
        if let Some(place) = components.place(object)
            && write(components.values.at_mut(place))
        {
            components.log(|log| log.note_written(object));
        }
    }

    fn update_rows(
        &mut self,
        ty: TypeIndex,
        rows: Rows<'_>,
        write: &mut dyn FnMut(&mut [LiveRow<'_>]) -> bool,
    ) {
        let components = &mut self.0[ty.index()];
        for batch in components.places(rows).chunks(BATCH_ROWS) {
            if write(&mut components.values.pick(batch)) {
                components.log(|log| {
                    for &(_, slot) in batch {
                        log.note_written(rows.object(slot));
                    }
                });
            }
        }
    }

    fn forget_slots(&mut self, ty: TypeIndex) {
        self.0[ty.index()].shortcuts = Shortcuts::default();
    }

    fn insert_missing(&mut self, ty: TypeIndex, rows: Rows<'_>, _: &mut Handles) -> Vec<Slot> {
        let components = &mut self.0[ty.index()];
        let mut added = Vec::with_capacity(rows.slots().len());
        components.index.reserve(rows.slots().len());
        for (slot, object) in rows.iter() {
            if let (place, true) = components.index.enlist(object, false) {
                components.shortcuts.learn(slot, place);
                components.log(|log| log.note_added(object));
                added.push(slot);
            }
        }
        components.values.pad(components.index.objects().len());
        added
    }

    fn insert(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        value: Option<&mut dyn Any>,
        _: &mut Handles,
    ) {
        let components = &mut self.0[ty.index()];
        let (place, is_new) = components.index.enlist(object, false);
        if is_new {
            components.log(|log| log.note_added(object));
        } else {
            components.log(|log| log.note_written(object));
        }
        if value.is_some() {
            components.touch(place, object);
        }
        components.values.put(place, value);
    }

    fn remove(&mut self, ty: TypeIndex, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        let components = &mut self.0[ty.index()];
        let place = components.place(object)?;
        components.touch(place, object);
        components.log(|log| log.note_removed(object));
        components.index.swap_remove(object);
        let last = components.index.objects().len();
        components.shortcuts.forget(place);
        components.shortcuts.forget(last);
        Some(components.values.swap_remove(place))
    }

    fn iter(&self, ty: TypeIndex) -> Box<dyn Iterator<Item = (ObjectId, &dyn Any)> + '_> {
        let components = &self.0[ty.index()];
        let objects = components.index.objects().iter().enumerate();
        Box::new(objects.map(|(place, &object)| (object, components.values.at(place))))
    }

    fn drain_touched(&mut self, ty: TypeIndex, out: &mut Vec<ObjectId>) {
        let components = &mut self.0[ty.index()];
        let mut touched = mem::take(&mut components.touched);
        // An object that was removed and added again is listed twice.
        touched.retain(|&object| components.index.get_mut(object).is_none_or(mem::take));
        if out.is_empty() {
            *out = touched;
        } else {
            out.append(&mut touched);
        }
    }
}
