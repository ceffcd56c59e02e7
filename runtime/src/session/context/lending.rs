//! Lends a value to game code together with a context, and runs hooks that way.

use std::any::{Any, TypeId};

use super::Context;
use crate::{
    ids::{ObjectId, Ref},
    replica::TypeIndex,
    schema::Migratable,
    session::{
        core::{Deferred, Lent},
        hooks::{Hook, HookKind},
        registry::downcast,
    },
};

/// Gives the value back, even if the borrower panics.
struct Loan<'c, 'a, T: Migratable> {
    cx: &'c mut Context<'a>,
    value: T,
}

impl<T: Migratable> Drop for Loan<'_, '_, T> {
    fn drop(&mut self) {
        let Some(Lent {
            ty,
            object,
            was_removed,
            despawn_at,
            is_untouched,
        }) = self.cx.core.lent.pop()
        else {
            return;
        };
        if was_removed {
            let hook = despawn_at.and_then(|at| self.cx.core.deferred.get_mut(at));
            if let Some(Deferred::Despawn(.., waiting)) = hook {
                std::mem::swap(downcast(&mut **waiting), &mut self.value);
            }
        } else if is_untouched {
            self.cx.swap_quietly(ty, object, &mut self.value);
        } else if let Some(place) = self.cx.store.get_mut(ty, object) {
            std::mem::swap(downcast(place), &mut self.value);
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
        self.note_borrow(ty, object);
        let mut value = T::default();
        if !self.swap_quietly(ty, object, &mut value) {
            return None;
        }
        self.core.lent.push(Lent {
            ty,
            object,
            was_removed: false,
            despawn_at: None,
            is_untouched: false,
        });
        let sender = self.sender;
        let mut loan = Loan { cx: self, value };
        let result = f(&mut loan.value, &mut loan.cx.scoped(object, sender));
        drop(loan);
        self.run_deferred();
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

    /// Swaps a value with the store's, which does not count as a touch. Says whether it was there.
    fn swap_quietly<T: Migratable>(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        value: &mut T,
    ) -> bool {
        let mut was_there = false;
        self.store.update(ty, object, &mut |place| {
            std::mem::swap(downcast(place), value);
            was_there = true;
            false
        });
        was_there
    }

    pub(in crate::session) fn objects_with(&self, ty: TypeIndex) -> Vec<ObjectId> {
        self.store.iter(ty).map(|(object, _)| object).collect()
    }

    pub(in crate::session) fn note_absent_hook(&mut self, id: TypeId, kind: HookKind) {
        if let Some(ty) = self.registry.find(id) {
            self.core.absent_hooks[ty.index()].insert(kind);
        }
    }

    pub(in crate::session) fn may_have_hook(&self, ty: TypeIndex, kind: HookKind) -> bool {
        self.registry.code(ty).has_hooks && !self.core.absent_hooks[ty.index()].contains(kind)
    }

    fn run_hook(&mut self, ty: TypeIndex, object: ObjectId, hook: &Hook<'_>) {
        if self.may_have_hook(ty, hook.kind()) {
            let code = self.registry.code(ty);
            (code.lend)(self, object, &mut |value, cx| {
                (code.run_hook)(value, cx, hook);
                let was_absent = !cx.may_have_hook(ty, hook.kind());
                if let Some(lent) = cx.core.lent.last_mut() {
                    lent.is_untouched = was_absent;
                }
            });
        }
    }

    /// Runs a hook on every value that has it: systems first, and otherwise by the type's name.
    pub(in crate::session) fn run_hook_everywhere(&mut self, hook: &Hook<'_>) {
        for systems in [true, false] {
            for (ty, _) in self
                .registry
                .types()
                .filter(|(_, code)| code.is_system == systems)
            {
                if self.may_have_hook(ty, hook.kind()) {
                    for object in self.objects_with(ty) {
                        self.run_hook(ty, object, hook);
                        if !self.may_have_hook(ty, hook.kind()) {
                            break;
                        }
                    }
                }
            }
        }
    }

    /// Runs `f`, and only then the hooks that it set off.
    pub(in crate::session) fn deferring_hooks<R>(&mut self, f: impl FnOnce(&mut Self) -> R) -> R {
        let was_deferring = std::mem::replace(&mut self.core.is_deferring, true);
        let result = f(self);
        self.core.is_deferring = was_deferring;
        self.run_deferred();
        result
    }

    pub(in crate::session) fn run_deferred(&mut self) {
        if self.core.deferred.is_empty() || self.core.is_deferring || !self.core.lent.is_empty() {
            return;
        }
        self.core.is_deferring = true;
        while let Some(deferred) = self.core.deferred.pop_front() {
            self.scoped(ObjectId::NULL, self.me())
                .run_one_deferred(deferred);
        }
        self.core.is_deferring = false;
    }

    pub(in crate::session) fn run_one_deferred(&mut self, deferred: Deferred) {
        match deferred {
            Deferred::Spawn(ty, object) if self.store.get(ty, object).is_none() => {
                self.greet_removed(ty, object)
            }
            Deferred::Spawn(ty, object) => self.run_hook(ty, object, &Hook::Spawn {}),
            Deferred::LateSpawn(ty, object) => self.run_late_spawn_hook(ty, object),
            Deferred::Despawn(ty, object, mut gone) => {
                let value: &mut dyn Any = &mut *gone;
                let run_hook = self.registry.code(ty).run_hook;
                run_hook(
                    value,
                    &mut self.scoped(object, self.sender),
                    &Hook::Despawn {},
                );
                self.store.give_back(ty, object, value);
                self.core.scenery.keep_spare(ty, object, gone);
            }
            // To a client's game, whatever a stand-in holds when it is placed is its first value.
            Deferred::Change(key, object, _)
                if !self.is_host() && self.core.scenery.is_placeholder(key.ty, object) => {}
            Deferred::Change(key, object, old) => {
                let (registry, mut old) = (self.registry, Some(old));
                (registry.code(key.ty).lend)(self, object, &mut |value, cx| {
                    if let Some((on_change, old)) = registry.on_change(key).zip(old.take()) {
                        on_change(value, cx, old);
                    }
                });
            }
        }
    }

    /// Runs the spawn hook of a component that came and went while hooks were waiting, since its
    /// despawn hook will expect to follow one.
    fn greet_removed(&mut self, ty: TypeIndex, object: ObjectId) {
        let is_its = |hook: &Deferred| matches!(*hook, Deferred::Despawn(of, id, _) if (of, id) == (ty, object));
        if let Some(index) = self.core.deferred.iter().position(is_its)
            && let Some(Deferred::Despawn(.., mut value)) = self.core.deferred.remove(index)
        {
            let run_hook = self.registry.code(ty).run_hook;
            run_hook(
                &mut *value,
                &mut self.scoped(object, self.sender),
                &Hook::Spawn {},
            );
            self.core
                .deferred
                .insert(index, Deferred::Despawn(ty, object, value));
        }
    }
}
