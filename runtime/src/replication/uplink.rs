//! Shares out an uplink whose size the game has set.

use std::time::Duration;

use super::piece::HEADER_BYTES;
use crate::membership::Settings;

/// About what a status takes.
const STATUS_BYTES: usize = 100 + HEADER_BYTES;
/// What went unused for longer would only make a burst.
const MAX_SAVED: Duration = Duration::from_millis(100);

/// Adds what the uplink carries in `elapsed` to the players' credits. Each gets an equal share, and
/// what one has no use for goes to the rest.
pub(super) fn share_out(
    bytes_per_second: u64,
    elapsed: Duration,
    credits: &mut [&mut i64],
    settings: &Settings,
) {
    let (whole, players) = (bytes_per_second as f64, credits.len());
    let statuses = (players * STATUS_BYTES) as f64 / settings.heartbeat().as_secs_f64();
    let over =
        |time: Duration| ((whole - statuses).max(whole / 2.0) * time.as_secs_f64()).ceil() as i64;
    let mut left = over(elapsed.min(MAX_SAVED));
    let most = left.max(over(MAX_SAVED) / players.max(1) as i64);
    // The fullest first, since they leave the most for the rest.
    credits.sort_by(|a, b| b.cmp(a));
    for (served, credit) in credits.iter_mut().enumerate() {
        let share = (left / (players - served) as i64)
            .min(most.saturating_sub(**credit))
            .max(0);
        **credit += share;
        left -= share;
    }
}
