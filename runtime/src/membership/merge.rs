//! When two hosts meet, one yields.

use std::{cmp::Reverse, time::Duration};

use super::{
    peers::Peers,
    settings::SETTLE,
    status::{History, PeerRole, Status},
};
use crate::ids::{Epoch, GameTime, LocalTime, PlayerId, Term, Version};

/// A host and those who say that they follow it. The greater side wins, by each field in turn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Side {
    pub(super) secret_losses: Reverse<u32>,
    size: usize,
    unplayed: Reverse<Duration>,
    pub(super) epoch: Epoch,
    pub(super) host: PlayerId,
}

impl Side {
    pub(super) fn new(
        host: PlayerId,
        epoch: Epoch,
        size: usize,
        history: History,
        now: GameTime,
    ) -> Self {
        Self {
            secret_losses: Reverse(history.secret_losses),
            size,
            unplayed: Reverse(history.clock.unplayed(now)),
            epoch,
            host,
        }
    }

    fn count(peers: Peers<'_>, host: PlayerId, epoch: Epoch, history: History) -> Self {
        let followers = peers.countable().filter(|(_, status)| {
            let follows = matches!(status.claim.role, PeerRole::Following(to) if to.leader == host);
            follows && status.version.is_some()
        });
        Self::new(host, epoch, 1 + followers.count(), history, peers.time)
    }
}

/// The strongest of the other hosts that this machine can hear and that `counts`.
pub(super) fn strongest(
    peers: Peers<'_>,
    counts: impl Fn(PlayerId, Version) -> bool,
) -> Option<Side> {
    // Nearly always there is none, and this is the quick way to know.
    let mut statuses = peers
        .links
        .peers()
        .filter_map(|(_, peer)| peer.status.as_ref());
    statuses.find_map(Status::reign)?;
    let sides = peers.countable().filter_map(|(host, status)| {
        let reign = status.reign().filter(|&reign| counts(host, reign))?;
        Some(Side::count(
            peers,
            host,
            reign.term.epoch,
            status.history.unwrap_or_default(),
        ))
    });
    sides.max()
}

pub(super) struct Merge {
    /// A term that was handed over to this one. Its host's last statuses may still be in flight.
    ended_term: Option<Term>,
    losing_since: Option<LocalTime>,
}

impl Merge {
    pub(super) fn after(ended_term: Option<Term>) -> Self {
        Self {
            ended_term,
            losing_since: None,
        }
    }

    /// The host to yield to, once this one has been losing for long enough.
    pub(super) fn poll_winner(&mut self, peers: Peers<'_>, epoch: Epoch) -> Option<PlayerId> {
        let rival = strongest(peers, |_, reign| Some(reign.term) != self.ended_term);
        let Some(rival) = rival.filter(|&rival| {
            rival > Side::count(peers, peers.me, epoch, History::of(peers.session))
        }) else {
            self.losing_since = None;
            return None;
        };
        let since = *self.losing_since.get_or_insert(peers.now.time);
        (peers.now.waited(since) >= SETTLE).then_some(rival.host)
    }
}
