//! The built-in transport: QUIC through iroh, on a thread of its own or, in a browser, as a task of the page.
//!
//! This file is the game's end. It trades commands and reports with the [`switchboard`], which
//! opens connections and runs a [`carrier`] for each.

mod carrier;
mod congestion;
mod endpoint;
mod handshake;
mod link;
mod reader;
mod relay;
mod route;
#[cfg(not(target_family = "wasm"))]
mod sockets;
mod switchboard;
#[cfg(target_family = "wasm")]
mod task;
#[cfg(test)]
mod tests;
#[cfg(not(target_family = "wasm"))]
mod thread;
mod wiring;

use std::{
    collections::BTreeMap,
    sync::{Arc, mpsc},
    time::Duration,
};

use iroh::RelayUrl;
use tokio::sync::{mpsc as async_mpsc, watch};

#[cfg(target_family = "wasm")]
use self::task::Worker;
#[cfg(not(target_family = "wasm"))]
use self::thread::Worker;
use self::{
    link::{Link, LinkId},
    route::Route,
    wiring::{KeepAlive, Report, Wiring},
};
use super::{
    Identity, LinkPath, NetError, NetOptions, RelayStatus, Transport, TransportCapabilities,
    TransportEvent, keyring::KeyClaim,
};
use crate::{
    ids::{Contact, PlayerId},
    membership::Delivery,
    platform::Instant,
};

const MAX_QUEUED_DIALS: usize = 1024;

pub(super) struct QuicTransport {
    contact: Contact,
    /// Given up on shutting down, so that the next session in this program is the same player.
    claim: Option<KeyClaim>,
    /// The links as the game knows them, so that a message meant for one never travels on its
    /// replacement.
    links: BTreeMap<PlayerId, Link>,
    /// `None` once shut down, which is what stops the thread.
    dials: Option<async_mpsc::Sender<Contact>>,
    reports: mpsc::Receiver<Report>,
    keep_alive: watch::Sender<Option<KeepAlive>>,
    route: watch::Receiver<Route>,
    relays: Vec<RelayUrl>,
    relay: watch::Receiver<Option<RelayStatus>>,
    started: Instant,
    /// Last, since dropping it waits for the links to close.
    _worker: Worker,
}

impl QuicTransport {
    pub(super) fn open(
        identity: Identity,
        claim: Option<KeyClaim>,
        options: NetOptions,
    ) -> Result<Self, NetError> {
        let key = identity.key();
        let relay_map = relay::relay_map(&options)?;
        let relays: Vec<RelayUrl> = relay_map.urls();
        let (dials, dials_in) = async_mpsc::channel(MAX_QUEUED_DIALS);
        let (reports_out, reports) = mpsc::channel();
        let (keep_alive, keep_alive_in) = watch::channel(None);
        let (route_out, mut route) = watch::channel(Route::through(&relays));
        let (relay_out, relay) = watch::channel(None);
        let wiring = Wiring {
            dials: dials_in,
            reports: reports_out,
            keep_alive: keep_alive_in,
            route: route_out,
            relay: relay_out,
        };

        let worker = Worker::start(identity, options, relay_map, wiring)?;
        let contact = Contact::new(key, route.borrow_and_update().encode());
        Ok(Self {
            contact,
            claim,
            links: BTreeMap::new(),
            dials: Some(dials),
            reports,
            keep_alive,
            route,
            relays,
            relay,
            started: Instant::now(),
            _worker: worker,
        })
    }

    fn is_current(&self, id: LinkId) -> bool {
        self.links.get(&id.peer).is_some_and(|link| link.id == id)
    }
}

impl Transport for QuicTransport {
    fn capabilities(&self) -> TransportCapabilities {
        TransportCapabilities::ALL
    }

    fn contact(&self) -> Contact {
        self.contact.clone()
    }

    fn dial(&mut self, peer: &Contact) {
        if let Some(dials) = &self.dials
            && !self.links.contains_key(&peer.player())
        {
            let _ = dials.try_send(peer.clone());
        }
    }

    fn send(&mut self, peer: PlayerId, delivery: Delivery, message: Arc<[u8]>) {
        if let Some(link) = self.links.get(&peer) {
            link.send(delivery, message);
        }
    }

    fn poll(&mut self) -> Option<TransportEvent> {
        self.dials.as_ref()?;
        if self.claim.take_if(|claim| claim.is_lost()).is_some() {
            return Some(TransportEvent::Replaced);
        }
        if self.route.has_changed().unwrap_or(false) {
            let route = self.route.borrow_and_update().encode();
            self.contact = Contact::new(self.contact.key(), route);
            return Some(TransportEvent::ContactChanged);
        }
        if self.relay.has_changed().unwrap_or(false)
            && let Some(status) = self.relay.borrow_and_update().clone()
        {
            return Some(TransportEvent::RelayChanged(status));
        }
        loop {
            match self.reports.try_recv().ok()? {
                Report::Opened(mut link, _permit) => {
                    let peer = link.id.peer;
                    // Trust is in the key, which the new link has proved too.
                    if self.links.get(&peer).is_some_and(Link::is_trusted) {
                        link.trust();
                    }
                    self.links.insert(peer, link);
                    return Some(TransportEvent::Connected(peer));
                }
                Report::Message(id, message, _permit) if self.is_current(id) => {
                    return Some(TransportEvent::Message(id.peer, message));
                }
                Report::Heard(id, _permit) if self.is_current(id) => {
                    return Some(TransportEvent::Heard(id.peer));
                }
                Report::Closed(id) if self.is_current(id) => {
                    self.links.remove(&id.peer);
                    return Some(TransportEvent::Disconnected(id.peer));
                }
                Report::Message(..) | Report::Heard(..) | Report::Closed(_) => {}
            }
        }
    }

    fn close(&mut self, peer: PlayerId) {
        self.links.remove(&peer);
    }

    fn shut_down(&mut self) {
        self.links.clear();
        (self.dials, self.claim) = (None, None);
    }

    fn keep_alive(&mut self, message: Arc<[u8]>, interval: Duration) {
        self.keep_alive
            .send_replace(Some(KeepAlive { message, interval }));
    }

    fn trust(&mut self, peer: PlayerId) {
        if let Some(link) = self.links.get_mut(&peer) {
            link.trust();
        }
    }

    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    fn path(&self, peer: PlayerId) -> Option<LinkPath> {
        self.links.get(&peer).map(Link::path)
    }

    fn is_nearby(&self, peer: PlayerId) -> bool {
        self.links.get(&peer).is_some_and(Link::is_nearby)
    }

    fn describe_dial(&self, peer: &Contact) -> Option<String> {
        Some(self.route.borrow().describe(peer, &self.relays))
    }
}

impl Drop for QuicTransport {
    fn drop(&mut self) {
        self.shut_down();
    }
}
