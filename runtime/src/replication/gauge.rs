//! What receipts show of one link: its queue, its rate and its random loss.
//!
//! A link is full when its round trips stay long, or when it loses far more than chance would. Any
//! other loss is random.

use std::{mem, time::Duration};

use crate::ids::LocalTime;

/// A round lasts a round trip, and at least this long.
const SHORTEST_ROUND: Duration = Duration::from_millis(100);
/// The mean queue of a link that is full, beyond its jitter.
const QUEUE: Duration = Duration::from_millis(30);
/// An update this long after the last adds nothing unusual to a round trip.
const USUAL_UPDATE: Duration = Duration::from_millis(20);
const QUICKEST_MEMORY: Duration = Duration::from_secs(10);

const HEAVY_LOSS: f64 = 0.2;
/// The loss rate is of about this many datagrams.
const LOSS_MEMORY: f64 = 600.0;
const FEARED_LOSS: f64 = 0.03;
/// A link that loses that share is very unlikely to carry this many datagrams with none lost.
const TRUSTED_AFTER: f64 = 150.0;

/// What a long gap between two updates adds to the round trips measured in the second.
pub(super) fn slowness(gap: Duration) -> Duration {
    gap.saturating_sub(USUAL_UPDATE)
}

/// What one receipt shows, beyond the one before.
pub(super) struct Sample {
    pub(super) sent_at: LocalTime,
    /// The most of the round trip that slow updates account for.
    pub(super) slowness: Duration,
    pub(super) bytes: usize,
    /// Those of them that were not parts, which the transport may still hold.
    pub(super) datagram_bytes: usize,
    pub(super) datagrams: u32,
    /// Below zero when some that seemed lost were late.
    pub(super) lost: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Load {
    #[default]
    Clear,
    /// Too little of a queue to act on alone.
    Queued,
    Full,
}

/// What a round came to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    pub(super) load: Load,
    pub(super) bytes_per_second: f64,
    /// The share of what was in flight that the link would carry with hardly a queue.
    pub(super) fitting_share: f64,
}

/// What a link has shown in one of the uplink's rounds.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) arrived_bytes: f64,
    /// Those lost beyond what chance loses.
    pub(super) dropped_bytes: f64,
    samples: u32,
    /// Summed over the samples, in seconds beyond the usual round trip.
    queues: f64,
    is_flooded: bool,
}

impl Tally {
    #[cfg(test)]
    pub(super) fn of(arrived_bytes: f64, is_full: bool) -> Self {
        Self {
            arrived_bytes,
            samples: 1,
            is_flooded: is_full,
            ..Self::default()
        }
    }

    pub(super) fn is_heard(&self) -> bool {
        self.samples > 0
    }

    pub(super) fn is_full(&self) -> bool {
        self.is_flooded || self.queues > (QUEUE * self.samples).as_secs_f64()
    }
}

#[derive(Default)]
struct Round {
    began: LocalTime,
    round_trips: Duration,
    samples: u32,
    bytes: f64,
    datagrams: f64,
    lost: f64,
    /// Of those, the ones lost behind a long queue.
    dropped: f64,
}

pub(super) struct Gauge {
    round: Round,
    had_heavy_loss: bool,
    /// Whether it has had that for the last two rounds. One is an outage.
    is_flooded: bool,
    pub(super) tally: Tally,
    /// The quickest round trip since a time, and in the stretch before that.
    quickest: (LocalTime, [Duration; 2]),
    latest: Duration,
    jitter: Duration,
    /// Datagrams that were lost at random, and all that were sent meanwhile.
    losses: (f64, f64),
}

impl Default for Gauge {
    fn default() -> Self {
        Self {
            round: Round::default(),
            had_heavy_loss: false,
            is_flooded: false,
            tally: Tally::default(),
            quickest: (LocalTime::default(), [Duration::MAX; 2]),
            latest: Duration::ZERO,
            jitter: Duration::ZERO,
            losses: (0.0, 0.0),
        }
    }
}

impl Gauge {
    /// The share of datagrams that are lost at random.
    pub(super) fn loss(&self) -> f64 {
        let (lost, sent) = self.losses;
        (lost / sent.max(1.0)).clamp(0.0, HEAVY_LOSS)
    }

    /// The share to send parity for. A link that has carried little is taken for a lossy one, since to learn
    /// of loss from a broken chain costs its player a round trip with no tick.
    pub(super) fn feared_loss(&self) -> f64 {
        let (_, sent) = self.losses;
        if sent < TRUSTED_AFTER {
            self.loss().max(FEARED_LOSS)
        } else {
            self.loss()
        }
    }

