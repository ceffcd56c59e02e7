//! The seam for an engine whose own code adds and removes components.

use std::any::Any;

use super::Context;
use crate::{ids::ObjectId, replica::TypeIndex, schema::Handles, session::hooks::HookKind};

#[doc(hidden)]
impl Context<'_> {
    /// This machine's handles.
    pub fn handles(&self) -> &Handles {
        &self.core.handles
    }

    /// Whatever the engine's store offers to hooks and RPCs.
    pub fn engine(&mut self) -> Option<&mut dyn Any> {
        self.store.engine()
    }

    /// Runs the hooks of components that the engine has already removed from its store, or added.
    ///
    /// The removed values are gone, so each comes with a default, which gets its last synced fields.
    pub fn absorb(
        &mut self,
        removed: Vec<(TypeIndex, ObjectId, Box<dyn Any + Send>)>,
        added: Vec<(TypeIndex, ObjectId)>,
    ) {
        self.deferring_hooks(|cx| {
            let objects: Vec<ObjectId> = removed.iter().map(|&(_, object, _)| object).collect();
            for (ty, object, mut value) in removed {
                if cx.may_have_hook(ty, HookKind::Despawn) {
                    cx.recall(ty, object, &mut *value);
                }
                cx.announce_despawn(ty, object, value);
            }
            for object in objects {
                cx.forget_if_gone(object);
            }
            for (ty, object) in added {
                cx.announce_spawn(ty, object);
            }
        });
    }

    fn recall(&self, ty: TypeIndex, object: ObjectId, value: &mut dyn Any) {
        let table = self.replica().table(ty);
        let Some(slot) = table.slot(object) else {
            return;
        };
        for key in self.registry.catalog.fields(ty) {
            if self.is_host() || self.replica().shows(key, object, self.me()) {
                table
                    .cells(key.index())
                    .restore(slot, value, self.handles(), None);
            }
        }
    }
}
