//! Runs the calls that a frame brings.

use foldhash::HashMap;

use crate::{
    ids::RequestId,
    replica::{CallBody, Invocation},
    rpc::{RequestBody, RpcTarget},
    session::{dispatch::with_despawned, state::Shared},
};

/// Hooks must be held, so that their queue only grows.
pub(super) fn run_calls(calls: Vec<(RequestId, CallBody)>, shared: &mut Shared<'_>) {
    if calls.is_empty() {
        return;
    }
    // A call's component may have gone in the same frame.
    let despawns: HashMap<_, _> = shared.state.objects.hooks.despawns().collect();
    for (origin, body) in calls {
        match body {
            CallBody::Call(call) => {
                let despawn = despawns.get(&(call.ty, call.object)).copied();
                run_incoming(origin, &call, despawn, shared);
            }
            CallBody::Failure(request, error) => {
                shared
                    .state
                    .report_failure(request, error, shared.node.now().time);
            }
        }
    }
}

fn run_incoming(
    origin: RequestId,
    call: &Invocation,
    despawn: Option<usize>,
    shared: &mut Shared<'_>,
) {
    let (code, now) = (shared.code, shared.node.now().time);
    let Some(rpc) = code.rpc(call) else {
        return;
    };
    if rpc.spec.target == RpcTarget::Host || !shared.state.deliveries.handle_call(origin, now) {
        return;
    }
    let mut cx = shared.context(None);
    let sender = origin.sender_or(cx.host());
    let outcome = match despawn {
        Some(place) => with_despawned(&mut cx.scoped(call.object, sender), place, |value, cx| {
            rpc.run(value, cx, &call.args)
        }),
        None => code.run_call(&mut cx, sender, rpc, call),
    };
    if let (Err(error), RpcTarget::Owner) = (outcome, rpc.spec.target) {
        shared
            .state
            .requests
            .push(RequestBody::Failure(origin, error));
    }
}
