//! What passes between the game's thread and the network's.

use std::{
    sync::{Arc, mpsc},
    time::Duration,
};

use tokio::sync::{OwnedSemaphorePermit, mpsc as async_mpsc, watch};

use super::{
    link::{Link, LinkId},
    route::Route,
};
use crate::{ids::Contact, net::RelayStatus};

/// From the network thread to the game's. Each holds a permit, or follows a report that did, which
/// bounds the queue.
pub(super) enum Report {
    Opened(Link, OwnedSemaphorePermit),
    Message(LinkId, Arc<[u8]>, OwnedSemaphorePermit),
    Heard(LinkId, OwnedSemaphorePermit),
    Closed(LinkId),
}

/// The network thread's ends of the channels.
pub(super) struct Wiring {
    pub(super) dials: async_mpsc::Receiver<Contact>,
    pub(super) reports: mpsc::Sender<Report>,
    pub(super) keep_alive: watch::Receiver<Option<KeepAlive>>,
    pub(super) route: watch::Sender<Route>,
    pub(super) relay: watch::Sender<Option<RelayStatus>>,
}

#[derive(Clone)]
pub(super) struct KeepAlive {
    pub(super) message: Arc<[u8]>,
    pub(super) interval: Duration,
}
