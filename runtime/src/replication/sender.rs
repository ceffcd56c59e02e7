//! Sends each player the delta that it needs.
//!
//! A frame that fits goes as a datagram, from the last base that the player is sure to have, so a
//! lost one holds nothing up. Any other goes reliably and becomes that base.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use super::{frame::FrameAck, frame_cache::FrameCache};
use crate::{
    codec::CodecError,
    ids::{LocalTime, PlayerId, Tick, Version},
    membership::{
        Delivery, Handoff, Now, RarePath, RarePaths, Refusal, Settings, Subscriber, SubscriptionId,
        Takeover,
    },
    replica::{Replica, Secrets},
};

/// Datagrams that go unacknowledged for this long are backed by a reliable frame.
const MAX_DATAGRAM_SPAN: Duration = Duration::from_millis(350);
/// A player with this much unacknowledged is skipped, and later catches up in one delta.
const MAX_IN_FLIGHT_BYTES: usize = 4 << 20;
const IN_FLIGHT_SLACK: Duration = Duration::from_millis(250);
const MAX_IN_FLIGHT_SPAN: Duration = Duration::from_secs(1);
/// Starting again can cost a snapshot, so a player may ask for it a few times and then this often.
const RESTART_COST: Duration = Duration::from_secs(1);
const RESTART_BURST: Duration = Duration::from_secs(4);

struct InFlight {
    tick: Tick,
    bytes: usize,
    sent_at: LocalTime,
}

/// What a sender has for the links.
pub(crate) enum Transmit {
    Frame(PlayerId, Delivery, Arc<[u8]>),
    /// The player's frame is over the limits, so it cannot play.
    Refuse(PlayerId, Refusal),
}

/// The frames to one player, under one subscription.
#[derive(Default)]
struct ClientState {
    subscription: SubscriptionId,
    /// Whether it still asks for them.
    is_subscribed: bool,
    round_trip: Duration,
    /// What the player has, or will once the reliable frames have arrived.
    base: Option<Tick>,
    acknowledged: Option<Tick>,
    is_in_term: bool,
    /// As of the tick that it acknowledged.
    holds_secrets: bool,
    /// The tick that made it an heir.
    heir_since: Option<Tick>,
    /// The last frame, under any subscription, that would make it drop the secrets.
    disinherited_at: Option<Tick>,
    in_flight: VecDeque<InFlight>,
    restarts_paid_until: LocalTime,
}

impl ClientState {
    fn has_room(&self, now: LocalTime, settings: &Settings) -> bool {
        let span = (self.round_trip + IN_FLIGHT_SLACK).min(MAX_IN_FLIGHT_SPAN);
        let bytes: usize = self.in_flight.iter().map(|frame| frame.bytes).sum();
        self.in_flight.len() as u64 <= settings.ticks_in(span).max(2)
            && bytes < MAX_IN_FLIGHT_BYTES
            && self.restarts_paid_until - now <= RESTART_BURST
    }

    /// The player is at `tick` of our history, or outside it. Word of an earlier tick is late.
    fn acknowledge(&mut self, tick: Option<Tick>, is_in_term: bool, holds_secrets: bool) {
        if tick < self.acknowledged {
            return;
        }
        (self.acknowledged, self.is_in_term, self.holds_secrets) =
            (tick, is_in_term, holds_secrets);
        self.base = self.base.max(tick);
        self.in_flight.retain(|frame| Some(frame.tick) > tick);
        if !holds_secrets && self.heir_since <= tick {
            self.heir_since = None;
        }
    }
}

pub(crate) struct FrameSender {
    takeover: Option<Takeover>,
    clients: BTreeMap<PlayerId, ClientState>,
    transmits: VecDeque<Transmit>,
}

impl FrameSender {
    pub(crate) fn new(takeover: Option<Takeover>) -> Self {
        Self {
            takeover,
            clients: BTreeMap::new(),
            transmits: VecDeque::new(),
        }
    }

    /// Where this term took over from its parent.
    pub(crate) fn parent(&self) -> Option<Version> {
        self.takeover.map(|takeover| takeover.parent)
    }

    /// Takes everyone who asks for frames now. A new subscription starts again from where its
    /// player says that it is.
    pub(crate) fn handle_subscribers(
        &mut self,
        subscribers: impl IntoIterator<Item = Subscriber>,
        ours: Version,
        now: LocalTime,
        rare: &RarePaths,
    ) {
        for client in self.clients.values_mut() {
            client.is_subscribed = false;
        }
        for subscriber in subscribers {
            let Subscriber {
                version,
                holds_secrets,
                ..
            } = subscriber;
            let place = version.and_then(|theirs| self.place_of(theirs, ours));
            let client = self.clients.entry(subscriber.player).or_default();
            if client.subscription != subscriber.subscription {
                if place.is_none() && version.is_some() {
                    rare.count(RarePath::RolledBack);
                }
                *client = ClientState {
                    subscription: subscriber.subscription,
                    heir_since: place.filter(|_| holds_secrets && client.disinherited_at <= place),
                    disinherited_at: client.disinherited_at,
                    restarts_paid_until: client.restarts_paid_until.max(now) + RESTART_COST,
                    ..ClientState::default()
                };
            }
            (client.is_subscribed, client.round_trip) = (true, subscriber.round_trip);
            let is_in_term = version.is_some_and(|theirs| theirs.term == ours.term);
            client.acknowledge(place, is_in_term, holds_secrets);
        }
    }

