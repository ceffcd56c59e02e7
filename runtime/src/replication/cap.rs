//! Finds the rate of the host's uplink, from what all its links report together.
//!
//! Behind a queue, what arrives is what the uplink carries. The cap goes under that until the queue has
//! drained, comes back to it, and then feels for more.

use std::time::Duration;

use super::gauge::Tally;
use crate::ids::LocalTime;

/// Long enough to count what arrives.
const ROUND: Duration = Duration::from_millis(200);
/// A round waits this long at most to hear from a second link.
const LONGEST_ROUND: Duration = Duration::from_secs(1);
/// The share of what arrives that is sent while a queue drains, and once it has.
const DRAINING: f64 = 0.8;
const DRAINED: f64 = 0.9;
/// Parts are reported in order, so one that is lost can make a round look empty.
const STEEPEST_FALL: f64 = 0.5;
/// The cap is at least this share of what arrives with no queue, which may be a burst.
const PROVEN_SHARE: f64 = 0.5;
/// The cap grows by this share for each calm round so far.
const GROWTH: f64 = 0.01;
/// Growth slows once one link in this many is full, so that it ends short of an overflow.
const WARY_PART: usize = 5;
const LEAST_BYTES_PER_SECOND: f64 = 4000.0;
/// Below this, a round has so few packets that half of them may be late by chance.
const STEADY_BYTES_PER_SECOND: f64 = 100_000.0;
/// An uplink carries the same however little it is given. So a queue that stays while arrivals fall to this share is another's.
const FUTILE_SHARE: f64 = 0.45;
/// After cuts that were for nothing, the cap grows as if there had been this many calm rounds.
const RECOVERY_ROUNDS: u32 = 20;
/// What an uplink carries is the mean of this many rounds.
const MEASURED_ROUNDS: u32 = 3;
/// A queue that drops this much for each byte that arrives is overflowing.
const OVERFLOW: f64 = 0.1;
/// A cap that has held nothing back for this many rounds is lifted.
const IDLE_ROUNDS: u32 = 45;

#[derive(Default)]
pub(super) struct Cap {
    bytes_per_second: Option<f64>,
    round_began: LocalTime,
    /// In the last round, in bytes a second.
    arriving: f64,
    was_binding: bool,
    calm_rounds: u32,
    idle_rounds: u32,
    jam: Option<Jam>,
    retreat: Option<Retreat>,
}

/// Cuts that the cap has yet to make up. A delay that comes and goes makes many jams, each lower than the last.
struct Retreat {
    /// What arrived before them, in bytes a second.
    from: f64,
    cuts: u32,
}

/// Some rounds in a row in which most links were full.
#[derive(Default)]
struct Jam {
    /// Since it began, or last overflowed.
    rounds: u32,
    /// What the uplink carries, in bytes a second.
    carried: f64,
    /// The last round was calm. One such may be chance.
    has_eased: bool,
}

impl Jam {
    fn handle_round(&mut self, arriving: f64) {
        // Only a part of the first round was behind the queue.
        if self.rounds <= MEASURED_ROUNDS {
            self.carried += (arriving - self.carried) / f64::from(self.rounds.max(1));
        }
        (self.rounds, self.has_eased) = (self.rounds + 1, false);
    }
}

/// What a round showed of the cuts so far.
#[derive(PartialEq, Eq)]
pub(super) enum Cuts {
    Sound,
    /// The round trips are those of a longer route, or of another's queue.
    Futile,
}

impl Cap {
    pub(super) fn bytes_per_second(&self) -> Option<f64> {
        self.bytes_per_second
    }

    pub(super) fn is_jammed(&self) -> bool {
        self.jam.as_ref().is_some_and(|jam| !jam.has_eased)
    }

    /// Something had to wait for it.
    pub(super) fn note_binding(&mut self) {
        self.was_binding = true;
    }

