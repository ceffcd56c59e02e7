//! Checks each request and timer, and runs it or passes it on to those who should.

use super::capture::capture;
use crate::{
    codec::{CodecError, Limits},
    ids::{PlayerId, ProcessId, RequestId},
    membership::Node,
    replica::{CallBody, Invocation, OwnerWrites, PendingCall, RequestError},
    rpc::{CallOutbox, Inbound, Inbox, RequestBody, RpcTarget},
    session::{
        context::Context,
        event_queue::EventQueue,
        methods::Rpc,
        objects::{HostControls, Notify},
        state::{Shared, State},
    },
};

/// How often in one tick the host runs requests that its own RPCs sent. Any more wait a tick.
const MAX_REQUEST_ROUNDS: usize = 16;

pub(super) struct Router {
    pub(super) inbox: Inbox,
    pub(super) outbox: CallOutbox,
}

impl Router {
    pub(super) fn new(host: PlayerId) -> Self {
        Self {
            inbox: Inbox::default(),
            outbox: CallOutbox::new(host),
        }
    }

    /// Takes the players' requests and owner writes in order, and this host's own behind them.
    pub(super) fn run_inbound(&mut self, shared: &mut Shared<'_>, controls: &mut HostControls) {
        let (now, limits) = (shared.node.now().time, shared.node.settings().limits);
        for round in 0..MAX_REQUEST_ROUNDS {
            let (
                node,
                State {
                    requests, replica, ..
                },
            ) = (&*shared.node, &mut *shared.state);
            requests.review(&replica.session, now, node.settings());
            match requests.poll_batch(now, &limits, node.rare_paths()) {
                Some(own) => self.inbox.handle_requests(node.me(), node.process(), own),
                None if round > 0 => return,
                None => {}
            }
            while let Some(inbound) = self.inbox.poll(
                &self.outbox,
                &mut shared.state.replica.session,
                now,
                &limits,
            ) {
                match inbound {
                    Inbound::Request(origin, RequestBody::Call(call)) => {
                        self.run_request(origin, call, shared, controls)
                    }
                    Inbound::Request(_, RequestBody::Failure(request, error)) => {
                        self.tell_sender(request, error, shared)
                    }
                    Inbound::Writes(sender, writes) => {
                        if let Err(error) = take_writes(
                            sender,
                            &writes,
                            &limits,
                            &mut shared.context(Some(controls)),
                        ) {
                            self.drop_offender(sender, &error.to_string(), shared.node);
                        }
                    }
                }
            }
        }
    }

    fn run_request(
        &mut self,
        origin: RequestId,
        call: Invocation,
        shared: &mut Shared<'_>,
        controls: &mut HostControls,
    ) {
        let Some(rpc) = shared.code.rpc(&call) else {
            return self.drop_offender(origin.sender, "it called an unknown RPC", shared.node);
        };
        let session = &shared.state.replica.session;
        let permitted = rpc
            .spec
            .authorize(origin.sender, call.object, shared.node.me(), session);
        if let Err(error) = permitted.and_then(|()| self.route(origin, rpc, call, shared, controls))
        {
            self.tell_sender(origin, error, shared);
        }
    }

    /// Fires the timers that are due, earliest first.
    pub(super) fn fire_timers(&mut self, shared: &mut Shared<'_>, controls: &mut HostControls) {
        for id in controls.timers.due(shared.node.game_time()) {
            // An earlier one may have cancelled it.
            if let Some(call) = controls
                .timers
                .remove(id, &mut shared.state.replica.session)
                && let Some(rpc) = shared.code.rpc(&call)
            {
                let request = RequestId::of_timer(id);
                match self.route(request, rpc, call, shared, controls) {
                    Ok(()) | Err(RequestError::NoTarget) => {}
                    Err(error) => shared.state.events.request_failed(request, error),
                }
            }
        }
    }

    fn route(
        &mut self,
        origin: RequestId,
        rpc: &Rpc,
        call: Invocation,
        shared: &mut Shared<'_>,
        controls: &mut HostControls,
    ) -> Result<(), RequestError> {
        if call.object.is_local() || shared.store.get(call.ty, call.object).is_none() {
            return Err(RequestError::NoTarget);
        }
        let (me, now) = (shared.node.me(), shared.node.now().time);
        let mut run_here = |shared: &mut Shared<'_>| {
            shared.code.run_call(
                &mut shared.context(Some(controls)),
                origin.sender_or(me),
                rpc,
                &call,
            )
        };
        let recipient = shared
            .state
            .replica
            .session
            .owner(call.object)
            .unwrap_or(me);
        let (pending, body) = match rpc.spec.target {
            RpcTarget::Host => return run_here(shared),
            RpcTarget::All => {
                run_here(shared)?;
                shared.state.deliveries.handle_call(origin, now);
                (PendingCall::ToAll { origin, call }, None)
            }
            RpcTarget::Owner if recipient == me => {
                let is_new = shared.state.deliveries.handle_call(origin, now);
                return if is_new { run_here(shared) } else { Ok(()) };
            }
            RpcTarget::Owner if shared.state.replica.session.is_present(recipient) => {
                // Checked here, so that what the host passes on never fails to decode.
                rpc.check(
                    &call.args,
                    &shared.state.objects.handles,
                    &shared.node.settings().limits,
                )?;
                (
                    PendingCall::ToOne { origin, recipient },
                    Some(CallBody::Call(call)),
                )
            }
            RpcTarget::Owner => return Err(RequestError::OwnerAway),
        };
        self.outbox
            .enqueue(pending, body, &mut shared.state.replica, now);
        Ok(())
    }

    fn tell_sender(&mut self, request: RequestId, error: RequestError, shared: &mut Shared<'_>) {
        let (me, now) = (shared.node.me(), shared.node.now().time);
        let recipient = request.sender_or(me);
        if recipient == me {
            shared.state.report_failure(request, error, now);
        } else if shared.state.replica.session.is_present(recipient) {
            let pending = PendingCall::ToOne {
                origin: request,
                recipient,
            };
            let body = CallBody::Failure(request, error);
            self.outbox
                .enqueue(pending, Some(body), &mut shared.state.replica, now);
        }
    }

    /// Tells the game of its own calls that the outbox has given up on.
    pub(super) fn report_unconfirmed(&mut self, process: ProcessId, events: &mut EventQueue) {
        while let Some(request) = self.outbox.poll_unconfirmed() {
            if request.is_of(process) {
                events.request_failed(request, RequestError::Unconfirmed);
            }
        }
    }

    fn drop_offender(&mut self, player: PlayerId, offence: &str, node: &mut Node) {
        self.inbox.discard_from(player);
        node.drop_offender(player, offence);
    }
}

fn take_writes(
    sender: PlayerId,
    writes: &OwnerWrites,
    limits: &Limits,
    cx: &mut Context<'_>,
) -> Result<(), CodecError> {
    // The host's own writes must be stamped first, or these would overwrite them.
    capture(cx, Notify::Yes);
    for column in cx.world.replica.accept_writes(sender, writes, limits)? {
        cx.world
            .restorer()
            .restore_cells(column.key, &column.changed, Notify::Yes);
    }
    cx.run_pending_hooks();
    Ok(())
}
