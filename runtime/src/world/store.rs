use std::any::Any;

use crate::{ids::ObjectId, replica::TypeIndex, schema::Handles};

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

    /// The same for many components. `write` is also given the object's place in `objects`.
    fn update_each(
        &mut self,
        ty: TypeIndex,
        objects: &[ObjectId],
        write: &mut dyn FnMut(usize, &mut dyn Any) -> bool,
    ) {
        for (place, &object) in objects.iter().enumerate() {
            self.update(ty, object, &mut |live| write(place, live));
        }
    }

    /// Says that `count` components are about to be added.
    fn reserve(&mut self, _ty: TypeIndex, _count: usize) {}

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

    /// Takes back a removed component once its despawn hook has run, for an engine that has hooks
    /// of its own to show it to.
    fn give_back(&mut self, _ty: TypeIndex, _object: ObjectId, _value: &mut dyn Any) {}

    /// Whatever the engine offers to hooks and RPCs.
    fn engine(&mut self) -> Option<&mut dyn Any> {
        None
    }

    /// Every component of a type.
    fn iter(&self, ty: TypeIndex) -> Box<dyn Iterator<Item = (ObjectId, &dyn Any)> + '_>;

    /// Moves the touched objects of a type to `out`, each once.
    fn drain_touched(&mut self, ty: TypeIndex, out: &mut Vec<ObjectId>);
}
