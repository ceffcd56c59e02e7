//! Shares out the host's uplink.
//!
//! Windows alone cannot share it among many players: each lets a few packets through, and together
//! those overflow it. So their sum has a [`Cap`], and each link is given credit for its part of that.

use std::time::Duration;

use super::{
    cap::{Cap, Cuts},
    client::ClientState,
    piece::HEADER_BYTES,
    turn::Channel,
};
use crate::{
    ids::{LocalTime, PlayerId},
    membership::{Delivery, Settings},
};

/// About what a status takes.
const STATUS_BYTES: usize = 100 + HEADER_BYTES;
/// What went unused for longer would only make a burst.
const MAX_SAVED: Duration = Duration::from_millis(40);
const MAX_STEP: Duration = Duration::from_millis(100);
/// Backups are sure of one part in this many.
const BACKUPS_PART: i64 = 4;

#[derive(Default)]
pub(super) struct Uplink {
    cap: Cap,
}

impl Uplink {
    /// Whether most links were full at the last look.
    pub(super) fn is_full(&self) -> bool {
        self.cap.is_jammed()
    }

    /// Takes in what the links have shown.
    pub(super) fn measure(&mut self, links: &mut [(Channel, &mut ClientState)], now: LocalTime) {
        let tallies = links.iter().map(|(_, it)| it.outlet.window().tally());
        let Some(cuts) = self.cap.end_round(tallies, now) else {
            return;
        };
        for window in links.iter_mut().map(|(_, it)| it.outlet.window_mut()) {
            window.clear_tally();
            if cuts == Cuts::Futile {
                window.start_afresh(now);
            }
        }
    }

    /// What frames may take, in bytes a second, by measurement and by `Config::uplink`.
    fn allowance(&self, players: usize, settings: &Settings) -> Option<f64> {
        let given = settings.uplink.map(|whole| {
            let statuses = (players * STATUS_BYTES) as f64 / settings.heartbeat().as_secs_f64();
            (whole as f64 - statuses).max(whole as f64 / 4.0)
        });
        (self.cap.bytes_per_second().into_iter().chain(given)).reduce(f64::min)
    }

    /// Adds what the allowance comes to in `elapsed` to the links' credits. Backups are sure of a part, and have what the
    /// players' frames leave. That of a handover's `successor` is served first.
    pub(super) fn share_out(
        &mut self,
        links: &mut [(Channel, &mut ClientState)],
        successor: Option<PlayerId>,
        elapsed: Duration,
        settings: &Settings,
    ) {
        let is_frames = |channel: &Channel| matches!(channel, Channel::Frames(_));
        let players = links
            .iter()
            .filter(|(channel, _)| is_frames(channel))
            .count();
        let Some(allowance) = self.allowance(players, settings) else {
            return links.iter_mut().for_each(|(_, it)| it.outlet.credit = None);
        };
        let (mut frames, mut backups) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (place, (channel, client)) in links.iter_mut().enumerate() {
            let (credits, first) = match *channel {
                // They start out of step, or every player's packet would leave at once.
                Channel::Frames(_) => (
                    &mut frames,
                    Delivery::MAX_UNRELIABLE_BYTES * place / players,
                ),
                Channel::Backups(heir) => (&mut backups[usize::from(Some(heir) != successor)], 0),
            };
            let credit = client.outlet.credit.get_or_insert(-(first as i64));
            credits.extend(client.is_subscribed.then_some(credit));
        }
        if frames
            .iter()
            .chain(backups.iter().flatten())
            .any(|credit| **credit <= 0)
        {
            self.cap.note_binding();
        }
        let over = |time: Duration| (allowance * time.as_secs_f64()).ceil() as i64;
        let whole = over(elapsed.min(MAX_STEP));
        let most = whole.max(over(MAX_SAVED) / frames.len().max(1) as i64);
        let mut serve_backups = |bytes| {
            backups
                .iter_mut()
                .fold(bytes, |left, credits| share_equally(left, most, credits))
        };
        let reserved = whole / BACKUPS_PART;
        let left = whole - reserved + serve_backups(reserved);
        serve_backups(share_equally(left, most, &mut frames));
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
