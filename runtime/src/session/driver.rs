//! One update: moves bytes between the transport and the protocol, and acts on what that says.

use std::{any::TypeId, fmt, time::Duration};

use super::{
    Config, Context, Event, Game, StartError, core::Core, hooks::Hook, registry::Registry,
    room::RoomKeeper,
};
use crate::{
    ids::{GameTime, LocalTime, ObjectId, PlayerId},
    net::{self, Transport, TransportEvent},
    protocol::{Command, EndReason, Message, Node, Notice, Phase, Ticket},
    replica::{Changes, RequestError, TypeIndex},
    schema::Handles,
    world::Store,
};

/// An update stops receiving once it has taken this many from the transport, or has as many more
/// for the game.
const MAX_EVENTS_PER_UPDATE: usize = 1 << 16;
/// A short frame can be a lot of work, so the rest also wait once an update has taken this long.
const MAX_RECEIVE_TIME: Duration = Duration::from_millis(250);
/// However fast the game updates, it sends the host no more often than this.
const MIN_SEND_GAP: Duration = Duration::from_millis(2);

/// All of a session but its live structs: the part that watches and steers it.
///
/// A [`Session`](crate::Session) dereferences to its driver, so call these methods on that.
pub struct Driver {
    pub(super) registry: Registry,
    pub(super) core: Core,
    transport: Box<dyn Transport>,
    capture_interval: Duration,
    pub(super) leaving: Option<Leaving>,
    phase: Phase,
    ticket: Option<Ticket>,
    is_ticket_stale: bool,
    has_panicked: bool,
    /// When this update began.
    now: LocalTime,
    next_send: LocalTime,
    next_writes: LocalTime,
    pub(super) meter: Meter,
    pub(super) room: RoomKeeper,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Leaving {
    Gracefully,
    AtOnce,
}

#[derive(Default)]
pub(super) struct Meter {
    pub(super) bytes_sent: u64,
    pub(super) bytes_received: u64,
    pub(super) tick_time: Duration,
}

/// Ends the session if an update does not finish, so that its half-made tick is never sent.
struct EndOnPanic<'a>(Option<&'a mut Driver>);

impl Drop for EndOnPanic<'_> {
    fn drop(&mut self) {
        if let Some(driver) = &mut self.0 {
            driver.crash();
        }
    }
}