    /// A lost datagram has been sent again, and the receipt that counts it will take back the loss.
    pub(super) fn note_resent(&mut self) {
        self.losses.0 += 1.0;
    }

    /// What a round trip usually takes with no queue.
    fn usual_round_trip(&self) -> Duration {
        let (_, [recent, older]) = self.quickest;
        recent.min(older).saturating_add(self.jitter * 3 / 2)
    }

    pub(super) fn is_latest_queued(&self) -> bool {
        self.latest.saturating_sub(self.usual_round_trip()) > QUEUE
    }

    /// Takes today's round trips for those of an empty link.
    pub(super) fn forget_quickest(&mut self, now: LocalTime) {
        if self.usual_round_trip() != Duration::MAX {
            self.quickest = (now, [self.latest; 2]);
        }
    }

    /// Returns a reading if this ends a round.
    pub(super) fn handle_sample(&mut self, sample: &Sample, now: LocalTime) -> Option<Reading> {
        let round_trip = now - sample.sent_at;
        let net = round_trip.saturating_sub(sample.slowness);
        if self.usual_round_trip() == Duration::MAX {
            (self.round.began, self.latest) = (sample.sent_at, net);
        }
        let (since, [recent, older]) = &mut self.quickest;
        if now - *since >= QUICKEST_MEMORY {
            (*since, *older) = (now, mem::replace(recent, round_trip));
        }
        *recent = round_trip.min(*recent);
        let change = net.abs_diff(mem::replace(&mut self.latest, net));
        // One outage must not pass for jitter.
        self.jitter = (self.jitter * 15 + change.min(self.jitter * 2 + QUEUE)) / 16;

        let lost = f64::from(sample.lost) / f64::from(sample.datagrams);
        self.tally.arrived_bytes += sample.datagram_bytes as f64 * (1.0 - lost);
        self.tally.dropped_bytes += sample.datagram_bytes as f64 * (lost - self.loss());
        self.tally.samples += 1;
        self.tally.queues += net.as_secs_f64() - self.usual_round_trip().as_secs_f64();
        self.tally.is_flooded = self.is_flooded;

        let is_long_queue = net.saturating_sub(self.usual_round_trip()) > QUEUE * 3 / 2;
        let round = &mut self.round;
        (round.round_trips, round.samples) = (round.round_trips + net, round.samples + 1);
        round.bytes += sample.bytes as f64;
        round.datagrams += f64::from(sample.datagrams);
        round.lost += f64::from(sample.lost);
        round.dropped += if is_long_queue {
            sample.lost.into()
        } else {
            0.0
        };
        let is_over = round.samples > 1
            && sample.sent_at >= round.began
            && now - round.began >= SHORTEST_ROUND;
        is_over.then(|| self.end_round(now))
    }

    fn end_round(&mut self, now: LocalTime) -> Reading {
        let round = mem::replace(
            &mut self.round,
            Round {
                began: now,
                ..Round::default()
            },
        );
        let (mean, usual) = (round.round_trips / round.samples, self.usual_round_trip());
        let expected = round.datagrams * HEAVY_LOSS;
        let is_heavy = round.lost > expected + 2.0 * (expected * (1.0 - HEAVY_LOSS)).sqrt();
        self.is_flooded = mem::replace(&mut self.had_heavy_loss, is_heavy) && is_heavy;
        let is_overflowing =
            self.is_flooded || round.dropped >= 2.0 + round.datagrams * self.loss();
        let load = match mean.saturating_sub(usual) {
            queue if is_overflowing || queue > QUEUE => Load::Full,
            queue if queue > QUEUE / 4 => Load::Queued,
            _ => Load::Clear,
        };
        if !(is_heavy || is_overflowing) {
            let kept = (1.0 - round.datagrams / LOSS_MEMORY).max(0.0);
            let (lost, sent) = self.losses;
            self.losses = (lost * kept + round.lost, sent * kept + round.datagrams);
        }
        let arrived = 1.0 - (round.lost / round.datagrams.max(1.0)).clamp(0.0, 1.0);
        let unqueued = (usual + QUEUE / 4).div_duration_f64(mean).min(1.0);
        Reading {
            load,
            bytes_per_second: round.bytes * arrived / (now - round.began).as_secs_f64(),
            fitting_share: unqueued * if is_overflowing { arrived } else { 1.0 },
        }
    }
}
