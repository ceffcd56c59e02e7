//! A client's end of replication: what comes from the host, and the answers to it.

use std::mem;

use super::{ClientLoop, Received};
use crate::{
    codec::CodecError,
    ids::{GameTime, LocalTime, PlayerId, Version},
    membership::{
        Delivery, Handoff, Node, Packet, Payload, PayloadKind, RarePath, Takeover, is_plausible,
    },
    replica::{Divergence, Replica},
    replication::{Frame, FrameError, FrameSender, Notice, Piece, Repairs},
    session::{ending::EndReason, event::Event, state::State},
};

/// A shorter download is over before a game could show it.
const MIN_SHOWN_BYTES: u64 = 32 << 10;

fn refuse_frame(error: FrameError, from: PlayerId, node: &mut Node, state: &mut State) {
    match error {
        FrameError::Implausible => {
            node.drop_offender(from, "it claimed an impossible epoch, tick or time")
        }
        FrameError::BadState(error) => state.end(node, EndReason::BadState(error.to_string())),
    }
}

impl ClientLoop {
    fn takes_from(&mut self, sender: PlayerId, node: &Node) -> bool {
        self.intake.follow(node.frame_source());
        self.intake.host() == Some(sender)
    }

    /// Returns the frame that this piece completes.
    pub(in crate::session) fn handle_piece(
        &mut self,
        from: PlayerId,
        piece: &Piece<'_>,
        node: &mut Node,
        state: &mut State,
    ) -> Result<Option<Vec<u8>>, CodecError> {
        if !self.takes_from(from, node) {
            return Ok(None);
        }
        let frame = self.intake.handle_piece(piece, &node.settings().limits)?;
        if frame.is_some() && self.shows_download {
            self.report_download(node, state);
        }
        Ok(frame)
    }

    fn report_download(&mut self, node: &mut Node, state: &mut State) {
        let Some(progress) = self.intake.take_progress() else {
            return;
        };
        let (received, total) = (progress.received, progress.total);
        let is_shown = received < total && total >= MIN_SHOWN_BYTES;
        if mem::replace(&mut self.shows_download, is_shown) && total >= MIN_SHOWN_BYTES || is_shown
        {
            state.events.push(Event::Downloading { received, total });
        }
        node.handle_download();
    }

    pub(in crate::session) fn count_datagram(
        &mut self,
        from: PlayerId,
        frame: &Frame<'_>,
        node: &Node,
    ) {
        if self.takes_from(from, node) {
            self.intake.count_whole(frame);
        }
    }

    /// Keeps an ordinary frame until the drawing clock needs it, so that its spawns, deaths and calls come
    /// with the movement that they belong to. Says whether it did.
    pub(in crate::session) fn hold_frame(
        &mut self,
        frame: &Frame<'_>,
        packet: Packet<'_>,
        node: &Node,
        replica: &Replica,
    ) -> bool {
        let ours = replica
            .version()
            .filter(|it| it.term.host == packet.from && it.term.epoch == frame.epoch);
        let is_ordinary =
            frame.handoff.is_none() && is_plausible(ours, frame.version(packet.from), frame.time);
        ours.is_some()
            && is_ordinary
            && node.upstream().is_some()
            && self.takes_from(packet.from, node)
            && self.intake.keep_if_early(frame, packet.bytes(), ours)
    }

    /// When the newest tick that has come was made, whether or not it is held.
    pub(in crate::session) fn newest_time(&self, replica: &Replica) -> GameTime {
        self.intake.newest_time(replica)
    }

    /// Applies a frame to the replica, if it is one to take. `packet` is what it was decoded from.
    pub(in crate::session) fn handle_frame(
        &mut self,
        frame: &Frame<'_>,
        packet: Packet<'_>,
        node: &mut Node,
        state: &mut State,
    ) -> Option<Received> {
        let from = packet.from;
        if !self.takes_from(from, node) {
            return None;
        }
        let (replica, limits) = (&mut state.replica, &node.settings().limits);
        let applied = match self
            .receiver
            .handle_frame(from, frame, replica, node.me(), limits)
        {
            Ok(Some(applied)) => applied,
            // It has its base and still does not apply, so no wait would help.
            Ok(None)
                if replica
                    .version()
                    .zip(frame.delta.base)
                    .is_some_and(|(ours, base)| {
                        ours.term.epoch == frame.epoch && base <= ours.tick
                    }) =>
            {
                return None;
            }
            Ok(None) => {
                self.intake.keep_if_early(
                    frame,
                    packet.bytes(),
                    replica.version().filter(|it| it.term.host == from),
                );
                return None;
            }
            Err(error) => {
                refuse_frame(error, from, node, state);
                return None;
            }
        };
        self.intake.note_applied();
        let resumed = node.handle_tick_applied(applied.tick);
        if resumed {
            self.repairs = Repairs::default();
            state.review_requests(node);
            state.requests.rewind(node.rare_paths());
        }
        if let Some(handoff) = frame.handoff {
            node.handle_handoff(from, handoff, &state.replica);
        }
        Some(Received { applied, resumed })
    }

