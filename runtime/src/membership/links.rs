//! What is known of each peer (its link, last status, round trip and goodbye), and the way out.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use super::{
    credentials::Exchange,
    message::{Delivery, DisconnectReason, Message, Refusal},
    outage::RelayOutage,
    settings::Settings,
    status::{PeerRole, Status, SteppedDown},
};
use crate::{
    ids::{Contact, Epoch, LocalTime, PlayerId, ProcessId, Version},
    replica::LeaveReason,
};

const MAX_STRANGERS: usize = 64;
/// Far more than the datagrams that can overtake a handshake.
const MAX_STRANGER_MESSAGES: u32 = 256;
const MAX_PEERS: usize = 1024;
/// Of introductions, and of departures.
const MAX_REMEMBERED: usize = 1024;
const INTRODUCTION_LIFE: Duration = Duration::from_secs(10);
const DEPARTURE_LIFE: Duration = Duration::from_secs(60);

/// A peer may send this many messages a second for ever, and a few more for each tick.
const MESSAGES_PER_SECOND: u32 = 2000;
const MESSAGES_PER_TICK: u32 = 4;
/// It may run this far ahead of that pace: all that it sent during a long frame arrives at once.
const BURST: Duration = Duration::from_secs(10);

/// What the transport should do. Carry each out before the node is given more news.
pub(crate) enum Command {
    Dial(Contact),
    Send(PlayerId, Delivery, Arc<[u8]>),
    Trust(PlayerId),
    Close(PlayerId),
    ShutDown,
}

/// A link whose other end has yet to show the game's secret, or its password.
pub(super) struct Stranger {
    pub(super) opened: LocalTime,
    /// Whether we dialled it, or it has shown the secret.
    pub(super) was_sent_hello: bool,
    pub(super) exchange: Exchange,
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
    /// When it last was, and with which replica.
    pub(super) seen_seeking: Option<(LocalTime, Version)>,
    pub(super) round_trip: Option<Duration>,
    /// Whether it is in this machine's home, as far as the transport can tell.
    pub(super) is_nearby: bool,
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

    /// Its status, if its game loop is running and the link is up.
    pub(super) fn fresh_status(&self, now: LocalTime, settings: &Settings) -> Option<&Status> {
        let is_fresh = now - self.status_at < settings.host_timeout / 2;
        self.status
            .as_ref()
            .filter(|status| is_fresh && status.hears_you)
    }

    /// Counts a message, and says whether the peer is flooding.
    pub(super) fn charge(&mut self, now: LocalTime, settings: &Settings) -> bool {
        let allowed = MESSAGES_PER_SECOND + MESSAGES_PER_TICK * settings.tick_rate;
        self.paid_until = self.paid_until.max(now) + Duration::from_secs(1) / allowed;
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
            self.seen_seeking = status.version.map(|version| (now, version));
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
    stepped_down: Option<SteppedDown>,
    at: LocalTime,
}

pub(crate) struct Links {
    me: PlayerId,
    own_contact: Contact,
    strangers: BTreeMap<PlayerId, Stranger>,
    peers: BTreeMap<PlayerId, Peer>,
    introductions: BTreeMap<PlayerId, (Contact, LocalTime)>,
    departures: BTreeMap<PlayerId, Departure>,
    links_made: u64,
    pub(crate) outage: RelayOutage,
    commands: VecDeque<Command>,
}

impl Links {
    pub(super) fn new(own_contact: Contact) -> Self {
        Self {
            me: own_contact.player(),
            own_contact,
            strangers: BTreeMap::new(),
            peers: BTreeMap::new(),
            introductions: BTreeMap::new(),
            departures: BTreeMap::new(),
            links_made: 0,
            outage: RelayOutage::default(),
            commands: VecDeque::new(),
        }
    }

    pub(crate) fn own_contact(&self) -> &Contact {
        &self.own_contact
    }

    /// Takes a new route to this player, and tells every peer.
    pub(crate) fn set_own_contact(&mut self, contact: Contact) {
        if !contact.is_within_bounds() {
            return tracing::warn!("the transport's new route is over `Contact::MAX_ROUTE_BYTES`");
        }
        self.tell_all(&Message::Introduction(vec![contact.clone()]));
        self.own_contact = contact;
    }

    pub(super) fn contact_of(&self, player: PlayerId) -> Option<&Contact> {
        let own = (player == self.me).then_some(&self.own_contact);
        let linked = || Some(&self.peer(player)?.contact);
        let introduced = || Some(&self.introductions.get(&player)?.0);
        own.or_else(linked).or_else(introduced)
    }

    /// Whether the link to `player` leads to this run of its program.
    pub(crate) fn leads_to(&self, player: PlayerId, process: ProcessId) -> bool {
        self.process_of(player) == Some(process)
    }

    pub(crate) fn process_of(&self, player: PlayerId) -> Option<ProcessId> {
        Some(self.peer(player)?.process)
    }

