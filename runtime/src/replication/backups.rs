//! In a game with views, sends each heir the whole game as well, a few times a second.
//!
//! Each heir's backups are a link of their own to the rest of replication, with a baseline and a window. As the
//! heaviest links they are the first to yield to a queue.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use super::{
    client::ClientState,
    frame_cache::FrameCache,
    turn::{Sealed, Transmit},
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

#[derive(Default)]
pub(super) struct Backups {
    feeds: BTreeMap<PlayerId, Feed>,
    /// The heirs keep in step, so that they share the bytes and none is ahead of a new host.
    next_round: Tick,
    /// The first heir, during a handover.
    successor: Option<PlayerId>,
}

#[derive(Default)]
struct Feed {
    client: ClientState,
    /// By its last status.
    has_backup: bool,
    /// Whether it has yet to be sent the present round's.
    is_owed: bool,
}

pub(super) fn sink(
    transmits: &mut VecDeque<Transmit>,
    to: PlayerId,
) -> impl FnMut(Delivery, Arc<[u8]>) {
    move |delivery, message| {
        transmits.push_back(Transmit::Send(
            to,
            delivery,
            PayloadKind::for_backup(&message),
        ))
    }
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
        if ours.tick >= self.next_round {
            self.feeds.values_mut().for_each(|feed| feed.is_owed = true);
        }
    }

    /// Sends the backups that are due.
    pub(super) fn handle_tick(
        &mut self,
        cache: &mut FrameCache<'_>,
        tick: Sealed<'_>,
        transmits: &mut VecDeque<Transmit>,
    ) -> Result<(), CodecError> {
        let Sealed { now, settings, .. } = tick;
        let (made, is_round_due) = (cache.id().tick, cache.id().tick >= self.next_round);
        for (
            &heir,
            Feed {
                client, is_owed, ..
            },
        ) in &mut self.feeds
        {
            let send = &mut sink(transmits, heir);
            if !(*is_owed && client.is_subscribed) || client.has_restarted_too_often(now) {
                continue;
            } else if !client.takes_frame(now) {
                client.outlet.probe_if_due(now, send);
                continue;
            }
            *is_owed = false;
            let frame = client.make_frame(heir, false, None, cache, settings)?;
            let ticks = (frame.bytes.div_ceil(BYTES_PER_TICK) as u64)
                .min(settings.ticks_in(LONGEST_INTERVAL))
                .max(1);
            if is_round_due {
                self.next_round = self.next_round.max(Tick(made.get() + ticks));
            }
            if frame.bytes > settings.limits.max_message_bytes {
                tracing::error!(
                    "a backup takes {} bytes, which is over `Limits::max_message_bytes`",
                    frame.bytes
                );
                self.next_round = Tick(made.get() + settings.ticks_in(settings.player_timeout));
                continue;
            }
            client.start(frame, cache, now, settings, send);
            if ticks > 1 {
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
        let send = &mut sink(transmits, heir);
        let frame = client.make_frame(heir, true, None, cache, tick.settings)?;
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
