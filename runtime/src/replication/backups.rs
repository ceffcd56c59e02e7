//! In a game with views, sends each heir the whole game as well, a few times a second.
//!
//! Each heir's backups are a link of their own to the rest of replication, with a baseline and a window. As the
//! heaviest links they are the first to yield to a queue.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use super::{
    baseline::Cargo,
    client::ClientState,
    frame_cache::FrameCache,
    turn::{Channel, Sealed, Transmit},
};
use crate::{
    codec::CodecError,
    ids::{LocalTime, PlayerId, Tick, Version},
    membership::{Delivery, Holding, Messages, PayloadKind, Subscriber},
};

/// Movement over several ticks takes far fewer bytes than each of them would.
const LONGEST_INTERVAL: Duration = Duration::from_millis(170);
/// A backup waits a tick for each time that the last one was this large. So a quiet world has one of each tick.
const BYTES_PER_TICK: usize = Delivery::MAX_UNRELIABLE_BYTES;
/// The part of the time until the next over which a backup's pieces are spread.
const SPREAD: f64 = 0.7;
/// A handover's last backup is small if the one before has been answered. So that one is not spread, and the next waits longer.
const HANDOVER_INTERVALS: u64 = 3;
/// A new host's first backups wait this long at most for everyone to have a view.
const VIEWS_FIRST: Duration = Duration::from_millis(400);

#[derive(Default)]
pub(super) struct Backups {
    feeds: BTreeMap<PlayerId, Feed>,
    /// The heirs keep in step, so that they share the bytes and none is ahead of a new host.
    next_round: Tick,
    /// The last two, the older first.
    rounds: [Option<Tick>; 2],
    /// The first heir, during a handover.
    successor: Option<PlayerId>,
}

#[derive(Default)]
struct Feed {
    client: ClientState,
    /// By its last status.
    has_backup: bool,
    /// The last round that it had room for.
    round: Option<Tick>,
}

impl Backups {
    pub(super) fn client(&self, heir: PlayerId) -> Option<&ClientState> {
        Some(&self.feeds.get(&heir)?.client)
    }

    pub(super) fn client_mut(&mut self, heir: PlayerId) -> Option<&mut ClientState> {
        Some(&mut self.feeds.get_mut(&heir)?.client)
    }

    pub(super) fn clients(&self) -> impl Iterator<Item = &ClientState> + Clone {
        self.feeds.values().map(|feed| &feed.client)
    }

    pub(super) fn clients_mut(&mut self) -> impl Iterator<Item = (PlayerId, &mut ClientState)> {
        self.feeds
            .iter_mut()
            .map(|(&heir, feed)| (heir, &mut feed.client))
    }

    pub(super) fn successor(&self) -> Option<PlayerId> {
        self.successor
    }

    pub(super) fn last_round(&self) -> Option<Tick> {
        self.rounds[1]
    }

    pub(super) fn forget(&mut self, player: PlayerId) {
        self.feeds.remove(&player);
    }

    /// Takes the heirs of a tick, from the links that their views go on. This term took over at `parent`.
    pub(super) fn handle_heirs(
        &mut self,
        views: &BTreeMap<PlayerId, ClientState>,
        parent: Option<Version>,
        tick: Sealed<'_>,
    ) {
        let (heirs, ours) = (
            tick.replica.session.heirs(),
            tick.replica.version().unwrap_or_default(),
        );
        self.feeds.retain(|player, _| heirs.contains(player));
        self.feeds
            .values_mut()
            .for_each(|feed| feed.client.is_subscribed = false);
        self.successor = heirs.first().copied().filter(|_| tick.is_handing_over);
        for (&heir, view) in heirs.iter().filter_map(|heir| views.get_key_value(heir)) {
            // A backup is kept beside a view, and must not hold up the first frame of that.
            let has_view =
                |it: &Subscriber| it.holding != Holding::Game && view.baseline.is_in_term();
            if let Some(subscriber) = view
                .subscriber
                .filter(|it| view.is_subscribed && (has_view(it) || tick.may_host(heir)))
            {
                self.feeds.entry(heir).or_default().handle_status(
                    &subscriber,
                    ours,
                    parent,
                    tick.now,
                );
            }
        }
        let is_young =
            parent.is_some_and(|it| ours.tick.since(it.tick) < tick.settings.ticks_in(VIEWS_FIRST));
        if is_young
            && views
                .values()
                .any(|it| it.is_subscribed && !it.baseline.is_in_term())
        {
            self.next_round = ours.tick.next();
        }
        self.feeds.values_mut().for_each(|feed| {
            feed.client.baseline.cargo = Cargo::Backups {
                rounds: self.rounds,
            }
        });
    }