    pub(crate) fn round_trip(&self, player: PlayerId) -> Option<Duration> {
        self.peer(player)?.round_trip
    }

    #[cfg(test)]
    pub(crate) fn last_status(&self, player: PlayerId) -> Option<Status> {
        self.peer(player)?.status.clone()
    }

    pub(crate) fn linked_players(&self) -> impl Iterator<Item = PlayerId> {
        self.peers.keys().copied()
    }

    pub(super) fn strangers(&self) -> impl Iterator<Item = (PlayerId, &Stranger)> {
        self.strangers.iter().map(|(&player, link)| (player, link))
    }

    pub(super) fn stranger_mut(&mut self, player: PlayerId) -> Option<&mut Stranger> {
        self.strangers.get_mut(&player)
    }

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

    /// Notes a new link, and closes the oldest stranger's if there are now too many.
    pub(super) fn open(&mut self, player: PlayerId, now: LocalTime) {
        self.peers.remove(&player);
        self.strangers.insert(
            player,
            Stranger {
                opened: now,
                was_sent_hello: false,
                exchange: Exchange::None,
                messages: 0,
            },
        );
        let unasked = self.strangers.iter().filter(|(_, it)| {
            !it.was_sent_hello || matches!(it.exchange, Exchange::AwaitingAnswer(..))
        });
        if unasked.clone().count() > MAX_STRANGERS
            && let Some((&oldest, _)) = unasked.min_by_key(|(_, stranger)| stranger.opened)
        {
            self.close(oldest);
        }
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
            is_nearby: false,
            last_wanted: now,
            is_wanted: true,
            next_introduction: now,
            needs_status: true,
            paid_until: now,
        };
        self.peers.insert(player, peer);
    }

    pub(crate) fn review_nearness(&mut self, is_nearby: impl Fn(PlayerId) -> bool) {
        for (&player, peer) in &mut self.peers {
            peer.is_nearby = is_nearby(player);
        }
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
                    stepped_down: None,
                    at,
                },
            );
        }
    }

    pub(super) fn handle_goodbye(
        &mut self,
        player: PlayerId,
        reason: DisconnectReason,
        stepped_down: Option<SteppedDown>,
        at: LocalTime,
    ) {
        self.note_departure(player, reason.into(), at);
        if let Some(departure) = self.departures.get_mut(&player) {
            departure.stepped_down = stepped_down;
        }
        self.close(player);
    }

    /// Whom a player who has said goodbye had named, to follow its term of `epoch` or a later one.
    /// With the epoch of that term.
    pub(super) fn successor_of(&self, player: PlayerId, epoch: Epoch) -> Option<(PlayerId, Epoch)> {
        let stepped_down = self.departures.get(&player)?.stepped_down?;
        let successor = stepped_down
            .successor
            .filter(|_| stepped_down.epoch >= epoch)?;
        Some((successor, stepped_down.epoch))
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
        self.outage
            .review(|player| Some(self.peers.get(&player)?.heard), now);
        self.introductions
            .retain(|_, (_, at)| now - *at < INTRODUCTION_LIFE);
        self.departures
            .retain(|_, departure| now - departure.at < DEPARTURE_LIFE);
    }

    pub(super) fn dial(&mut self, contact: Contact) {
        self.commands.push_back(Command::Dial(contact));
    }

    pub(super) fn trust(&mut self, player: PlayerId) {
        self.commands.push_back(Command::Trust(player));
    }

    pub(crate) fn send(&mut self, to: PlayerId, delivery: Delivery, message: Arc<[u8]>) {
        self.commands
            .push_back(Command::Send(to, delivery, message));
    }

    /// Sends a datagram ahead of this update's frames, since a full queue drops what comes last.
    pub(super) fn send_first(&mut self, to: PlayerId, message: Arc<[u8]>) {
        self.commands
            .push_front(Command::Send(to, Delivery::Unreliable, message));
    }

    pub(super) fn tell(&mut self, to: PlayerId, message: &Message<'_>) {
        self.send(to, Delivery::Reliable, message.encode());
    }

    pub(super) fn tell_all(&mut self, message: &Message<'_>) {
        let send = |&to| Command::Send(to, Delivery::Reliable, message.encode());
        self.commands.extend(self.peers.keys().map(send));
    }

    pub(crate) fn close(&mut self, player: PlayerId) {
        self.remove(player);
        self.commands.push_back(Command::Close(player));
    }

    pub(crate) fn refuse(&mut self, player: PlayerId, refusal: Refusal) {
        self.tell(player, &Message::Refusal(refusal));
        self.close(player);
    }

    pub(super) fn shut_down(
        &mut self,
        reason: DisconnectReason,
        stepped_down: Option<SteppedDown>,
    ) {
        self.tell_all(&Message::Goodbye(reason, stepped_down));
        self.peers.clear();
        self.strangers.clear();
        self.commands.push_back(Command::ShutDown);
    }

    pub(super) fn poll_command(&mut self) -> Option<Command> {
        self.commands.pop_front()
    }
}
