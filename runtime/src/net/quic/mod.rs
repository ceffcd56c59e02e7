//! The built-in transport: QUIC through iroh, on a thread of its own.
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
mod switchboard;
#[cfg(test)]
mod tests;
mod wiring;

use std::{
    collections::BTreeMap,
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::Duration,
};

use iroh::{RelayMap, RelayUrl};
use tokio::sync::{mpsc as async_mpsc, watch};

use self::{
    link::{Link, LinkId},
    route::Route,
    switchboard::Switchboard,
    wiring::{KeepAlive, Report, Wiring},
};
use super::{
    Identity, LinkPath, NetError, NetOptions, RelayStatus, Transport, TransportCapabilities,
    TransportEvent, keyring::KeyClaim,
};
use crate::{
    ids::{Contact, PlayerId},
    membership::Delivery,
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
    started: boot_time::Instant,
    thread: Option<JoinHandle<()>>,
}

impl QuicTransport {
    pub(super) fn open(
        identity: Identity,
        claim: Option<KeyClaim>,
        options: NetOptions,
    ) -> Result<Self, NetError> {
        let key = identity.key();
        let relay_map = relay::relay_map(&options)?;
        let relays = relay_map.urls();
        let (dials, dials_in) = async_mpsc::channel(MAX_QUEUED_DIALS);
        let (reports_out, reports) = mpsc::channel();
        let (keep_alive, keep_alive_in) = watch::channel(None);
        let (route_out, mut route) = watch::channel(Route::default());
        let (relay_out, relay) = watch::channel(None);
        let wiring = Wiring {
            dials: dials_in,
            reports: reports_out,
            keep_alive: keep_alive_in,
            route: route_out,
            relay: relay_out,
        };

        let (bound, outcome) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("torchpass-net".into())
            .spawn(move || run(&identity, &options, relay_map, wiring, &bound))
            .map_err(|error| NetError::System(error.to_string()))?;
        let stopped = || NetError::System("its thread stopped".into());
        outcome.recv().map_err(|_| stopped())??;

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
            started: boot_time::Instant::now(),
            thread: Some(thread),
        })
    }

    fn is_current(&self, id: LinkId) -> bool {
        self.links.get(&id.peer).is_some_and(|link| link.id == id)
    }
}

/// The network thread.
fn run(
    identity: &Identity,
    options: &NetOptions,
    relays: RelayMap,
    wiring: Wiring,
    bound: &mpsc::Sender<Result<(), NetError>>,
) {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = match builder.enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return drop(bound.send(Err(NetError::System(error.to_string())))),
    };
    runtime.block_on(async {
        match Switchboard::bind(identity, options, relays, wiring).await {
            Ok(switchboard) => {
                let _ = bound.send(Ok(()));
                switchboard.run().await;
            }
            Err(error) => drop(bound.send(Err(error))),
        }
    });
    // iroh logs an error if we did not wait for a dead peer to confirm the close, which is by design.
    tracing::dispatcher::with_default(&tracing::Dispatch::none(), || {
        runtime.shutdown_timeout(Duration::from_millis(200));
    });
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
        // Every wait on the thread's way out has a deadline.
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
