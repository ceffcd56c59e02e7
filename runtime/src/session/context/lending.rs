//! Lends a value to game code together with a context.

use std::{any::Any, mem};

use super::Context;
use crate::{
    ids::{ObjectId, Ref},
    replica::TypeIndex,
    schema::Migratable,
    session::objects::{LoanEnd, downcast},
    store::Store,
};

/// Gives the value back, even if the borrower panics.
struct Lent<'c, 'a, T: Migratable> {
    cx: &'c mut Context<'a>,
    ty: TypeIndex,
    object: ObjectId,
    value: T,
}

impl<T: Migratable> Drop for Lent<'_, '_, T> {
    fn drop(&mut self) {
        let world = &mut self.cx.world;
        let place = match world.objects.hooks.end_loan() {
            Some(LoanEnd::Store) => world.store.get_mut(self.ty, self.object),
            Some(LoanEnd::StoreUntouched) => {
                swap_quietly(world.store, self.ty, self.object, &mut self.value);
                None
            }
            Some(LoanEnd::Removed(Some(despawn))) => {
                Some(&mut **world.objects.hooks.despawned_mut(despawn) as &mut dyn Any)
            }
            Some(LoanEnd::Removed(None)) | None => None,
        };
        if let Some(place) = place {
            mem::swap(downcast(place), &mut self.value);
        }
    }
}

impl Context<'_> {
    /// Lends a value to `f` along with a context, so that it can reach other state too. `None` if
    /// the value is not there.
    #[track_caller]
    pub fn with<T: Migratable, R>(
        &mut self,
        target: Ref<T>,
        f: impl FnOnce(&mut T, &mut Context<'_>) -> R,
    ) -> Option<R> {
        let object = target.id();
        let ty = self.claim::<T>(object);
        self.world.note_borrow(ty, object);
        let mut value = T::default();
        if !swap_quietly(self.world.store, ty, object, &mut value) {
            return None;
        }
        self.world.objects.hooks.begin_loan(ty, object);
        let sender = self.sender;
        let mut lent = Lent {
            cx: self,
            ty,
            object,
            value,
        };
        let result = f(&mut lent.value, &mut lent.cx.scoped(object, sender));
        drop(lent);
        self.run_pending_hooks();
        Some(result)
    }

    /// Lends each `T` in turn, skipping any that is lent already. One that `f` spawns is not
    /// visited.
    #[track_caller]
    pub fn each<T: Migratable>(&mut self, mut f: impl FnMut(&mut T, &mut Context<'_>)) {
        for target in self
            .iter::<T>()
            .map(|(target, _)| target)
            .collect::<Vec<_>>()
        {
            self.with(target, &mut f);
        }
    }
}

/// Swaps a value with the store's, which does not count as a touch. Says whether it was there.
fn swap_quietly<T: Migratable>(
    store: &mut dyn Store,
    ty: TypeIndex,
    object: ObjectId,
    value: &mut T,
) -> bool {
    let mut was_there = false;
    store.update(ty, object, &mut |place| {
        std::mem::swap(downcast(place), value);
        was_there = true;
        false
    });
    was_there
}