/// The seam for an engine that keeps the live structs itself.
#[doc(hidden)]
impl Driver {
    /// A driver that is in no game yet.
    pub fn new(game: &Game, mut config: Config) -> Result<Self, StartError> {
        config.check()?;
        let registry = Registry::new(game)?;
        let mut transport = config.open_transport()?;
        transport.keep_alive(Message::Pulse.encode(), 2 * config.settings.heartbeat());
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
            meter: Meter::default(),
        })
    }

    /// Where a registered type stands in the store.
    pub fn type_index(&self, id: TypeId) -> Option<TypeIndex> {
        self.registry.find(id)
    }

    /// Hosts a new game.
    pub fn start_hosting(&mut self, store: &mut dyn Store) {
        self.core.node.found(GameTime::default());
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

    /// On a client, rewrites at once the fields that hold handles which the engine has rebound.
    pub fn follow_handles(&mut self, store: &mut dyn Store) {
        self.collect_writes(store);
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
    #[cfg(test)]
    pub(crate) fn node_mut(&mut self) -> &mut Node {
        &mut self.core.node
    }

    fn is_in_game(&self) -> bool {
        self.core.node.host().is_some() && !self.core.node.has_ended()
    }

    pub(super) fn enter<'a>(&'a mut self, store: &'a mut dyn Store) -> Context<'a> {
        Context::new(&self.registry, &mut self.core, store)
    }

    fn crash(&mut self) {
        self.has_panicked = true;
        while self.core.node.next_notice().is_some() {}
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

    /// False if the game had ended before.
    fn take_in(&mut self, store: &mut dyn Store) -> bool {
        self.now = LocalTime::default() + self.transport.now();
        self.core.node.set_time(self.now);
        self.act(store);
        if self.core.node.has_ended() {
            return false;
        }
        // What the game wrote since the last update is noted before any frame can overwrite it.
        self.collect_writes(store);
        self.receive(store);
        self.core.node.step();
        self.act(store);

        if self.is_in_game() {
            self.enter(store).poll_local_tasks();
        }
        true
    }

    fn send_out(&mut self, store: &mut dyn Store) {
        let now = self.now;
        self.send_to_host(store, now);
        self.leave_if_asked();
        if let Some(dt) = self.core.node.begin_tick() {
            let (started, capture_interval) = (self.transport.now(), self.capture_interval);
            self.enter(store).host_tick(dt, capture_interval);
            self.meter.tick_time = self.transport.now().saturating_sub(started);
            self.is_ticket_stale = true;
            self.leave_if_asked();
        }
        let news = self.room.update(&mut self.core.node, now);
        self.core.events.extend(news.into_iter().map(Event::Room));
        self.core.node.flush();
        self.act(store);
        self.report_ticket();
    }

    fn leave_if_asked(&mut self) {
        if let Some(leaving) = self.leaving {
            self.core.node.leave(leaving == Leaving::AtOnce);
        }
    }

    fn receive(&mut self, store: &mut dyn Store) {
        let deadline = self.transport.now() + MAX_RECEIVE_TIME;
        let most_events = self.core.events.len() + MAX_EVENTS_PER_UPDATE;
        for _ in 0..MAX_EVENTS_PER_UPDATE {
            if self.core.events.len() >= most_events || self.transport.now() >= deadline {
                return;
            }
            let node = &mut self.core.node;
            match self.transport.poll() {
                None => return,
                Some(TransportEvent::Connected(player)) => node.handle_connected(player),
                Some(TransportEvent::Disconnected(player)) => node.handle_disconnected(player),
                Some(TransportEvent::ContactChanged) => {
                    node.handle_own_contact(self.transport.contact())
                }
                Some(TransportEvent::Message(from, bytes)) => {
                    self.meter.bytes_received += bytes.len() as u64;
                    node.handle_message(from, &bytes);
                }
            }
            self.act(store);
        }
    }

    fn collect_writes(&mut self, store: &mut dyn Store) {
        if self.is_in_game() && !self.core.node.is_host() {
            self.enter(store).deferring_hooks(|cx| {
                cx.collect_writes();
                cx.rewrite_rebound_holders();
            });
        }
    }

    fn send_to_host(&mut self, store: &mut dyn Store, now: LocalTime) {
        let is_leaving = self.leaving.is_some();
        if !self.is_in_game() || self.core.node.is_host() || now < self.next_send && !is_leaving {
            return;
        }
        self.collect_writes(store);
        let Core { node, drafts, .. } = &mut self.core;
        let interval = node.settings().tick_interval();
        let sent = node.send_to_host(|replica, has_requests| {
            // Writes go at the tick rate, and also ahead of any request that was made after them.
            let is_due = now + interval / 8 >= self.next_writes || has_requests || is_leaving;
            let writes = if is_due {
                drafts.message(replica)?
            } else {
                None
            };
            if writes.is_some() {
                self.next_writes = now + interval;
            }
            Ok(writes)
        });
        if sent {
            self.next_send = now + MIN_SEND_GAP;
        }
    }

    fn run_commands(&mut self) {
        while let Some(command) = self.core.node.next_command() {
            match command {
                Command::Dial(contact) => self.transport.dial(&contact),
                Command::Send(to, delivery, message) => {
                    self.meter.bytes_sent += message.len() as u64;
                    self.transport.send(to, delivery, message);
                }
                Command::Trust(player) => self.transport.trust(player),
                Command::Close(player) => self.transport.close(player),
                Command::ShutDown => self.transport.shut_down(),
            }
        }
    }

    /// Carries out all that the protocol has asked for.
    fn act(&mut self, store: &mut dyn Store) {
        self.run_commands();
        let mut ended = None;
        while let Some(notice) = self.core.node.next_notice() {
            match notice {
                Notice::Ended(reason) => ended = Some(reason),
                notice => self.take_notice(notice, store),
            }
        }
        let phase = self.core.node.phase();
        if std::mem::replace(&mut self.phase, phase) != phase {
            self.core.events.push(Event::PhaseChanged { phase });
        }
        if let Some(reason) = ended {
            tracing::debug!("the game ended: {reason}");
            self.core.tasks = Default::default();
            self.room.leave(&self.core.node);
            self.core.events.push(Event::Ended { reason });
        }
    }

    fn take_notice(&mut self, notice: Notice, store: &mut dyn Store) {
        let event = match notice {
            Notice::Applied {
                changes,
                previous_host,
                resumed,
            } => {
                return self.follow_tick(*changes, previous_host, resumed, store);
            }
            Notice::Promoted {
                previous,
                departure,
                secrets_lost,
            } => {
                return self
                    .enter(store)
                    .take_over(previous, departure, secrets_lost);
            }
            Notice::Demoted => return self.enter(store).give_up_hosting(),
            Notice::WritesTaken(number) => return self.core.drafts.acknowledge(number),
            Notice::HostElected(elected) => Event::HostElected {
                elected,
                is_local: elected == self.core.node.me(),
            },
            Notice::HostReady(host) => Event::HostReady { host },
            Notice::HandoverFailed => Event::HandoverFailed,
            Notice::Unconfirmed(request) => Event::RequestFailed {
                request,
                error: RequestError::Unconfirmed,
            },
            Notice::Ended(reason) => Event::Ended { reason },
        };
        self.core.events.push(event);
    }

    fn follow_tick(
        &mut self,
        changes: Changes,
        previous_host: Option<PlayerId>,
        resumed: bool,
        store: &mut dyn Store,
    ) {
        let started = self.transport.now();
        let mut cx = self.enter(store);
        let new = cx.host();
        let replaced = previous_host.filter(|&previous| previous != new);
        if previous_host.is_none() {
            cx.emit(Event::Joined);
        }
        let edits = cx.restore_tick(changes, replaced.is_some());
        if resumed {
            cx.offer_all_writes();
        }
        if let Some(previous) = replaced {
            cx.emit(Event::HostChanged { previous, new });
            cx.run_hook_everywhere(&Hook::HostChanged { previous, new });
        }
        cx.report_ledger(&edits);
        cx.emit(Event::Ticked { tick: cx.tick() });
        // Hooks and RPCs may have written to owner fields, and the next frame may be waiting.
        cx.deferring_hooks(Context::collect_writes);
        self.is_ticket_stale |= resumed || !edits.succession.is_empty() || !edits.seats.is_empty();
        self.meter.tick_time = self.transport.now().saturating_sub(started);
    }

    fn report_ticket(&mut self) {
        if std::mem::take(&mut self.is_ticket_stale)
            && let Some(ticket) = self.core.node.ticket()
            && self.ticket.as_ref() != Some(&ticket)
        {
            self.ticket = Some(ticket.clone());
            self.core.events.push(Event::TicketChanged { ticket });
        }
    }
}

impl fmt::Debug for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Driver")
            .field("me", &self.core.node.me())
            .field("host", &self.core.node.host())
            .field("phase", &self.phase)
            .finish_non_exhaustive()
    }
}
