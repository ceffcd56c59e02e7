//! A transport with nothing to it: messages wait in an outbox until the benchmark moves them.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use torchpass::{
    Contact, Delivery, PlayerId, PlayerKey, Transport, TransportCapabilities, TransportEvent,
};

#[derive(Default)]
struct Mailbox {
    now: Duration,
    inbox: VecDeque<TransportEvent>,
    outbox: Vec<(PlayerId, Order)>,
}

enum Order {
    Dial,
    Send(Arc<[u8]>),
    Close,
}

/// One machine's end.
#[derive(Clone)]
pub struct Plug {
    contact: Contact,
    mailbox: Arc<Mutex<Mailbox>>,
}

impl Plug {
    fn mailbox(&self) -> MutexGuard<'_, Mailbox> {
        self.mailbox.lock().expect("there is only one thread")
    }
}

impl Transport for Plug {
    // The clock stands still during an update, so no frame is long enough to need a keep-alive.
    fn capabilities(&self) -> TransportCapabilities {
        TransportCapabilities::ALL
    }

    fn contact(&self) -> Contact {
        self.contact.clone()
    }

    fn dial(&mut self, peer: &Contact) {
        self.mailbox().outbox.push((peer.player(), Order::Dial));
    }

    fn send(&mut self, peer: PlayerId, _: Delivery, message: Arc<[u8]>) {
        self.mailbox().outbox.push((peer, Order::Send(message)));
    }

    fn poll(&mut self) -> Option<TransportEvent> {
        self.mailbox().inbox.pop_front()
    }

    fn close(&mut self, peer: PlayerId) {
        self.mailbox().outbox.push((peer, Order::Close));
    }

    fn shut_down(&mut self) {}

    fn now(&self) -> Duration {
        self.mailbox().now
    }
}

/// Joins the plugs, and keeps their clock.
#[derive(Default)]
pub struct Wire {
    plugs: HashMap<PlayerId, Plug>,
    links: HashSet<[PlayerId; 2]>,
    plugs_made: u64,
    now: Duration,
}

impl Wire {
    pub fn plug(&mut self) -> Plug {
        self.plugs_made += 1;
        let mut key = [0; 32];
        key[..8].copy_from_slice(&self.plugs_made.to_le_bytes());
        let contact = Contact::new(PlayerKey::from_bytes(key), Vec::new());
        let plug = Plug {
            contact,
            mailbox: Arc::default(),
        };
        plug.mailbox().now = self.now;
        self.plugs.insert(plug.contact.player(), plug.clone());
        plug
    }

    /// Delivers a player's last messages, and closes its links.
    pub fn unplug(&mut self, player: PlayerId) {
        self.deliver_from(player);
        self.plugs.remove(&player);
        for (&peer, plug) in &self.plugs {
            if self.links.remove(&link(player, peer)) {
                plug.mailbox()
                    .inbox
                    .push_back(TransportEvent::Disconnected(player));
            }
        }
    }

    pub fn advance(&mut self, time: Duration) {
        self.now += time;
        for plug in self.plugs.values() {
            plug.mailbox().now = self.now;
        }
    }

    /// Empties a player's outbox, and returns the bytes that it sent.
    pub fn deliver_from(&mut self, from: PlayerId) -> usize {
        let mut bytes = 0;
        let mut sender = self.plugs[&from].mailbox();
        let Mailbox { inbox, outbox, .. } = &mut *sender;
        for (to, order) in outbox.drain(..) {
            let Some(receiver) = self.plugs.get(&to) else {
                continue;
            };
            let event = match order {
                Order::Dial if self.links.insert(link(from, to)) => {
                    inbox.push_back(TransportEvent::Connected(to));
                    TransportEvent::Connected(from)
                }
                Order::Send(message) if self.links.contains(&link(from, to)) => {
                    bytes += message.len();
                    TransportEvent::Message(from, message)
                }
                Order::Close if self.links.remove(&link(from, to)) => {
                    TransportEvent::Disconnected(from)
                }
                _ => continue,
            };
            receiver.mailbox().inbox.push_back(event);
        }
        bytes
    }
}

fn link(a: PlayerId, b: PlayerId) -> [PlayerId; 2] {
    [a.min(b), a.max(b)]
}
