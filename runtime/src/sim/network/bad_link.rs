//! A bad connection for a game that is played by hand, over its real transport.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use fastrand::Rng;

use super::conditions::Conditions;
use crate::{
    ids::{Contact, PlayerId},
    membership::Delivery,
    net::{LinkPath, Transport, TransportCapabilities, TransportEvent},
    session::Config,
};

/// With more than this many waiting in one direction, the oldest go on at once.
const MAX_DELAYED: usize = 1 << 14;

/// A switch that makes this player's real connection worse, to feel the game as a distant friend will.
///
/// Give it to [`Config::bad_link`], and keep a clone. It adds the [`Conditions`]' latency and jitter in
/// both directions, and their loss to what this player sends. It does not limit bandwidth.
#[derive(Clone, Debug, Default)]
pub struct BadLink(Arc<Mutex<Option<Conditions>>>);

impl BadLink {
    /// Turns it on or off, at any time. It starts off.
    pub fn set(&self, conditions: Option<Conditions>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = conditions;
    }

    /// What it is set to.
    pub fn get(&self) -> Option<Conditions> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Config {
    /// Lets a [`BadLink`] worsen this player's connection.
    pub fn bad_link(self, switch: &BadLink) -> Self {
        let switch = switch.clone();
        self.wrap_transport(Box::new(|inner| {
            Box::new(Worsened {
                inner,
                switch,
                outgoing: Delay::new(1),
                incoming: Delay::new(2),
            })
        }))
    }
}

/// One direction.
struct Delay<T> {
    rng: Rng,
    /// By when each is let go, and then in order.
    waiting: BTreeMap<(Duration, u64), (PlayerId, T)>,
    count: u64,
    last_reliable: Duration,
}

impl<T> Delay<T> {
    fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            waiting: BTreeMap::new(),
            count: 0,
            last_reliable: Duration::ZERO,
        }
    }

    fn push(
        &mut self,
        item: (PlayerId, T),
        delivery: Delivery,
        conditions: Option<Conditions>,
        now: Duration,
    ) {
        let mut due = now;
        if let Some(conditions) = conditions {
            due += conditions.flight_time(&mut self.rng);
            let is_lost = conditions.loses(&mut self.rng) || conditions.is_in_burst(0, now);
            match delivery {
                Delivery::Unreliable if is_lost => return,
                Delivery::Reliable if is_lost => due += conditions.resend_wait(0),
                _ => {}
            }
        }
        if delivery == Delivery::Reliable {
            due = due.max(self.last_reliable);
            self.last_reliable = due;
        }
        self.count += 1;
        self.waiting.insert((due, self.count), item);
    }

    fn forget(&mut self, peer: PlayerId) {
        self.waiting.retain(|_, (it, _)| *it != peer);
    }

    fn poll(&mut self, now: Duration) -> Option<(PlayerId, T)> {
        let is_full = self.waiting.len() > MAX_DELAYED;
        Some(
            self.waiting
                .first_entry()
                .filter(|it| is_full || it.key().0 <= now)?
                .remove(),
        )
    }
}

struct Worsened {
    inner: Box<dyn Transport>,
    switch: BadLink,
    outgoing: Delay<(Delivery, Arc<[u8]>)>,
    incoming: Delay<TransportEvent>,
}

impl Worsened {
    fn send_due(&mut self, now: Duration) {
        while let Some((peer, (delivery, message))) = self.outgoing.poll(now) {
            self.inner.send(peer, delivery, message);
        }
    }
}

impl Transport for Worsened {
    fn capabilities(&self) -> TransportCapabilities {
        self.inner.capabilities()
    }

    fn contact(&self) -> Contact {
        self.inner.contact()
    }

    fn dial(&mut self, peer: &Contact) {
        self.inner.dial(peer);
    }

    fn send(&mut self, peer: PlayerId, delivery: Delivery, message: Arc<[u8]>) {
        self.outgoing.push(
            (peer, (delivery, message)),
            delivery,
            self.switch.get(),
            self.now(),
        );
        self.send_due(self.now());
    }

    fn poll(&mut self) -> Option<TransportEvent> {
        let (now, conditions) = (self.now(), self.switch.get());
        self.send_due(now);
        loop {
            if let Some((_, event)) = self.incoming.poll(now) {
                return Some(event);
            }
            let event = self.inner.poll()?;
            if let TransportEvent::Connected(peer) = event {
                // What is held back was on the link that this replaces.
                self.outgoing.forget(peer);
                self.incoming.forget(peer);
            }
            let (TransportEvent::Message(peer, _)
            | TransportEvent::Heard(peer)
            | TransportEvent::Disconnected(peer)) = event
            else {
                return Some(event);
            };
            // Nothing says which of these must arrive, so all do, and in order.
            self.incoming.push(
                (peer, event),
                Delivery::Reliable,
                conditions.map(|it| it.loss(0.0).bursts(0.0, Duration::ZERO)),
                now,
            );
        }
    }

    fn close(&mut self, peer: PlayerId) {
        for (_, (_, (delivery, message))) in self
            .outgoing
            .waiting
            .extract_if(.., |_, (to, _)| *to == peer)
        {
            self.inner.send(peer, delivery, message);
        }
        self.incoming.forget(peer);
        self.inner.close(peer);
    }

    fn shut_down(&mut self) {
        self.send_due(Duration::MAX);
        self.inner.shut_down();
    }

    fn keep_alive(&mut self, message: Arc<[u8]>, interval: Duration) {
        self.inner.keep_alive(message, interval);
    }

    fn trust(&mut self, peer: PlayerId) {
        self.inner.trust(peer);
    }

    fn path(&self, peer: PlayerId) -> Option<LinkPath> {
        self.inner.path(peer)
    }

    fn is_nearby(&self, peer: PlayerId) -> bool {
        self.inner.is_nearby(peer)
    }

    fn describe_dial(&self, peer: &Contact) -> Option<String> {
        self.inner.describe_dial(peer)
    }

    fn now(&self) -> Duration {
        self.inner.now()
    }
}
