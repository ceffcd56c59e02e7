//! The frames to one player, under one subscription.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use super::{
    baseline::{Baseline, Carriage, Footing},
    frame::{FrameAck, Reached},
    frame_cache::{FrameCache, FrameIndex},
    outlet::Outlet,
    piece::Receipt,
    shards,
    window::Neighbours,
};
use crate::{
    codec::CodecError,
    ids::{LocalTime, PlayerId, Tick, Version},
    membership::{
        Delivery, Messages, Now, RarePath, RarePaths, Settings, Subscriber, SubscriptionId,
    },
    replica::Suspects,
};

/// Starting again can cost a snapshot, so a player may ask for it a few times and then this often.
const RESTART_COST: Duration = Duration::from_secs(1);
const RESTART_BURST: Duration = Duration::from_secs(4);
/// Parity keeps a player waiting for a broken chain for at most this share of the time.
const MAX_STALLED_SHARE: f64 = 0.01;
const MAX_DOUBLED_BYTES: usize = 32 << 10;
const MAX_KEPT_LINKS: usize = 32;
/// Links are mended one in a round trip, so a player this many round trips behind may never catch up.
const MAX_MENDED_LAG: u32 = 3;
const MENDING_SLACK: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct ClientState {
    pub(super) subscription: SubscriptionId,
    /// Whether it still asks for frames.
    pub(super) is_subscribed: bool,
    /// Its last status.
    pub(super) subscriber: Option<Subscriber>,
    pub(super) baseline: Baseline,
    pub(super) outlet: Outlet,
    /// The shards of the latest chained frames, and the one that lacking shards were last sent for.
    links: VecDeque<Link>,
    mending: Option<(Tick, LocalTime)>,
    round_trip: Duration,
    restarts_paid_until: LocalTime,
    /// Since when it has been owed frames, and taken nothing.
    stalled_since: Option<LocalTime>,
}

struct Link {
    tick: Tick,
    shards: Messages,
    /// When the next was begun.
    followed_at: Option<LocalTime>,
}

/// A frame that has been made for one player.
pub(super) struct Outgoing {
    footing: Footing,
    carriage: Carriage,
    frame: FrameIndex,
    pub(super) bytes: usize,
    /// Everyone waits for it.
    pub(super) is_awaited: bool,
}

impl ClientState {
    pub(super) fn restart(&mut self, subscriber: &Subscriber, place: Option<Tick>, now: LocalTime) {
        *self = Self {
            subscription: subscriber.subscription,
            baseline: self.baseline.restarted(place, subscriber.holds_secrets),
            outlet: std::mem::take(&mut self.outlet).restarted(),
            restarts_paid_until: self.restarts_paid_until.max(now) + RESTART_COST,
            ..Self::default()
        };
    }

    pub(super) fn handle_status(
        &mut self,
        subscriber: &Subscriber,
        place: Option<Tick>,
        is_in_term: bool,
    ) {
        (self.is_subscribed, self.round_trip) = (true, subscriber.round_trip);
        self.subscriber = Some(*subscriber);
        self.acknowledge(place, is_in_term, subscriber.holds_secrets);
    }

    fn acknowledge(&mut self, tick: Option<Tick>, is_in_term: bool, holds_secrets: bool) {
        if self.baseline.acknowledge(tick, is_in_term, holds_secrets) {
            self.stalled_since = None;
        }
        self.outlet.handle_applied(tick.unwrap_or_default());
    }

    /// Returns what the player has applied of this term, unless the answer is to an earlier subscription. `slowness` is the host's own.
    pub(super) fn handle_ack(
        &mut self,
        ack: &FrameAck,
        ours: Version,
        (slowness, neighbours): (Duration, Neighbours),
        now: LocalTime,
        rare: &RarePaths,
        send: &mut impl FnMut(Delivery, Arc<[u8]>),
    ) -> Option<Reached> {
        (self.subscription.number == ack.subscription).then_some(())?;
        let applied = ack
            .applied
            .filter(|it| it.epoch == ours.term.epoch && it.tick <= ours.tick);
        if let Some(applied) = applied {
            self.acknowledge(Some(applied.tick), true, applied.holds_secrets);
        }
        if let Some(path) = self.handle_receipt(ack.receipt, slowness, neighbours, now, send) {
            rare.count(path);
        }
        applied
    }

    /// Returns what had to be done about a frame that did not arrive.
    fn handle_receipt(
        &mut self,
        receipt: Receipt,
        slowness: Duration,
        neighbours: Neighbours,
        now: LocalTime,
        send: &mut impl FnMut(Delivery, Arc<[u8]>),
    ) -> Option<RarePath> {
        let arrivals = self
            .outlet
            .handle_receipt(receipt, slowness, neighbours, now);
        if arrivals.has_new_parts {
            self.stalled_since = None;
        }
        let first = self.baseline.first_link(receipt.in_hand);
        while self
            .links
            .pop_front_if(|link| first.is_none_or(|first| link.tick < first))
            .is_some()
        {}
        // A chain that hangs on a reliable frame only waits for it.
        let overtaken = arrivals
            .overtaken
            .filter(|_| !self.outlet.has_parts_on_their_way());
        let lost = first.filter(|&first| Some(first) <= overtaken)?;
        let asked_at = self
            .mending
            .filter(|&(tick, _)| tick == lost)
            .map(|(_, at)| at);
        if asked_at.is_some_and(|at| now - at < 2 * self.round_trip + MENDING_SLACK) {
            return None;
        }
        if let (
            None,
            Some((id, bits)),
            Some(Link {
                tick,
                shards,
                followed_at,
            }),
        ) = (asked_at, receipt.lacking, self.links.front())
            && (id.tick, *tick) == (lost, lost)
            && followed_at
                .is_none_or(|at| now - at < (self.round_trip + MENDING_SLACK) * MAX_MENDED_LAG)
        {
            let wanted = shards
                .iter()
                .zip(0..u128::BITS)
                .filter(|(_, index)| bits >> index & 1 == 1);
            for (shard, _) in wanted.take(shards.len() / 2) {
                send(Delivery::Reliable, shard.clone());
                self.outlet.window_mut().note_resent();
            }
            self.mending = Some((lost, now));
            return Some(RarePath::ChainMended);
        }
        self.baseline.break_chain();
        Some(RarePath::ChainBroken)
    }

