//! When two hosts meet, one yields.

use super::{local::Local, settings::SETTLE, status::PeerRole};
use crate::ids::{Epoch, LocalTime, PlayerId, Term, Version};

/// A host and those who say that they follow it. The greater side wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Side {
    pub(super) size: usize,
    pub(super) epoch: Epoch,
    pub(super) host: PlayerId,
}

impl Side {
    fn count(local: &Local, host: PlayerId, epoch: Epoch) -> Self {
        let followers = local.live_peers().filter(|(_, status)| {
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
pub(super) fn strongest(local: &Local, counts: impl Fn(PlayerId, Version) -> bool) -> Option<Side> {
    let hosts = local.links.peers().filter_map(|(host, peer)| {
        let reign = peer.status.as_ref()?.reign()?;
        local.answering(host)?;
        let has_say = local.objection(host, peer.process).is_none();
        (has_say && counts(host, reign)).then_some((host, reign.term.epoch))
    });
    hosts
        .map(|(host, epoch)| Side::count(local, host, epoch))
        .max()
}

#[derive(Default)]
pub(super) struct Merge {
    /// A term that was handed over to this one. Its host's last statuses may still be in flight.
    pub(super) ended_term: Option<Term>,
    losing_since: Option<LocalTime>,
}

impl Merge {
    /// The host to yield to, once this one has been losing for long enough.
    pub(super) fn winner(&mut self, local: &Local, epoch: Epoch) -> Option<PlayerId> {
        let rival = strongest(local, |_, reign| Some(reign.term) != self.ended_term);
        let Some(rival) = rival.filter(|&rival| rival > Side::count(local, local.me, epoch)) else {
            self.losing_since = None;
            return None;
        };
        let since = *self.losing_since.get_or_insert(local.now);
        (local.waited(since) >= SETTLE).then_some(rival.host)
    }
}
