//! One connection to one player, as the game's thread holds it.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use iroh::endpoint::Connection;
use tokio::sync::{mpsc as async_mpsc, watch};

use crate::{ids::PlayerId, membership::Delivery, net::LinkPath};
use iroh::TransportAddr;
use std::net::IpAddr;

/// What may wait to be sent, beyond one message of the largest size.
const BACKLOG_BYTES: usize = 32 << 20;
const QUEUED_DATAGRAMS: usize = 512;

/// What a queued message counts for, so that empty ones are not free.
pub(super) fn cost(length: usize) -> usize {
    length.saturating_add(128)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LinkId {
    pub(super) peer: PlayerId,
    pub(super) serial: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Stranger,
    Trusted,
    /// Delivering its last messages.
    Closing,
    /// To be dropped at once.
    Cut,
}

/// A link's standing, which either thread may move on, but never back.
#[derive(Clone)]
pub(super) struct Control(watch::Sender<Standing>);

impl Control {
    pub(super) fn standing(&self) -> Standing {
        *self.0.borrow()
    }

    pub(super) fn advance(&self, to: Standing) {
        self.0.send_if_modified(|standing| {
            let moves = *standing < to;
            *standing = to.max(*standing);
            moves
        });
    }

    pub(super) async fn reached(&self, standing: Standing) {
        let _ = self.0.subscribe().wait_for(|&now| now >= standing).await;
    }
}

/// The game's end of a link. Dropping it closes the link.
pub(super) struct Link {
    pub(super) id: LinkId,
    pub(super) control: Control,
    connection: Connection,
    /// Still says so after the link is cut, for the sake of its replacement.
    trusted: bool,
    reliable: async_mpsc::UnboundedSender<Arc<[u8]>>,
    unreliable: async_mpsc::Sender<Arc<[u8]>>,
    /// The cost of what is in `reliable`, which is that channel's bound.
    backlog: Arc<AtomicUsize>,
    max_backlog: usize,
}

/// What the game has sent on a link, for the network thread to write.
pub(super) struct Outgoing {
    pub(super) messages: async_mpsc::UnboundedReceiver<Arc<[u8]>>,
    pub(super) datagrams: async_mpsc::Receiver<Arc<[u8]>>,
    /// The cost of what is in `messages`. The writer takes off what it has written.
    pub(super) backlog: Arc<AtomicUsize>,
}

impl Link {
    pub(super) fn new(
        id: LinkId,
        connection: Connection,
        max_message_bytes: usize,
    ) -> (Self, Outgoing) {
        let (reliable, messages) = async_mpsc::unbounded_channel();
        let (unreliable, datagrams) = async_mpsc::channel(QUEUED_DATAGRAMS);
        let backlog = Arc::new(AtomicUsize::new(0));
        let link = Self {
            id,
            connection,
            control: Control(watch::Sender::new(Standing::Stranger)),
            trusted: false,
            reliable,
            unreliable,
            backlog: Arc::clone(&backlog),
            max_backlog: max_message_bytes.min(u32::MAX as usize / 2) + BACKLOG_BYTES,
        };
        let outgoing = Outgoing {
            messages,
            datagrams,
            backlog,
        };
        (link, outgoing)
    }

    pub(super) fn send(&self, delivery: Delivery, message: Arc<[u8]>) {
        if delivery == Delivery::Unreliable {
            let _ = self.unreliable.try_send(message);
            return;
        }
        let cost = cost(message.len());
        if self.backlog.fetch_add(cost, Ordering::Relaxed) + cost <= self.max_backlog {
            let _ = self.reliable.send(message);
        } else if self.control.standing() != Standing::Cut {
            tracing::warn!(peer = %self.id.peer, "closing a link: the player has stopped reading");
            self.control.advance(Standing::Cut);
        }
    }

    pub(super) fn path(&self) -> LinkPath {
        let is_direct = self
            .connection
            .paths()
            .iter()
            .any(|path| path.is_selected() && path.is_ip());
        if is_direct {
            LinkPath::Direct
        } else {
            LinkPath::Relayed
        }
    }

    /// Whether it goes straight to an address that no router on the internet would pass on.
    pub(super) fn is_nearby(&self) -> bool {
        let is_private = |address: IpAddr| match address.to_canonical() {
            IpAddr::V4(it) => it.is_private() || it.is_loopback() || it.is_link_local(),
            IpAddr::V6(it) => {
                it.is_unique_local() || it.is_loopback() || it.is_unicast_link_local()
            }
        };
        self.connection.paths().iter().any(|path| {
            path.is_selected()
                && matches!(path.remote_addr(), TransportAddr::Ip(it) if is_private(it.ip()))
        })
    }

    pub(super) fn trust(&mut self) {
        self.trusted = true;
        self.control.advance(Standing::Trusted);
    }

    pub(super) fn is_trusted(&self) -> bool {
        self.trusted
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.control.advance(Standing::Closing);
    }
}
