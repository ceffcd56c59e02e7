//! Records what is sent to one player.

use std::{collections::BTreeMap, mem, sync::Arc};

use super::{Packet, ids::EndId};
use crate::{
    codec::Limits,
    ids::{PlayerId, ProcessId, Tick},
    membership::{self, Delivery, PayloadKind},
    net::{Inflow, Slice},
    replication::{Assembler, Frame, Piece},
};

#[derive(Default)]
pub(super) struct Tap {
    packets: Vec<Packet>,
    /// By sender, and by whether they are of backups.
    assemblers: BTreeMap<(PlayerId, bool), Assembler>,
    slices: BTreeMap<EndId, Inflow>,
}

impl Tap {
    /// Slices are recorded as the message that they make.
    pub(super) fn handle_sent(
        &mut self,
        end: EndId,
        from: PlayerId,
        delivery: Delivery,
        bytes: Arc<[u8]>,
    ) {
        let message = match Slice::parse(&bytes) {
            Some(Slice::Data { bytes, is_last }) => {
                self.slices.entry(end).or_default().push(bytes, is_last)
            }
            _ => Some(bytes),
        };
        if let Some(message) = message {
            self.record(from, delivery, message);
        }
    }

    /// A frame that came in pieces is recorded again whole, or a search would miss what is in it.
    fn record(&mut self, from: PlayerId, delivery: Delivery, bytes: Arc<[u8]>) {
        let (tick, whole) = self.read(from, &bytes).unzip();
        let whole = whole.flatten();
        let packet = |delivery, bytes| Packet {
            from,
            delivery,
            tick,
            bytes,
        };
        self.packets.push(packet(delivery, bytes));
        self.packets
            .extend(whole.map(|frame| packet(Delivery::Reliable, frame.into())));
    }

    /// The tick of a frame or a piece, and the frame that a piece completes.
    fn read(&mut self, from: PlayerId, bytes: &[u8]) -> Option<(Tick, Option<Vec<u8>>)> {
        let limits = Limits {
            max_message_bytes: usize::MAX,
            ..Limits::default()
        };
        let payload = membership::Packet::parse(from, ProcessId::SAVED, bytes)?;
        match payload.kind {
            PayloadKind::Frame | PayloadKind::BackupFrame => {
                Some((payload.decode::<Frame<'_>>(&limits).ok()?.tick, None))
            }
            PayloadKind::Piece | PayloadKind::BackupPiece => {
                let piece: Piece<'_> = payload.decode(&limits).ok()?;
                let whole = self
                    .assemblers
                    .entry((from, payload.kind == PayloadKind::BackupPiece))
                    .or_default()
                    .handle_piece(&piece, &limits);
                Some((piece.tick()?, whole.ok().flatten()))
            }
            _ => None,
        }
    }

    pub(super) fn take(&mut self) -> Vec<Packet> {
        mem::take(&mut self.packets)
    }
}