    pub(super) fn round_trip(&self) -> Duration {
        self.round_trip
    }

    pub(super) fn stalled_for(&self, now: Now) -> Duration {
        self.stalled_since
            .map_or(Duration::ZERO, |since| now.waited(since))
    }

    pub(super) fn is_stuck(&self, now: Now, settings: &Settings) -> bool {
        let limit = settings.stall_timeout + settings.player_timeout;
        (self.is_subscribed || self.outlet.has_parts_on_their_way())
            && self.stalled_for(now) > limit
    }

    pub(super) fn has_restarted_too_often(&self, now: LocalTime) -> bool {
        self.restarts_paid_until - now > RESTART_BURST
    }

    /// Asked once in each tick.
    pub(super) fn takes_frame(&mut self, now: LocalTime) -> bool {
        self.stalled_since.get_or_insert(now);
        // A new host sends every view at once, and frames that cannot be used yet would only hold those up.
        !self.baseline.awaits_view() && self.outlet.takes_frame()
    }

    pub(super) fn make_frame(
        &self,
        player: PlayerId,
        is_vital: bool,
        repair: Option<&Suspects>,
        cache: &mut FrameCache<'_>,
        settings: &Settings,
    ) -> Result<Outgoing, CodecError> {
        let is_heir = cache.is_heir(player);
        let footing = self.baseline.footing(is_heir, is_vital);
        let frame = match repair {
            Some(suspects) => cache.repair(player, is_heir, suspects)?,
            None => cache.frame(player, footing, self.baseline.is_in_term())?,
        };
        let bytes = cache.bytes(frame).len();
        match self.baseline.carriage(
            footing,
            cache.id().tick,
            bytes,
            self.outlet.window_for_shards(),
            settings,
        ) {
            Some(carriage) => Ok(Outgoing {
                footing,
                carriage,
                frame,
                bytes,
                is_awaited: false,
            }),
            None => self.make_frame(player, true, repair, cache, settings),
        }
    }

    /// Starts to send a frame, in place of any shards that are left. Returns its pieces.
    pub(super) fn start(
        &mut self,
        outgoing: Outgoing,
        cache: &mut FrameCache<'_>,
        now: LocalTime,
        settings: &Settings,
        send: &mut impl FnMut(Delivery, Arc<[u8]>),
    ) -> Messages {
        let Outgoing {
            footing,
            carriage,
            frame,
            bytes,
            is_awaited,
        } = outgoing;
        let (id, most_doubled) = (cache.id(), self.most_doubled(is_awaited));
        self.baseline
            .note_sent(footing, carriage, id.tick, bytes, settings);
        if self.outlet.is_streaming() {
            self.outlet.flush(now, send);
        }
        if carriage == Carriage::Reliable && bytes <= most_doubled {
            // A stream can be held up.
            let parity = if bytes > Delivery::MAX_UNRELIABLE_BYTES {
                self.parity(bytes, settings)
            } else {
                0
            };
            self.outlet
                .start(id, Delivery::Unreliable, cache.datagrams(frame, parity));
            self.outlet.flush(now, send);
        }
        let (delivery, pieces) = match carriage {
            Carriage::Lone => (Delivery::Unreliable, cache.datagrams(frame, 0)),
            Carriage::Chained => (
                Delivery::Unreliable,
                cache.datagrams(frame, self.parity(bytes, settings)),
            ),
            Carriage::Reliable => (Delivery::Reliable, cache.parts(frame)),
        };
        if carriage == Carriage::Chained {
            if self.links.len() >= MAX_KEPT_LINKS {
                self.links.pop_front();
            }
            if let Some(last) = self.links.back_mut() {
                last.followed_at = Some(now);
            }
            self.links.push_back(Link {
                tick: id.tick,
                shards: pieces.clone(),
                followed_at: None,
            });
        }
        self.outlet.start(id, delivery, pieces.clone());
        pieces
    }

    /// The largest reliable frame that goes as datagrams too. One that is awaited may be like those that the link has been taking.
    fn most_doubled(&self, is_awaited: bool) -> usize {
        let usual = (2 * self.baseline.last_bytes())
            .min(MAX_DOUBLED_BYTES)
            .min(self.outlet.room());
        Delivery::MAX_UNRELIABLE_BYTES.max(if is_awaited { usual } else { 0 })
    }

    fn parity(&self, frame_bytes: usize, settings: &Settings) -> usize {
        let stalled_ticks = 1.0 + self.round_trip.div_duration_f64(settings.tick_interval());
        let (shards, loss) = (
            shards::count(frame_bytes),
            self.outlet.window().feared_loss(),
        );
        shards::parity_for(shards, loss, MAX_STALLED_SHARE / stalled_ticks)
    }
}
