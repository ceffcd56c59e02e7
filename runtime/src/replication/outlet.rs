//! Lets one player's frames out, one at a time, as fast as its link takes them.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use super::{
    gauge::Sample,
    parts::PART_BYTES,
    piece::{FrameId, HEADER_BYTES, Mark, Piece, Receipt},
    window::{Neighbours, Window},
};
use crate::{
    ids::{LocalTime, Tick},
    membership::{Delivery, Messages, Payload},
};

/// An outlet that cannot send asks for a receipt this often, in case the last were lost.
const PROBE_INTERVAL: Duration = Duration::from_millis(100);
/// A lost part holds up the receipts of those behind it, for about this many round trips.
const STREAM_WINDOWS: usize = 3;
const PARTS_PER_PROBE: usize = 2;
const MAX_PROBES_PER_WINDOW: usize = 16;
const MAX_BURSTS: usize = 4096;

#[derive(Clone, Copy, Default)]
struct Totals {
    bytes: u64,
    datagrams: u64,
    datagram_bytes: u64,
}

/// Datagrams of one frame that left together.
struct Burst {
    first: Mark,
    last: Mark,
    bytes_each: u64,
    sent_at: LocalTime,
    /// With these.
    totals: Totals,
    /// The last frame that had left whole before them.
    after: Option<Tick>,
}

struct Sending {
    id: FrameId,
    delivery: Delivery,
    pieces: Messages,
    next: usize,
    /// If it is spread over some time: when that began, and how long it is.
    spread: Option<(LocalTime, Duration)>,
}

impl Sending {
    fn is_due(&self, now: LocalTime) -> bool {
        self.spread.is_none_or(|(began, length)| {
            now - began >= length.mul_f64(self.next as f64 / self.pieces.len() as f64)
        })
    }
}

/// A reliable frame that is not known to have been applied.
struct Streamed {
    id: FrameId,
    parts_received: u32,
    bytes_on_their_way: usize,
}

#[derive(Default)]
pub(super) struct Outlet {
    window: Window,
    sending: Option<Sending>,
    finished: Option<Tick>,
    last_mark: Mark,
    last_marked_at: LocalTime,
    sent: Totals,
    /// What has arrived or been lost, and the client's own count by then.
    settled: Totals,
    counted: Option<u16>,
    bursts: VecDeque<Burst>,
    streamed: VecDeque<Streamed>,
    /// While the uplink is capped, what it may send before it is given more.
    pub(super) credit: Option<i64>,
}

/// What a receipt shows.
#[derive(Default)]
pub(super) struct Arrivals {
    /// All the datagrams of this frame and of earlier ones have had their chance.
    pub(super) overtaken: Option<Tick>,
    pub(super) has_new_parts: bool,
}

impl Outlet {
    /// Forgets all that was on its way, and keeps what it has learned of the link.
    pub(super) fn restarted(self) -> Self {
        Self {
            window: self.window,
            credit: self.credit,
            ..Self::default()
        }
    }

    pub(super) fn window(&self) -> &Window {
        &self.window
    }

    pub(super) fn window_mut(&mut self) -> &mut Window {
        &mut self.window
    }

    pub(super) fn is_sending(&self) -> bool {
        self.sending.is_some()
    }

    /// Whether parts of a reliable frame have yet to leave.
    pub(super) fn is_streaming(&self) -> bool {
        matches!(
            self.sending,
            Some(Sending {
                delivery: Delivery::Reliable,
                ..
            })
        )
    }

    pub(super) fn has_parts_on_their_way(&self) -> bool {
        self.streamed_bytes() > 0
    }

    /// What the window has left.
    pub(super) fn room(&self) -> usize {
        self.window.bytes().saturating_sub(self.in_flight())
    }

    /// None is risked on a guess: shards would overflow a slow uplink, to which the transport paces parts.
    pub(super) fn window_for_shards(&self) -> usize {
        if self.window.is_on_trial() {
            0
        } else {
            self.window.bytes()
        }
    }

    pub(super) fn streamed_bytes(&self) -> usize {
        self.streamed.iter().map(|it| it.bytes_on_their_way).sum()
    }

    /// Whether parts wait in the transport, or behind one that was lost.
    fn is_backed_up(&self) -> bool {
        self.streamed_bytes() > self.window.bytes() * 5 / 4 + PART_BYTES
    }

    fn in_flight(&self) -> usize {
        self.sent.bytes.saturating_sub(self.settled.bytes) as usize
    }

