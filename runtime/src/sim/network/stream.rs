//! How reliable messages cross a link, as QUIC sends them: paced, sent again when lost, and in order.

use std::time::Duration;

use super::{
    end::Stage,
    happening::Happening,
    ids::EndId,
    outbox::{Piece, Segment},
    process::Health,
    transit::MAX_UNREAD,
    wires::Wires,
};
use crate::membership::Delivery;

/// The queue that a congestion controller keeps at a bottleneck.
const STANDING_QUEUE: Duration = Duration::from_millis(40);
/// A closed end gives up on a peer who has not answered this many probes.
const MAX_CLOSING_PROBES: u32 = 4;

impl Wires {
    pub(super) fn send_segment(&mut self, end: EndId, segment: Segment) {
        self[end].outbox.push(segment);
        self.send_unless_waiting(end);
    }

    pub(super) fn resend(&mut self, end: EndId, piece: Piece) {
        self[end].outbox.resend(piece);
        self.send_unless_waiting(end);
    }

    fn send_unless_waiting(&mut self, end: EndId) {
        if !self[end].waits_for_turn {
            self.take_turn(end);
        }
    }

    /// Sends at least one packet, so that a machine's links take turns at a full uplink.
    pub(super) fn take_turn(&mut self, end: EndId) {
        self[end].waits_for_turn = false;
        if self.has_given_up(end) {
            return;
        }
        while let Some(piece) = self[end].outbox.next_unsent() {
            self.send_piece(end, piece);
            let uplink = &self[self[end].process].uplink;
            let free_at = uplink.free_at().max(self[end].bottleneck.free_at());
            if free_at > self.now + STANDING_QUEUE && self[end].outbox.has_unsent() {
                self[end].waits_for_turn = true;
                let turn = free_at - STANDING_QUEUE;
                return self.agenda.add(turn, Happening::Turn(end));
            }
        }
    }

    fn send_piece(&mut self, end: EndId, piece: Piece) {
        match self.send_packet(end, piece.bytes) {
            Some(arrives) => self.agenda.add(arrives, Happening::Piece(end, piece)),
            None if self.is_open(end) => {
                let noticed = self.now + self.path(end).resend_wait(0);
                self.agenda.add(noticed, Happening::Loss(end, piece));
            }
            None => self.stall(end, piece),
        }
    }

    fn stall(&mut self, end: EndId, piece: Piece) {
        self[end].outbox.stall(piece);
        self.retry_later(end, 0);
    }

    fn retry_later(&mut self, end: EndId, tries: u32) {
        if !std::mem::replace(&mut self[end].will_retry, true) {
            let due = self.now + self.path(end).resend_wait(tries);
            self.agenda.add(due, Happening::Retry(end, tries + 1));
        }
    }

    fn has_given_up(&self, end: EndId) -> bool {
        let sender = &self[self[end].process];
        matches!(sender.health, Health::Crashed)
            || matches!(self[end].stage, Stage::Closed { sends_until } if self.now > sends_until)
    }

    fn is_deserted(&self, end: EndId) -> bool {
        let far = &self[end.far()];
        matches!(self[far.process].health, Health::Crashed)
            || matches!(far.stage, Stage::Closed { .. })
    }

    fn gets_answer(&self, end: EndId) -> bool {
        self.is_open(end) && self[self[end.far()].process].is_running()
    }

    /// Tries again with what a cut, a frozen peer or a full inbox has held up.
    pub(super) fn retry(&mut self, end: EndId, tries: u32) {
        self[end].will_retry = false;
        if self.is_deserted(end) {
            return;
        }
        if self.gets_answer(end) && self[self[end].process].is_running() {
            self[end].outbox.resend_stalled();
            self.send_unless_waiting(end);
        } else if !self.has_given_up(end)
            && (tries < MAX_CLOSING_PROBES || !matches!(self[end].stage, Stage::Closed { .. }))
        {
            self.retry_later(end, tries);
        }
    }

    pub(super) fn receive_piece(&mut self, end: EndId, piece: Piece) {
        if self.gets_answer(end) {
            self[end].outbox.arrive(piece);
        } else if !self.is_deserted(end) {
            self.stall(end, piece);
        }
    }

    /// The next segment that `end` has sent, if the other end can take it now.
    pub(super) fn take_segment(&mut self, end: EndId) -> Option<Segment> {
        let size = self[end].outbox.first_whole()?.size();
        let far = &self[end.far()];
        let receiver = &self[far.process];
        if self.is_deserted(end) {
            None
        } else if size > Delivery::MAX_STRANGER_BYTES && !far.trusts_peer
            || receiver.inbox.len() >= MAX_UNREAD
            || !receiver.is_running()
        {
            self.retry_later(end, 0);
            None
        } else {
            self[end].outbox.take_first()
        }
    }
}
