use std::{fmt, time::Duration};

use crate::{
    ids::{PlayerId, PlayerKey},
    replica::{PlayerEntry, SessionState},
};

/// A player who is in the game, as every machine sees them.
#[derive(Clone, Copy)]
pub struct Player<'a> {
    id: PlayerId,
    entry: &'a PlayerEntry,
    session: &'a SessionState,
}

impl<'a> Player<'a> {
    pub(crate) fn find(session: &'a SessionState, id: PlayerId) -> Option<Self> {
        let entry = session
            .players
            .get(&id)
            .filter(|entry| entry.is_present())?;
        Some(Self { id, entry, session })
    }

    /// Everyone who is present, longest connected first.
    pub(crate) fn all(session: &'a SessionState) -> Vec<Self> {
        let mut all: Vec<_> = session
            .present()
            .map(|(id, entry)| Self { id, entry, session })
            .collect();
        all.sort_by_key(Self::join_order);
        all
    }

    /// Who they are.
    pub fn id(&self) -> PlayerId {
        self.id
    }

    /// What the [`Transport`](crate::Transport) proved about them: with a platform's, the account by which to
    /// look up their name and avatar.
    pub fn key(&self) -> PlayerKey {
        self.entry.contact.key()
    }

    /// Rises with each join or rejoin, so the lowest has been connected longest.
    pub fn join_order(&self) -> u64 {
        self.entry.order
    }

    /// Their round trip to the host, refreshed each second. The host's is zero.
    pub fn ping(&self) -> Option<Duration> {
        self.session
            .pings
            .get(&self.id)
            .map(|&millis| Duration::from_millis(millis.into()))
    }

    /// What the game gave [`Context::set_address`](crate::Context::set_address).
    pub fn address(&self) -> Option<&'a str> {
        self.entry.address.as_deref()
    }

    /// Whether they are willing to host. See [`set_fit_to_host`](crate::Driver::set_fit_to_host).
    pub fn is_fit_to_host(&self) -> bool {
        self.entry.fit_to_host
    }

    /// Whether they were [granted](crate::Context::grant) a permission.
    pub fn has_permission(&self, permission: &str) -> bool {
        self.entry.permissions.contains(permission)
    }
}

impl fmt::Debug for Player<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Player")
            .field("id", &self.id)
            .field("join_order", &self.join_order())
            .field("ping", &self.ping())
            .finish_non_exhaustive()
    }
}