    /// The heirs who are sent a backup of this tick. A round waits a while for those who were in the last, since to miss one
    /// makes the next two far larger.
    fn round(
        &mut self,
        made: Tick,
        tick: Sealed<'_>,
        transmits: &mut VecDeque<Transmit>,
    ) -> Vec<PlayerId> {
        if made < self.next_round {
            return Vec::new();
        }
        let (mut ready, mut is_awaited) = (Vec::new(), false);
        for (&heir, Feed { client, round, .. }) in &mut self.feeds {
            if !client.is_subscribed || client.has_restarted_too_often(tick.now) {
                continue;
            } else if client.takes_frame(tick.now) {
                ready.push(heir);
            } else {
                client
                    .outlet
                    .probe_if_due(tick.now, &mut Channel::Backups(heir).sink(transmits));
                is_awaited |= *round == self.rounds[1];
            }
        }
        if ready.is_empty() {
            self.next_round = made;
        } else if is_awaited
            && made.since(self.next_round) < tick.settings.ticks_in(LONGEST_INTERVAL)
        {
            ready.clear();
        }
        ready
    }

    /// Sends the backups that are due.
    pub(super) fn handle_tick(
        &mut self,
        cache: &mut FrameCache<'_>,
        tick: Sealed<'_>,
        transmits: &mut VecDeque<Transmit>,
    ) -> Result<(), CodecError> {
        let (Sealed { now, settings, .. }, made) = (tick, cache.id().tick);
        let heirs = self.round(made, tick, transmits);
        if !heirs.is_empty() {
            self.rounds = [self.rounds[1], Some(made)];
        }
        for (&heir, Feed { client, round, .. }) in
            self.feeds.iter_mut().filter(|(it, _)| heirs.contains(it))
        {
            let frame = client.make_frame(heir, false, None, cache, settings)?;
            if frame.bytes > settings.limits.max_message_bytes {
                tracing::error!(
                    "a backup takes {} bytes, which is over `Limits::max_message_bytes`",
                    frame.bytes
                );
                self.next_round = Tick(made.get() + settings.ticks_in(settings.player_timeout));
                continue;
            }
            let ticks = (frame.bytes.div_ceil(BYTES_PER_TICK) as u64)
                .min(settings.ticks_in(LONGEST_INTERVAL))
                .max(1);
            let wait = if ticks > 1 && tick.is_handing_over {
                ticks * HANDOVER_INTERVALS
            } else {
                ticks
            };
            (*round, self.next_round) = (Some(made), self.next_round.max(Tick(made.get() + wait)));
            let send = &mut Channel::Backups(heir).sink(transmits);
            client.start(frame, cache, now, settings, send);

            if ticks > 1 && !tick.is_handing_over {
                client
                    .outlet
                    .spread(settings.tick_interval().mul_f64(ticks as f64 * SPREAD), now);
            }
            client.outlet.pump(now, send);
        }
        Ok(())
    }

    /// Sends an heir the term's last tick, whatever its window. Returns the pieces.
    pub(super) fn send_last(
        &mut self,
        heir: PlayerId,
        cache: &mut FrameCache<'_>,
        tick: Sealed<'_>,
        transmits: &mut VecDeque<Transmit>,
    ) -> Result<Option<Messages>, CodecError> {
        let Some(client) = self.client_mut(heir).filter(|it| it.is_subscribed) else {
            return Ok(None);
        };
        let send = &mut Channel::Backups(heir).sink(transmits);
        let mut frame = client.make_frame(heir, true, None, cache, tick.settings)?;
        frame.is_awaited = tick.handoff.is_some_and(|to| to.successor == heir);
        let pieces = client.start(frame, cache, tick.now, tick.settings, send);
        client.outlet.flush(tick.now, send);
        Ok(Some(
            pieces
                .iter()
                .map(|piece| PayloadKind::for_backup(piece))
                .collect(),
        ))
    }
}

impl Feed {
    fn handle_status(
        &mut self,
        subscriber: &Subscriber,
        ours: Version,
        parent: Option<Version>,
        now: LocalTime,
    ) {
        let backup = match subscriber.holding {
            Holding::View { backup } => backup,
            Holding::Game => None,
        };
        let place = backup
            .and_then(|theirs| theirs.place_in(ours.term, parent))
            .filter(|&tick| tick <= ours.tick);
        // It may have dropped its backup just as it became an heir again.
        let is_dropped =
            std::mem::replace(&mut self.has_backup, backup.is_some()) && backup.is_none();
        if is_dropped || self.client.subscription != subscriber.subscription {
            self.client.restart(subscriber, place, now);
        }
        self.client.handle_status(
            subscriber,
            place,
            backup.is_some_and(|theirs| theirs.term == ours.term),
        );
    }
}
