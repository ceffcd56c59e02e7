//! What is known of each peer: its link, its last status, its round trip and its goodbye.

use std::{collections::BTreeMap, time::Duration};

use super::status::{PeerRole, Status};
use crate::{
    ids::{Contact, LocalTime, PlayerId, ProcessId},
    replica::LeaveReason,
};

const MAX_STRANGERS: usize = 64;
/// Far more than the datagrams that can overtake a greeting.
const MAX_STRANGER_MESSAGES: u32 = 256;
const MAX_PEERS: usize = 1024;
/// Of introductions, and of departures.
const MAX_REMEMBERED: usize = 1024;
const INTRODUCTION_LIFE: Duration = Duration::from_secs(10);
const DEPARTURE_LIFE: Duration = Duration::from_secs(60);

/// A peer may send a message this often for ever, which is many times what a game does.
const MESSAGE_COST: Duration = Duration::from_micros(500);
/// It may run this far ahead of that pace: all that it sent during a long frame arrives at once.
const BURST: Duration = Duration::from_secs(10);

/// A link whose other end has yet to show the game's secret.
pub(super) struct Stranger {
    pub(super) opened: LocalTime,
    /// Whether we dialled it, or it has shown the secret and has another build.
    pub(super) was_sent_hello: bool,
    messages: u32,
}

impl Stranger {
    /// Counts a message, and says whether there have been too many.
    pub(super) fn charge(&mut self) -> bool {
        self.messages += 1;
        self.messages > MAX_STRANGER_MESSAGES
    }
}

/// A link to someone who holds the game's secret.
pub(super) struct Peer {
    pub(super) contact: Contact,
    pub(super) process: ProcessId,
    /// Differs for each link, since what was sent on an earlier one may be lost.
    pub(super) link_number: u64,
    pub(super) heard: LocalTime,
    pub(super) status: Option<Status>,
    pub(super) status_at: LocalTime,
    pub(super) seen_seeking: Option<LocalTime>,
    pub(super) round_trip: Option<Duration>,
    pub(super) last_wanted: LocalTime,
    pub(super) is_wanted: bool,
    pub(super) next_introduction: LocalTime,
    pub(super) needs_status: bool,
    paid_until: LocalTime,
}

impl Peer {
    pub(super) fn hears_us(&self) -> bool {
        self.status.as_ref().is_none_or(|status| status.hears_you)
    }

    /// Counts a message, and says whether the peer is flooding.
    pub(super) fn charge(&mut self, now: LocalTime) -> bool {
        self.paid_until = self.paid_until.max(now) + MESSAGE_COST;
        self.paid_until - now > BURST
    }

    /// Keeps a status unless a later one came first. Returns its round trip, if that was quick
    /// enough to set a clock by.
    pub(super) fn take_status(&mut self, status: Status, now: LocalTime) -> Option<Duration> {
        if self
            .status
            .as_ref()
            .is_some_and(|known| known.number >= status.number)
        {
            return None;
        }
        if status.is_seeking() {
            self.seen_seeking = Some(now);
        }
        let sample = status
            .echo
            .map(|(sent, held)| (now - sent).saturating_sub(held));
        self.status = Some(status);
        self.status_at = now;
        let sample = sample?;
        let usual = self.round_trip.unwrap_or(sample);
        let slow = usual * 3 / 2 + Duration::from_millis(20);
        // One that waited out a long frame must not count in full.
        self.round_trip = Some((usual * 7 + sample.min(slow * 2)) / 8);
        (sample <= slow).then_some(sample)
    }
}

/// A peer's goodbye, or the reason it was dropped.
struct Departure {
    process: ProcessId,
    reason: LeaveReason,
    at: LocalTime,
}

#[derive(Default)]
pub(super) struct Links {
    pub(super) strangers: BTreeMap<PlayerId, Stranger>,
    peers: BTreeMap<PlayerId, Peer>,
    introductions: BTreeMap<PlayerId, (Contact, LocalTime)>,
    departures: BTreeMap<PlayerId, Departure>,
    links_made: u64,
}

impl Links {
    pub(super) fn peer(&self, player: PlayerId) -> Option<&Peer> {
        self.peers.get(&player)
    }

