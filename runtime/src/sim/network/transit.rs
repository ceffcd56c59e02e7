//! How packets and datagrams cross a link.

use std::{sync::Arc, time::Duration};

use super::{
    Conditions, bottleneck::HEADER_BYTES, end::Stage, happening::Happening, ids::EndId,
    wires::Wires,
};
use crate::{membership::Delivery, net::TransportEvent};

/// With this much unread, a process drops datagrams and stops taking reliable messages.
pub(super) const MAX_UNREAD: usize = 16_384;

impl Wires {
    /// Counts a message that `end` sends, and shows it to a tap.
    pub(super) fn note_sent(&mut self, end: EndId, delivery: Delivery, bytes: &Arc<[u8]>) {
        self[end].last_sent = self.now;
        let (from, sender, receiver) =
            (self[end].player, self[end].process, self[end.far()].process);
        self[sender].traffic.bytes_sent += bytes.len() as u64;
        self[sender].traffic.messages_sent += 1;
        if let Some(tap) = &mut self[receiver].tap {
            tap.handle_sent(end, from, delivery, Arc::clone(bytes));
        }
    }

    pub(super) fn path(&self, end: EndId) -> Conditions {
        self.paths
            .conditions(self[end].player, self[end.far()].player)
    }

    /// Whether anything passes from `end` to the other.
    pub(super) fn is_open(&self, end: EndId) -> bool {
        self.paths.is_open(self[end].player, self[end.far()].player)
    }

    /// When a packet with this much in it arrives, unless it is dropped or lost.
    pub(super) fn send_packet(&mut self, end: EndId, payload: usize) -> Option<Duration> {
        let (path, sender, now) = (self.path(end), self[end].process, self.now);
        let bytes = payload + HEADER_BYTES;
        let leaves = self[sender].uplink.pass(now, bytes, path.uplink)?;
        self[sender].traffic.wire_bytes_sent += bytes as u64;
        let passes = self[end].bottleneck.pass(leaves, bytes, path.bandwidth)?;
        let is_lost = !self.is_open(end)
            || self.paths.is_in_burst(sender, &path, leaves)
            || path.loses(&mut self.rng);
        (!is_lost).then(|| passes + path.flight_time(&mut self.rng))
    }

    pub(super) fn send_datagram(&mut self, end: EndId, bytes: Arc<[u8]>) {
        let Some(arrives) = self.send_packet(end, bytes.len()) else {
            return;
        };
        let path = self.path(end);
        let copy = path.duplicates(&mut self.rng).then(|| Arc::clone(&bytes));
        for bytes in [Some(bytes), copy].into_iter().flatten() {
            let due = arrives + path.hold_up(&mut self.rng);
            self.agenda.add(due, Happening::Datagram(end.far(), bytes));
        }
    }

    pub(super) fn receive_datagram(&mut self, end: EndId, bytes: Arc<[u8]>) {
        if self[end].stage == Stage::Open
            && self.is_open(end.far())
            && self[self[end].process].inbox.len() < MAX_UNREAD
        {
            self.receive(end, bytes);
        }
    }

    pub(super) fn receive(&mut self, end: EndId, bytes: Arc<[u8]>) {
        let (address, peer) = (self[end].process, self[end.far()].player);
        let process = &mut self[address];
        process.traffic.bytes_received += bytes.len() as u64;
        process.traffic.messages_received += 1;
        process
            .inbox
            .push_back(TransportEvent::Message(peer, bytes));
    }

    pub(super) fn start_keeping_alive(&mut self, end: EndId) {
        if !self[end].is_keeping_alive {
            self.keep_alive(end);
        }
    }

    pub(super) fn keep_alive(&mut self, end: EndId) {
        let setting = self[self[end].process].keep_alive.as_ref();
        let Some((message, interval)) = setting.filter(|_| self[end].stage == Stage::Open) else {
            return;
        };
        let interval = *interval;
        if self.now >= self[end].last_sent + interval {
            let message = Arc::clone(message);
            self.note_sent(end, Delivery::Unreliable, &message);
            self.send_datagram(end, message);
        }
        self[end].is_keeping_alive = true;
        self.agenda
            .add(self[end].last_sent + interval, Happening::KeepAlive(end));
    }
}
