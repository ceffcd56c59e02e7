//! Passing the role on. Play goes on while the successor is brought up to date.

use std::{mem, time::Duration};

use serde::{Deserialize, Serialize};

use super::{
    links::Links,
    message::{Delivery, Messages},
    peers::Peers,
};
use crate::ids::{LocalTime, PlayerId, Tick, Version};

/// How long a better candidate, or the runner-up, is waited for once someone is ready.
const PATIENCE: Duration = Duration::from_millis(300);
/// Time for silent candidates to drop down the ranking, on top of `host_timeout`.
const RERANKING: Duration = Duration::from_secs(2);

/// The longest that anyone waits for a handover or a leave whose bytes are still arriving.
pub(super) const MAX_TRANSFER: Duration = Duration::from_secs(120);

pub(crate) struct Handover {
    wanted: Option<PlayerId>,
    /// `None` if the host stays in the game.
    leaving: Option<Urgency>,
    started: LocalTime,
    /// Acknowledging a tick after this one shows that a candidate is alive.
    start_tick: Tick,
}

/// How soon a player who is leaving must be gone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    Graceful,
    /// The program is exiting, so a host names whoever is listening, without preparing them.
    AtOnce,
}

/// What a client who is leaving has yet to get to its host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unsent {
    Nothing,
    Unconfirmed,
    /// Something large is on its way, on a link that works.
    Uploading,
}

/// How a term ends, when its host has the time to say. It comes with the last frame.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Handoff {
    pub(crate) successor: PlayerId,
    pub(crate) host_stays: bool,
}

/// What the open tick is to its term.
#[derive(Clone, Copy)]
pub(crate) enum Progress {
    /// It is not the last.
    Playing,
    Ready(Handoff),
    /// It is the last, since this host has lost a merge to that one.
    Yielding(PlayerId),
    /// Nobody can take over, so the host goes on.
    Failed,
    /// Nobody can take over, and the host leaves all the same.
    Unsucceeded,
}

impl Progress {
    pub(crate) fn is_last(self) -> bool {
        !matches!(self, Self::Playing | Self::Failed)
    }

    pub(crate) fn handoff(self) -> Option<Handoff> {
        match self {
            Self::Ready(handoff) => Some(handoff),
            _ => None,
        }
    }
}

impl Handover {
    pub(super) fn staying(wanted: Option<PlayerId>, start_tick: Tick, now: LocalTime) -> Self {
        Self {
            wanted,
            leaving: None,
            started: now,
            start_tick,
        }
    }

    /// A handover that has `begun` keeps its choice of player.
    pub(super) fn leaving(
        begun: Option<Self>,
        urgency: Urgency,
        tick: Tick,
        now: LocalTime,
    ) -> Self {
        let mut handover = match begun {
            Some(begun) if begun.is_leaving() => begun,
            other => Self::staying(other.and_then(|begun| begun.wanted), tick, now),
        };
        handover.leaving = handover.leaving.max(Some(urgency));
        handover
    }

    pub(super) fn is_leaving(&self) -> bool {
        self.leaving.is_some()
    }

    pub(crate) fn is_urgent(&self) -> bool {
        self.leaving == Some(Urgency::AtOnce)
    }

    /// Makes a ranking the order while preparing, or in the last frame once the `successor` is
    /// settled. Returns the number of heirs.
    pub(super) fn rerank(
        &self,
        ranking: &mut Vec<PlayerId>,
        successor: Option<PlayerId>,
        peers: Peers<'_>,
    ) -> usize {
        let stays_in_line = !self.is_leaving() && successor.is_some();
        ranking.retain(|&player| player != peers.me || stays_in_line);
        ranking.sort_by_key(|&player| Some(player) != successor.or(self.wanted));
        let heir_count = if peers.settings.heirs == 0 {
            1
        } else {
            peers.settings.heirs.max(2)
        };
        // The old host has the secrets anyway, so it takes nobody's place as an heir.
        let holds_a_place = ranking
            .iter()
            .take(heir_count)
            .any(|&player| player == peers.me);
        heir_count + usize::from(holds_a_place)
    }

