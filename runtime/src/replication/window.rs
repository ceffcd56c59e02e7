//! How many bytes may be on their way to one player.
//!
//! The window grows while it is in the way, and falls to what the link carries when that is full. A
//! host's links share its uplink, so of those that see one queue the heaviest yields.

use std::{mem, time::Duration};

use super::gauge::{Gauge, Load, Reading, Sample, Tally};
use crate::ids::LocalTime;

const FIRST_BYTES: usize = 64 << 10;
const LEAST_BYTES: usize = 2400;
const MOST_BYTES: usize = 4 << 20;
/// A new host's first frames are larger than the last host's, and receipts wait for an update.
const HEADROOM: f64 = 2.0;
/// One for the first receipt, and two in which a link that has the rate carries the window.
const TRIAL_ROUND_TRIPS: u32 = 3;

/// Growth quickens with each calm round, and after this many the window doubles in each.
const CALM_ROUNDS: usize = 16;
const MUCH_HEAVIER: f64 = 1.3;
/// How long a full link waits for a much heavier one to see the queue, before it takes that for its own.
const SPARED_ROUNDS: u32 = 2;
/// A delay that outlasts this many cuts, and half of the rate, is a longer route or another's queue.
const FUTILE_CUTS: u32 = 3;

/// The rates, in bytes a second, of those of a host's links that decide which of them yields.
#[derive(Clone, Copy, Default)]
pub(super) struct Neighbours {
    heaviest: f64,
    heaviest_queued: f64,
    lightest_full: Option<f64>,
    is_uplink_full: bool,
}

impl Neighbours {
    pub(super) fn new(is_uplink_full: bool) -> Self {
        Self {
            is_uplink_full,
            ..Self::default()
        }
    }

    pub(super) fn with(self, window: &Window) -> Self {
        let (load, rate) = (window.load, window.bytes_per_second);
        let full = (load == Load::Full).then_some(rate);
        Self {
            heaviest: self.heaviest.max(rate),
            heaviest_queued: self
                .heaviest_queued
                .max(if load > Load::Clear { rate } else { 0.0 }),
            lightest_full: self.lightest_full.into_iter().chain(full).reduce(f64::min),
            ..self
        }
    }
}

pub(super) struct Window {
    bytes: usize,
    /// Set while it is large on a guess, which the link has until then to bear out.
    trial_ends: Option<LocalTime>,
    gauge: Gauge,
    /// In the last round.
    load: Load,
    /// Smoothed over a few rounds.
    bytes_per_second: f64,
    /// In this round and the last: whether anything waited for the window, and the most in flight.
    was_limited: [bool; 2],
    most_in_flight: [usize; 2],
    calm_rounds: usize,
    /// For how many rounds in a row it has seen a queue that no heavier link did.
    lonely_rounds: u32,
    /// How many cuts there have been in a row, and the rate before the first.
    cuts: Option<(u32, f64)>,
}

impl Default for Window {
    fn default() -> Self {
        Self {
            bytes: FIRST_BYTES,
            trial_ends: None,
            gauge: Gauge::default(),
            load: Load::Clear,
            bytes_per_second: 0.0,
            was_limited: [false; 2],
            most_in_flight: [0; 2],
            calm_rounds: CALM_ROUNDS,
            lonely_rounds: 0,
            cuts: None,
        }
    }
}

