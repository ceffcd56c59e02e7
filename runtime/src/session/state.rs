//! What a session keeps whether it hosts or not, and how a loop borrows it.

use std::time::Duration;

use super::{
    context::{Caller, Context, Job},
    dispatch::Dispatcher,
    ending::EndReason,
    event_queue::EventQueue,
    objects::{HostControls, Objects, RunningTask, Types, World},
    predictor::Predictor,
};
use crate::{
    ids::{GameTime, ObjectId, RequestId},
    input::{InputQueue, InputSampler},
    membership::Node,
    net::RelayStatus,
    replica::{Invocation, Replica},
    rpc::{Deliveries, RequestQueue},
    store::Store,
};

/// News of a pause comes late, and the game's clock waits for it to be right rather than go back.
/// One that has run this far ahead missed the pause in an outage, and would fire timers early.
const MAX_CLOCK_HOLD: Duration = Duration::from_secs(1);

pub(super) struct State {
    pub(super) replica: Replica,
    pub(super) objects: Objects,
    pub(super) events: EventQueue,
    pub(super) requests: RequestQueue,
    pub(super) deliveries: Deliveries,
    pub(super) sampler: InputSampler,
    pub(super) inputs: InputQueue,
    pub(super) predictor: Predictor,
    pub(super) local_tasks: Vec<RunningTask<Job>>,
    /// What the game's clock last read.
    now: GameTime,
    /// For a save after this machine's term: its calls that were then on their way to owners.
    pub(super) last_calls: Vec<(RequestId, Invocation)>,
    pub(super) relay: Option<RelayStatus>,
    /// Why the game has ended, until the game is told.
    pub(super) ending: Option<EndReason>,
    /// The engine has taken its world away, and the store is only a copy.
    pub(super) is_withdrawn: bool,
}

impl State {
    pub(super) fn new(types: &Types, node: &Node) -> Self {
        let (me, process) = (node.me(), node.process());
        Self {
            replica: Replica::new(types.catalog().clone()),
            objects: Objects::new(types),
            events: EventQueue::default(),
            requests: RequestQueue::new(me, process),
            deliveries: Deliveries::new(process, node.settings().request_memory()),
            sampler: InputSampler::new(types.inputs()),
            inputs: InputQueue::default(),
            predictor: Predictor::default(),
            now: GameTime::default(),
            last_calls: Vec::new(),
            local_tasks: Vec::new(),
            relay: None,
            ending: None,
            is_withdrawn: false,
        }
    }

    /// Ends the game for this player, unless it has ended already.
    pub(super) fn end(&mut self, node: &mut Node, reason: EndReason) {
        if node.shut_down(reason.goodbye()) {
            self.ending = Some(reason);
        }
    }

    /// The game's clock.
    pub(super) fn now(&mut self, node: &Node) -> GameTime {
        self.now = self.now.max(self.read_clock(node));
        self.now
    }

    /// Sets the game's clock back, if it has run on through a pause. Call it once all news is in.
    pub(super) fn review_clock(&mut self, node: &Node) {
        let reading = self.read_clock(node);
        if self.now - reading > MAX_CLOCK_HOLD {
            self.now = reading;
        }
    }

    fn read_clock(&self, node: &Node) -> GameTime {
        self.replica
            .session
            .play_clock()
            .game_time(node.game_time())
    }

    pub(super) fn review_requests(&mut self, node: &Node) {
        // A request may be needed again until the backups hold it.
        let has_host = (node.is_host() || node.upstream().is_some())
            && !self.replica.session.has_late_backup();
        self.requests.review(
            &self.replica.session,
            node.now().time,
            has_host,
            node.settings(),
        );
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
    /// A context for the game's logic, as a host's if its `controls` are given.
    pub(super) fn context<'s>(&'s mut self, controls: Option<&'s mut HostControls>) -> Context<'s> {
        let shared = Shared {
            types: self.types,
            code: self.code,
            node: self.node,
            state: self.state,
            store: self.store,
        };
        shared.into_context(controls, Caller::Logic)
    }

    pub(super) fn into_context(
        self,
        controls: Option<&'a mut HostControls>,
        caller: Caller,
    ) -> Context<'a> {
        let now = self.state.now(self.node);
        let State {
            replica,
            objects,
            events,
            requests,
            deliveries,
            sampler,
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
        Context {
            sender: world.me,
            this: ObjectId::NULL,
            world,
            node: self.node,
            requests,
            deliveries,
            sampler,
            local_tasks,
            runner: self.code,
            caller,
            now,
        }
    }
}
