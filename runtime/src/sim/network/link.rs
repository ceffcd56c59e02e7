//! How links open, stay up and close.

use std::{sync::Arc, time::Duration};

use super::{
    bottleneck::Bottleneck,
    end::{End, Stage},
    happening::{Dial, Happening},
    ids::{Address, EndId},
    outbox::{Outbox, Segment},
    process::Health,
    wires::Wires,
};
use crate::{
    ids::{Contact, PlayerId},
    membership::Delivery,
    net::TransportEvent,
};

const DIAL_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a closed end goes on delivering, to a peer who answers.
const LINGER: Duration = Duration::from_secs(5);
/// How long an end takes to notice that the other has gone without a word.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);
const PROBE_INTERVAL: Duration = Duration::from_secs(2);
/// With this much undelivered, a link is broken off.
const MAX_QUEUED_BYTES: usize = 256 << 20;

impl Wires {
    pub(super) fn dial(&mut self, from: Address, contact: &Contact) {
        let (peer, gives_up) = (contact.player(), self.now + DIAL_TIMEOUT);
        let process = &mut self[from];
        let is_under_way = process.links.contains_key(&peer) || process.dials.contains_key(&peer);
        if is_under_way || !process.takes_links() || peer == process.player {
            return;
        }
        process.dials.insert(peer, gives_up);
        let to = Address::of(contact)
            .filter(|to| (self.processes.get(to.0)).is_some_and(|there| there.player == peer));
        let dial = Dial {
            from,
            peer,
            to,
            gives_up,
            losses: 0,
        };
        self.schedule_handshake(dial, Duration::ZERO);
    }

    fn schedule_handshake(&mut self, dial: Dial, wait: Duration) {
        let (player, peer) = (self[dial.from].player, dial.peer);
        let there = self
            .paths
            .conditions(player, peer)
            .flight_time(&mut self.rng);
        let back = self
            .paths
            .conditions(peer, player)
            .flight_time(&mut self.rng);
        let due = self.now + wait + there + back;
        self.agenda.add(due, Happening::Handshake(Box::new(dial)));
    }

    pub(super) fn finish_handshake(&mut self, mut dial: Dial) {
        let (player, peer) = (self[dial.from].player, dial.peer);
        if self[dial.from].dials.get(&peer) != Some(&dial.gives_up) {
            return;
        }
        let answering = dial.to.filter(|&to| self[to].takes_links());
        if self.now > dial.gives_up {
            self[dial.from].dials.remove(&peer);
        } else if let Some(to) = answering
            && self.gets_through(player, peer)
            && self.gets_through(peer, player)
        {
            self[dial.from].dials.remove(&peer);
            let end = self.add_end(dial.from);
            self.add_end(to);
            self.send_segment(end, Segment::Open);
            self.open(end);
        } else {
            let wait = self.paths.conditions(player, peer).resend_wait(dial.losses);
            dial.losses += 1;
            self.schedule_handshake(dial, wait);
        }
    }

    fn gets_through(&mut self, from: PlayerId, to: PlayerId) -> bool {
        self.paths.is_open(from, to) && !self.paths.conditions(from, to).loses(&mut self.rng)
    }

    fn add_end(&mut self, process: Address) -> EndId {
        self.ends.push(End {
            process,
            player: self[process].player,
            stage: Stage::Opening,
            is_unreported: true,
            trusts_peer: false,
            is_keeping_alive: false,
            last_sent: self.now,
            last_heard: self.now,
            outbox: Outbox::default(),
            bottleneck: Bottleneck::default(),
            waits_for_turn: false,
            will_retry: false,
        });
        EndId(self.ends.len() - 1)
    }

