use bevy_ecs::{prelude::*, world::CommandQueue};
use torchpass::{Context, ObjectId, Ref};

use crate::sealed::Sealed;

/// Takes hooks, RPCs and tasks from their [`Context`] to Bevy's entities, and back.
pub trait ContextExt: Sealed {
    /// This machine's entity for an object, a reference or a player.
    fn entity(&self, object: impl Into<ObjectId>) -> Option<Entity>;

    /// A reference to the `T` on an entity. It is null if the entity is not synced.
    fn reference<T>(&self, entity: Entity) -> Ref<T>;

    /// Runs a command on this machine's world, at the end of the plugin's current step.
    ///
    /// From an RPC, a timer or a host's task, it runs before that frame's systems. What it and they do
    /// about it is part of the same tick.
    fn queue(&mut self, command: impl Command<Out = ()>);
}

impl Sealed for Context<'_> {}

impl ContextExt for Context<'_> {
    fn entity(&self, object: impl Into<ObjectId>) -> Option<Entity> {
        self.handle(object.into())
    }

    fn reference<T>(&self, entity: Entity) -> Ref<T> {
        Ref::new(self.object_of(entity).unwrap_or_default())
    }

    fn queue(&mut self, command: impl Command<Out = ()>) {
        // The same types may run in a plain `torchpass::Session`, which has no world to show it in.
        if let Some(queue) = self.engine::<CommandQueue>() {
            queue.push(command);
        }
    }
}
