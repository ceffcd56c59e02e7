use crate::ids::{ObjectId, ObjectMap, Slot};

/// A value for each of some objects, in a dense list. Removing one moves the last to its place.
pub(crate) struct ByObject<V> {
    places: ObjectMap,
    objects: Vec<ObjectId>,
    values: Vec<V>,
}

impl<V> Default for ByObject<V> {
    fn default() -> Self {
        Self {
            places: ObjectMap::default(),
            objects: Vec::new(),
            values: Vec::new(),
        }
    }
}

impl<V> ByObject<V> {
    /// The objects, in the list's order.
    pub(crate) fn objects(&self) -> &[ObjectId] {
        &self.objects
    }

    /// Their values, in the same order.
    pub(crate) fn values_mut(&mut self) -> &mut [V] {
        &mut self.values
    }

    /// Where the object is in the list.
    pub(crate) fn place(&self, object: ObjectId) -> Option<usize> {
        self.places.get(object).map(Slot::index)
    }

    /// The object's value.
    pub(crate) fn get(&self, object: ObjectId) -> Option<&V> {
        Some(&self.values[self.place(object)?])
    }

    /// The same, to change.
    pub(crate) fn get_mut(&mut self, object: ObjectId) -> Option<&mut V> {
        let place = self.place(object)?;
        Some(&mut self.values[place])
    }

    /// Makes room for `count` more.
    pub(crate) fn reserve(&mut self, count: usize) {
        self.objects.reserve(count);
        self.values.reserve(count);
    }

    /// Puts the object at the end, unless it is listed. Returns its place, and whether it is new.
    pub(crate) fn enlist(&mut self, object: ObjectId, value: V) -> (usize, bool) {
        let end = Slot::at(self.objects.len());
        let place = self.places.get_or_insert(object, end);
        if place == end {
            self.objects.push(object);
            self.values.push(value);
        }
        (place.index(), place == end)
    }

    /// Takes the object out, and returns its value.
    pub(crate) fn swap_remove(&mut self, object: ObjectId) -> Option<V> {
        let place = self.places.remove(object)?;
        self.objects.swap_remove(place.index());
        if let Some(&moved) = self.objects.get(place.index()) {
            self.places.insert(moved, place);
        }
        Some(self.values.swap_remove(place.index()))
    }
}
