//! The calls through which a world is driven: our own, or that of an engine which keeps the live
//! structs itself.

use std::{
    any::{Any, TypeId},
    thread,
    time::Duration,
};

use super::{Driver, side::Side};
use crate::{
    engine::Store,
    ids::{LocalTime, ObjectId},
    membership::{ANSWER_POLL, Message, Node, Ticket, Urgency},
    net::random_bytes,
    replica::{Snapshot, TypeIndex},
    schema::Handles,
    session::{
        client::ClientLoop,
        config::{Config, StartError},
        context::Context,
        ending::EndReason,
        event::Event,
        game::Game,
        host::HostLoop,
        room::RoomKeeper,
        state::{Shared, State},
    },
};

/// How long a program that is exiting waits to be let go.
pub(crate) const EXIT_PATIENCE: Duration = Duration::from_secs(2);

/// Ends the session if an update does not finish, so that its half-made tick is never sent.
struct EndOnPanic<'a>(Option<&'a mut Driver>);

impl Drop for EndOnPanic<'_> {
    fn drop(&mut self) {
        if let Some(driver) = &mut self.0 {
            driver.crash();
        }
    }
}

#[doc(hidden)]
impl Driver {
    /// A driver that is in no game yet. `saved` is the one that it is about to host, if any.
    pub fn new(
        game: &Game,
        mut config: Config,
        saved: Option<&Snapshot>,
    ) -> Result<Self, StartError> {
        config.check()?;
        let (types, code) = game.build()?;
        let mut transport = config.open_transport(&game.name, saved)?;
        transport.keep_alive(Message::KeepAlive.encode(), 2 * config.settings.heartbeat());
        let seed = match config.seed {
            Some(seed) => seed.to_le_bytes().to_vec(),
            None => random_bytes::<32>().to_vec(),
        };
        let now = LocalTime::default() + transport.now();
        let node = Node::new(transport.contact(), config.settings, &seed, now);
        Ok(Self {
            room: RoomKeeper::new(config.lobby, node.me(), config.is_listed),
            state: State::new(&types, &node),
            side: Side::client(ClientLoop::new(&types, None, 0)),
            types,
            code,
            transport,
            node,
            conversions: game.conversions.clone(),
            leaving: None,
            abort_reason: None,
            has_panicked: false,
            reported: Default::default(),
            counters: Default::default(),
        })
    }

    /// Where a registered type stands in the store.
    pub fn type_index(&self, id: TypeId) -> Option<TypeIndex> {
        self.types.find(id)
    }

    /// Hosts a new game.
    pub fn start_hosting(&mut self, store: &mut dyn Store) {
        let (host, _, mut shared) = self.found(store);
        host.start_new_game(&mut shared);
    }

    /// Starts to join a game.
    pub fn start_joining(&mut self, ticket: &Ticket) -> Result<(), StartError> {
        self.check_online().map(|()| self.node.set_ticket(ticket))
    }

    /// On the host, an id for an object that the engine has made.
    pub fn make_id(&mut self) -> Option<ObjectId> {
        self.node.is_host().then(|| self.state.replica.make_id())
    }

    /// `None` until the first snapshot, and after a panic.
    pub fn context<'a>(&'a mut self, store: &'a mut dyn Store) -> Option<Context<'a>> {
        self.has_state().then(|| self.enter(store))
    }

    /// Runs the hooks of components that the engine has already removed from its store, or added.
    ///
    /// The removed values are gone, so each comes with a default, which gets its last synced fields.
    pub fn absorb(
        &mut self,
        store: &mut dyn Store,
        removed: Vec<(TypeIndex, ObjectId, Box<dyn Any + Send>)>,
        added: Vec<(TypeIndex, ObjectId)>,
    ) {
        if let Some(mut cx) = self.context(store) {
            if !removed.is_empty() {
                cx.queue_own_requests();
            }
            cx.world.absorb(removed, added);
            cx.run_pending_hooks();
        }
    }

    /// One update.
    pub fn drive(&mut self, store: &mut dyn Store) -> Vec<Event> {
        self.guarded(|driver| {
            if driver.take_in(store) {
                driver.send_out(store);
            }
        })
    }

    /// The first half of an update, which takes in what has arrived.
    pub fn drive_in(&mut self, store: &mut dyn Store) -> Vec<Event> {
        self.guarded(|driver| {
            // Once the game has ended there will be no second half.
            if driver.take_in(store) && driver.node.has_ended() {
                driver.send_out(store);
            }
        })
    }

    /// The second half, which ticks and sends. What the game did in between need not wait a frame.
    pub fn drive_out(&mut self, store: &mut dyn Store) -> Vec<Event> {
        self.guarded(|driver| {
            if !driver.node.has_ended() {
                driver.send_out(store);
            }
        })
    }

    /// Rewrites at once the fields that hold handles which the engine has rebound.
    pub fn follow_handles(&mut self, store: &mut dyn Store) {
        if !self.is_in_game() {
            return;
        }
        match self.lend(store) {
            (Side::Host(host), mut shared) => host.capture(&mut shared),
            (Side::Client(client), mut shared) => client.collect_writes(&mut shared.context(None)),
        }
    }

    /// This machine's handles.
    pub fn handles(&self) -> &Handles {
        &self.state.objects.handles
    }

    /// Starts to leave as a program does that is exiting.
    pub fn begin_exit(&mut self) {
        self.leaving = Some(Urgency::AtOnce);
    }

    /// Leaves without waiting any longer for the others.
    pub fn end_exit(&mut self) {
        self.state.end(&mut self.node, EndReason::Left);
    }

    /// Leaves, and blocks until the others have what they need, usually for a round trip. While the
    /// thread is panicking it is a crash instead, since the state may be half written.
    pub fn finish(&mut self, store: &mut dyn Store) -> Vec<Event> {
        if thread::panicking() {
            self.crash();
            return Vec::new();
        }
        self.begin_exit();
        let (deadline, mut events) = (self.transport.now() + EXIT_PATIENCE, self.drive(store));
        while !self.node.has_ended() {
            let before = self.transport.now();
            thread::sleep(ANSWER_POLL);
            // A simulated clock does not move for a sleep.
            if self.transport.now() == before || before >= deadline {
                self.end_exit();
            }
            events.extend(self.drive(store));
        }
        events
    }
}

impl Driver {
    pub(super) fn has_state(&self) -> bool {
        self.state.replica.version().is_some() && !self.has_panicked
    }

    /// Opens the first term of a new session, on whatever the replica holds.
    pub(super) fn found<'a>(
        &'a mut self,
        store: &'a mut dyn Store,
    ) -> (&'a mut HostLoop, ClientLoop, Shared<'a>) {
        let secret_losses = self.state.replica.session.current_rules().secret_losses;
        let ((term, rules), listing) = (self.node.found(secret_losses), self.room.first_listing());
        let (side, mut shared) = self.lend(store);
        let (host, client) = side.promote(term, None, &mut shared);
        let session = &mut shared.state.replica.session;
        session.rules.set((), rules);
        session.listing.set((), listing);
        (host, client, shared)
    }

    fn crash(&mut self) {
        self.has_panicked = true;
        while self.node.poll_event().is_some() {}
        self.state.end(&mut self.node, EndReason::Panicked);
        self.room.leave(self.node.me(), &self.state.replica);
        self.run_commands();
    }

    fn guarded(&mut self, update: impl FnOnce(&mut Self)) -> Vec<Event> {
        let mut guard = EndOnPanic(Some(self));
        if let Some(driver) = &mut guard.0 {
            update(driver);
        }
        guard.0 = None;
        drop(guard);
        self.state.events.take()
    }
}
