//! Which players cannot reach each other, found out before either of them has to host.

use std::collections::{BTreeMap, BTreeSet};

use super::{peers::Peers, status::MAX_UNREACHED};
use crate::ids::{LocalTime, PlayerId};

/// A client's watch on the next hosts. One whom it cannot reach stays watched when it is no longer
/// next, or it would soon be next again.
#[derive(Default)]
pub(super) struct Reach {
    /// When each was last heard, or came to be watched.
    heard: BTreeMap<PlayerId, LocalTime>,
    unreached: Vec<PlayerId>,
}

impl Reach {
    pub(super) fn unreached(&self) -> &[PlayerId] {
        &self.unreached
    }

    /// `host` is whom this player follows, if anyone.
    pub(super) fn review(&mut self, host: Option<PlayerId>, peers: Peers<'_>) {
        let (now, session) = (peers.now, peers.session);
        // If the host is silent too, the fault is probably here.
        let is_online = host.is_some_and(|host| peers.answering(host).is_some());
        let next = session.heirs().iter().chain(session.next_hosts().first());
        let watched = next.chain(&self.unreached).copied();
        let watched =
            watched.filter(|&it| it != peers.me && Some(it) != host && session.is_present(it));
        let last_heard = |player| {
            let before = self.heard.get(&player).filter(|_| is_online);
            let before = before.copied().unwrap_or(now.time);
            (
                player,
                before.max(peers.last_heard(player).unwrap_or_default()),
            )
        };
        self.heard = watched.map(last_heard).collect();

        let patience = peers.settings.host_timeout * 3 / 2;
        let is_unreached = |&(&player, &heard): &(&PlayerId, &LocalTime)| {
            now.waited(heard) > patience
                || self.unreached.contains(&player) && peers.answering(player).is_none()
        };
        let unreached = self.heard.iter().filter(is_unreached).take(MAX_UNREACHED);
        self.unreached = unreached.map(|(&player, _)| player).collect();
    }
}

/// The pairs of a host's players who cannot reach each other, by their own word.
pub(super) struct Gaps(BTreeMap<PlayerId, BTreeSet<PlayerId>>);

impl Gaps {
    /// Only among those who `count`.
    pub(super) fn gather(peers: Peers<'_>, counts: impl Fn(PlayerId) -> bool) -> Self {
        let mut gaps = BTreeMap::<_, BTreeSet<_>>::new();
        let reporting = peers
            .links
            .peers()
            .filter_map(|(player, peer)| Some((player, peer.status.as_ref()?)));
        for (player, status) in reporting.filter(|(_, status)| status.follows(peers.me)) {
            for &other in &status.unreached {
                if other != player && counts(player) && counts(other) {
                    gaps.entry(player).or_default().insert(other);
                    gaps.entry(other).or_default().insert(player);
                }
            }
        }
        Self(gaps)
    }

    pub(super) fn cut_off_from(&self, player: PlayerId) -> impl Iterator<Item = PlayerId> {
        self.0.get(&player).into_iter().flatten().copied()
    }

    /// Its gaps with players who have no more than it has. One who reaches nobody is no mark against
    /// the rest, or each would be made an heir in turn, and be sent the secrets.
    pub(super) fn blame(&self, player: PlayerId) -> usize {
        let count = |player| self.0.get(&player).map_or(0, BTreeSet::len);
        self.cut_off_from(player)
            .filter(|&other| count(other) <= count(player))
            .count()
    }
}