    /// Asked when there is something to send.
    fn may_send(&mut self) -> bool {
        let windows = if self.window.is_on_trial() {
            1
        } else {
            STREAM_WINDOWS
        };
        if self.credit.is_some_and(|credit| credit <= 0)
            || self.streamed_bytes() >= windows * self.window.bytes().max(PART_BYTES)
        {
            return false;
        }
        if self.room() == 0 {
            self.window.note_limited();
        }
        self.room() > 0
    }

    /// Whether a frame that is made now would start to leave now.
    pub(super) fn takes_frame(&mut self) -> bool {
        self.sending.is_none() && !self.is_backed_up() && self.may_send()
    }

    /// The rest of a frame of datagrams is dropped for this one. That of a reliable one must have left.
    pub(super) fn start(&mut self, id: FrameId, delivery: Delivery, pieces: Messages) {
        debug_assert!(!self.is_streaming());
        self.sending = Some(Sending {
            id,
            delivery,
            pieces,
            next: 0,
            spread: None,
        });
    }

    /// Has the frame that was just started take at least this long to leave, so that it makes no queue.
    pub(super) fn spread(&mut self, length: Duration, now: LocalTime) {
        if let Some(sending) = &mut self.sending {
            sending.spread = Some((now, length));
        }
    }

    /// Sends what there is room for.
    pub(super) fn pump(&mut self, now: LocalTime, send: &mut impl FnMut(Delivery, Arc<[u8]>)) {
        let mut unprobed = 0;
        while self.sending.as_ref().is_some_and(|it| it.is_due(now)) && self.may_send() {
            unprobed += usize::from(self.is_streaming());
            self.send_next(now, send);
            // Parts wait for each other, so only datagrams among them can show the queue.
            if unprobed
                >= PARTS_PER_PROBE.max(self.window.bytes() / PART_BYTES / MAX_PROBES_PER_WINDOW)
            {
                self.probe(now, send);
                unprobed = 0;
            }
        }
        if unprobed > 0 && self.room() == 0 {
            self.probe(now, send);
        } else if self.sending.is_some() {
            self.probe_if_due(now, send);
        }
    }

    /// Hands the transport all that is left, since there may be no later chance.
    pub(super) fn flush(&mut self, now: LocalTime, send: &mut impl FnMut(Delivery, Arc<[u8]>)) {
        while self.sending.is_some() {
            self.send_next(now, send);
        }
    }

    pub(super) fn probe_if_due(
        &mut self,
        now: LocalTime,
        send: &mut impl FnMut(Delivery, Arc<[u8]>),
    ) {
        let is_waiting = self.room() == 0 || self.has_parts_on_their_way();
        if is_waiting && now - self.last_marked_at >= PROBE_INTERVAL {
            self.probe(now, send);
        }
    }

    fn probe(&mut self, now: LocalTime, send: &mut impl FnMut(Delivery, Arc<[u8]>)) {
        let mark = Mark {
            probes: self.last_mark.probes + 1,
            ..self.last_mark
        };
        let probe = Piece::Probe(mark).encode();
        self.note_datagram(mark, probe.len(), now);
        send(Delivery::Unreliable, probe);
    }

    fn send_next(&mut self, now: LocalTime, send: &mut impl FnMut(Delivery, Arc<[u8]>)) {
        let Some(sending) = &mut self.sending else {
            return;
        };
        let (id, delivery, index) = (sending.id, sending.delivery, sending.next);
        let piece = sending.pieces[index].clone();
        sending.next += 1;
        let is_last = sending.next == sending.pieces.len();
        match delivery {
            Delivery::Unreliable => self.note_datagram(id.mark(index as u32), piece.len(), now),
            Delivery::Reliable => self.note_part(id, piece.len()),
        }
        if is_last {
            (self.sending, self.finished) = (None, Some(id.tick));
        }
        send(delivery, piece);
    }

    /// Returns what a message costs, with the headers of its packets.
    fn spend(&mut self, bytes: usize) -> u64 {
        let cost = bytes + bytes.div_ceil(Delivery::MAX_UNRELIABLE_BYTES) * HEADER_BYTES;
        self.sent.bytes += cost as u64;
        self.window.note_in_flight(self.in_flight());
        self.credit = self.credit.map(|credit| credit - cost as i64);
        cost as u64
    }

    fn note_part(&mut self, id: FrameId, bytes: usize) {
        self.spend(bytes);
        self.last_mark = self.last_mark.max(id.mark(0));
        let bytes = bytes.min(PART_BYTES);
        match self.streamed.back_mut() {
            Some(last) if last.id == id => last.bytes_on_their_way += bytes,
            _ => self.streamed.push_back(Streamed {
                id,
                parts_received: 0,
                bytes_on_their_way: bytes,
            }),
        }
    }

