//! Takes a host's frames, whole or in pieces, and makes each live in its turn.

use super::{Driver, side::Side};
use crate::{
    codec::CodecError,
    membership::{Packet, PayloadKind},
    replication::Frame,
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
        let mut next = match packet.kind {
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
                self.take_frame(&frame, packet, store)
            }
        };
        while let Some(bytes) = next {
            let whole = Packet::parse(packet.from, packet.process, &bytes)
                .filter(|whole| whole.kind == PayloadKind::Frame)
                .ok_or_else(|| CodecError::new("its pieces do not make a frame"))?;
            next = self.take_frame(&whole.decode(&limits)?, whole, store);
        }
        Ok(())
    }

    /// Returns a frame that had been waiting for this one.
    fn take_frame(
        &mut self,
        frame: &Frame<'_>,
        packet: Packet<'_>,
        store: &mut dyn Store,
    ) -> Option<Vec<u8>> {
        let Side::Client(client) = &mut self.side else {
            return None;
        };
        let received = client.handle_frame(frame, packet, &mut self.node, &mut self.state)?;
        // The game hears who was elected before it hears of that host's tick.
        self.take_node_events(store);
        self.reported.is_ticket_current &= !received.affects_ticket();
        let started = self.transport.now();
        let (Side::Client(client), mut shared) = self.lend(store) else {
            return None;
        };
        client.follow_tick(received, &mut shared);
        let next = client.poll_early_frame(shared.node, &shared.state.replica);
        self.counters.tick_time = self.transport.now().saturating_sub(started);
        next
    }
}