    /// Takes a frame or a piece of an heir's backup. Returns how the term ends, if that was its last.
    pub(in crate::session) fn handle_backup(
        &mut self,
        packet: Packet<'_>,
        node: &mut Node,
        state: &mut State,
    ) -> Option<Handoff> {
        self.backups.follow(node.frame_source());
        let news = self.backups.handle_packet(
            packet,
            &mut state.replica,
            node.me(),
            &node.settings().limits,
        );
        let news = news
            .map_err(|error| refuse_frame(error, packet.from, node, state))
            .ok()?;
        for (request, owner) in news.forwarded {
            state
                .deliveries
                .handle_forwarded(request, owner, node.now().time);
        }
        if news.is_downloading {
            node.handle_download();
        }
        news.handoff
    }

    pub(in crate::session) fn poll_early_frame(
        &mut self,
        node: &Node,
        replica: &Replica,
    ) -> Option<(PlayerId, Vec<u8>)> {
        self.intake.follow(node.frame_source());
        Some((
            self.intake.host()?,
            self.intake.poll_early(replica.version()?)?,
        ))
    }

    pub(in crate::session) fn handle_notice(
        &mut self,
        from: PlayerId,
        notice: Notice,
        node: &mut Node,
        replica: &Replica,
    ) {
        if !self.takes_from(from, node) {
            return;
        }
        match notice {
            Notice::Rewind(fork) => self.report_divergence(fork, node, replica),
            Notice::LastWord(epoch, handoff) => {
                let term = replica.version().map(|it| (it.term.host, it.term.epoch));
                // Only the last frame itself can name this player.
                if term == Some((from, epoch)) && handoff.successor != node.me() {
                    node.rare_paths().count(RarePath::LastWord);
                    node.handle_handoff(from, handoff, replica);
                }
            }
        }
    }

    fn report_divergence(&mut self, fork: Version, node: &mut Node, replica: &Replica) {
        if let Some(host) = self.intake.host()
            && let Some(report) = self.intake.poll_divergence(fork, replica)
        {
            node.links_mut()
                .send(host, Delivery::Reliable, report.encode());
        }
    }

    pub(in crate::session) fn handle_divergence(
        &mut self,
        from: PlayerId,
        report: Divergence,
        replica: &Replica,
    ) {
        self.repairs
            .keep_reports_of(|player| replica.session.is_present(player));
        self.repairs.handle_report(from, report);
    }

    /// The sender with which this player starts to host, knowing what it learned as a client.
    pub(in crate::session) fn new_sender(
        &mut self,
        takeover: Option<Takeover>,
        now: LocalTime,
    ) -> FrameSender {
        let repairs = mem::take(&mut self.repairs);
        FrameSender::new(takeover, repairs, self.intake.bytes_per_second(), now)
    }

    /// Says what has arrived. Call it in each update, from the start of a join.
    pub(in crate::session) fn answer_host(&mut self, node: &mut Node, state: &mut State) {
        self.report_download(node, state);
        self.intake.follow(node.frame_source());
        if let Some(fork) = node.leaders_fork() {
            self.report_divergence(fork, node, &state.replica);
        }
        let is_settled = self.owner_writer.pending().is_empty();
        if let Some(ack) = self
            .intake
            .poll_ack(is_settled, Some(&state.replica), node.now().time)
            && let Some(host) = self.intake.host()
        {
            node.links_mut()
                .send(host, Delivery::Unreliable, ack.encode());
        }
        self.backups.follow(node.frame_source());
        if let Some(ack) = self.backups.poll_ack(&state.replica, node.now().time)
            && let Some(host) = self.intake.host()
        {
            node.links_mut().send(
                host,
                Delivery::Unreliable,
                PayloadKind::for_backup(&ack.encode()),
            );
        }
    }
}
