//! Records what is sent to one player.

use std::{collections::BTreeMap, mem, sync::Arc};

use super::Packet;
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
    assemblers: BTreeMap<PlayerId, Assembler>,
    slices: BTreeMap<PlayerId, Inflow>,
}

impl Tap {
    /// What came in pieces or slices is recorded again whole, or a search would miss what is in it.
    pub(super) fn record(&mut self, from: PlayerId, delivery: Delivery, bytes: Arc<[u8]>) {
        let sliced = match Slice::parse(&bytes) {
            Some(Slice::Data { bytes, is_last }) => {
                self.slices.entry(from).or_default().push(bytes, is_last)
            }
            _ => None,
        };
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
        if let Some(message) = sliced {
            self.record(from, delivery, message);
        }
    }

    /// The tick of a frame or a piece, and the frame that a piece completes.
    fn read(&mut self, from: PlayerId, bytes: &[u8]) -> Option<(Tick, Option<Vec<u8>>)> {
        let limits = Limits {
            max_message_bytes: usize::MAX,
            ..Limits::default()
        };
        let payload = membership::Packet::parse(from, ProcessId::SAVED, bytes)?;
        match payload.kind {
            PayloadKind::Frame => Some((payload.decode::<Frame<'_>>(&limits).ok()?.tick, None)),
            PayloadKind::Piece => {
                let piece: Piece<'_> = payload.decode(&limits).ok()?;
                let whole = self
                    .assemblers
                    .entry(from)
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
