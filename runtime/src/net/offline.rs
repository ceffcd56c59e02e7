//! The transport of a game for one: a key and a clock, and no links.

use std::{sync::Arc, time::Duration};

use super::{KeySource, NetError, Transport, TransportEvent, keyring::KeyClaim};
use crate::{
    ids::{Contact, PlayerId, PlayerKey},
    membership::Delivery,
    platform::Instant,
};

pub(crate) struct OfflineTransport {
    key: PlayerKey,
    /// Given up on shutting down, so that the next session in this program is the same player.
    claim: Option<KeyClaim>,
    started: Instant,
}

impl OfflineTransport {
    pub(crate) fn open(key: KeySource) -> Result<Self, NetError> {
        let (identity, claim) = key.claim()?;
        Ok(Self {
            key: identity.key(),
            claim,
            started: Instant::now(),
        })
    }
}

impl Transport for OfflineTransport {
    fn contact(&self) -> Contact {
        Contact::new(self.key, Vec::new())
    }

    fn dial(&mut self, _: &Contact) {}

    fn send(&mut self, _: PlayerId, _: Delivery, _: Arc<[u8]>) {}

    fn poll(&mut self) -> Option<TransportEvent> {
        None
    }

    fn close(&mut self, _: PlayerId) {}

    fn shut_down(&mut self) {
        self.claim = None;
    }

    fn now(&self) -> Duration {
        self.started.elapsed()
    }
}
