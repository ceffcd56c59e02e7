//! Runs the game's code: hooks, `on_change` methods, RPCs and steps, on values whose type is erased.

use std::{any::Any, mem};

use super::{
    context::Context,
    hooks::{Hook, MigratableHooks},
    methods::{Declared, Rpc, StartTask},
    objects::{PendingHook, downcast},
};
use crate::{
    ids::{ObjectId, PlayerId, Ref},
    replica::{Invocation, RequestError, TypeIndex},
    schema::{Migratable, cast},
};

type Borrower<'f> = &'f mut dyn FnMut(&mut dyn Any, &mut Context<'_>);

/// The code of one type.
pub(super) struct TypeCode {
    declared: Declared,
    lend: fn(&mut Context<'_>, ObjectId, Borrower<'_>),
    run_hook: fn(&mut dyn Any, &mut Context<'_>, &Hook<'_>),
    is_visible_to: fn(&dyn Any, &Context<'_>, PlayerId) -> bool,
}

impl TypeCode {
    pub(super) fn of<T: Migratable + MigratableHooks>(declared: Declared) -> Self {
        Self {
            declared,
            lend: |cx, object, borrower| {
                cx.with(Ref::<T>::new(object), |value, cx| borrower(value, cx));
            },
            run_hook: |value, cx, hook| hook.run(downcast::<T>(value), cx),
            is_visible_to: |value, cx, player| cast::<T>(value).is_visible_to(cx, player),
        }
    }
}

/// The code of every type, by [`TypeIndex`].
pub(super) struct Dispatcher(Vec<TypeCode>);

impl Dispatcher {
    pub(super) fn new(types: Vec<TypeCode>) -> Self {
        Self(types)
    }

    fn code(&self, ty: TypeIndex) -> &TypeCode {
        &self.0[ty.index()]
    }

    /// For a call that may have come from a peer.
    pub(super) fn rpc(&self, call: &Invocation) -> Option<&Rpc> {
        self.0.get(call.ty.index())?.declared.rpcs.get(call.rpc.0)
    }

    pub(super) fn host_tasks(&self, ty: TypeIndex) -> &[StartTask] {
        &self.code(ty).declared.host_tasks
    }

    /// Asks a component's veto.
    pub(super) fn is_visible(
        &self,
        (ty, value): (TypeIndex, &dyn Any),
        player: PlayerId,
        cx: &Context<'_>,
    ) -> bool {
        (self.code(ty).is_visible_to)(value, cx, player)
    }

    /// Runs a hook on every value that has it: systems first, and otherwise by the type's name.
    pub(super) fn broadcast(&self, cx: &mut Context<'_>, hook: &Hook<'_>) {
        let types = cx.world.types;
        let of_kind = |systems| types.iter().filter(move |(_, it)| it.is_system == systems);
        for (ty, _) in of_kind(true).chain(of_kind(false)) {
            if !cx.world.objects.hooks.may_have(ty, hook.kind()) {
                continue;
            }
            for object in cx.world.objects_with(ty) {
                self.run_hook(cx, ty, object, hook);
                if !cx.world.objects.hooks.may_have(ty, hook.kind()) {
                    break;
                }
            }
        }
    }

    fn run_hook(&self, cx: &mut Context<'_>, ty: TypeIndex, object: ObjectId, hook: &Hook<'_>) {
        if !cx.world.objects.hooks.may_have(ty, hook.kind()) {
            return;
        }
        let code = self.code(ty);
        (code.lend)(cx, object, &mut |value, cx| {
            (code.run_hook)(value, cx, hook);
            let hooks = &mut cx.world.objects.hooks;
            if !hooks.may_have(ty, hook.kind()) {
                hooks.mark_loan_untouched();
            }
        });
    }

    /// Runs the open step's `#[input]` methods on these objects.
    pub(super) fn run_steps(&self, cx: &mut Context<'_>, objects: &[ObjectId]) {
        let Some(open) = &cx.world.objects.predictions.step else {
            return;
        };
        let (types, player, dt, values) = (
            cx.world.types,
            open.step.player,
            open.step.dt,
            open.values.clone(),
        );
        for &ty in types.stepped() {
            let code = self.code(ty);
            for (kind, run) in &code.declared.steps {
                let input = &*values[types
                    .find_input(kind.id)
                    .expect("a step's input is registered with it")];
                for &object in objects {
                    (code.lend)(&mut cx.scoped(object, player), object, &mut |value, cx| {
                        run(value, cx, input, dt)
                    });
                }
            }
        }
    }

    /// Runs a hook that has been taken from the queue.
    pub(super) fn run(&self, cx: &mut Context<'_>, pending: PendingHook) {
        match pending {
            PendingHook::Spawn(ty, object) => self.run_spawn_hook(cx, ty, object),
            PendingHook::LateSpawn(ty, object) => {
                cx.world.objects.placed.begin_catch_up();
                self.run_spawn_hook(cx, ty, object);
                cx.world.end_catch_up();
            }
            PendingHook::Call(_) => unreachable!("only a host queues calls, and it routes them"),
            PendingHook::Despawn(ty, object, mut value) => {
                (self.code(ty).run_hook)(
                    &mut *value,
                    &mut cx.scoped(object, cx.sender()),
                    &Hook::Despawn {},
                );
                cx.world.store.give_back(ty, object, &mut *value);
                cx.world.objects.placed.keep_spare(ty, object, value);
            }
            // To a client's game, whatever a placeholder holds when it is placed is its first value.
            PendingHook::Change(key, object, _)
                if !cx.is_host() && cx.world.objects.placed.is_placeholder(key.ty, object) => {}
            PendingHook::Change(key, object, old) => {
                let code = self.code(key.ty);
                let mut change = code.declared.on_change.get(&key.index()).zip(Some(old));
                (code.lend)(cx, object, &mut |value, cx| {
                    if let Some((on_change, old)) = change.take() {
                        on_change(value, cx, old);
                    }
                });
            }
        }
    }

    /// Runs the spawn hook of a component that is in no store.
    pub(super) fn run_detached_spawn_hook(
        &self,
        cx: &mut Context<'_>,
        ty: TypeIndex,
        value: &mut dyn Any,
    ) {
        (self.code(ty).run_hook)(value, cx, &Hook::Spawn {});
    }

    fn run_spawn_hook(&self, cx: &mut Context<'_>, ty: TypeIndex, object: ObjectId) {
        if cx.world.store.get(ty, object).is_some() {
            return self.run_hook(cx, ty, object, &Hook::Spawn {});
        }
        // It came and went while hooks were waiting, and its despawn hook expects to follow one.
        let its_despawn = cx
            .world
            .objects
            .hooks
            .despawns()
            .find(|&(it, _)| it == (ty, object));
        if let Some((_, place)) = its_despawn {
            with_despawned(&mut cx.scoped(object, cx.sender()), place, |value, cx| {
                self.run_detached_spawn_hook(cx, ty, value);
            });
        }
    }

    /// Runs an RPC's body on its component: the live one, or that which has `despawned` and waits at
    /// this place in the queue.
    pub(super) fn run_call(
        &self,
        cx: &mut Context<'_>,
        sender: PlayerId,
        rpc: &Rpc,
        call: &Invocation,
        despawned: Option<usize>,
    ) -> Result<(), RequestError> {
        if let Some(place) = despawned {
            let run = |value: &mut dyn Any, cx: &mut Context<'_>| rpc.run(value, cx, &call.args);
            return with_despawned(&mut cx.scoped(call.object, sender), place, run);
        }
        let mut outcome = Err(RequestError::NoTarget);
        (self.code(call.ty).lend)(
            &mut cx.scoped(call.object, sender),
            call.object,
            &mut |value, cx| {
                outcome = rpc.run(value, cx, &call.args);
            },
        );
        outcome
    }
}

/// Lends `f` a component that waits for its despawn hook, at `place` in a queue that is held.
fn with_despawned<R>(
    cx: &mut Context<'_>,
    place: usize,
    f: impl FnOnce(&mut dyn Any, &mut Context<'_>) -> R,
) -> R {
    let mut value: Box<dyn Any + Send> = Box::new(());
    mem::swap(cx.world.objects.hooks.despawned_mut(place), &mut value);
    let result = f(&mut *value, cx);
    *cx.world.objects.hooks.despawned_mut(place) = value;
    result
}
