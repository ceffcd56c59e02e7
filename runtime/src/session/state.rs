//! What a session keeps whether it hosts or not, and how a loop borrows it.

use super::{
    context::{Context, Job},
    dispatch::Dispatcher,
    ending::EndReason,
    event_queue::EventQueue,
    objects::{HostControls, Objects, RunningTask, Types, World},
};
use crate::{
    engine::Store,
    ids::{LocalTime, PlayerId, ProcessId, RequestId},
    membership::Node,
    replica::{Replica, RequestError},
    rpc::{Deliveries, RequestQueue},
};

pub(super) struct State {
    pub(super) replica: Replica,
    pub(super) objects: Objects,
    pub(super) events: EventQueue,
    pub(super) requests: RequestQueue,
    pub(super) deliveries: Deliveries,
    pub(super) local_tasks: Vec<RunningTask<Job>>,
    /// Why the game has ended, until the game is told.
    pub(super) ending: Option<EndReason>,
}

impl State {
    pub(super) fn new(types: &Types, me: PlayerId, process: ProcessId) -> Self {
        Self {
            replica: Replica::new(types.catalog().clone()),
            objects: Objects::new(types),
            events: EventQueue::default(),
            requests: RequestQueue::new(me, process),
            deliveries: Deliveries::new(process),
            local_tasks: Vec::new(),
            ending: None,
        }
    }

    /// Ends the game for this player, unless it has ended already.
    pub(super) fn end(&mut self, node: &mut Node, reason: EndReason) {
        if node.shut_down(reason.goodbye()) {
            self.ending = Some(reason);
        }
    }

    /// Tells the game that one of its requests failed, unless it has heard.
    pub(super) fn report_failure(
        &mut self,
        request: RequestId,
        error: RequestError,
        now: LocalTime,
    ) {
        if self.deliveries.handle_failure(request, now) {
            self.events.request_failed(request, error);
        }
    }
}

/// What the driver lends to the loop that is running, which hands each part only what it needs.
pub(super) struct Shared<'a> {
    pub(super) types: &'a Types,
    pub(super) code: &'a Dispatcher,
    pub(super) node: &'a mut Node,
    pub(super) state: &'a mut State,
    pub(super) store: &'a mut dyn Store,
}

impl<'a> Shared<'a> {
    /// A context for the game's code, as a host's if its `controls` are given.
    pub(super) fn context<'s>(&'s mut self, controls: Option<&'s mut HostControls>) -> Context<'s> {
        let shared = Shared {
            types: self.types,
            code: self.code,
            node: self.node,
            state: self.state,
            store: self.store,
        };
        shared.into_context(controls)
    }

    pub(super) fn into_context(self, controls: Option<&'a mut HostControls>) -> Context<'a> {
        let State {
            replica,
            objects,
            events,
            requests,
            local_tasks,
            ..
        } = self.state;
        let world = World {
            me: self.node.me(),
            types: self.types,
            store: self.store,
            replica,
            objects,
            events,
            controls,
        };
        Context::new(world, self.node, requests, local_tasks, self.code)
    }
}
