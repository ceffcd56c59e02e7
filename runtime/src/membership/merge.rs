//! When two hosts meet, one yields.

use super::{peers::Peers, settings::SETTLE, status::PeerRole};
use crate::ids::{Epoch, LocalTime, PlayerId, Term, Version};

/// A host and those who say that they follow it. The greater side wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Side {
    pub(super) size: usize,
    pub(super) epoch: Epoch,
    pub(super) host: PlayerId,
}

impl Side {
    fn count(peers: Peers<'_>, host: PlayerId, epoch: Epoch) -> Self {
        let followers = peers.live().filter(|(_, status)| {
            let follows = matches!(status.claim.role, PeerRole::Following(to) if to.leader == host);
            follows && status.version.is_some()
        });
        Self {
            size: 1 + followers.count(),
            epoch,
            host,
        }
    }
}

/// The strongest of the other hosts that this machine can hear and that `counts`.
pub(super) fn strongest(
    peers: Peers<'_>,
    counts: impl Fn(PlayerId, Version) -> bool,
) -> Option<Side> {
    let hosts = peers.links.peers().filter_map(|(host, peer)| {
        let reign = peer.status.as_ref()?.reign()?;
        peers.answering(host)?;
        let has_say = peers.objection(host, peer.process).is_none();
        (has_say && counts(host, reign)).then_some((host, reign.term.epoch))
    });
    hosts
        .map(|(host, epoch)| Side::count(peers, host, epoch))
        .max()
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
        let Some(rival) = rival.filter(|&rival| rival > Side::count(peers, peers.me, epoch)) else {
            self.losing_since = None;
            return None;
        };
        let since = *self.losing_since.get_or_insert(peers.now.time);
        (peers.now.waited(since) >= SETTLE).then_some(rival.host)
    }
}
