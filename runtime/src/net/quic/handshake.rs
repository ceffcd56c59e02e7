//! From a new QUIC connection to one that both ends will use.
//!
//! Two players who dial each other at once get two connections, in either order. So the one with
//! the lower key ranks each as it completes, and both keep the highest.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use iroh::{
    EndpointId,
    endpoint::{Connection, RecvStream, SendStream},
};

use crate::ids::{PlayerId, PlayerKey, random_bytes};

/// The longest that a dial, or a caller's handshake, may take.
pub(super) const DEADLINE: Duration = Duration::from_secs(4);

/// Orders the connections between two players.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rank {
    /// Differs each time the ranking player starts.
    run: u64,
    serial: u64,
}

impl Rank {
    pub(super) fn replaces(self, earlier: Self) -> bool {
        self.run != earlier.run || self.serial > earlier.serial
    }
}

/// A connection that is ready for messages.
pub(super) struct Line {
    pub(super) peer: PlayerId,
    pub(super) rank: Rank,
    pub(super) connection: Connection,
    pub(super) send: SendStream,
    /// `None` until the peer first writes.
    pub(super) receive: Option<RecvStream>,
}

pub(super) struct Ranker {
    me: EndpointId,
    run: u64,
    serial: AtomicU64,
}

impl Ranker {
    pub(super) fn new(me: EndpointId) -> Self {
        Self {
            me,
            run: u64::from_le_bytes(random_bytes()),
            serial: AtomicU64::new(0),
        }
    }

    pub(super) async fn settle(&self, connection: Connection) -> Option<Line> {
        let key = *connection.remote_id().as_bytes();
        let mut send = connection.open_uni().await.ok()?;
        let (rank, receive) = if *self.me.as_bytes() < key {
            let serial = self.serial.fetch_add(1, Ordering::Relaxed);
            let words = [self.run, serial].map(u64::to_le_bytes);
            send.write_all(words.as_flattened()).await.ok()?;
            (
                Rank {
                    run: self.run,
                    serial,
                },
                None,
            )
        } else {
            let mut receive = connection.accept_uni().await.ok()?;
            let mut words = [[0; 8]; 2];
            receive.read_exact(words.as_flattened_mut()).await.ok()?;
            let [run, serial] = words.map(u64::from_le_bytes);
            (Rank { run, serial }, Some(receive))
        };
        Some(Line {
            peer: PlayerKey::from_bytes(key).player(),
            rank,
            connection,
            send,
            receive,
        })
    }
}
