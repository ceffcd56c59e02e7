//! Records what is sent to one player.

use std::{collections::BTreeMap, mem};

use super::Packet;
use crate::{
    codec::Limits,
    ids::{PlayerId, ProcessId},
    membership::{self, Delivery, PayloadKind},
    replication::Assembler,
};

#[derive(Default)]
pub(super) struct Tap {
    packets: Vec<Packet>,
    assemblers: BTreeMap<PlayerId, Assembler>,
}

impl Tap {
    /// A frame that was cut up or deflated is recorded again whole, or a search would miss what is in it.
    pub(super) fn record(&mut self, packet: Packet) {
        let whole = self.assemble(&packet);
        let is_hidden = |frame: &Vec<u8>| !packet.bytes.ends_with(frame);
        let whole = whole.filter(is_hidden).map(|frame| Packet {
            from: packet.from,
            delivery: Delivery::Reliable,
            bytes: frame.into(),
        });
        self.packets.push(packet);
        self.packets.extend(whole);
    }

    fn assemble(&mut self, packet: &Packet) -> Option<Vec<u8>> {
        let limits = Limits {
            max_message_bytes: usize::MAX,
            ..Limits::default()
        };
        let payload = membership::Packet::parse(packet.from, ProcessId::SAVED, &packet.bytes);
        let piece = payload
            .filter(|it| it.kind == PayloadKind::Piece)?
            .decode(&limits)
            .ok()?;
        let assembler = self.assemblers.entry(packet.from).or_default();
        assembler.handle_piece(&piece, &limits).ok()?
    }

    pub(super) fn take(&mut self) -> Vec<Packet> {
        mem::take(&mut self.packets)
    }
}
