//! The task in which a page's network runs, between the game's frames.

use std::cell::RefCell;

use iroh::RelayMap;
use n0_future::task::{JoinHandle, spawn};

use super::{switchboard::Switchboard, wiring::Wiring};
use crate::net::{Identity, NetError, NetOptions};

thread_local! {
    /// Those of dropped sessions, which are delivering their last messages.
    static CLOSING: RefCell<Vec<JoinHandle<()>>> = const { RefCell::new(Vec::new()) };
}

/// It ends when the game's end of the wiring does. A page cannot wait for that, so the next one to start does:
/// with the same key, it would take this one's place at the relay.
pub(super) struct Worker(Option<JoinHandle<()>>);

impl Worker {
    pub(super) fn start(
        identity: Identity,
        options: NetOptions,
        relays: RelayMap,
        wiring: Wiring,
    ) -> Result<Self, NetError> {
        if relays.is_empty() {
            return Err(NetError::BrowserNeedsRelay);
        }
        let earlier = CLOSING.take();
        Ok(Self(Some(spawn(async move {
            for task in earlier {
                let _ = task.await;
            }
            match Switchboard::bind(&identity, &options, relays, wiring).await {
                Ok(switchboard) => switchboard.run().await,
                Err(error) => tracing::error!("{error}"),
            }
        }))))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        CLOSING.with_borrow_mut(|closing| closing.extend(self.0.take()));
    }
}
