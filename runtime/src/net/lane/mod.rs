//! Fits a session to a transport that has one ordered lane of small messages.
//!
//! A large message is cut into slices, and only a window of them is in the lane at once. The rest wait
//! here, where heartbeats and frames pass them. Every session can take slices, so the two ends of a link
//! need not agree on whether to cut them.

mod inflow;
mod outflow;
mod slice;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use self::outflow::Outflow;
use super::{Transport, TransportEvent};
use crate::{
    ids::{Contact, PlayerId},
    membership::Delivery,
};

pub(crate) use self::{inflow::Inflow, slice::Slice};

/// What may wait for one player, beyond one message of the largest size.
const BACKLOG_BYTES: usize = 32 << 20;

#[derive(Default)]
struct Lane {
    is_trusted: bool,
    inflow: Inflow,
    outflow: Outflow,
}

/// A transport, as the session uses it: with reliable messages of any size.
pub(crate) struct Lanes {
    transport: Box<dyn Transport>,
    carries_bulk: bool,
    max_message_bytes: usize,
    lanes: BTreeMap<PlayerId, Lane>,
    /// Links that were closed here, of which the session has yet to hear.
    broken: Vec<PlayerId>,
}

impl Lanes {
    pub(crate) fn new(transport: Box<dyn Transport>, max_message_bytes: usize) -> Self {
        Self {
            carries_bulk: transport.capabilities().bulk,
            transport,
            max_message_bytes,
            lanes: BTreeMap::new(),
            broken: Vec::new(),
        }
    }

    /// For the questions that change nothing.
    pub(crate) fn transport(&self) -> &dyn Transport {
        &*self.transport
    }

    pub(crate) fn now(&self) -> Duration {
        self.transport.now()
    }

    pub(crate) fn dial(&mut self, peer: &Contact) {
        self.transport.dial(peer);
    }

    pub(crate) fn trust(&mut self, peer: PlayerId) {
        if let Some(lane) = self.lanes.get_mut(&peer) {
            lane.is_trusted = true;
        }
        self.transport.trust(peer);
    }

    pub(crate) fn send(&mut self, peer: PlayerId, delivery: Delivery, message: Arc<[u8]>) {
        if self.carries_bulk || delivery == Delivery::Unreliable {
            return self.transport.send(peer, delivery, message);
        }
        let Some(Lane { outflow, .. }) = self.lanes.get_mut(&peer) else {
            return;
        };
        if outflow.waiting_bytes() == 0 && message.len() <= Delivery::MAX_UNRELIABLE_BYTES {
            return self.transport.send(peer, delivery, message);
        }
        outflow.push(message);
        if outflow.waiting_bytes() > self.max_message_bytes.saturating_add(BACKLOG_BYTES) {
            return self.break_off(peer, "the player has stopped reading");
        }
        send_slices(peer, outflow, &mut *self.transport);
    }

    pub(crate) fn poll(&mut self) -> Option<TransportEvent> {
        if let Some(peer) = self.broken.pop() {
            return Some(TransportEvent::Disconnected(peer));
        }
        let Some(event) = self.transport.poll() else {
            self.send_receipts();
            return None;
        };
        match &event {
            TransportEvent::Connected(peer) => drop(self.lanes.insert(*peer, Lane::default())),
            TransportEvent::Disconnected(peer) => drop(self.lanes.remove(peer)),
            TransportEvent::Message(peer, bytes) => {
                // The session takes any other for a bad message, so a flood of slices is no way round its limits.
                if let Some(slice) = Slice::parse(bytes).filter(|slice| self.is_sound(*peer, slice))
                {
                    return Some(match self.handle_slice(*peer, slice) {
                        Some(whole) => TransportEvent::Message(*peer, whole),
                        None => TransportEvent::Heard(*peer),
                    });
                }
            }
            _ => {}
        }
        Some(event)
    }

    fn is_sound(&self, peer: PlayerId, slice: &Slice<'_>) -> bool {
        match *slice {
            Slice::Data { .. } => true,
            Slice::Receipt(count) => self
                .lanes
                .get(&peer)
                .is_some_and(|it| it.outflow.expects_receipt(count)),
        }
    }

    /// Returns the message that this completes.
    fn handle_slice(&mut self, peer: PlayerId, slice: Slice<'_>) -> Option<Arc<[u8]>> {
        let lane = self.lanes.get_mut(&peer)?;
        let limit = if lane.is_trusted {
            self.max_message_bytes
        } else {
            Delivery::MAX_STRANGER_BYTES
        };
        match slice {
            Slice::Receipt(count) => {
                lane.outflow.handle_receipt(count, self.transport.now());
                send_slices(peer, &mut lane.outflow, &mut *self.transport);
                None
            }
            Slice::Data { bytes, .. } if lane.inflow.bytes() + bytes.len() > limit => {
                self.break_off(peer, "a message is over the size limit");
                None
            }
            Slice::Data { bytes, is_last } => lane.inflow.push(bytes, is_last),
        }
    }

    fn send_receipts(&mut self) {
        for (&peer, lane) in &mut self.lanes {
            if let Some(count) = lane.inflow.poll_receipt() {
                self.transport
                    .send(peer, Delivery::Reliable, Slice::Receipt(count).encode());
            }
        }
    }

    fn break_off(&mut self, peer: PlayerId, why: &str) {
        tracing::warn!(%peer, "closing a link: {why}");
        self.lanes.remove(&peer);
        self.transport.close(peer);
        self.broken.push(peer);
    }

    pub(crate) fn close(&mut self, peer: PlayerId) {
        self.flush(peer);
        self.transport.close(peer);
    }

    pub(crate) fn shut_down(&mut self) {
        while let Some(&peer) = self.lanes.keys().next() {
            self.flush(peer);
        }
        self.transport.shut_down();
    }

    /// Fills the lane for the last time, since no heartbeat will need to pass.
    fn flush(&mut self, peer: PlayerId) {
        if let Some(mut lane) = self.lanes.remove(&peer) {
            lane.outflow.open_fully();
            send_slices(peer, &mut lane.outflow, &mut *self.transport);
        }
    }
}

fn send_slices(peer: PlayerId, outflow: &mut Outflow, transport: &mut dyn Transport) {
    while let Some(slice) = outflow.poll_slice(transport.now()) {
        transport.send(peer, Delivery::Reliable, slice);
    }
}