    /// Returns the tick, if the player has no write on its way that its calls may have led to.
    pub(crate) fn handle_ack(
        &mut self,
        player: PlayerId,
        ack: FrameAck,
        ours: Version,
    ) -> Option<Tick> {
        if let Some(client) = self.clients.get_mut(&player)
            && client.subscription.number == ack.subscription
            && ack.epoch == ours.term.epoch
            && ack.tick <= ours.tick
        {
            client.acknowledge(Some(ack.tick), true, ack.holds_secrets);
            return ack.is_settled.then_some(ack.tick);
        }
        None
    }

    /// The tick of `theirs`, if it is part of the history of `ours`.
    fn place_of(&self, theirs: Version, ours: Version) -> Option<Tick> {
        theirs
            .place_in(ours.term, self.parent())
            .filter(|&tick| tick <= ours.tick)
    }

    pub(crate) fn forget(&mut self, player: PlayerId) {
        self.clients.remove(&player);
    }

    pub(crate) fn has_client(&self, player: PlayerId) -> bool {
        self.clients.contains_key(&player)
    }

    /// The last tick that `player` is known to have.
    pub(crate) fn acknowledged(&self, player: PlayerId) -> Option<Tick> {
        self.clients.get(&player)?.acknowledged
    }

    /// The same, if it has every secret too.
    pub(crate) fn acknowledged_whole(&self, player: PlayerId) -> Option<Tick> {
        let client = self.clients.get(&player)?;
        client.acknowledged.filter(|_| client.holds_secrets)
    }

    /// How many ticks `player` is behind, or `None` while it has no state to speak of. Players who
    /// have yet to answer a new host are taken to be where it was.
    pub(crate) fn lag(&self, player: PlayerId, replica: &Replica) -> Option<u64> {
        let inherited = || {
            let taken_at = self.parent()?.tick;
            (replica.session.players.get(&player)?.joined <= taken_at).then_some(taken_at)
        };
        let tick = self.acknowledged(player).or_else(inherited)?;
        Some(replica.tick().since(tick))
    }

    /// A player that has stopped taking frames altogether.
    pub(crate) fn find_stuck(&self, now: Now, settings: &Settings) -> Option<PlayerId> {
        let limit = settings.stall_timeout + settings.player_timeout;
        let is_old = |frame: &InFlight| now.waited(frame.sent_at) > limit;
        let mut clients = self.clients.iter();
        let (&player, _) =
            clients.find(|(_, client)| client.in_flight.front().is_some_and(is_old))?;
        Some(player)
    }

    /// Makes each subscriber's frame of the tick that was just sealed.
    pub(crate) fn handle_tick(
        &mut self,
        replica: &Replica,
        handoff: Option<Handoff>,
        now: LocalTime,
        settings: &Settings,
        rare: &RarePaths,
    ) -> Result<(), CodecError> {
        let mut cache = FrameCache::new(replica, handoff);
        let (tick, limit) = (replica.tick(), settings.limits.max_message_bytes);
        let max_span = settings.ticks_in(MAX_DATAGRAM_SPAN).max(2);
        for (&player, client) in self.clients.iter_mut().filter(|(_, it)| it.is_subscribed) {
            // A host may block to load a level, so no later frame can be counted on to bring the news.
            let is_vital = handoff.is_some()
                || client
                    .base
                    .is_some_and(|base| replica.has_level_changed_since(base));
            if !is_vital && !client.has_room(now, settings) {
                rare.count(RarePath::SlowPlayerSkipped);
                continue;
            }
            let was_heir = client.heir_since.is_some();
            let is_heir = replica.session.heirs().contains(&player);
            let secrets = match (is_heir, was_heir) {
                (false, _) => Secrets::Own,
                (true, true) => Secrets::Changed,
                (true, false) => Secrets::All,
            };
            if !is_heir {
                client.disinherited_at = Some(tick);
            }
            let takeover = self.takeover.filter(|_| !client.is_in_term);
            let frame = cache.frame(player, client.base, secrets, takeover)?;
            let bytes = frame.len();
            if bytes > limit {
                self.transmits
                    .push_back(Transmit::Refuse(player, Refusal::TooLarge { bytes, limit }));
                continue;
            }

            let mut send = |delivery| {
                self.transmits
                    .push_back(Transmit::Frame(player, delivery, frame.clone()))
            };
            let fits = Delivery::quickest(&frame) == Delivery::Unreliable;
            if fits {
                send(Delivery::Unreliable);
            }
            let is_recent = client.base.is_some_and(|base| tick.since(base) <= max_span);
            if !(fits && is_recent && is_heir == was_heir && !is_vital) {
                send(Delivery::Reliable);
                client.in_flight.push_back(InFlight {
                    tick,
                    bytes,
                    sent_at: now,
                });
                client.base = Some(tick);
                client.heir_since = is_heir.then(|| client.heir_since.unwrap_or(tick));
            }
        }
        Ok(())
    }

    pub(crate) fn poll_transmit(&mut self) -> Option<Transmit> {
        self.transmits.pop_front()
    }
}