    fn note_datagram(&mut self, mark: Mark, bytes: usize, now: LocalTime) {
        let bytes_each = self.spend(bytes);
        self.sent.datagrams += 1;
        self.sent.datagram_bytes += bytes_each;
        (self.last_mark, self.last_marked_at) = (mark, now);
        let is_same = |burst: &&mut Burst| {
            (
                burst.sent_at,
                burst.last.frame,
                burst.last.probes,
                mark.probes,
            ) == (now, mark.frame, 0, 0)
        };
        if let Some(burst) = self.bursts.back_mut().filter(is_same) {
            (burst.last, burst.totals) = (mark, self.sent);
            return;
        }
        if self.bursts.len() >= MAX_BURSTS {
            self.bursts.pop_front();
        }
        self.bursts.push_back(Burst {
            first: mark,
            last: mark,
            bytes_each,
            sent_at: now,
            totals: self.sent,
            after: self.finished,
        });
    }

    /// The client has applied this tick, so every frame up to it has arrived.
    pub(super) fn handle_applied(&mut self, tick: Tick) {
        while let Some(whole) = self.streamed.pop_front_if(|it| it.id.tick <= tick) {
            self.window.note_parts_arrived(whole.bytes_on_their_way);
        }
    }

    /// `slowness` is the host's own.
    pub(super) fn handle_receipt(
        &mut self,
        receipt: Receipt,
        slowness: Duration,
        neighbours: Neighbours,
        now: LocalTime,
    ) -> Arrivals {
        let mut arrivals = Arrivals {
            has_new_parts: receipt
                .part
                .is_some_and(|(id, index)| self.handle_part(id, index)),
            overtaken: None,
        };
        let mark = receipt.datagram;
        if mark > self.last_mark {
            return arrivals;
        }
        while self
            .bursts
            .pop_front_if(|burst| burst.last < mark)
            .is_some()
        {}
        let Some(burst) = self.bursts.front().filter(|burst| burst.first <= mark) else {
            return arrivals;
        };
        let behind = u64::from(burst.last.index - mark.index);
        let totals = Totals {
            bytes: burst.totals.bytes.saturating_sub(behind * burst.bytes_each),
            datagrams: burst.totals.datagrams - behind,
            datagram_bytes: burst
                .totals
                .datagram_bytes
                .saturating_sub(behind * burst.bytes_each),
        };
        if totals.datagrams <= self.settled.datagrams {
            return arrivals;
        }
        let datagrams = (totals.datagrams - self.settled.datagrams) as u32;
        // The client's count may have begun before this outlet's.
        let received = (self.counted.replace(receipt.datagrams)).map_or(datagrams, |before| {
            receipt.datagrams.wrapping_sub(before).into()
        });
        let sample = Sample {
            sent_at: burst.sent_at,
            slowness: slowness + Duration::from_millis(receipt.slow_millis.into()),
            bytes: totals.bytes.saturating_sub(self.settled.bytes) as usize,
            datagram_bytes: totals
                .datagram_bytes
                .saturating_sub(self.settled.datagram_bytes) as usize,
            datagrams,
            lost: datagrams as i32 - received as i32,
        };
        arrivals.overtaken = burst.after;
        self.settled = totals;
        let carried = usize::try_from(self.sent.bytes)
            .unwrap_or(usize::MAX)
            .saturating_sub(self.in_flight().max(self.streamed_bytes()));
        self.window.review_trial(carried, now);
        let may_grow = !self.is_backed_up() && !self.window.is_on_trial();
        self.window
            .handle_sample(&sample, may_grow, neighbours, now);
        arrivals
    }

    /// Says whether that is news.
    fn handle_part(&mut self, id: FrameId, index: u32) -> bool {
        let mut is_news = false;
        while let Some(whole) = self.streamed.pop_front_if(|it| it.id < id) {
            self.window.note_parts_arrived(whole.bytes_on_their_way);
            is_news = true;
        }
        let Some(streamed) = self.streamed.front_mut().filter(|it| it.id == id) else {
            return is_news;
        };
        let new = index
            .saturating_add(1)
            .saturating_sub(streamed.parts_received) as usize;
        let arrived = (new.saturating_mul(PART_BYTES)).min(streamed.bytes_on_their_way);
        streamed.parts_received += new as u32;
        streamed.bytes_on_their_way -= arrived;
        self.window.note_parts_arrived(arrived);
        is_news || arrived > 0
    }
}
