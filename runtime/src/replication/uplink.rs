//! The host's uplink, which all its links share.
//!
//! Windows alone cannot share it among many players: each lets a few packets through, and together
//! those overflow it. So while most links are full at once, their sum is capped just under what arrives.

use std::time::Duration;

use super::{
    gauge::{Load, Reading},
    piece::HEADER_BYTES,
};
use crate::{ids::LocalTime, membership::Settings};

/// About what a status takes.
const STATUS_BYTES: usize = 100 + HEADER_BYTES;
/// What went unused for longer would only make a burst.
const MAX_SAVED: Duration = Duration::from_millis(40);
const MAX_STEP: Duration = Duration::from_millis(100);

/// Long enough for the links to show what the last change did.
const ROUND: Duration = Duration::from_millis(300);
const CUT: f64 = 0.85;
/// The cap grows by this share for each calm round so far.
const GROWTH: f64 = 0.02;
/// After cuts that were for nothing, it grows as if there had been this many.
const RECOVERY_ROUNDS: u32 = 15;
const LEAST_BYTES_PER_SECOND: f64 = 4000.0;
/// A cap that has held nothing back for this many rounds is lifted.
const IDLE_ROUNDS: u32 = 30;

/// With views, a short uplink leaves each link so few frames that a round may last this long.
const LONGEST_ROUND: Duration = Duration::from_millis(900);
/// A lower cap is more likely a mistake than an uplink, and is not dwelt on.
const LEAST_PATIENT_CAP: f64 = 32_000.0;
/// A queue that drops this share is overflowing.
const OVERFLOW: f64 = 0.08;
const LARGE_BACKLOG: usize = 32 << 10;

/// Backups are sure of one part in this many.
const BACKUPS_PART: i64 = 4;

#[derive(Default)]
pub(super) struct Uplink {
    /// For frames, in bytes a second.
    cap: Option<f64>,
    next_round: LocalTime,
    changed_at: LocalTime,
    calm_rounds: u32,
    idle_rounds: u32,
    was_binding: bool,
    /// What arrived before the first of the cuts in a row.
    before_cuts: Option<f64>,
    /// In a game with views, the bytes of backups that the transport has been given and has yet to deliver.
    pub(super) backlog: Option<usize>,
}

impl Uplink {
    /// Whether most links were full at the last look.
    pub(super) fn is_full(&self) -> bool {
        self.before_cuts.is_some()
    }

    /// Takes each link's latest reading. Says whether cuts have failed to shorten the round trips,
    /// which must then be those of a longer route or of another's queue.
    pub(super) fn handle_readings(
        &mut self,
        readings: impl Iterator<Item = Reading> + Clone,
        now: LocalTime,
    ) -> bool {
        if now < self.next_round {
            return false;
        }
        let links = readings.clone().count();
        let most_are =
            |load| links > 1 && 2 * readings.clone().filter(|it| it.load >= load).count() > links;
        let is_full = most_are(Load::Full);
        if is_full == self.is_full() && self.awaits_news(readings.clone(), now) {
            self.next_round = now + ROUND;
            return false;
        }
        self.changed_at = now;
        let was_binding = std::mem::take(&mut self.was_binding);
        if is_full {
            let dropped = readings.clone().map(|it| it.dropped_share).sum::<f64>() / links as f64;
            let is_overflowing = self.backlog.is_some() && dropped > OVERFLOW;
            // What the transport still holds of a backup takes up the link, and is in no reading.
            let least_share =
                if self.backlog > Some(LARGE_BACKLOG) && !is_overflowing && self.is_full() {
                    1.0
                } else {
                    0.5
                };
            let arriving: f64 = readings.map(|it| it.bytes_per_second).sum();
            let cap = (self
                .cap
                .map_or(arriving, |cap| arriving.clamp(cap * least_share, cap))
                * CUT)
                .max(LEAST_BYTES_PER_SECOND);
            (self.cap, self.calm_rounds, self.idle_rounds) = (Some(cap), 0, 0);
            self.next_round = now + ROUND;
            // A longer route drops nothing, so the uplink itself has shrunk.
            if is_overflowing {
                self.before_cuts = None;
            }
            let before = *self.before_cuts.get_or_insert(arriving);
            let is_futile = cap <= LEAST_BYTES_PER_SECOND.max(before / 3.0);
            if is_futile {
                (self.calm_rounds, self.before_cuts) = (RECOVERY_ROUNDS, None);
            }
            return is_futile;
        }
        self.before_cuts = None;
        let Some(cap) = self.cap else {
            return false;
        };
        self.next_round = now + ROUND;
        self.idle_rounds = if was_binding { 0 } else { self.idle_rounds + 1 };
        self.calm_rounds += u32::from(was_binding);
        let growth = if was_binding {
            (GROWTH * f64::from(self.calm_rounds)).min(1.0)
        } else {
            0.0
        };
        self.cap = (self.idle_rounds < IDLE_ROUNDS).then_some(cap * (1.0 + growth));
        false
    }

    /// Whether most links have yet to show what the last change did.
    fn awaits_news(&self, readings: impl Iterator<Item = Reading> + Clone, now: LocalTime) -> bool {
        let is_news = |it: &Reading| it.began >= self.changed_at;
        self.backlog.is_some()
            && self.cap > Some(LEAST_PATIENT_CAP)
            && self.calm_rounds < RECOVERY_ROUNDS
            && now - self.changed_at < LONGEST_ROUND
            && 2 * readings.clone().filter(is_news).count() <= readings.count()
    }

    /// What frames may take, in bytes a second, by measurement and by `Config::uplink`.
    pub(super) fn allowance(&self, players: usize, settings: &Settings) -> Option<f64> {
        let given = settings.uplink.map(|whole| {
            let statuses = (players * STATUS_BYTES) as f64 / settings.heartbeat().as_secs_f64();
            (whole as f64 - statuses).max(whole as f64 / 4.0)
        });
        self.cap.into_iter().chain(given).reduce(f64::min)
    }

    /// Adds what the allowance comes to in `elapsed` to the credits. Backups are sure of a part, and have what the players'
    /// frames leave. They come in order of need, so that a successor's is served first.
    pub(super) fn share_out<'a>(
        &mut self,
        allowance: f64,
        elapsed: Duration,
        players: &mut [&'a mut i64],
        backups: &mut [Vec<&'a mut i64>],
    ) {
        let over = |time: Duration| (allowance * time.as_secs_f64()).ceil() as i64;
        let whole = over(elapsed.min(MAX_STEP));
        let most = whole.max(over(MAX_SAVED) / players.len().max(1) as i64);
        self.was_binding |= players
            .iter()
            .chain(backups.iter().flatten())
            .any(|credit| **credit <= 0);
        let mut serve_backups = |bytes| {
            backups
                .iter_mut()
                .fold(bytes, |left, credits| share_equally(left, most, credits))
        };
        let reserved = whole / BACKUPS_PART;
        let left = whole - reserved + serve_backups(reserved);
        serve_backups(share_equally(left, most, players));
    }
}

/// Fills none beyond `most`, and what one has no use for goes to the rest. Returns what is left over.
fn share_equally(mut left: i64, most: i64, credits: &mut [&mut i64]) -> i64 {
    let players = credits.len();
    // The fullest first, since they leave the most for the rest.
    credits.sort_by(|a, b| b.cmp(a));
    for (served, credit) in credits.iter_mut().enumerate() {
        let share = (left / (players - served) as i64)
            .min(most.saturating_sub(**credit))
            .max(0);
        **credit += share;
        left -= share;
    }
    left
}
