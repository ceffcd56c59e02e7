//! One update: moves bytes between the transport and the node, and runs the host's loop or the
//! client's.

mod background;
mod connectivity;
mod frames;
mod life;
mod receive;
mod room;
mod runner;
mod save;
mod side;
mod stats;
mod steering;
mod steps;

use std::{fmt, mem, time::Duration};

use self::{background::Background, side::Side};
use super::{
    context::{Caller, Context},
    dispatch::Dispatcher,
    ending::EndReason,
    event::Event,
    objects::{Sight, Types},
    room::RoomKeeper,
    state::{Shared, State},
};
use crate::{
    ids::{LocalTime, ObjectId, PlayerId, Slot},
    membership::{DisconnectReason, Node, Phase, Ticket, Unsent, Urgency},
    net::Lanes,
    platform::TabState,
    replica::{Conversions, FieldKey, Replica},
    schema::Handles,
    store::Store,
};

pub(crate) use runner::EXIT_PATIENCE;
pub use runner::{Runner, Start};
pub use stats::{FieldStats, PlayerStats, Stats};

/// How often a host asks its transport who is in its home.
const NEARNESS_TICKS: u64 = 16;

/// All of a session but its live structs: the part that watches and steers it.
///
/// A [`Session`](crate::Session) dereferences to its driver, so call these methods on that.
pub struct Driver {
    types: Types,
    code: Dispatcher,
    conversions: Conversions,
    lanes: Lanes,
    node: Node,
    state: State,
    side: Side,
    room: RoomKeeper,
    background: Background,
    leaving: Option<Urgency>,
    /// Why a migration was aborted, by a player who must pass the game on before it goes.
    abort_reason: Option<String>,
    has_panicked: bool,
    /// This update may have steps that have yet to be taken.
    may_step: bool,
    reported: Reported,
    counters: Counters,
}

/// What the game was last told.
#[derive(Default)]
struct Reported {
    phase: Phase,
    ticket: Option<Ticket>,
    is_ticket_current: bool,
}

#[derive(Default)]
struct Counters {
    bytes_sent: u64,
    bytes_received: u64,
    tick_time: Duration,
}

impl Driver {
    pub(super) fn types(&self) -> &Types {
        &self.types
    }

