//! Sends each player the delta that it needs, when its link can take it.
//!
//! State never queues: a player whose link is busy is skipped, and its next frame is of a later tick. A
//! [`Turn`] has the few frames that cannot wait.

use std::collections::{BTreeMap, VecDeque};

use super::{
    backups::Backups,
    baseline::Cargo,
    client::ClientState,
    frame::FrameAck,
    frame_cache::FrameCache,
    gauge::slowness,
    repairs::{Plan, Repairs},
    turn::{Channel, Sealed, Transmit, Turn},
    uplink::Uplink,
    views::ViewFeed,
    window::{Neighbours, Window},
};
use crate::{
    codec::CodecError,
    ids::{LocalTime, PlayerId, Tick, Version},
    membership::{Holding, Messages, Now, RarePath, RarePaths, Settings, Subscriber, Takeover},
    replica::{Divergence, InView, Replica},
};

pub(crate) struct FrameSender {
    takeover: Option<Takeover>,
    clients: BTreeMap<PlayerId, ClientState>,
    /// These two are empty in a game without views.
    views: BTreeMap<PlayerId, ViewFeed>,
    backups: Backups,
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
            views: BTreeMap::new(),
            backups: Backups::default(),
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
                // A view has slots of its own, so it cannot be repaired.
                let repairable = version.filter(|_| subscriber.holding == Holding::Game);
                self.repairs.handle_subscription(player, repairable, parent);
            }
            let is_in_term = version.is_some_and(|theirs| theirs.term == ours.term);
            client.handle_status(&subscriber, place, is_in_term);
        }
    }

    /// Returns the tick, if the player has no write on its way that its calls may have led to.
    pub(crate) fn handle_ack(
        &mut self,
        channel: Channel,
        ack: &FrameAck,
        ours: Version,
        now: LocalTime,
        rare: &RarePaths,
    ) -> Option<Tick> {
        let client = match channel {
            Channel::Frames(player) => self.clients.get_mut(&player),
            Channel::Backups(heir) => self.backups.client_mut(heir),
        };
        let applied = client?.handle_ack(
            ack,
            ours,
            (slowness(now - self.last_update), self.neighbours),
            now,
            rare,
            &mut channel.sink(&mut self.transmits),
        );
        applied.filter(|it| it.is_settled).map(|it| it.tick)
    }

    pub(crate) fn handle_divergence(&mut self, player: PlayerId, report: Divergence) {
        self.repairs.handle_report(player, report);
    }

    pub(crate) fn forget(&mut self, player: PlayerId) {
        self.clients.remove(&player);
        self.forget_view(player);
        self.repairs.forget(player);
    }

    /// For a player whose program has started again, and so has neither a view nor a backup.
    pub(crate) fn forget_view(&mut self, player: PlayerId) {
        self.views.remove(&player);
        self.backups.forget(player);
    }

    pub(crate) fn projection(&self, player: PlayerId) -> Option<&Replica> {
        Some(self.views.get(&player)?.projection().replica())
    }

    pub(crate) fn has_client(&self, player: PlayerId) -> bool {
        self.clients.contains_key(&player)
    }

    /// The last tick that `player` is known to have.
    pub(crate) fn acknowledged(&self, player: PlayerId) -> Option<Tick> {
        self.clients.get(&player)?.baseline.acknowledged()
    }

    /// The link on which `player` is sent the whole game.
    fn whole_link(&self, player: PlayerId) -> Option<&ClientState> {
        if self.views.contains_key(&player) {
            self.backups.client(player)
        } else {
            self.clients.get(&player)
        }
    }

    /// The last tick that `player` is known to have with every object and every secret.
    pub(crate) fn acknowledged_whole(&self, player: PlayerId) -> Option<Tick> {
        let baseline = &self.whole_link(player)?.baseline;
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
        self.whole_link(player)
            .is_some_and(|client| client.stalled_for(now) < 2 * settings.host_timeout)
    }

    /// Whether part of a frame waits for a receipt.
    pub(crate) fn is_sending(&self) -> bool {
        self.clients
            .values()
            .chain(self.backups.clients())
            .any(|it| it.is_subscribed && it.outlet.is_sending())
    }

    /// Sends on with the frames that have been begun. Call it in each update, before any tick.
    pub(crate) fn handle_update(&mut self, now: LocalTime, settings: &Settings) {
        let elapsed = now - std::mem::replace(&mut self.last_update, now);
        let successor = self.backups.successor();
        let frames = self
            .clients
            .iter_mut()
            .map(|(&player, it)| (Channel::Frames(player), it));
        let backups = self
            .backups
            .clients_mut()
            .map(|(heir, it)| (Channel::Backups(heir), it));
        let mut links = Vec::from_iter(frames.chain(backups));
        self.uplink.measure(&mut links, now);
        self.uplink
            .share_out(&mut links, successor, elapsed, settings);
        self.neighbours = Neighbours::new(self.uplink.is_full());
        for (channel, client) in links.into_iter().filter(|(_, it)| it.is_subscribed) {
            self.neighbours = self.neighbours.with(client.outlet.window());
            if client.outlet.is_sending() {
                client
                    .outlet
                    .pump(now, &mut channel.sink(&mut self.transmits));
            }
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
                is_pressing: false,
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

    /// The same in a game with views, given what each player sees. The heirs are sent their backups too.
    pub(crate) fn handle_tick_in_views<'v>(
        &mut self,
        tick: Sealed<'_>,
        in_view: impl Fn(PlayerId) -> Option<&'v InView>,
    ) -> Result<Option<Messages>, CodecError> {
        self.backups
            .handle_heirs(&self.clients, self.parent(), tick);
        let mut cache = FrameCache::new(tick.replica, self.takeover, tick.handoff);
        let successor = tick.handoff.map(|handoff| handoff.successor);
        let others = tick
            .replica
            .session
            .present()
            .map(|(player, _)| player)
            .filter(|&it| Some(it) != tick.replica.host());
        let mut players = Vec::from_iter(others);
        // Everyone waits for the successor, and nobody for the other heirs.
        players.sort_by_key(|&player| (Some(player) != successor, tick.may_host(player)));
        let mut last_frame = None;
        for (player, in_view) in players
            .into_iter()
            .filter_map(|player| Some((player, in_view(player)?)))
        {
            let view = self.send_view(player, in_view, tick)?;
            if tick.may_host(player) {
                let backup =
                    self.backups
                        .send_last(player, &mut cache, tick, &mut self.transmits)?;
                let both = view.zip(backup).filter(|_| Some(player) == successor);
                last_frame =
                    last_frame.or(both.map(|(view, backup)| [view, backup].concat().into()));
            }
        }
        if tick.handoff.is_none() {
            self.backups
                .handle_tick(&mut cache, tick, &mut self.transmits)?;
        }
        Ok(last_frame)
    }

    fn send_view(
        &mut self,
        player: PlayerId,
        in_view: &InView,
        tick: Sealed<'_>,
    ) -> Result<Option<Messages>, CodecError> {
        // One who may host is told of the handover by its last backup, which must find a view to be kept beside.
        let is_pressing = tick.may_host(player);
        let acknowledged = self.acknowledged(player);
        let mut client = self.clients.get_mut(&player).filter(|it| {
            it.is_subscribed && (is_pressing || !it.has_restarted_too_often(tick.now))
        });
        let feed = self
            .views
            .entry(player)
            .or_insert_with(|| ViewFeed::new(player, tick.replica));
        let takes_frame = client.as_mut().is_some_and(|client| {
            client.baseline.cargo = Cargo::View;
            feed.fit_link(client, tick.settings);
            client.takes_frame(tick.now)
        });
        feed.handle_tick(tick.replica, in_view, takes_frame, acknowledged);
        let (Some(client), projection) = (client, feed.projection()) else {
            return Ok(None);
        };
        if takes_frame && projection.replica().is_thinned() {
            tick.rare.count(RarePath::ViewThinned);
        }
        client.baseline.start_from(projection.first_tick());
        let (replica, handoff) = (projection.replica(), tick.handoff.filter(|_| !is_pressing));
        let turn = Turn {
            player,
            client,
            transmits: &mut self.transmits,
            tick: Sealed {
                replica,
                handoff,
                ..tick
            },
            is_pressing,
        };
        let pieces = turn.take(
            Plan::Usual,
            &mut FrameCache::new(replica, self.takeover, handoff),
        );
        projection.report_traffic(tick.replica);
        pieces
    }

    /// The last tick that backups were made of.
    pub(crate) fn last_backed_up(&self) -> Option<Tick> {
        self.backups.last_round()
    }

    pub(crate) fn poll_transmit(&mut self) -> Option<Transmit> {
        self.transmits.pop_front()
    }
}