impl Window {
    /// For a link that is expected to carry this rate from the start.
    pub(super) fn carrying(bytes_per_second: f64, round_trip: Duration, now: LocalTime) -> Self {
        let in_flight = bytes_per_second * round_trip.as_secs_f64() * HEADROOM;
        let bytes = (in_flight as usize).clamp(FIRST_BYTES, MOST_BYTES);
        Self {
            bytes,
            trial_ends: (bytes > FIRST_BYTES).then(|| now + round_trip * TRIAL_ROUND_TRIPS),
            ..Self::default()
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn is_on_trial(&self) -> bool {
        self.trial_ends.is_some()
    }

    /// When the trial is over, the guess falls to what the link has `carried` in it.
    pub(super) fn review_trial(&mut self, carried: usize, now: LocalTime) {
        if self.trial_ends.take_if(|ends| now >= *ends).is_some() {
            self.bytes = self.bytes.min(carried.max(FIRST_BYTES));
        }
    }

    pub(super) fn feared_loss(&self) -> f64 {
        self.gauge.feared_loss()
    }

    pub(super) fn loss(&self) -> f64 {
        self.gauge.loss()
    }

    pub(super) fn note_resent(&mut self) {
        self.gauge.note_resent();
    }

    pub(super) fn tally(&self) -> Tally {
        self.gauge.tally
    }

    pub(super) fn clear_tally(&mut self) {
        self.gauge.tally = Tally::default();
    }

    pub(super) fn note_parts_arrived(&mut self, bytes: usize) {
        self.gauge.tally.arrived_bytes += bytes as f64;
    }

    /// The queue was not this host's to empty, so the cuts were for nothing.
    pub(super) fn start_afresh(&mut self, now: LocalTime) {
        self.gauge.forget_quickest(now);
        (self.calm_rounds, self.cuts, self.load) = (CALM_ROUNDS, None, Load::Clear);
    }

    /// Something had to wait for it.
    pub(super) fn note_limited(&mut self) {
        self.was_limited[0] = true;
    }

    pub(super) fn note_in_flight(&mut self, bytes: usize) {
        self.most_in_flight[0] = self.most_in_flight[0].max(bytes);
    }

    /// `may_grow` unless the transport is not keeping up with what it has been given.
    pub(super) fn handle_sample(
        &mut self,
        sample: &Sample,
        may_grow: bool,
        neighbours: Neighbours,
        now: LocalTime,
    ) {
        let reading = self.gauge.handle_sample(sample, now);
        if may_grow && self.was_limited.contains(&true) && !self.gauge.is_latest_queued() {
            let growth = sample.bytes * self.calm_rounds / CALM_ROUNDS;
            self.bytes = (self.bytes + growth).min(MOST_BYTES);
        }
        if let Some(reading) = reading {
            self.end_round(reading, neighbours, now);
        }
    }

    fn end_round(&mut self, reading: Reading, neighbours: Neighbours, now: LocalTime) {
        let rate = self.bytes_per_second;
        let is_lighter = |other: f64| other > rate * MUCH_HEAVIER;
        let is_crowded_out = is_lighter(neighbours.heaviest_queued);
        let is_lonely = reading.load == Load::Full && !is_crowded_out;
        self.lonely_rounds = if is_lonely { self.lonely_rounds + 1 } else { 0 };
        let must_yield = match reading.load {
            Load::Clear => false,
            Load::Queued => {
                neighbours
                    .lightest_full
                    .is_some_and(|light| rate > light * MUCH_HEAVIER)
                    && !is_crowded_out
            }
            Load::Full => {
                is_lonely
                    && (!is_lighter(neighbours.heaviest) || self.lonely_rounds > SPARED_ROUNDS)
            }
        };
        self.load = reading.load;
        self.bytes_per_second = (2.0 * rate + reading.bytes_per_second) / 3.0;
        if must_yield {
            let in_flight = self
                .most_in_flight
                .into_iter()
                .fold(0, usize::max)
                .min(self.bytes);
            let fitting = in_flight as f64 * reading.fitting_share.clamp(0.2, 0.9);
            (self.bytes, self.calm_rounds) = (LEAST_BYTES.max(fitting as usize), 0);
        } else if reading.load == Load::Full && is_crowded_out && self.was_limited[0] {
            // It takes its share from those who yield.
            self.bytes += self.bytes / 8;
        } else if reading.load < Load::Full {
            self.calm_rounds = CALM_ROUNDS.min(self.calm_rounds + 1);
        }
        if reading.load < Load::Full {
            self.cuts = None;
        } else if must_yield {
            let (cuts, first_rate) = self.cuts.get_or_insert((0, rate));
            *cuts += 1;
            let has_given_way =
                reading.bytes_per_second <= *first_rate / 2.0 || self.bytes == LEAST_BYTES;
            if *cuts > FUTILE_CUTS && has_given_way && !neighbours.is_uplink_full {
                self.start_afresh(now);
            }
        }
        self.was_limited[1] = mem::take(&mut self.was_limited[0]);
        self.most_in_flight[1] = mem::take(&mut self.most_in_flight[0]);
    }
}
