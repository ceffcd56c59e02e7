//! When two hosts meet, one yields.

use std::{cmp::Reverse, time::Duration};

use super::{
    peers::Peers,
    settings::SETTLE,
    status::{History, PeerRole, Status},
};
use crate::{
    ids::{Epoch, LocalTime, PlayerId, Term, Version},
    replica::Play,
};

/// What each member adds to a side's play. It makes up for the time that an election took, so
/// that after a short split the larger side wins.
pub(super) const HEAD_START: Duration = Duration::from_secs(10);

/// A host and those who say that they follow it. The greater side wins, by each field in turn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Side {
    pub(super) secret_losses: Reverse<u32>,
    pub(super) play: Play,
    pub(super) epoch: Epoch,
    pub(super) host: PlayerId,
}

impl Side {
    pub(super) fn new(host: PlayerId, epoch: Epoch, size: usize, history: History) -> Self {
        Self {
            secret_losses: Reverse(history.secret_losses),
            play: history.play.plus(HEAD_START, size),
            epoch,
            host,
        }
    }

    fn count(peers: Peers<'_>, host: PlayerId, epoch: Epoch, history: History) -> Self {
        let followers = peers.countable().filter(|(_, status)| {
            let follows = matches!(status.claim.role, PeerRole::Following(to) if to.leader == host);
            follows && status.version.is_some()
        });
        Self::new(host, epoch, 1 + followers.count(), history)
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
    /// The play when a rival was first heard. If it went on growing, each of two hosts could be
    /// ahead of the other's last word for ever.
    held: Option<Play>,
}

impl Merge {
    pub(super) fn after(ended_term: Option<Term>) -> Self {
        Self {
            ended_term,
            losing_since: None,
            held: None,
        }
    }

    /// What this host tells the others, and is judged by.
    pub(super) fn claim(&self, history: History) -> History {
        History {
            play: self.held.unwrap_or(history.play),
            ..history
        }
    }

    /// The host to yield to, once this one has been losing for long enough.
    pub(super) fn poll_winner(
        &mut self,
        peers: Peers<'_>,
        epoch: Epoch,
        history: impl FnOnce() -> History,
    ) -> Option<PlayerId> {
        let rival = strongest(peers, |_, reign| Some(reign.term) != self.ended_term);
        let contest = rival.map(|rival| (rival, self.claim(history())));
        self.held = contest.map(|(_, ours)| ours.play);
        let Some((rival, _)) =
            contest.filter(|&(rival, ours)| rival > Side::count(peers, peers.me, epoch, ours))
        else {
            self.losing_since = None;
            return None;
        };
        let since = *self.losing_since.get_or_insert(peers.now.time);
        (peers.now.waited(since) >= SETTLE).then_some(rival.host)
    }
}
