use std::any::Any;

use crate::{
    ids::{ObjectId, Slot},
    replica::{Table, TypeIndex},
    schema::{Handles, LiveRow},
};

/// Some slots of one of the replica's tables.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub(crate) table: &'a Table,
    pub(crate) slots: &'a [Slot],
}

impl Rows<'_> {
    /// The slots.
    pub fn slots(&self) -> &[Slot] {
        self.slots
    }

    /// The object in one of them.
    pub fn object(self, slot: Slot) -> ObjectId {
        self.table.object(slot)
    }

    /// Each slot, with its object.
    pub fn iter(self) -> impl ExactSizeIterator<Item = (Slot, ObjectId)> {
        let slots = self.slots.iter();
        slots.map(move |&slot| (slot, self.table.object(slot)))
    }
}

/// A component that the game has added to an engine's store, or removed, with no [`Context`](crate::Context).
#[derive(Debug)]
pub enum Edit {
    /// It is in the store, and touched.
    Added(TypeIndex, ObjectId),
    /// It has left the store, and is touched. Its hooks get the value, or without one its last synced
    /// fields.
    Removed(TypeIndex, ObjectId, Option<Box<dyn Any + Send + Sync>>),
}

/// The game's live structs, as the driver sees them: in our own small world, or in an engine's.
///
/// A store remembers which components were *touched*: added, removed or borrowed mutably by the
/// game. That list is how the driver finds changes, so it may hold too much but never too little.
/// An object exists for as long as it has a component.
pub trait Store {
    /// The component, if it is there.
    fn get(&self, ty: TypeIndex, object: ObjectId) -> Option<&dyn Any>;

    /// The component, marked as touched.
    fn get_mut(&mut self, ty: TypeIndex, object: ObjectId) -> Option<&mut dyn Any>;

    /// Runs the driver's own `write` on the component, if it is there. `write` says whether it
    /// changed anything. This need not count as a touch.
    fn update(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    );

    /// The same for the components of many rows, which `write` gets in batches and in any order.
    ///
    /// A store may remember where a slot's component is, until that is removed.
    fn update_rows(
        &mut self,
        ty: TypeIndex,
        rows: Rows<'_>,
        write: &mut dyn FnMut(&mut [LiveRow<'_>]) -> bool,
    ) {
        for (slot, object) in rows.iter() {
            self.update(ty, object, &mut |live| write(&mut [(slot, live)]));
        }
    }

    /// Says that some components of a type now belong to other slots. Otherwise a component keeps its
    /// slot until it is removed.
    fn forget_slots(&mut self, _ty: TypeIndex) {}

    /// Adds the default for each row that has no component, and returns the slots of those.
    fn insert_missing(
        &mut self,
        ty: TypeIndex,
        rows: Rows<'_>,
        handles: &mut Handles,
    ) -> Vec<Slot> {
        let mut added = Vec::new();
        for (slot, object) in rows.iter() {
            if self.get(ty, object).is_none() {
                self.insert(ty, object, None, handles);
                added.push(slot);
            }
        }
        added
    }

    /// Adds or replaces a component with `value`, which it takes, and marks it as touched. With no
    /// value it adds the default, and that need not count as a touch.
    ///
    /// A store that has handles of its own binds one when this makes a new object.
    fn insert(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        value: Option<&mut dyn Any>,
        handles: &mut Handles,
    );

    /// Takes a component off, and marks it as touched.
    fn remove(&mut self, ty: TypeIndex, object: ObjectId) -> Option<Box<dyn Any + Send>>;

    /// On a client, says that the removals which follow are of an object that has left this player's view, and has not died.
    fn leave_view(&mut self, _object: ObjectId) {}

    /// Takes back a removed component once its despawn hook has run, for an engine that has hooks
    /// of its own to show it to.
    fn give_back(&mut self, _ty: TypeIndex, _object: ObjectId, _value: &mut dyn Any) {}

    /// Whether anyone listens for [`Event::Spawned`](crate::Event::Spawned) and its twin, of which a
    /// snapshot brings very many.
    fn wants_spawn_events(&self) -> bool {
        true
    }

    /// Whatever the engine offers to hooks and RPCs.
    fn engine(&mut self) -> Option<&mut dyn Any> {
        None
    }

    /// Every component of a type.
    fn iter(&self, ty: TypeIndex) -> Box<dyn Iterator<Item = (ObjectId, &dyn Any)> + '_>;

    /// Moves the touched objects of a type to `out`, each once.
    fn drain_touched(&mut self, ty: TypeIndex, out: &mut Vec<ObjectId>);

    /// Adds to `out` the touches that a client's store has left out so far. If finding them is costly,
    /// it may leave out those on objects that its player does not own: they matter only here, when the
    /// host changes and they are undone.
    fn drain_local_edits(&mut self, _ty: TypeIndex, _out: &mut Vec<ObjectId>) {}
}
