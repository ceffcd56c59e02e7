//! How messages cross a link.

use std::{sync::Arc, time::Duration};

use super::{
    Packet,
    end::{InFlight, Outbox, Segment, Stage},
    happening::Happening,
    ids::EndId,
    process::Health,
    wires::Wires,
};
use crate::{membership::Delivery, net::TransportEvent};

/// With this much unread, a process drops datagrams and stops taking reliable messages.
const MAX_UNREAD: usize = 16_384;
/// A datagram that would wait longer for bandwidth is dropped.
const MAX_DATAGRAM_WAIT: Duration = Duration::from_millis(250);

impl Wires {
    /// Counts a message that `end` sends, and shows it to a tap.
    pub(super) fn note_sent(&mut self, end: EndId, delivery: Delivery, bytes: &Arc<[u8]>) {
        self[end].last_sent = self.now;
        let (from, sender, receiver) =
            (self[end].player, self[end].process, self[end.far()].process);
        self[sender].traffic.bytes_sent += bytes.len() as u64;
        self[sender].traffic.messages_sent += 1;
        if let Some(tap) = &mut self[receiver].tap {
            tap.push(Packet {
                from,
                delivery,
                bytes: Arc::clone(bytes),
            });
        }
    }

    pub(super) fn send_datagram(&mut self, end: EndId, bytes: Arc<[u8]>) {
        let (from, to, now) = (self[end].player, self[end.far()].player, self.now);
        let path = self.paths.conditions(from, to);
        let outbox = &mut self[end].outbox;
        if outbox.datagrams_busy_until > now + MAX_DATAGRAM_WAIT {
            return;
        }
        let time_to_send = path.time_to_send(bytes.len());
        let departs = outbox.datagrams_busy_until.max(now) + time_to_send;
        outbox.datagrams_busy_until = departs;
        outbox.stream_busy_until = outbox.stream_busy_until.max(now) + time_to_send;
        if !self.paths.is_open(from, to) || path.loses(&mut self.rng) {
            return;
        }
        let copy = path.duplicates(&mut self.rng).then(|| Arc::clone(&bytes));
        for bytes in [Some(bytes), copy].into_iter().flatten() {
            let arrives = departs + path.flight_time(&mut self.rng) + path.hold_up(&mut self.rng);
            self.agenda
                .add(arrives, Happening::Datagram(end.far(), bytes));
        }
    }

    pub(super) fn receive_datagram(&mut self, end: EndId, bytes: Arc<[u8]>) {
        if self[end].stage == Stage::Open
            && self.paths.is_open(self[end.far()].player, self[end].player)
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

    pub(super) fn send_segment(&mut self, end: EndId, segment: Segment) {
        let (from, to, now) = (self[end].player, self[end.far()].player, self.now);
        let path = self.paths.conditions(from, to);
        let departs =
            self[end].outbox.stream_busy_until.max(now) + path.time_to_send(segment.size());
        let arrives = departs + path.flight_time(&mut self.rng);
        let outbox = &mut self[end].outbox;
        outbox.stream_busy_until = departs;
        outbox.bytes += segment.size();
        outbox.segments.push_back(InFlight {
            segment,
            departs,
            arrives,
            losses: 0,
        });
        if outbox.segments.len() == 1 {
            self.agenda.add(arrives, Happening::Segment(end));
        }
    }

    /// Takes the first segment that `end` has sent if it gets through, or has it sent again.
    pub(super) fn move_segment(&mut self, end: EndId) -> Option<Segment> {
        let (near, far) = (&self[end], &self[end.far()]);
        let first = &near.outbox.segments[0];
        let (departs, size) = (first.departs, first.segment.size());
        let (sender, receiver) = (&self[near.process], &self[far.process]);
        let never_left = matches!(sender.health, Health::Crashed { at } if departs > at)
            || matches!(near.stage, Stage::Closed { sends_until } if departs > sends_until);
        let nobody_listens = matches!(receiver.health, Health::Crashed { .. })
            || matches!(far.stage, Stage::Closed { .. });
        if never_left || nobody_listens {
            self[end].outbox = Outbox::default();
            return None;
        }

        let path = self.paths.conditions(near.player, far.player);
        let is_held_up = matches!(sender.health, Health::Frozen { since } if departs > since)
            || !receiver.is_running()
            || size > Delivery::MAX_STRANGER_BYTES && !far.trusts_peer
            || receiver.inbox.len() >= MAX_UNREAD
            || !self.paths.is_open(near.player, far.player)
            || path.loses(&mut self.rng);
        let (now, outbox) = (self.now, &mut self.ends[end.0].outbox);
        let arrived = if is_held_up {
            let first = &mut outbox.segments[0];
            first.departs = (departs + path.resend_wait(first.losses)).max(now);
            first.arrives = first.departs + path.flight_time(&mut self.rng);
            first.losses += 1;
            None
        } else {
            outbox.segments.pop_front().map(|first| first.segment)
        };
        outbox.bytes -= arrived.as_ref().map_or(0, Segment::size);
        if let Some(next) = outbox.segments.front() {
            self.agenda
                .add(next.arrives.max(now), Happening::Segment(end));
        }
        arrived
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