    /// Makes this the link to its peer. When two dials cross, both ends keep the newer link.
    pub(super) fn open(&mut self, end: EndId) {
        let (address, peer) = (self[end].process, self[end.far()].player);
        let earlier = self[address].links.get(&peer).copied();
        if self[address].is_shut_down || earlier > Some(end) {
            return self.close_end(end, Duration::ZERO);
        }
        if let Some(earlier) = earlier {
            self[end].trusts_peer = self[earlier].trusts_peer;
            self[earlier].stage = Stage::Closed {
                sends_until: self.now,
            };
        }
        self[end].stage = Stage::Open;
        self[end].last_heard = self.now;
        self[address].links.insert(peer, end);
        self[address]
            .inbox
            .push_back(TransportEvent::Connected(peer));
        self.agenda
            .add(self.now + PROBE_INTERVAL, Happening::Probe(end));
        self.start_keeping_alive(end);
    }

    /// Says whether there was a link to send on.
    pub(super) fn send(
        &mut self,
        from: Address,
        peer: PlayerId,
        delivery: Delivery,
        bytes: Arc<[u8]>,
    ) -> bool {
        let end = self[from].links.get(&peer).copied();
        let Some(end) = end.filter(|_| self[from].is_running()) else {
            return false;
        };

        self.note_sent(end, delivery, &bytes);
        match delivery {
            Delivery::Unreliable => self.send_datagram(end, bytes),
            Delivery::Reliable if self[end].outbox.bytes() > MAX_QUEUED_BYTES => {
                self.break_off(end)
            }
            Delivery::Reliable => self.send_segment(end, Segment::Message(bytes)),
        }
        true
    }

    pub(super) fn has_unreported_link(&self, address: Address, peer: PlayerId) -> bool {
        self[address]
            .links
            .get(&peer)
            .is_some_and(|&end| self[end].is_unreported)
    }

    pub(super) fn poll(&mut self, address: Address) -> Option<TransportEvent> {
        let process = &mut self[address];
        let event = process.inbox.pop_front()?;
        if let TransportEvent::Connected(peer) = event
            && !process
                .inbox
                .iter()
                .any(|later| matches!(later, TransportEvent::Connected(it) if *it == peer))
            && let Some(&end) = process.links.get(&peer)
        {
            self[end].is_unreported = false;
        }
        Some(event)
    }

    pub(super) fn close(&mut self, address: Address, peer: PlayerId) {
        let process = &mut self[address];
        process.dials.remove(&peer);
        process.inbox.retain(|event| peer_of(event) != Some(peer));
        if let Some(end) = process.links.remove(&peer) {
            self.close_end(end, LINGER);
        }
    }

    pub(super) fn shut_down(&mut self, address: Address) {
        let process = &mut self[address];
        process.is_shut_down = true;
        process.dials.clear();
        process.inbox.clear();
        for end in std::mem::take(&mut process.links).into_values() {
            self.close_end(end, LINGER);
        }
    }

    fn close_end(&mut self, end: EndId, linger: Duration) {
        self.send_segment(end, Segment::Close);
        self[end].stage = Stage::Closed {
            sends_until: self.now + linger,
        };
    }

    /// Ends an open link against its process's will, and tells the process.
    pub(super) fn break_off(&mut self, end: EndId) {
        let (address, peer) = (self[end].process, self[end.far()].player);
        self.close_end(end, Duration::ZERO);
        self[address].links.remove(&peer);
        self[address]
            .inbox
            .push_back(TransportEvent::Disconnected(peer));
    }

    pub(super) fn probe(&mut self, end: EndId) {
        if self[end].stage != Stage::Open {
            return;
        }
        let far = &self[end.far()];
        if far.stage == Stage::Open
            && self[far.process].health == Health::Running
            && self.paths.is_open(far.player, self[end].player)
        {
            self[end].last_heard = self.now;
        }
        if self.now - self[end].last_heard >= IDLE_TIMEOUT {
            self.break_off(end);
        } else {
            self.agenda
                .add(self.now + PROBE_INTERVAL, Happening::Probe(end));
        }
    }
}

fn peer_of(event: &TransportEvent) -> Option<PlayerId> {
    match *event {
        TransportEvent::Connected(peer)
        | TransportEvent::Message(peer, _)
        | TransportEvent::Heard(peer)
        | TransportEvent::Disconnected(peer) => Some(peer),
        TransportEvent::ContactChanged
        | TransportEvent::RelayChanged(_)
        | TransportEvent::Replaced => None,
    }
}
