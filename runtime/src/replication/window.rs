//! How many bytes may be on their way to one player.
//!
//! A link is full when its round trips stay long, or when it loses far more than chance would. The
//! window then falls to what the link has just been seen to carry, which empties the queue. Any other
//! loss is random: it is met with parity, and takes nothing from the window.

use std::{mem, time::Duration};

use crate::ids::LocalTime;

const FIRST_BYTES: usize = 32 << 10;
const LEAST_BYTES: usize = 2400;
const MOST_BYTES: usize = 4 << 20;

/// A round lasts a round trip, and at least this long.
const SHORTEST_ROUND: Duration = Duration::from_millis(100);
/// A queue that stands for a whole round, beyond the link's jitter.
const QUEUE: Duration = Duration::from_millis(25);
/// An update this long after the last adds nothing unusual to a round trip.
const USUAL_UPDATE: Duration = Duration::from_millis(20);
const QUICKEST_MEMORY: Duration = Duration::from_secs(10);

/// Growth quickens with each calm round, and after this many the window doubles in each.
const CALM_ROUNDS: usize = 16;
/// For this many rounds, a player who is sent much less than another leaves it to that one to yield.
const SPARED_ROUNDS: u32 = 3;
/// A delay that outlasts this many cuts is a longer route, or a queue that is not ours.
const FUTILE_CUTS: u32 = 4;

const HEAVY_LOSS: f64 = 0.2;
/// The loss rate is of about this many datagrams.
const LOSS_MEMORY: f64 = 600.0;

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
    pub(super) datagrams: u32,
    /// Below zero when some that seemed lost were late.
    pub(super) lost: i32,
}

#[derive(Default)]
struct Round {
    began: LocalTime,
    quickest: Option<Duration>,
    bytes: f64,
    datagrams: f64,
    lost: f64,
    was_limited: bool,
}

impl Round {
    /// The most that chance would lose of its datagrams, on the worst link that is not full.
    fn most_random_losses(&self) -> f64 {
        let expected = self.datagrams * HEAVY_LOSS;
        expected + 2.0 * (expected * (1.0 - HEAVY_LOSS)).sqrt()
    }
}

pub(super) struct Window {
    bytes: usize,
    round: Round,
    last_round: Round,
    /// The quickest round trip since a time, and in the stretch before that.
    quickest: (LocalTime, [Duration; 2]),
    latest: Duration,
    jitter: Duration,
    calm_rounds: usize,
    full_rounds: u32,
    cuts: u32,
    bytes_per_second: f64,
    /// Datagrams that were lost while the link was not full, and all that were sent then.
    losses: (f64, f64),
}

impl Default for Window {
    fn default() -> Self {
        Self {
            bytes: FIRST_BYTES,
            round: Round::default(),
            last_round: Round::default(),
            quickest: (LocalTime::default(), [Duration::MAX; 2]),
            latest: Duration::ZERO,
            jitter: Duration::ZERO,
            calm_rounds: CALM_ROUNDS,
            full_rounds: 0,
            cuts: 0,
            bytes_per_second: 0.0,
            losses: (0.0, 0.0),
        }
    }
}

impl Window {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// What the link carried in its last round.
    pub(super) fn bytes_per_second(&self) -> f64 {
        self.bytes_per_second
    }

    /// The share of datagrams that are lost at random.
    pub(super) fn loss(&self) -> f64 {
        let (lost, sent) = self.losses;
        (lost / sent.max(1.0)).clamp(0.0, HEAVY_LOSS)
    }

    /// Something had to wait for it. Only a window that is in the way grows.
    pub(super) fn note_limited(&mut self) {
        self.round.was_limited = true;
    }

    fn empty_round_trip(&self) -> Duration {
        let (_, [recent, older]) = self.quickest;
        recent.min(older)
    }

    fn shows_queue(&self, round_trip: Duration) -> bool {
        round_trip.saturating_sub(self.empty_round_trip()) > QUEUE + self.jitter
    }

    /// `heaviest` is the most bytes a second that any of the host's links carries.
    pub(super) fn handle_sample(&mut self, sample: &Sample, heaviest: f64, now: LocalTime) {
        let round_trip = now - sample.sent_at;
        if self.empty_round_trip() == Duration::MAX {
            (self.round.began, self.latest) = (sample.sent_at, round_trip);
        }
        let (since, [recent, older]) = &mut self.quickest;
        if now - *since >= QUICKEST_MEMORY {
            (*since, *older) = (now, mem::replace(recent, round_trip));
        }
        *recent = round_trip.min(*recent);

        let net = round_trip.saturating_sub(sample.slowness);
        let change = net.abs_diff(mem::replace(&mut self.latest, net));
        // One outage must not pass for jitter.
        self.jitter = (self.jitter * 15 + change.min(self.jitter * 2 + QUEUE)) / 16;

        let round = &mut self.round;
        round.quickest = Some(round.quickest.map_or(net, |quickest| quickest.min(net)));
        round.bytes += sample.bytes as f64;
        round.datagrams += f64::from(sample.datagrams);
        round.lost += f64::from(sample.lost);
        let is_over = sample.sent_at >= round.began && now - round.began >= SHORTEST_ROUND;

        let is_limited = round.was_limited || self.last_round.was_limited;
        if is_limited && self.full_rounds == 0 && !self.shows_queue(net) {
            let growth = sample.bytes * self.calm_rounds / CALM_ROUNDS;
            self.bytes = (self.bytes + growth).min(MOST_BYTES);
        }
        if is_over {
            self.end_round(heaviest, now);
        }
    }

    fn end_round(&mut self, heaviest: f64, now: LocalTime) {
        let next = Round {
            began: now,
            ..Round::default()
        };
        let round = mem::replace(&mut self.round, next);
        let arrived = 1.0 - (round.lost / round.datagrams.max(1.0)).clamp(0.0, 1.0);
        self.bytes_per_second = round.bytes * arrived / (now - round.began).as_secs_f64();

        let queue = round
            .quickest
            .filter(|&quickest| self.shows_queue(quickest));
        // One round of heavy loss is an outage.
        let is_heavy = |round: &Round| round.lost > round.most_random_losses();
        if queue.is_some() || is_heavy(&round) && is_heavy(&self.last_round) {
            self.full_rounds += 1;
            if self.full_rounds > SPARED_ROUNDS || self.bytes_per_second * 1.5 >= heaviest {
                self.cut(queue, now);
            }
        } else {
            (self.full_rounds, self.cuts) = (0, 0);
            self.calm_rounds = CALM_ROUNDS.min(self.calm_rounds + 1);
            let kept = (1.0 - round.datagrams / LOSS_MEMORY).max(0.0);
            let (lost, sent) = &mut self.losses;
            // The drops of a queue that has only just filled or emptied are not random.
            if !is_heavy(&round) || !round.was_limited {
                *lost = *lost * kept + round.lost.min(round.most_random_losses());
                *sent = *sent * kept + round.datagrams;
            }
        }
        self.last_round = round;
    }

    fn cut(&mut self, queue: Option<Duration>, now: LocalTime) {
        let span = self.empty_round_trip() + self.jitter + QUEUE / 2;
        let carried = (self.bytes_per_second * span.as_secs_f64()) as usize;
        self.bytes = carried.min(self.bytes * 9 / 10).max(LEAST_BYTES);
        (self.calm_rounds, self.cuts) = (0, self.cuts + 1);
        if let Some(round_trip) = queue.filter(|_| self.cuts >= FUTILE_CUTS) {
            (self.quickest, self.cuts) = ((now, [round_trip; 2]), 0);
        }
    }
}
