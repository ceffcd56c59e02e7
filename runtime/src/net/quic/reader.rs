//! The receiving half of a link. When the game falls behind, reliable messages wait in QUIC's
//! flow control and unreliable ones are dropped.

use std::{
    mem,
    sync::{Arc, Mutex, mpsc},
    time::Duration,
};

use iroh::endpoint::{Connection, RecvStream, VarInt};
use n0_future::time::{Instant, sleep};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use super::{
    endpoint::WINDOW_BYTES,
    link::{LinkId, cost},
    wiring::Report,
};
use crate::membership::Delivery;

/// Bytes of each kind of message that may wait for the game.
const STRANGER_BYTES: usize = 16 << 10;
const RELIABLE_BYTES: usize = 16 << 20;
const UNRELIABLE_BYTES: usize = 1 << 20;

/// How often a silent link is checked for signs of life.
const LIFE_STEP: Duration = Duration::from_millis(100);

pub(super) struct LinkReader {
    id: LinkId,
    connection: Connection,
    reports: mpsc::Sender<Report>,
    max_message_bytes: usize,
    reliable_room: Arc<Semaphore>,
    unreliable_room: Arc<Semaphore>,
    widened: watch::Sender<bool>,
    last_heard: Mutex<Instant>,
}

impl LinkReader {
    pub(super) fn new(
        id: LinkId,
        connection: Connection,
        reports: mpsc::Sender<Report>,
        max_message_bytes: usize,
    ) -> Self {
        Self {
            id,
            connection,
            reports,
            max_message_bytes,
            reliable_room: Arc::new(Semaphore::new(STRANGER_BYTES)),
            unreliable_room: Arc::new(Semaphore::new(STRANGER_BYTES)),
            widened: watch::Sender::new(false),
            last_heard: Mutex::new(Instant::now()),
        }
    }

    /// Gives the peer a trusted player's share of memory.
    pub(super) fn widen(&self) {
        self.connection
            .set_receive_window(VarInt::from_u32(WINDOW_BYTES));
        self.reliable_room
            .add_permits(RELIABLE_BYTES - STRANGER_BYTES);
        self.unreliable_room
            .add_permits(UNRELIABLE_BYTES - STRANGER_BYTES);
        self.widened.send_replace(true);
    }

    pub(super) fn note_heard(&self) {
        *self.last_heard.lock().expect("no holder panics") = Instant::now();
    }

    pub(super) fn silence(&self) -> Duration {
        self.last_heard.lock().expect("no holder panics").elapsed()
    }

    /// Reports reliable messages until there are no more, including those that arrived just before
    /// the connection closed.
    pub(super) async fn read_stream(&self, stream: Option<RecvStream>) -> Option<()> {
        let mut stream = match stream {
            Some(stream) => stream,
            None => self.connection.accept_uni().await.ok()?,
        };
        loop {
            self.read_message(&mut stream).await?;
        }
    }

    async fn read_message(&self, stream: &mut RecvStream) -> Option<()> {
        let mut prefix = [0; 4];
        stream.read_exact(&mut prefix).await.ok()?;
        let length = u32::from_le_bytes(prefix) as usize;
        if length > Delivery::MAX_STRANGER_BYTES {
            // The game may not have polled the handshake that earns this peer its trust.
            self.widened.subscribe().wait_for(|&wide| wide).await.ok()?;
        }
        if length > self.max_message_bytes {
            let (peer, limit) = (self.id.peer, self.max_message_bytes);
            tracing::warn!(%peer, length, limit, "closing a link: a message is over the size limit");
            return None;
        }
        let room = Arc::clone(&self.reliable_room);
        let share = cost(length).min(RELIABLE_BYTES) as u32;
        let permit = room.acquire_many_owned(share).await.ok()?;

        // Grows with what arrives, not with what the prefix claims.
        let mut message = Vec::new();
        while message.len() < length {
            message.extend_from_slice(&stream.read_chunk(length - message.len()).await.ok()??);
        }
        self.note_heard();
        let report = Report::Message(self.id, message.into(), permit);
        self.reports.send(report).ok()
    }

    pub(super) async fn read_datagrams(&self) {
        while let Ok(datagram) = self.connection.read_datagram().await {
            self.note_heard();
            if datagram.len() <= Delivery::MAX_UNRELIABLE_BYTES {
                self.report_if_room(datagram.len(), |permit| {
                    Report::Message(self.id, datagram[..].into(), permit)
                });
            }
        }
    }

    /// Reports a peer who sends only QUIC's own packets. After an outage a full window holds back all
    /// else, until a probe gets through.
    pub(super) async fn watch_for_life(&self) {
        let mut packets_before = None;
        loop {
            sleep(LIFE_STEP).await;
            let packets =
                (self.silence() > LIFE_STEP).then(|| self.connection.stats().udp_rx.datagrams);
            if mem::replace(&mut packets_before, packets)
                .is_some_and(|before| Some(before) < packets)
            {
                self.report_if_room(0, |permit| Report::Heard(self.id, permit));
            }
        }
    }

    fn report_if_room(&self, bytes: usize, report: impl FnOnce(OwnedSemaphorePermit) -> Report) {
        let room = Arc::clone(&self.unreliable_room);
        if let Ok(permit) = room.try_acquire_many_owned(cost(bytes) as u32) {
            let _ = self.reports.send(report(permit));
        }
    }
}
