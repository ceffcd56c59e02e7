//! The calls through which a world is driven: our own, or that of an engine which keeps the live
//! structs itself.

use std::any::TypeId;

use super::{Counters, Driver, Leaving};
use crate::{
    engine::Store,
    ids::{GameTime, LocalTime, ObjectId},
    net,
    protocol::{EndReason, Message, Node, Phase, Ticket},
    replica::TypeIndex,
    schema::Handles,
    session::{
        Config, Context, Event, Game, StartError, core::Core, registry::Registry, room::RoomKeeper,
    },
};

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
    /// A driver that is in no game yet.
    pub fn new(game: &Game, mut config: Config) -> Result<Self, StartError> {
        config.check()?;
        let registry = Registry::new(game)?;
        let mut transport = config.open_transport()?;
        transport.keep_alive(Message::KeepAlive.encode(), 2 * config.settings.heartbeat());
        let seed = match config.seed {
            Some(seed) => seed.to_le_bytes().to_vec(),
            None => net::random_bytes::<32>().to_vec(),
        };
        let now = LocalTime::default() + transport.now();
        let node = Node::new(
            transport.contact(),
            registry.catalog.clone(),
            config.settings,
            &seed,
            now,
        );
        Ok(Self {
            room: RoomKeeper::new(config.lobby, node.me(), config.is_listed),
            core: Core::new(node, &registry),
            registry,
            transport,
            capture_interval: config.capture_interval,
            leaving: None,
            phase: Phase::Joining,
            ticket: None,
            is_ticket_stale: true,
            has_panicked: false,
            now,
            next_send: now,
            next_writes: now,
            counters: Counters::default(),
        })
    }

    /// Where a registered type stands in the store.
    pub fn type_index(&self, id: TypeId) -> Option<TypeIndex> {
        self.registry.find(id)
    }

    /// Hosts a new game.
    pub fn start_hosting(&mut self, store: &mut dyn Store) {
        self.core.node.found(GameTime::default());
        self.room.found(&mut self.core.node);
        self.enter(store).start_session();
    }

    /// Starts to join a game.
    pub fn start_joining(&mut self, ticket: &Ticket) {
        self.core.node.set_ticket(ticket);
    }

    /// On the host, an id for an object that the engine has made.
    pub fn make_id(&mut self) -> Option<ObjectId> {
        let node = &mut self.core.node;
        node.is_host().then(|| node.replica_mut().make_id())
    }

    /// `None` until the first snapshot, and after a panic.
    pub fn context<'a>(&'a mut self, store: &'a mut dyn Store) -> Option<Context<'a>> {
        (self.core.node.host().is_some() && !self.has_panicked).then(|| self.enter(store))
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
            if driver.take_in(store) && driver.core.node.has_ended() {
                driver.send_out(store);
            }
        })
    }

    /// The second half, which ticks and sends. What the game did in between need not wait a frame.
    pub fn drive_out(&mut self, store: &mut dyn Store) -> Vec<Event> {
        self.guarded(|driver| {
            if !driver.core.node.has_ended() {
                driver.send_out(store);
            }
        })
    }

    /// Rewrites at once the fields that hold handles which the engine has rebound.
    pub fn follow_handles(&mut self, store: &mut dyn Store) {
        if self.core.node.is_host() {
            self.enter(store).capture_all();
        } else {
            self.collect_writes(store);
        }
    }

    /// This machine's handles.
    pub fn handles(&self) -> &Handles {
        &self.core.handles
    }

    /// Leaves within one last update, handing over if this is the host. While the thread is
    /// panicking it is a crash instead, since the state may be half written.
    pub fn finish(&mut self, store: &mut dyn Store) -> Vec<Event> {
        if std::thread::panicking() {
            self.crash();
            return Vec::new();
        }
        self.leaving = Some(Leaving::AtOnce);
        self.drive(store)
    }
}

impl Driver {
    fn crash(&mut self) {
        self.has_panicked = true;
        while self.core.node.poll_event().is_some() {}
        self.core.node.end(EndReason::Panicked);
        self.room.leave(&self.core.node);
        self.run_commands();
    }

    fn guarded(&mut self, update: impl FnOnce(&mut Self)) -> Vec<Event> {
        let mut guard = EndOnPanic(Some(self));
        if let Some(driver) = &mut guard.0 {
            update(driver);
        }
        guard.0 = None;
        drop(guard);
        std::mem::take(&mut self.core.events)
    }
}
