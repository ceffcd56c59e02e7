//! Sends each player the delta that it needs, when its link can take it.
//!
//! State never queues: a player whose link is busy is skipped, and its next frame is of a later tick. A
//! [`Turn`] has the few frames that cannot wait.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use super::{
    client::ClientState,
    frame::FrameAck,
    frame_cache::FrameCache,
    gauge::slowness,
    repairs::Repairs,
    turn::{Sealed, Transmit, Turn, sink},
    uplink::Uplink,
    window::{Neighbours, Window},
};
use crate::{
    codec::CodecError,
    ids::{LocalTime, PlayerId, Tick, Version},
    membership::{Delivery, Messages, Now, RarePath, RarePaths, Settings, Subscriber, Takeover},
    replica::{Divergence, Replica},
};

pub(crate) struct FrameSender {
    takeover: Option<Takeover>,
    clients: BTreeMap<PlayerId, ClientState>,
    repairs: Repairs,
    /// The bytes a second that the last host was sending this player.
    inherited_rate: f64,
    uplink: Uplink,
    neighbours: Neighbours,
    last_update: LocalTime,
    transmits: VecDeque<Transmit>,
}

impl FrameSender {
    pub(crate) fn new(
        takeover: Option<Takeover>,
        repairs: Repairs,
        inherited_rate: f64,
        now: LocalTime,
    ) -> Self {
        Self {
            takeover,
            clients: BTreeMap::new(),
            repairs,
            inherited_rate,
            uplink: Uplink::default(),
            neighbours: Neighbours::default(),
            last_update: now,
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
        let parent = self.parent();
        for subscriber in subscribers {
            let Subscriber {
                player, version, ..
            } = subscriber;
            let place = version.and_then(|theirs| theirs.place_in(ours.term, parent));
            let place = place.filter(|&tick| tick <= ours.tick);
            let client = self.clients.entry(player).or_insert_with(|| {
                let mut client = ClientState::default();
                // One who was not playing under the last host has shown nothing of its link.
                if version
                    .zip(parent)
                    .is_some_and(|(theirs, parent)| theirs.term == parent.term)
                {
                    *client.outlet.window_mut() =
                        Window::carrying(self.inherited_rate, subscriber.round_trip, now);
                }
                client
            });
            if client.subscription != subscriber.subscription {
                if place.is_none() && version.is_some() {
                    rare.count(RarePath::RolledBack);
                }
                client.restart(&subscriber, place, now);
                self.repairs.handle_subscription(player, version, parent);
            }
            let is_in_term = version.is_some_and(|theirs| theirs.term == ours.term);
            client.handle_status(&subscriber, place, is_in_term);
        }
    }

    /// Returns the tick, if the player has no write on its way that its calls may have led to.
    pub(crate) fn handle_ack(
        &mut self,
        player: PlayerId,
        ack: &FrameAck,
        ours: Version,
        now: LocalTime,
        rare: &RarePaths,
    ) -> Option<Tick> {
        let client = self.clients.get_mut(&player);
        let client = client.filter(|client| client.subscription.number == ack.subscription)?;
        let applied = ack
            .applied
            .filter(|it| it.epoch == ours.term.epoch && it.tick <= ours.tick);
        if let Some(applied) = applied {
            client.acknowledge(Some(applied.tick), true, applied.holds_secrets);
        }
        let (slowness, send) = (
            slowness(now - self.last_update),
            &mut sink(&mut self.transmits, player),
        );
        if let Some(path) = client.handle_receipt(ack.receipt, slowness, self.neighbours, now, send)
        {
            rare.count(path);
        }
        applied.filter(|it| it.is_settled).map(|it| it.tick)
    }

    pub(crate) fn handle_divergence(&mut self, player: PlayerId, report: Divergence) {
        self.repairs.handle_report(player, report);
    }

    pub(crate) fn forget(&mut self, player: PlayerId) {
        self.clients.remove(&player);
        self.repairs.forget(player);
    }

    pub(crate) fn has_client(&self, player: PlayerId) -> bool {
        self.clients.contains_key(&player)
    }

    /// The last tick that `player` is known to have.
    pub(crate) fn acknowledged(&self, player: PlayerId) -> Option<Tick> {
        self.clients.get(&player)?.baseline.acknowledged()
    }

    /// The same, if it has every secret too.
    pub(crate) fn acknowledged_whole(&self, player: PlayerId) -> Option<Tick> {
        let baseline = &self.clients.get(&player)?.baseline;
        baseline.acknowledged().filter(|_| baseline.holds_secrets())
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

    /// The share of datagrams to `player` that are lost at random.
    pub(crate) fn loss(&self, player: PlayerId) -> Option<f64> {
        Some(self.clients.get(&player)?.outlet.window().loss())
    }

    /// A player that has stopped taking frames altogether.
    pub(crate) fn find_stuck(&self, now: Now, settings: &Settings) -> Option<PlayerId> {
        let (&player, _) = self
            .clients
            .iter()
            .find(|(_, client)| client.is_stuck(now, settings))?;
        Some(player)
    }

    /// Whether `player` has lately taken a frame or a part of one.
    pub(crate) fn is_keeping_on(&self, player: PlayerId, now: Now, settings: &Settings) -> bool {
        self.clients
            .get(&player)
            .is_some_and(|client| client.stalled_for(now) < 2 * settings.host_timeout)
    }

    /// Whether part of a frame waits for a receipt.
    pub(crate) fn is_sending(&self) -> bool {
        self.clients
            .values()
            .any(|it| it.is_subscribed && it.outlet.is_sending())
    }

    /// Sends on with the frames that have been begun. Call it in each update, before any tick.
    pub(crate) fn handle_update(&mut self, now: LocalTime, settings: &Settings) {
        let elapsed = now - std::mem::replace(&mut self.last_update, now);
        self.share_uplink(elapsed, now, settings);
        self.neighbours = Neighbours::new(self.uplink.is_full());
        for (&player, client) in self.clients.iter_mut().filter(|(_, it)| it.is_subscribed) {
            self.neighbours = self.neighbours.with(client.outlet.window());
            if client.outlet.is_sending() {
                client
                    .outlet
                    .pump(now, &mut sink(&mut self.transmits, player));
            }
        }
    }

    fn share_uplink(&mut self, elapsed: Duration, now: LocalTime, settings: &Settings) {
        let readings = self
            .clients
            .values()
            .filter_map(|it| it.outlet.window().fresh_reading(now));
        let is_futile = self.uplink.handle_readings(readings, now);
        let players = self.clients.len();
        let allowance = self.uplink.allowance(players, settings);
        let mut credits = Vec::new();
        for (place, client) in self.clients.values_mut().enumerate() {
            if is_futile {
                client.outlet.window_mut().start_afresh(now);
            }
            let credit = &mut client.outlet.credit;
            // They start out of step, or every player's packet would leave at once.
            let first = -((Delivery::MAX_UNRELIABLE_BYTES * place / players) as i64);
            *credit = allowance.map(|_| credit.unwrap_or(first));
            credits.extend(credit.as_mut().filter(|_| client.is_subscribed));
        }
        if let Some(allowance) = allowance {
            self.uplink.share_out(allowance, elapsed, &mut credits);
        }
    }

    /// Makes a frame for each subscriber who can take one. Returns the successor's, if it is the last.
    pub(crate) fn handle_tick(&mut self, tick: Sealed<'_>) -> Result<Option<Messages>, CodecError> {
        let mut cache = FrameCache::new(tick.replica, self.takeover, tick.handoff);
        let successor = tick.handoff.map(|handoff| handoff.successor);
        let mut serve = |player, client: &mut ClientState| {
            if client.has_restarted_too_often(tick.now) && Some(player) != successor {
                return Ok(None);
            }
            let plan = self.repairs.plan(
                player,
                self.takeover.map(|it| it.parent),
                tick.now,
                tick.settings,
            );
            let turn = Turn {
                player,
                client,
                transmits: &mut self.transmits,
                tick,
            };
            turn.take(plan, &mut cache)
        };
        let mut last_frame = None;
        // Everyone waits for the successor, so its frame leaves first.
        if let Some(player) = successor
            && let Some(client) = self.clients.get_mut(&player).filter(|it| it.is_subscribed)
        {
            last_frame = serve(player, client)?;
        }
        for (&player, client) in &mut self.clients {
            if client.is_subscribed && Some(player) != successor {
                serve(player, client)?;
            }
        }
        Ok(last_frame)
    }

    pub(crate) fn poll_transmit(&mut self) -> Option<Transmit> {
        self.transmits.pop_front()
    }
}
