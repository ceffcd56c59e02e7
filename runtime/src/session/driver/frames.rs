//! Takes a host's frames, whole or in pieces, and makes each live in its turn.

use super::{Driver, side::Side};
use crate::{
    codec::CodecError,
    ids::{PlayerId, ProcessId},
    membership::{Packet, PayloadKind},
    replication::Frame,
    session::state::State,
    store::Store,
};

impl Driver {
    /// For what only a host sends.
    pub(super) fn handle_downstream(
        &mut self,
        packet: Packet<'_>,
        store: &mut dyn Store,
    ) -> Result<(), CodecError> {
        let (limits, node) = (self.node.settings().limits, &mut self.node);
        let Side::Client(client) = &mut self.side else {
            let ours = self.state.replica.version().unwrap_or_default();
            node.handle_stray_frame(packet.from, ours.term);
            return Ok(());
        };
        let assembled = match packet.kind {
            PayloadKind::Piece => {
                client.handle_piece(packet.from, &packet.decode(&limits)?, node, &mut self.state)?
            }
            PayloadKind::Notice => {
                client.handle_notice(
                    packet.from,
                    packet.decode(&limits)?,
                    node,
                    &self.state.replica,
                );
                None
            }
            _ => {
                let frame = packet.decode(&limits)?;
                client.count_datagram(packet.from, &frame, node);
                return self.offer_frame(&frame, packet, store);
            }
        };
        let Some(bytes) = assembled else {
            return Ok(());
        };
        let whole = parse_frame(packet.from, packet.process, &bytes)?;
        self.offer_frame(&whole.decode(&limits)?, whole, store)
    }

    pub(super) fn handle_backup(
        &mut self,
        packet: Packet<'_>,
        store: &mut dyn Store,
    ) -> Result<(), CodecError> {
        let Side::Client(client) = &mut self.side else {
            return Ok(());
        };
        if let Some(handoff) = client.handle_backup(packet, &mut self.node, &mut self.state) {
            // The view's last frames may be waiting to be drawn.
            self.take_early_frames(true, store)?;
            self.node
                .handle_handoff(packet.from, handoff, &self.state.replica);
        }
        Ok(())
    }

    fn offer_frame(
        &mut self,
        frame: &Frame<'_>,
        packet: Packet<'_>,
        store: &mut dyn Store,
    ) -> Result<(), CodecError> {
        if self.holds_frames()
            && let Side::Client(client) = &mut self.side
        {
            if client.hold_frame(frame, packet, &self.node, &self.state.replica) {
                return Ok(());
            } else if frame.tick > self.state.replica.tick() {
                self.take_early_frames(true, store)?;
            }
        }
        self.take_frame(frame, packet, store);
        self.take_early_frames(false, store)
    }

    fn holds_frames(&self) -> bool {
        self.state.objects.history.is_kept() && self.leaving.is_none()
    }

    /// Moves the drawing clock on, and takes the frames that it has come to.
    pub(super) fn advance_drawing(&mut self, store: &mut dyn Store) {
        let State {
            replica, objects, ..
        } = &mut self.state;
        let newest = match &self.side {
            Side::Client(client) => client.newest_time(replica),
            Side::Host(_) => replica.time(),
        };
        objects.history.advance(newest, replica.session.step());
        if let Err(error) = self.take_early_frames(false, store)
            && let Some(host) = self.state.replica.host()
        {
            self.node
                .drop_offender(host, &format!("a bad message: {error}"));
        }
        self.settle(store);
        self.enter(store).world.review_own();
    }

    /// Takes the waiting frames whose bases are here: `all` of them, or those whose turn it is.
    fn take_early_frames(&mut self, all: bool, store: &mut dyn Store) -> Result<(), CodecError> {
        while (all || !self.holds_frames() || self.state.objects.history.wants_tick())
            && let Side::Client(client) = &mut self.side
            && let Some((host, bytes)) = client.poll_early_frame(&self.node, &self.state.replica)
            && let Some(process) = self.node.links().process_of(host)
        {
            let whole = parse_frame(host, process, &bytes)?;
            self.take_frame(&whole.decode(&self.node.settings().limits)?, whole, store);
        }
        Ok(())
    }

    fn take_frame(&mut self, frame: &Frame<'_>, packet: Packet<'_>, store: &mut dyn Store) {
        let Side::Client(client) = &mut self.side else {
            return;
        };
        let Some(received) = client.handle_frame(frame, packet, &mut self.node, &mut self.state)
        else {
            return;
        };
        // The game hears who was elected before it hears of that host's tick.
        self.take_node_events(store);
        self.reported.is_ticket_current &= !received.affects_ticket();
        let started = self.lanes.now();
        let (Side::Client(client), mut shared) = self.lend(store) else {
            return;
        };
        client.follow_tick(received, &mut shared);

        self.counters.tick_time = self.lanes.now().saturating_sub(started);
    }
}

fn parse_frame(from: PlayerId, process: ProcessId, bytes: &[u8]) -> Result<Packet<'_>, CodecError> {
    let whole = Packet::parse(from, process, bytes).filter(|it| it.kind == PayloadKind::Frame);
    whole.ok_or_else(|| CodecError::new("its pieces do not make a frame"))
}
