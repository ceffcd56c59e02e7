//! Running calls: the host checks and routes each, and players run those that reach them.

use std::any::Any;

use foldhash::HashMap;

use super::{Context, Event, RpcTarget, core::Deferred, methods::Rpc};
use crate::{
    ids::{GameTime, PlayerId, RequestId},
    protocol::RequestBody,
    replica::{CallBody, Invocation, PendingCall, RequestError},
};

impl Context<'_> {
    /// On the host, runs a request whose turn has come.
    pub(super) fn take_request(&mut self, origin: RequestId, body: RequestBody) {
        let (request, outcome) = match body {
            RequestBody::Failure(request, error) => (request, Err(error)),
            RequestBody::Call(call) => {
                let Some(rpc) = self.registry.rpc(&call) else {
                    return self
                        .core
                        .node
                        .drop_offender(origin.sender, "it called an unknown RPC");
                };
                let permitted = self.check_sender(origin.sender, rpc, &call);
                (
                    origin,
                    permitted.and_then(|()| self.route(origin, rpc, call)),
                )
            }
        };
        let Err(error) = outcome else { return };
        let recipient = request.sender_or(self.me());
        if recipient == self.me() {
            // After a rollback the request runs again, and its sender has heard already.
            if self.core.node.note_failure(request) {
                self.emit(Event::RequestFailed { request, error });
            }
        } else if self.session().is_present(recipient) {
            let pending = PendingCall::ToOne {
                origin: request,
                recipient,
            };
            self.core
                .node
                .enqueue(pending, Some(CallBody::Failure(request, error)));
        }
    }

    fn check_sender(
        &self,
        sender: PlayerId,
        rpc: &Rpc,
        call: &Invocation,
    ) -> Result<(), RequestError> {
        let is_outsider = self.owner(call.object).is_some_and(|owner| owner != sender);
        if is_outsider && sender != self.me() && !rpc.spec.anyone {
            return Err(RequestError::NotOwner);
        }
        let holds = |name: &&str| {
            self.player(sender)
                .is_some_and(|player| player.has_permission(name))
        };
        match rpc.spec.permission.filter(|name| !holds(name)) {
            Some(name) => Err(RequestError::NotPermitted(name.to_owned())),
            None => Ok(()),
        }
    }

    fn route(
        &mut self,
        origin: RequestId,
        rpc: &Rpc,
        call: Invocation,
    ) -> Result<(), RequestError> {
        if call.object.is_local() || self.store.get(call.ty, call.object).is_none() {
            return Err(RequestError::NoTarget);
        }
        let sender = origin.sender_or(self.me());
        let recipient = self.owner(call.object).unwrap_or(self.me());
        match rpc.spec.target {
            RpcTarget::Host => self.run_call(sender, rpc, &call)?,
            RpcTarget::All => {
                self.run_call(sender, rpc, &call)?;
                self.core.node.note_delivery(origin);
                self.core
                    .node
                    .enqueue(PendingCall::ToAll { origin, call }, None);
            }
            RpcTarget::Owner if recipient == self.me() => {
                if self.core.node.note_delivery(origin) {
                    self.run_call(sender, rpc, &call)?;
                }
            }
            RpcTarget::Owner if self.session().is_present(recipient) => {
                // Checked here, so that what the host passes on never fails to decode.
                (rpc.run)(None, self, &call.args)?;
                let pending = PendingCall::ToOne { origin, recipient };
                self.core.node.enqueue(pending, Some(CallBody::Call(call)));
            }
            RpcTarget::Owner => return Err(RequestError::OwnerAway),
        }
        Ok(())
    }

    fn run_call(
        &mut self,
        sender: PlayerId,
        rpc: &Rpc,
        call: &Invocation,
    ) -> Result<(), RequestError> {
        let mut outcome = Err(RequestError::NoTarget);
        let mut run = |value: &mut dyn Any, cx: &mut Context<'_>| {
            outcome = (rpc.run)(Some(value), cx, &call.args);
        };
        let mut cx = self.scoped(call.object, sender);
        (cx.registry.code(call.ty).lend)(&mut cx, call.object, &mut run);
        outcome
    }

    /// Runs a call on a component that waits for its despawn hook, at `index` in the queue.
    fn run_call_on_departed(
        &mut self,
        index: usize,
        sender: PlayerId,
        rpc: &Rpc,
        call: &Invocation,
    ) -> Result<(), RequestError> {
        let mut value: Box<dyn Any + Send> = Box::new(());
        let swap = |cx: &mut Self, value: &mut Box<dyn Any + Send>| {
            if let Deferred::Despawn(.., waiting) = &mut cx.core.deferred[index] {
                std::mem::swap(waiting, value);
            }
        };
        swap(self, &mut value);
        let outcome = (rpc.run)(
            Some(&mut *value),
            &mut self.scoped(call.object, sender),
            &call.args,
        );
        swap(self, &mut value);
        outcome
    }

    /// On a client, acts on a frame's letters. Hooks must be deferred, so that their queue only grows.
    pub(super) fn incoming_calls(&mut self, calls: Vec<(RequestId, CallBody)>) {
        if calls.is_empty() {
            return;
        }
        // A call's component may have gone in the same frame.
        let hooks = self.core.deferred.iter().enumerate();
        let departed = hooks.filter_map(|(index, hook)| match hook {
            Deferred::Despawn(ty, object, _) => Some(((*ty, *object), index)),
            _ => None,
        });
        let departed: HashMap<_, _> = departed.collect();
        for (origin, body) in calls {
            match body {
                CallBody::Call(call) => {
                    let index = departed.get(&(call.ty, call.object)).copied();
                    self.take_call(origin, &call, index);
                }
                CallBody::Failure(request, error) => {
                    if self.core.node.note_failure(request) {
                        self.emit(Event::RequestFailed { request, error });
                    }
                }
            }
        }
    }

    fn take_call(&mut self, origin: RequestId, call: &Invocation, departed: Option<usize>) {
        let Some(rpc) = self.registry.rpc(call) else {
            return;
        };
        if rpc.spec.target == RpcTarget::Host || !self.core.node.note_delivery(origin) {
            return;
        }
        let sender = origin.sender_or(self.host());
        let outcome = match departed {
            Some(index) => self.run_call_on_departed(index, sender, rpc, call),
            None => self.run_call(sender, rpc, call),
        };
        if let (Err(error), RpcTarget::Owner) = (outcome, rpc.spec.target) {
            self.core.node.request(RequestBody::Failure(origin, error));
        }
    }

    /// On the host, fires the timers that are due, earliest first.
    pub(super) fn fire_timers(&mut self) {
        let now = self.now();
        if now < self.core.next_timer {
            return;
        }
        let mut timers: Vec<_> = self
            .session()
            .timers
            .iter()
            .map(|(&id, timer)| (timer.due, id))
            .collect();
        timers.sort_unstable();
        let later = timers.split_off(timers.partition_point(|&(due, _)| due <= now));
        self.core.next_timer = later.first().map_or(GameTime(u64::MAX), |&(due, _)| due);
        for (_, id) in timers {
            // An earlier one may have cancelled it.
            let Some(timer) = self.session_mut().timers.remove(&id) else {
                continue;
            };
            let Some(rpc) = self.registry.rpc(&timer.call) else {
                continue;
            };
            let request = RequestId::of_timer(id);
            match self.route(request, rpc, timer.call) {
                Ok(()) | Err(RequestError::NoTarget) => {}
                Err(error) => self.emit(Event::RequestFailed { request, error }),
            }
        }
    }
}
