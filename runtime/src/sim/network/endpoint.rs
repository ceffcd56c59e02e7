use std::{fmt, sync::Arc, time::Duration};

use super::{ids::Address, wires::SharedWires};
use crate::{
    ids::{Contact, PlayerId},
    membership::Delivery,
    net::{Transport, TransportCapabilities, TransportEvent},
};

/// Keep-alives with no gap between them would never let the clock move.
const MIN_KEEP_ALIVE_INTERVAL: Duration = Duration::from_millis(1);

/// One process's [`Transport`] on a [`Network`](super::Network).
///
/// A large message waits until its sender is trusted, and sending an oversized unreliable message
/// panics.
pub struct Endpoint {
    pub(super) wires: SharedWires,
    pub(super) address: Address,
}

impl Endpoint {
    /// The player whose transport this is.
    pub fn player(&self) -> PlayerId {
        self.wires.lock()[self.address].player
    }
}

impl Transport for Endpoint {
    fn capabilities(&self) -> TransportCapabilities {
        TransportCapabilities::ALL
    }

    fn contact(&self) -> Contact {
        self.wires.lock()[self.address].contact(self.address)
    }

    fn dial(&mut self, peer: &Contact) {
        self.wires.lock().dial(self.address, peer);
    }

    fn send(&mut self, peer: PlayerId, delivery: Delivery, message: Arc<[u8]>) {
        check_size(delivery, &message);
        let mut wires = self.wires.lock();
        if !wires.has_unreported_link(self.address, peer) {
            wires.send(self.address, peer, delivery, message);
        }
    }

    fn poll(&mut self) -> Option<TransportEvent> {
        self.wires.lock().poll(self.address)
    }

    fn close(&mut self, peer: PlayerId) {
        self.wires.lock().close(self.address, peer);
    }

    fn shut_down(&mut self) {
        self.wires.lock().shut_down(self.address);
    }

    fn keep_alive(&mut self, message: Arc<[u8]>, interval: Duration) {
        check_size(Delivery::Unreliable, &message);
        let mut wires = self.wires.lock();
        let process = &mut wires[self.address];
        process.keep_alive = Some((message, interval.max(MIN_KEEP_ALIVE_INTERVAL)));
        if process.is_running() {
            for end in process.links.values().copied().collect::<Vec<_>>() {
                wires.start_keeping_alive(end);
            }
        }
    }

    fn trust(&mut self, peer: PlayerId) {
        let mut wires = self.wires.lock();
        if let Some(&end) = wires[self.address].links.get(&peer) {
            wires[end].trusts_peer = true;
        }
    }

    /// Players are taken to share a home if the latency between them is under 2 ms.
    fn is_nearby(&self, peer: PlayerId) -> bool {
        let me = self.player();
        self.wires.lock().paths.conditions(me, peer).is_local()
    }

    fn now(&self) -> Duration {
        let wires = self.wires.lock();
        wires[self.address].clock.read(wires.now)
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.shut_down();
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Endpoint").field(&self.player()).finish()
    }
}

#[track_caller]
pub(super) fn check_size(delivery: Delivery, message: &[u8]) {
    assert!(
        delivery == Delivery::Reliable || message.len() <= Delivery::MAX_UNRELIABLE_BYTES,
        "{} bytes are too many for an unreliable message",
        message.len()
    );
}
