//! Where a tick's calls come from: the players' requests, and timers.

use std::collections::BTreeSet;

use super::HostLoop;
use crate::{
    codec::CodecError,
    ids::{PlayerId, RequestId},
    replica::{Errand, Invocation, OwnerWrites, RequestError, Timer},
    rpc::{Cause, Inbound, RpcTarget, Undelivered},
    session::{
        capture::capture,
        context::Context,
        objects::{Notify, OwnCall},
        routing::{Route, UnknownRpc, route_request},
        state::Shared,
    },
};

/// How often in one tick the host takes more of its own player's requests. The rest wait a tick.
const MAX_REQUEST_ROUNDS: usize = 16;

impl HostLoop {
    /// Takes the players' requests and owner writes in order, and this host's own behind them.
    pub(in crate::session) fn run_inbound(&mut self, shared: &mut Shared<'_>) {
        let (now, limits) = (shared.node.now().time, shared.node.settings().limits);
        for round in 0..MAX_REQUEST_ROUNDS {
            let node = &*shared.node;
            shared.state.review_requests(node);
            let requests = &mut shared.state.requests;
            let own = requests.poll_batch(now, &limits, node.rare_paths());
            let effects = requests.take_effects();
            match own {
                Some(own) => self.inbox.handle_requests(node.me(), node.process(), own),
                None if round > 0 && effects.is_empty() => return,
                None => {}
            }
            for (request, body) in effects {
                self.inbox.push_effect(request, body);
            }
            while let Some(inbound) = self.inbox.poll(
                &self.controls.outbox,
                &mut shared.state.replica.session,
                &limits,
            ) {
                if let Err((player, offence)) = self.run(inbound, shared) {
                    self.inbox.discard_from(player);
                    shared.node.drop_offender(player, &offence);
                }
            }
        }
    }

    /// Fails with who broke the protocol, and how.
    fn run(&mut self, inbound: Inbound, shared: &mut Shared<'_>) -> Result<(), (PlayerId, String)> {
        let (code, ours) = (
            shared.code,
            shared.state.replica.version().unwrap_or_default(),
        );
        match inbound {
            Inbound::Request(request, body) => {
                let mut cx = self.context(shared);
                let owner = body.call().and_then(|call| cx.owner(call.object));
                route_request(
                    OwnCall {
                        id: Cause::first(request),
                        body,
                        owner,
                    },
                    code,
                    &mut cx,
                )
                .map_err(|UnknownRpc| (request.sender, "it called an unknown RPC".to_owned()))
            }
            Inbound::Writes(sender, writes) => {
                if writes.seen.term == ours.term && writes.seen.tick <= ours.tick {
                    self.controls
                        .outbox
                        .handle_settled(sender, writes.seen.tick);
                }
                if !shared.types.smooth_owner_fields().is_empty() {
                    self.leads.handle_writes(sender, writes.made_at);
                }
                take_writes(sender, &writes, &mut self.context(shared))
                    .map_err(|error| (sender, error.to_string()))
            }
        }
    }

    /// Fires the timers that are due, earliest first.
    pub(super) fn fire_timers(&mut self, shared: &mut Shared<'_>) {
        let (code, mut stored) = (shared.code, None);
        for id in self.controls.timers.due(shared.state.now(shared.node)) {
            let (timers, session) = (&mut self.controls.timers, &mut shared.state.replica.session);
            // An earlier one may have cancelled it, or paused the game.
            let Some(timer) = session
                .timer(id)
                .filter(|_| !session.play_clock().is_paused())
            else {
                continue;
            };
            let Some(rpc) = code.rpc(&timer.call) else {
                timers.remove(id, session);
                continue;
            };
            let Invocation { ty, object, .. } = timer.call;
            let owner = session.owner(object);
            let must_wait = match shared.store.get(ty, object) {
                Some(_) => {
                    rpc.spec.target == RpcTarget::Owner
                        && owner.is_some_and(|owner| !session.is_present(owner))
                }
                None => {
                    object.is_placed()
                        && stored
                            .get_or_insert_with(|| BTreeSet::from_iter(session.stored_objects()))
                            .contains(&object)
                }
            };
            if must_wait {
                timers.park(id, &timer);
                continue;
            }
            timers.remove(id, session);
            let request = RequestId::of_timer(id, timer.sender);
            let route = Route {
                id: Cause::first(request),
                rpc,
                call: timer.call,
                chosen: None,
                owner,
                despawned: None,
                errand: Errand::Timer,
            };
            match route.follow(code, &mut self.context(shared)) {
                Ok(()) | Err(RequestError::NoTarget) => {}
                Err(error) => shared.state.events.request_failed(request, error),
            }
        }
    }

    /// Sees to the calls that the outbox has taken back.
    pub(super) fn follow_up_undelivered(&mut self, shared: &mut Shared<'_>) {
        let (node, state) = (&*shared.node, &mut *shared.state);
        while let Some(undelivered) = self.controls.outbox.poll_undelivered() {
            match undelivered {
                Undelivered::Own(request) if request.is_of(node.process()) => {
                    state
                        .events
                        .request_failed(request, RequestError::Unconfirmed);
                }
                Undelivered::Own(_) => {}
                Undelivered::Timer(request, call) => {
                    let timer = Timer {
                        due: state.now(node),
                        call,
                        sender: request.player(),
                    };
                    self.controls
                        .timers
                        .set(request.timer(), timer, &mut state.replica.session);
                }
            }
        }
    }
}

fn take_writes(
    sender: PlayerId,
    writes: &OwnerWrites,
    cx: &mut Context<'_>,
) -> Result<(), CodecError> {
    let limits = &cx.node.settings().limits;
    // The host's own writes must be stamped first, or these would overwrite them.
    capture(cx, Notify::Yes);
    for column in cx.world.replica.accept_writes(sender, writes, limits)? {
        cx.world
            .restorer()
            .restore_cells(column.key, &column.changed, Notify::Yes);
    }
    for &(object, _) in &writes.teleports {
        if cx.owner(object) == Some(sender) {
            cx.teleport(object);
        }
    }
    cx.run_pending_hooks();
    Ok(())
}