    /// `whole_at` gives the last tick that a player has acknowledged with every secret. One who
    /// `keeps_on` is behind, but is taking what it is sent.
    pub(crate) fn progress(
        &self,
        peers: Peers<'_>,
        whole_at: impl Fn(PlayerId) -> Option<Tick>,
        keeps_on: impl Fn(PlayerId) -> bool,
    ) -> Progress {
        let session = &peers.session;
        // A host that is leaving takes anyone in place of a player who has gone.
        let wanted = self
            .wanted
            .filter(|&it| !self.is_leaving() || session.is_present(it));
        let allowed = |player: &PlayerId| wanted.is_none_or(|wanted| wanted == *player);
        let is_ready =
            |&player: &PlayerId| whole_at(player) > Some(self.start_tick) && peers.reaches(player);
        let heirs = session.heirs();
        let waited = peers.now.waited(self.started);
        let is_catching_up =
            |&player: &PlayerId| allowed(&player) && peers.reaches(player) && keeps_on(player);
        let is_late = waited >= peers.settings.host_timeout + RERANKING
            && (waited >= MAX_TRANSFER || !heirs.iter().any(is_catching_up));
        let is_rushed = is_late || self.is_urgent();

        let mut successor = heirs.iter().copied().filter(allowed).find(is_ready);
        if waited < PATIENCE && !is_rushed && !heirs.iter().take(2).all(is_ready) {
            successor = None;
        }
        if successor.is_none() && is_rushed && self.is_leaving() {
            let is_listening = |&player: &PlayerId| peers.reaches(player);
            successor = session.next_hosts().iter().copied().find(is_listening);
        }
        let mut candidates = session.present().map(|(player, _)| player).filter(allowed);
        match successor {
            Some(successor) => Progress::Ready(Handoff {
                successor,
                host_stays: !self.is_leaving(),
            }),
            None if is_late || candidates.all(|player| player == peers.me) => {
                if self.is_leaving() {
                    Progress::Unsucceeded
                } else {
                    Progress::Failed
                }
            }
            None => Progress::Playing,
        }
    }
}

/// A host that has sent its last frame, and stays only until that has arrived.
pub(super) struct Linger {
    since: LocalTime,
    last: Version,
    successor: PlayerId,
    /// The successor's last frame, with the link that it went on.
    sent: Option<(Messages, Option<u64>)>,
}

impl Linger {
    pub(super) fn new(
        last: Version,
        successor: PlayerId,
        frame: Option<Messages>,
        links: &Links,
        now: LocalTime,
    ) -> Self {
        let link = links.peer(successor).map(|peer| peer.link_number);
        Self {
            since: now,
            last,
            successor,
            sent: frame.map(|frame| (frame, link)),
        }
    }

    /// Sends the successor its frame again on a new link, as when two players have dialled each other at once.
    pub(super) fn resend(&mut self, links: &mut Links) {
        let link = links.peer(self.successor).map(|peer| peer.link_number);
        if let Some((frame, sent_on)) = &mut self.sent
            && link.is_some()
            && mem::replace(sent_on, link) != link
        {
            for part in frame.iter() {
                links.send(self.successor, Delivery::Reliable, part.clone());
            }
        }
    }

    /// Whether the successor is known to have the last frame.
    pub(super) fn is_succeeded(&self, peers: Peers<'_>) -> bool {
        let status = peers
            .links
            .peer(self.successor)
            .and_then(|peer| peer.status.as_ref());
        peers.has_left(self.successor)
            || status.is_some_and(|status| status.game() >= Some(self.last))
    }

    pub(super) fn is_over(&self, peers: Peers<'_>) -> bool {
        let lacks_it = |version: Version| version.term == self.last.term && version < self.last;
        let mut waiting = peers
            .live()
            .filter(|(_, status)| status.leader() == Some(peers.me));
        // On a slow link the last frame takes as long as it takes, and the successor says if it gives up.
        let successor = peers.links.peer(self.successor);
        let is_awaited = successor
            .and_then(|peer| peer.status.as_ref())
            .is_some_and(|status| status.follows(peers.me));
        let patience = if is_awaited {
            MAX_TRANSFER
        } else {
            peers.settings.host_timeout
        };
        self.is_succeeded(peers)
            && !waiting.any(|(_, status)| status.game().or(status.version).is_some_and(lacks_it))
            || peers.now.time - self.since >= patience
    }
}
