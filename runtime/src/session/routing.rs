//! On the host, checks each call, and runs it or passes it on to those who should.

use super::{
    context::Context,
    dispatch::Dispatcher,
    methods::Rpc,
    objects::{HostControls, OwnCall},
};
use crate::{
    ids::{PlayerId, RequestId},
    replica::{CallBody, Errand, Invocation, PendingCall, RequestError, Timer},
    rpc::{Cause, RequestBody, RpcTarget},
};

/// One call on its way through the host.
pub(super) struct Route<'a> {
    pub(super) id: Cause,
    pub(super) rpc: &'a Rpc,
    pub(super) call: Invocation,
    /// For an `#[rpc(all)]` that is not for everyone.
    pub(super) chosen: Option<Vec<PlayerId>>,
    pub(super) owner: Option<PlayerId>,
    /// Its component's place in the hook queue, if that was removed after it was sent.
    pub(super) despawned: Option<usize>,
    pub(super) errand: Errand,
}

/// Acts on a request or on one of the host's own calls. Fails if it names no RPC of this game.
pub(super) fn route_request(
    request: OwnCall,
    code: &Dispatcher,
    cx: &mut Context<'_>,
) -> Result<(), UnknownRpc> {
    let OwnCall { id, body, owner } = request;
    let (call, chosen) = match body {
        RequestBody::Call(call) => (call, None),
        RequestBody::CallTo(call, players) => (call, Some(players)),
        RequestBody::Failure(request, error) => {
            if cx.deliveries.was_forwarded(request, id.request.sender) {
                tell_sender(request, error, cx);
            }
            return Ok(());
        }
    };
    let rpc = code.rpc(&call).ok_or(UnknownRpc)?;
    // A step's call is the host's own logic, though it bears its player's name and permissions.
    let sender = id.request.sender_or(cx.me());
    let permitted = rpc.spec.authorize(
        sender,
        call.object,
        if id.depth > 0 { sender } else { cx.me() },
        cx.session(),
    );
    let despawned = cx
        .world
        .objects
        .hooks
        .despawned_since_call(call.ty, call.object);
    let route = Route {
        id,
        rpc,
        call,
        chosen,
        owner,
        despawned,
        errand: Errand::ToOwner,
    };
    if let Err(error) = permitted.and_then(|()| route.follow(code, cx)) {
        tell_sender(id.request, error, cx);
    }
    Ok(())
}

#[derive(Debug)]
pub(super) struct UnknownRpc;

/// Routes a call from the hook queue. One at the end of a long chain is left for the next tick.
pub(super) fn route_own_call(own: OwnCall, code: &Dispatcher, cx: &mut Context<'_>) {
    if !own.id.is_too_deep() {
        return route_request(own, code, cx).expect("a host's calls are of its own game");
    }
    match (own.body, &mut cx.world.controls) {
        (RequestBody::Call(call), Some(controls)) => {
            let timer = Timer {
                due: cx.now,
                call,
                sender: None,
            };
            controls
                .timers
                .set(own.id.request.timer(), timer, &mut cx.world.replica.session);
        }
        _ => cx.report_failure(own.id.request, RequestError::TooManyRequests),
    }
}