    fn sight(&self) -> Sight<'_> {
        Sight {
            me: self.node.me(),
            is_host: self.node.is_host(),
            interest: self.side.interest(),
            types: &self.types,
            replica: &self.state.replica,
            objects: &self.state.objects,
        }
    }

    fn is_in_game(&self) -> bool {
        self.state.replica.version().is_some() && !self.node.has_ended()
    }

    fn lend<'a>(&'a mut self, store: &'a mut dyn Store) -> (&'a mut Side, Shared<'a>) {
        let shared = Shared {
            types: &self.types,
            code: &self.code,
            node: &mut self.node,
            state: &mut self.state,
            store,
        };
        (&mut self.side, shared)
    }

    fn enter<'a>(&'a mut self, store: &'a mut dyn Store) -> Context<'a> {
        let caller = if self.state.objects.predictions.step.is_some() {
            Caller::Step
        } else {
            Caller::Player
        };
        let (side, shared) = self.lend(store);
        shared.into_context(side.controls(), caller)
    }

    /// The first half of an update. False if the game had ended before.
    fn take_in(&mut self, store: &mut dyn Store) -> bool {
        self.close_step(store);
        self.node.set_time(LocalTime::default() + self.lanes.now());
        self.state
            .objects
            .history
            .begin_update(self.node.now().time);
        self.settle(store);
        if self.node.has_ended() {
            return false;
        }
        if self.background.tab_state() == TabState::Closing {
            self.begin_exit();
        }
        if self.is_in_game() {
            let mut cx = self.enter(store);
            cx.world.announce_additions();
            cx.run_pending_hooks();
            if let (Side::Client(client), mut shared) = self.lend(store) {
                client.collect_writes(&mut shared.context(None));
            }
        }
        self.receive(store);
        if self.state.objects.history.is_kept() && self.is_in_game() {
            self.advance_drawing(store);
        }
        self.background.review(&mut self.node, &self.state.replica);
        self.state.review_clock(&self.node);
        self.node.handle_timeout(&self.state.replica);
        self.settle(store);
        if self.is_in_game() {
            self.poll_local_tasks(store);
            self.allow_steps();
        }
        true
    }

    fn poll_local_tasks(&mut self, store: &mut dyn Store) {
        let mut tasks = mem::take(&mut self.state.local_tasks);
        let mut cx = self.enter(store);
        tasks.retain_mut(|task| task.advance(|job| job(&mut cx)));
        tasks.append(&mut self.state.local_tasks);
        self.state.local_tasks = tasks;
    }

    /// The second half, in the middle of which a host may `tick`.
    fn send_out(&mut self, store: &mut dyn Store, tick: impl FnOnce(&mut Self, &mut dyn Store)) {
        self.finish_steps(store);
        let (is_in_game, is_leaving) = (self.is_in_game(), self.leaving.is_some());
        match self.lend(store) {
            (Side::Host(host), shared) => host.send_on(shared.node),
            (Side::Client(client), mut shared) => {
                client.answer_host(shared.node, shared.state);
                if is_in_game {
                    client.send(is_leaving, &mut shared);
                }
            }
        }
        self.leave_if_asked();
        tick(self, store);
        match self.room.update(&mut self.node, &mut self.state.replica) {
            Ok(news) => news
                .into_iter()
                .for_each(|it| self.state.events.push(Event::Room(it))),
            Err(error) => self.state.end(&mut self.node, EndReason::Lobby(error)),
        }
        self.node.flush(&self.state.replica);
        if self.background.tab_state() == TabState::Closing {
            self.end_exit();
        }
        self.settle(store);
        self.report_ticket();
    }

    fn simulate_if_due(&mut self, store: &mut dyn Store) {
        self.finish_steps(store);
        let started = self.lanes.now();
        if let (Side::Host(host), mut shared) = self.lend(store)
            && shared.node.is_host()
            && host.is_tick_due(shared.node, &shared.state.replica.session)
        {
            host.simulate(&mut shared);
            self.counters.tick_time = self.lanes.now().saturating_sub(started);
        }
    }

    fn seal_tick(&mut self, store: &mut dyn Store) {
        let (started, before) = (self.lanes.now(), self.state.replica.tick());
        if before.get() % NEARNESS_TICKS == 0 && self.state.replica.session.filter().is_some() {
            self.node
                .links_mut()
                .review_nearness(|player| self.lanes.transport().is_nearby(player));
        }
        if let (Side::Host(host), mut shared) = self.lend(store)
            && shared.node.is_host()
            && host.is_tick_open()
        {
            host.seal(&mut shared);
            self.counters.tick_time += self.lanes.now().saturating_sub(started);
            self.reported.is_ticket_current &= !self.state.replica.has_roster_changed_since(before);
            self.leave_if_asked();
        }
    }

    fn leave_if_asked(&mut self) {
        if let Some(urgency) = self.leaving {
            let work = match &self.side {
                Side::Client(client) if client.is_uploading(&self.node) => Unsent::Uploading,
                Side::Client(client) if !client.owner_writes().is_empty() => Unsent::Unconfirmed,
                _ if self.state.requests.has_unconfirmed() => Unsent::Unconfirmed,
                _ => Unsent::Nothing,
            };
            self.node.leave(urgency, work, &self.state.replica);
        }
    }

    fn report_ticket(&mut self) {
        if !mem::replace(&mut self.reported.is_ticket_current, true)
            && let Some(ticket) = self.ticket()
            && self.reported.ticket.as_ref() != Some(&ticket)
        {
            self.reported.ticket = Some(ticket.clone());
            self.state.events.push(Event::TicketChanged { ticket });
        }
    }
}

/// A look inside, for the simulator and for tests.
impl Driver {
    pub(crate) fn node(&self) -> &Node {
        &self.node
    }

    pub(crate) fn replica(&self) -> &Replica {
        &self.state.replica
    }

    pub(crate) fn handles(&self) -> &Handles {
        &self.state.objects.handles
    }

    /// On a host with views, what it has made of the game for a player.
    pub(crate) fn projection(&self, player: PlayerId) -> Option<&Replica> {
        match &self.side {
            Side::Host(host) => host.sender().projection(player),
            Side::Client(_) => None,
        }
    }

    /// Whether the live value of this cell is ahead of the replica's, on its way to the host.
    pub(crate) fn is_offering(&self, key: FieldKey, slot: Slot) -> bool {
        matches!(&self.side, Side::Client(client) if client.owner_writes().is_offering(key, slot))
    }

    /// Whether this client's steps may have taken an object's predicted fields, or its life, past the replica's.
    pub(crate) fn is_predicting(&self, object: ObjectId) -> bool {
        let is_mine =
            self.is_stepped(object) && self.state.replica.session.owner(object) == Some(self.me());
        !self.is_host() && (is_mine || self.state.objects.predictions.covers(object))
    }

    /// Whether an owner's steps move the object.
    pub(crate) fn is_stepped(&self, object: ObjectId) -> bool {
        let replica = &self.state.replica;
        replica.session.owner(object).is_some()
            && self
                .types
                .stepped()
                .iter()
                .any(|&ty| replica.table(ty).slot(object).is_some())
    }

    /// Ends the game without running any more of its code, or telling anyone.
    pub(crate) fn kill(&mut self) {
        self.node.shut_down(DisconnectReason::Crashed);
    }

    #[cfg(test)]
    pub(super) fn host_mut(&mut self) -> (&mut super::host::HostLoop, &mut State) {
        let Side::Host(host) = &mut self.side else {
            panic!("this is not the host");
        };
        (host, &mut self.state)
    }
}

impl fmt::Debug for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Driver")
            .field("me", &self.node.me())
            .field("host", &self.state.replica.host())
            .field("phase", &self.reported.phase)
            .finish_non_exhaustive()
    }
}