    pub(super) fn peer_mut(&mut self, player: PlayerId) -> Option<&mut Peer> {
        self.peers.get_mut(&player)
    }

    pub(super) fn peers(&self) -> impl Iterator<Item = (PlayerId, &Peer)> {
        self.peers.iter().map(|(&player, peer)| (player, peer))
    }

    pub(super) fn peers_mut(&mut self) -> impl Iterator<Item = (PlayerId, &mut Peer)> {
        self.peers.iter_mut().map(|(&player, peer)| (player, peer))
    }

    pub(super) fn has(&self, player: PlayerId) -> bool {
        self.peers.contains_key(&player) || self.strangers.contains_key(&player)
    }

    pub(super) fn is_full(&self) -> bool {
        self.peers.len() >= MAX_PEERS
    }

    /// Notes a new link. Returns the oldest stranger, if there are now too many.
    pub(super) fn open(&mut self, player: PlayerId, now: LocalTime) -> Option<PlayerId> {
        self.peers.remove(&player);
        self.strangers.insert(
            player,
            Stranger {
                opened: now,
                was_sent_hello: false,
                messages: 0,
            },
        );
        let unasked = self
            .strangers
            .iter()
            .filter(|(_, stranger)| !stranger.was_sent_hello);
        if unasked.clone().count() <= MAX_STRANGERS {
            return None;
        }
        unasked
            .min_by_key(|(_, stranger)| stranger.opened)
            .map(|(&oldest, _)| oldest)
    }

    pub(super) fn admit(&mut self, contact: Contact, process: ProcessId, now: LocalTime) {
        let player = contact.player();
        self.strangers.remove(&player);
        self.links_made += 1;
        let peer = Peer {
            contact,
            process,
            link_number: self.links_made,
            heard: now,
            status: None,
            status_at: now,
            seen_seeking: None,
            round_trip: None,
            last_wanted: now,
            is_wanted: true,
            next_introduction: now,
            needs_status: true,
            paid_until: now,
        };
        self.peers.insert(player, peer);
    }

    pub(super) fn remove(&mut self, player: PlayerId) {
        self.strangers.remove(&player);
        self.peers.remove(&player);
    }

    pub(super) fn introduce(&mut self, contact: Contact, now: LocalTime) {
        let player = contact.player();
        let has_room =
            self.introductions.len() < MAX_REMEMBERED || self.introductions.contains_key(&player);
        if has_room && contact.is_within_bounds() {
            self.introductions.insert(player, (contact, now));
        }
    }

    pub(super) fn introduction(&self, player: PlayerId) -> Option<&Contact> {
        self.introductions.get(&player).map(|(contact, _)| contact)
    }

    pub(super) fn introduced(&self) -> impl Iterator<Item = PlayerId> {
        self.introductions.keys().copied()
    }

    pub(super) fn note_departure(&mut self, player: PlayerId, reason: LeaveReason, at: LocalTime) {
        if let Some(peer) = self.peers.get(&player)
            && self.departures.len() < MAX_REMEMBERED
        {
            self.departures.insert(
                player,
                Departure {
                    process: peer.process,
                    reason,
                    at,
                },
            );
        }
    }

    /// Why this run of a player's program has gone, if it said so or was dropped.
    pub(super) fn departure(&self, player: PlayerId, process: ProcessId) -> Option<&LeaveReason> {
        let departure = self
            .departures
            .get(&player)
            .filter(|gone| gone.process == process);
        let is_leaving = |peer: &Peer| {
            let role = peer.status.as_ref().map(|status| &status.claim.role);
            peer.process == process && role == Some(&PeerRole::Leaving)
        };
        let leaving = || {
            self.peer(player)
                .is_some_and(is_leaving)
                .then_some(&LeaveReason::Left)
        };
        departure.map(|gone| &gone.reason).or_else(leaving)
    }

    pub(super) fn forget_old_news(&mut self, now: LocalTime) {
        self.introductions
            .retain(|_, (_, at)| now - *at < INTRODUCTION_LIFE);
        self.departures
            .retain(|_, departure| now - departure.at < DEPARTURE_LIFE);
    }
}