impl Route<'_> {
    /// The call reaches clients ahead of whatever its body sends or removes.
    pub(super) fn follow(
        self,
        code: &Dispatcher,
        cx: &mut Context<'_>,
    ) -> Result<(), RequestError> {
        let Invocation { ty, object, .. } = self.call;
        if object.is_local() || self.despawned.is_none() && cx.world.store.get(ty, object).is_none()
        {
            return Err(RequestError::NoTarget);
        }
        let outer = controls(cx).logic_calls.cause.replace(self.id);
        let hold = cx.world.objects.hooks.hold();
        let outcome = self.deliver(code, cx);
        cx.world.objects.hooks.release(hold);
        cx.run_pending_hooks();
        controls(cx).logic_calls.cause = outer;
        outcome
    }

    fn deliver(mut self, code: &Dispatcher, cx: &mut Context<'_>) -> Result<(), RequestError> {
        let (origin, me, now) = (self.id.request, cx.me(), cx.node.now().time);
        let recipient = self.owner.unwrap_or(me);
        match (self.rpc.spec.target, self.chosen.take()) {
            (RpcTarget::All, Some(players)) => self.deliver_to(players, code, cx),
            (_, Some(_)) => Err(RequestError::BadArguments(
                "only an `#[rpc(all)]` goes to chosen players".to_owned(),
            )),
            (RpcTarget::Host, None) => self.run_here(code, cx),
            (RpcTarget::All, None) => {
                self.check_room(cx)?;
                self.run_here(code, cx)?;
                cx.deliveries.handle_call(origin, &self.rpc.spec, now);
                enqueue(
                    PendingCall::ToAll {
                        origin,
                        call: self.call,
                    },
                    None,
                    cx,
                );
                Ok(())
            }
            (RpcTarget::Owner, None) if recipient == me => {
                let is_new = cx.deliveries.handle_call(origin, &self.rpc.spec, now);
                if is_new {
                    self.run_here(code, cx)
                } else {
                    cx.deliveries.report_of(origin).map_or(Ok(()), Err)
                }
            }
            (RpcTarget::Owner, None) if cx.session().is_present(recipient) => {
                self.check_sendable(cx)?;
                let pending = PendingCall::ToOne {
                    origin,
                    recipient,
                    kind: if self.rpc.spec.unreliable {
                        Errand::Message
                    } else {
                        self.errand
                    },
                };
                cx.deliveries.handle_forwarded(origin, recipient, now);
                enqueue(pending, Some(CallBody::Call(self.call)), cx);
                Ok(())
            }
            (RpcTarget::Owner, None) => Err(RequestError::OwnerAway),
        }
    }

    fn deliver_to(
        self,
        players: Vec<PlayerId>,
        code: &Dispatcher,
        cx: &mut Context<'_>,
    ) -> Result<(), RequestError> {
        self.check_sendable(cx)?;
        let (origin, mut outcome) = (self.id.request, Ok(()));
        for recipient in players {
            if !cx.session().is_present(recipient) {
                outcome = Err(RequestError::PlayerAway(recipient));
            } else if recipient != cx.me() {
                let pending = PendingCall::ToOne {
                    origin,
                    recipient,
                    kind: Errand::Message,
                };
                enqueue(pending, Some(CallBody::Call(self.call.clone())), cx);
            } else if cx
                .deliveries
                .handle_call(origin, &self.rpc.spec, cx.node.now().time)
            {
                // As on a client, so that what it does cannot depend on who hosts.
                cx.world.objects.placed.begin_catch_up();
                drop(self.run_here(code, cx));
                cx.world.end_catch_up();
            }
        }
        outcome
    }

    fn run_here(&self, code: &Dispatcher, cx: &mut Context<'_>) -> Result<(), RequestError> {
        let sender = self.id.request.sender_or(cx.me());
        code.run_call(cx, sender, self.rpc, &self.call, self.despawned)
    }

    /// What the host passes on must never fail to decode.
    fn check_sendable(&self, cx: &mut Context<'_>) -> Result<(), RequestError> {
        self.check_room(cx)?;
        self.rpc.check(&self.call.args, cx.handles(), cx.limits())
    }

    fn check_room(&self, cx: &mut Context<'_>) -> Result<(), RequestError> {
        let limits = *cx.limits();
        if controls(cx).outbox.is_overflowing(&limits) {
            Err(RequestError::TooManyRequests)
        } else {
            Ok(())
        }
    }
}

fn tell_sender(request: RequestId, error: RequestError, cx: &mut Context<'_>) {
    let recipient = request.sender_or(cx.me());
    if recipient == cx.me() {
        cx.report_failure(request, error);
    } else if cx.session().is_present(recipient) {
        let pending = PendingCall::ToOne {
            origin: request,
            recipient,
            kind: Errand::Message,
        };
        enqueue(pending, Some(CallBody::Failure(request, error)), cx);
    }
}

fn enqueue(pending: PendingCall, body: Option<CallBody>, cx: &mut Context<'_>) {
    let controls = cx
        .world
        .controls
        .as_mut()
        .expect("only a host routes calls");
    controls
        .outbox
        .enqueue(pending, body, cx.world.replica, cx.node.now().time);
}

fn controls<'a>(cx: &'a mut Context<'_>) -> &'a mut HostControls {
    cx.world
        .controls
        .as_mut()
        .expect("only a host routes calls")
}
