//! Runs what waits in the hook queue, in order.

use std::any::Any;

use super::{
    context::{Caller, Context, HookRunner},
    dispatch::Dispatcher,
    objects::{HookKind, PendingHook},
    routing::route_own_call,
    vetoes::note_passing,
};
use crate::{
    ids::ObjectId,
    replica::{PendingCall, Removal, TypeIndex, is_secret},
};

impl HookRunner for Dispatcher {
    fn run_pending(&self, cx: &mut Context<'_>) {
        let hold = cx.world.objects.hooks.hold();
        let mut cx = cx.scoped(ObjectId::NULL, cx.me());
        cx.caller = Caller::Logic;
        while let Some(pending) = cx.world.objects.hooks.pop() {
            match pending {
                PendingHook::Call(call) => route_own_call(*call, self, &mut cx),
                PendingHook::Despawn(ty, object, value) => {
                    note_passing((ty, object), &*value, self, &mut cx);
                    record_removal(ty, object, &*value, &mut cx);
                    self.run(&mut cx, PendingHook::Despawn(ty, object, value));
                }
                hook => self.run(&mut cx, hook),
            }
        }
        cx.world.objects.hooks.release(hold);
    }
}

/// On the host, tells clients of a removal if its emptied row would not say enough: a hook or a call
/// will look at the last values, or another component may take its place within the tick.
fn record_removal(ty: TypeIndex, object: ObjectId, value: &dyn Any, cx: &mut Context<'_>) {
    let world = &mut cx.world;
    let Some(controls) = world.controls.as_deref().filter(|_| !object.is_local()) else {
        return;
    };
    let is_seen = controls.outbox.has_call_on(ty, object)
        || world.is_host() && world.objects.hooks.may_have(ty, HookKind::Despawn);
    let may_return =
        || object == ObjectId::SYSTEM || object.player().is_some() || world.exists(object);
    if world.replica.session.present().nth(1).is_none()
        || !(is_seen || world.is_host() && may_return())
    {
        return;
    }
    let info = world.types.catalog().type_info(ty);
    let pack = || {
        info.pack(
            value,
            |field| !is_secret(field.access),
            &world.objects.handles,
        )
    };
    let fields = is_seen.then(pack).and_then(Result::ok);
    let removal = Removal {
        nonce: world.replica.version().unwrap_or_default().term.nonce,
        ty,
        object,
        fields: fields
            .filter(|fields| fields.size() <= cx.node.settings().limits.max_argument_bytes()),
    };
    if let Some(controls) = &mut world.controls {
        controls.outbox.enqueue(
            PendingCall::Removal(removal),
            None,
            world.replica,
            cx.node.now().time,
        );
    }
}
