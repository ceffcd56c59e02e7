//! One update: moves bytes between the transport and the protocol, and acts on what that says.

mod notices;
mod seam;

use std::{fmt, time::Duration};

use super::{Context, Event, core::Core, registry::Registry, room::RoomKeeper};
use crate::{
    engine::Store,
    ids::LocalTime,
    net::{Transport, TransportEvent},
    protocol::{Phase, Ticket},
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
    pub(super) counters: Counters,
    pub(super) room: RoomKeeper,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Leaving {
    Gracefully,
    AtOnce,
}

#[derive(Default)]
pub(super) struct Counters {
    pub(super) bytes_sent: u64,
    pub(super) bytes_received: u64,
    pub(super) tick_time: Duration,
}

impl Driver {
    #[cfg(test)]
    pub(crate) fn node_mut(&mut self) -> &mut crate::protocol::Node {
        &mut self.core.node
    }

    fn is_in_game(&self) -> bool {
        self.core.node.host().is_some() && !self.core.node.has_ended()
    }

    pub(super) fn enter<'a>(&'a mut self, store: &'a mut dyn Store) -> Context<'a> {
        Context::new(&self.registry, &mut self.core, store)
    }

    /// False if the game had ended before.
    fn take_in(&mut self, store: &mut dyn Store) -> bool {
        self.now = LocalTime::default() + self.transport.now();
        self.core.node.set_time(self.now);
        self.act(store);
        if self.core.node.has_ended() {
            return false;
        }
        if self.is_in_game() {
            self.enter(store).announce_additions();
        }
        // What the game wrote since the last update is noted before any frame can overwrite it.
        self.collect_writes(store);
        for scribbles in &mut self.core.scribbles {
            scribbles.forget_arrivals();
        }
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
            self.counters.tick_time = self.transport.now().saturating_sub(started);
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
                    self.counters.bytes_received += bytes.len() as u64;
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
        let Core {
            node, owner_writes, ..
        } = &mut self.core;
        let interval = node.settings().tick_interval();
        let sent = node.send_to_host(|replica, has_requests| {
            // Writes go at the tick rate, and also ahead of any request that was made after them.
            let is_due = now + interval / 8 >= self.next_writes || has_requests || is_leaving;
            let writes = if is_due {
                owner_writes.message(replica)?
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
