//! Lets time pass, and hands what falls due to the links and the messages on them.

use std::time::Duration;

use super::{happening::Happening, ids::EndId, outbox::Segment, process::Health, wires::Wires};

/// A frozen process's socket holds about this many datagrams, and drops the rest.
const MAX_BACKLOG: usize = 128;

impl Wires {
    pub(super) fn run_until(&mut self, time: Duration) {
        while let Some((due, happening)) = self.agenda.take_due(time) {
            self.now = self.now.max(due);
            self.happen(happening);
        }
        self.now = time;
    }

    fn happen(&mut self, happening: Happening) {
        let address = match happening {
            Happening::Piece(end, piece) => {
                self.receive_piece(end, piece);
                return self.deliver_segments(end);
            }
            Happening::Retry(end, tries) => {
                self.retry(end, tries);
                return self.deliver_segments(end);
            }
            Happening::Handshake(ref dial) => dial.from,
            Happening::Datagram(end, _)
            | Happening::KeepAlive(end)
            | Happening::Probe(end)
            | Happening::Loss(end, _)
            | Happening::Turn(end) => self[end].process,
        };
        let process = &mut self[address];
        match (process.health, happening) {
            (Health::Crashed, _) | (_, Happening::Piece(..) | Happening::Retry(..)) => {}
            (Health::Frozen, Happening::Datagram(..)) if process.backlog.len() >= MAX_BACKLOG => {}
            (Health::Frozen, happening) => process.backlog.push(happening),
            (Health::Running, Happening::Handshake(dial)) => self.finish_handshake(*dial),
            (Health::Running, Happening::Datagram(end, bytes)) => self.receive_datagram(end, bytes),
            (Health::Running, Happening::KeepAlive(end)) => self.keep_alive(end),
            (Health::Running, Happening::Probe(end)) => self.probe(end),
            (Health::Running, Happening::Loss(end, piece)) => self.resend(end, piece),
            (Health::Running, Happening::Turn(end)) => self.take_turn(end),
        }
    }

    fn deliver_segments(&mut self, end: EndId) {
        while let Some(segment) = self.take_segment(end) {
            match segment {
                Segment::Open => self.open(end.far()),
                Segment::Message(bytes) => self.receive(end.far(), bytes),
                Segment::Close => self.break_off(end.far()),
            }
        }
    }
}
