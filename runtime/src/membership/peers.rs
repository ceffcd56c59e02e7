//! The questions that elections, merges and the roster ask about the other players.

use std::time::Duration;

use super::{
    links::{Links, Peer},
    local_clock::Now,
    message::Refusal,
    settings::Settings,
    status::{Holding, Status},
};
use crate::{
    ids::{Contact, GameTime, LocalTime, PlayerId, ProcessId, Version},
    replica::{LeaveReason, Presence, SessionState},
};

/// What this machine knows of the others at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Peers<'a> {
    pub(super) me: PlayerId,
    pub(super) now: Now,
    /// The same moment on the session's clock.
    pub(super) time: GameTime,
    pub(super) settings: &'a Settings,
    pub(super) links: &'a Links,
    pub(super) session: &'a SessionState,
}

/// A player in the roster who asks this machine for frames, as of its last status.
#[derive(Clone, Copy)]
pub(crate) struct Subscriber {
    pub(crate) player: PlayerId,
    pub(crate) subscription: SubscriptionId,
    pub(crate) version: Option<Version>,
    pub(crate) holding: Holding,
    pub(crate) holds_secrets: bool,
    pub(crate) round_trip: Duration,
}

/// Changes whenever frames may have been lost or ignored.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct SubscriptionId {
    pub(crate) link: u64,
    pub(crate) number: u32,
}

impl<'a> Peers<'a> {
    /// When `player` was last heard, on a link where both ends hear each other.
    pub(super) fn last_heard(self, player: PlayerId) -> Option<LocalTime> {
        let peer = self.links.peer(player)?;
        peer.hears_us().then_some(peer.heard)
    }

    /// The status of `player`, if its game loop is running and the link is up.
    pub(super) fn answering(self, player: PlayerId) -> Option<&'a Status> {
        self.links
            .peer(player)?
            .fresh_status(self.now.time, self.settings)
    }

    /// Everyone who answers and has a say: a player that this game would not admit has none.
    pub(super) fn live(self) -> impl Iterator<Item = (PlayerId, &'a Status)> {
        self.links.peers().filter_map(move |(player, peer)| {
            let status = peer.fresh_status(self.now.time, self.settings)?;
            let has_say = self.objection(player, peer.process).is_none();
            has_say.then_some((player, status))
        })
    }

    /// Everyone who answers and counts in a merge. A kick or a ban makes no difference there: the
    /// other side may not have it, and both must count alike.
    pub(super) fn countable(self) -> impl Iterator<Item = (PlayerId, &'a Status)> {
        self.links.peers().filter_map(move |(player, peer)| {
            let status = peer.fresh_status(self.now.time, self.settings)?;
            let is_barred = matches!(
                self.objection(player, peer.process),
                Some(Refusal::Replaced | Refusal::Expelled(LeaveReason::Misbehaved(_)))
            );
            (!is_barred).then_some((player, status))
        })
    }

    /// Why this run of a player's program may not be in the game, whatever room there is.
    pub(super) fn objection(self, player: PlayerId, process: ProcessId) -> Option<Refusal> {
        if let Some(why) = self.session.bans.get(&player) {
            return Some(Refusal::Expelled(LeaveReason::Banned(why.clone())));
        }
        let entry = self.session.players.get(&player)?;
        match &entry.presence {
            _ if entry.replaced == Some(process) => Some(Refusal::Replaced),
            Presence::Away { reason, .. } if reason.is_expulsion() && entry.process == process => {
                Some(Refusal::Expelled(reason.clone()))
            }
            _ => None,
        }
    }

    /// Whether `player` has said goodbye, or was dropped.
    pub(super) fn has_left(self, player: PlayerId) -> bool {
        let entry = self.session.players.get(&player);
        entry.is_some_and(|entry| self.links.departure(player, entry.process).is_some())
    }

    /// The freshest contact known for `player`.
    pub(super) fn contact_of(self, player: PlayerId) -> Option<&'a Contact> {
        let recorded = || Some(&self.session.players.get(&player)?.contact);
        self.links.contact_of(player).or_else(recorded)
    }

    pub(crate) fn subscribers(self) -> impl Iterator<Item = Subscriber> {
        let peers = self.links.peers();
        peers.filter_map(move |(player, peer)| self.subscriber(player, peer))
    }

    /// How many players this host hears, and sends frames to.
    pub(crate) fn followers(self) -> usize {
        self.subscribers()
            .filter(|it| self.answering(it.player).is_some())
            .count()
    }

    /// Whether the run of `player`'s program that is in the roster has given way to another.
    pub(super) fn has_restarted(self, player: PlayerId) -> bool {
        let peer = self.links.peer(player);
        peer.is_some_and(|peer| !self.session.is_present_as(player, peer.process))
    }

    /// Whether a frame sent to `player` now would be taken.
    pub(super) fn reaches(self, player: PlayerId) -> bool {
        let peer = self.links.peer(player);
        peer.is_some_and(|peer| self.subscriber(player, peer).is_some())
            && self.answering(player).is_some()
    }

    fn subscriber(self, player: PlayerId, peer: &Peer) -> Option<Subscriber> {
        let status = peer.status.as_ref()?;
        let number = status.subscription_to(self.me)?;
        self.session
            .is_present_as(player, peer.process)
            .then(|| Subscriber {
                player,
                subscription: SubscriptionId {
                    link: peer.link_number,
                    number,
                },
                version: status.version,
                holding: status.holding,
                holds_secrets: status.holds_secrets,
                round_trip: peer.round_trip.unwrap_or_default(),
            })
    }
}
