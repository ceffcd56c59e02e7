//! The lobby's thread, which moves pages between the protocol and the network.

use std::{
    sync::{Mutex, MutexGuard},
    thread,
    time::{Duration, Instant},
};

use super::{mailbox::Mailbox, mdns::Mdns, peer::Peer};

const STEP: Duration = Duration::from_millis(25);
const CHECKUP_INTERVAL: Duration = Duration::from_secs(2);

pub(super) fn lock(mailbox: &Mutex<Mailbox>) -> MutexGuard<'_, Mailbox> {
    mailbox.lock().expect("no holder panics")
}

/// Returns once the lobby is dropped and any farewell has been said.
pub(super) fn run(mut mdns: Mdns, mailbox: &Mutex<Mailbox>) {
    // The network hears nothing until the first request.
    let mut peer: Option<Peer> = None;
    let mut checkup_at = Instant::now() + CHECKUP_INTERVAL;
    loop {
        let now = Instant::now();
        let (requests, is_hung, is_dropped) = {
            let mut mailbox = lock(mailbox);
            let requests = mailbox.take_requests();
            (requests, mailbox.is_hung(now), mailbox.is_dropped())
        };
        for request in requests {
            let peer = peer.get_or_insert_with(|| Peer::new(now));
            peer.handle_request(request, now);
        }
        if is_dropped && !peer.as_ref().is_some_and(Peer::is_saying_farewell) {
            return;
        }

        if let Some(peer) = &mut peer {
            let events = peer.poll_events(now);
            lock(mailbox).report(events);
            if !is_hung || is_dropped {
                for page in peer.poll_pages(now) {
                    mdns.publish(&page);
                }
            }
            mdns.retain(|sender, index| !is_hung && peer.has_page(sender, index));
            let deadline = Instant::now() + STEP;
            while let Some(page) = mdns.receive(deadline) {
                peer.handle_page(page, Instant::now());
            }
        }
        thread::sleep(STEP.saturating_sub(now.elapsed()));

        if now >= checkup_at {
            checkup_at = now + CHECKUP_INTERVAL;
            if !mdns.is_healthy() {
                match Mdns::start() {
                    Ok(fresh) => mdns = fresh,
                    Err(error) => tracing::warn!(%error, "mDNS could not be started again"),
                }
            }
        }
    }
}