    /// Takes what each link has shown in this round. If that ends it, their tallies are to start again.
    pub(super) fn end_round(
        &mut self,
        tallies: impl Iterator<Item = Tally> + Clone,
        now: LocalTime,
    ) -> Option<Cuts> {
        let length = now - self.round_began;
        (length >= ROUND).then_some(())?;
        let heard = tallies.clone().filter(Tally::is_heard).count();
        let full = tallies.clone().filter(Tally::is_full).count();
        let is_in_doubt = heard < 2 && (full > 0 || self.is_jammed());
        (!is_in_doubt || length >= LONGEST_ROUND).then_some(())?;
        self.round_began = now;
        let was_binding = std::mem::take(&mut self.was_binding);
        let arrived: f64 = tallies.clone().map(|it| it.arrived_bytes).sum();
        let (earlier, rate) = (self.arriving, arrived / length.as_secs_f64());
        self.arriving = rate.max(earlier * STEEPEST_FALL);
        if heard > 1 && 2 * full > heard {
            let drops = tallies.map(|it| it.dropped_bytes);
            let is_overflowing =
                drops.clone().sum::<f64>() - drops.fold(0.0, f64::max) > arrived * OVERFLOW;
            let falls_short = self.bytes_per_second > Some(STEADY_BYTES_PER_SECOND.max(2.0 * rate));
            // A longer route delivers all that it is given, and an outage is one link's. So the uplink itself has shrunk.
            if is_overflowing || falls_short {
                (self.jam, self.retreat) = (
                    None,
                    Some(Retreat {
                        from: rate,
                        cuts: 0,
                    }),
                );
            }
            return Some(self.cut(earlier));
        }
        if full > 1 && full * WARY_PART > heard {
            self.calm_rounds /= 2;
        }
        // Frames that cannot wait go over the cap, and may show it to be far too low.
        self.raise_to(rate * PROVEN_SHARE);
        self.jam.take_if(|jam| jam.has_eased);
        match &mut self.jam {
            Some(jam) => {
                jam.has_eased = true;
                let carried = jam.carried;
                self.raise_to(carried * DRAINED);
            }
            None => self.grow(was_binding),
        }
        Some(Cuts::Sound)
    }

    /// `earlier` is what arrived in the round before.
    fn cut(&mut self, earlier: f64) -> Cuts {
        let (arriving, before) = (self.arriving, self.bytes_per_second);
        self.jam.get_or_insert_default().handle_round(arriving);
        let cap = (arriving * DRAINING).max(LEAST_BYTES_PER_SECOND);
        self.bytes_per_second = Some(before.map_or(cap, |before| before.min(cap)));
        (self.calm_rounds, self.idle_rounds) = (0, 0);
        let Retreat { from, cuts } = self.retreat.get_or_insert(Retreat {
            from: arriving,
            cuts: 0,
        });
        *cuts = cuts.saturating_add(1);
        let from = *from;
        if *cuts <= MEASURED_ROUNDS
            || arriving.midpoint(earlier) > LEAST_BYTES_PER_SECOND.max(from * FUTILE_SHARE)
        {
            return Cuts::Sound;
        }
        (self.jam, self.retreat, self.calm_rounds) = (None, None, RECOVERY_ROUNDS);
        self.raise_to(from);
        Cuts::Futile
    }

    fn raise_to(&mut self, least: f64) {
        self.bytes_per_second = self.bytes_per_second.map(|cap| cap.max(least));
    }

    fn grow(&mut self, was_binding: bool) {
        if was_binding {
            (self.calm_rounds, self.idle_rounds) = (self.calm_rounds + 1, 0);
            let growth = (GROWTH * f64::from(self.calm_rounds)).min(1.0);
            self.bytes_per_second = self.bytes_per_second.map(|cap| cap * (1.0 + growth));
        } else {
            self.idle_rounds = self.idle_rounds.saturating_add(1);
            self.bytes_per_second
                .take_if(|_| self.idle_rounds >= IDLE_ROUNDS);
        }
        self.retreat
            .take_if(|it| self.bytes_per_second.is_none_or(|cap| cap >= it.from));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays a round in which this many bytes a second arrive, and no loss shows.
    fn round(cap: &mut Cap, rate: f64, is_full: bool) -> Option<Cuts> {
        let tally = Tally::of(rate * ROUND.as_secs_f64() / 2.0, is_full);
        cap.note_binding();
        cap.end_round([tally; 2].into_iter(), cap.round_began + ROUND)
    }

    #[test]
    fn an_uplink_that_shrinks_after_a_jam_is_not_taken_for_a_longer_route() {
        let mut cap = Cap::default();
        for (rate, is_full) in [(600e3, true), (400e3, false), (125e3, true)] {
            for _ in 0..5 {
                assert!(round(&mut cap, rate, is_full) == Some(Cuts::Sound));
            }
        }
        round(&mut cap, 100e3, false);
        assert!((100e3..150e3).contains(&cap.bytes_per_second().unwrap()));
    }

    #[test]
    fn a_delay_that_comes_and_goes_does_not_wear_the_cap_down() {
        let (mut cap, need) = (Cap::default(), 60e3);
        let is_undone = (0..40).any(|number| {
            let rate = cap.bytes_per_second().unwrap_or(need).min(need);
            round(&mut cap, rate, number % 4 < 2) == Some(Cuts::Futile)
        });
        assert!(is_undone && cap.bytes_per_second() >= Some(need * 0.99));
    }
}
