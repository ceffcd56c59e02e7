//! What one end has sent reliably and the other has yet to take, packet by packet.

use std::{collections::VecDeque, sync::Arc};

use super::bottleneck::{HEADER_BYTES, PACKET_BYTES};

const PAYLOAD_BYTES: usize = PACKET_BYTES - HEADER_BYTES;

/// What goes down a link in order.
pub(super) enum Segment {
    Open,
    Message(Arc<[u8]>),
    Close,
}

impl Segment {
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Message(bytes) => bytes.len(),
            Self::Open | Self::Close => 0,
        }
    }
}

/// One packet's worth of a segment.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    segment: u64,
    pub(super) bytes: usize,
}

#[derive(Default)]
pub(super) struct Outbox {
    /// Numbered from `taken`, each with how many of its pieces have yet to arrive.
    segments: VecDeque<(Segment, usize)>,
    taken: u64,
    bytes: usize,
    unsent: VecDeque<Piece>,
    /// Lost to a cut or a frozen peer. They wait until a probe gets through.
    stalled: Vec<Piece>,
}

impl Outbox {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn push(&mut self, segment: Segment) {
        let (size, number) = (segment.size(), self.taken + self.segments.len() as u64);
        let pieces = size.div_ceil(PAYLOAD_BYTES).max(1);
        self.unsent.extend((0..pieces).map(|index| Piece {
            segment: number,
            bytes: PAYLOAD_BYTES.min(size - index * PAYLOAD_BYTES),
        }));
        self.bytes += size;
        self.segments.push_back((segment, pieces));
    }

    pub(super) fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    pub(super) fn next_unsent(&mut self) -> Option<Piece> {
        self.unsent.pop_front()
    }

    /// What was lost goes ahead of what is new.
    pub(super) fn resend(&mut self, piece: Piece) {
        self.unsent.push_front(piece);
    }

    pub(super) fn stall(&mut self, piece: Piece) {
        self.stalled.push(piece);
    }

    pub(super) fn resend_stalled(&mut self) {
        while let Some(piece) = self.stalled.pop() {
            self.resend(piece);
        }
    }

    pub(super) fn arrive(&mut self, piece: Piece) {
        self.segments[(piece.segment - self.taken) as usize].1 -= 1;
    }

    /// The first segment, if all of it has arrived.
    pub(super) fn first_whole(&self) -> Option<&Segment> {
        let (segment, missing) = self.segments.front()?;
        (*missing == 0).then_some(segment)
    }

    pub(super) fn take_first(&mut self) -> Option<Segment> {
        let (segment, _) = self.segments.pop_front()?;
        self.taken += 1;
        self.bytes -= segment.size();
        Some(segment)
    }
}
