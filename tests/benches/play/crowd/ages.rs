//! How old each unit in a player's view is, found by looking its position up in the host's last ticks.

use std::collections::{BTreeMap, HashMap, VecDeque};

use glam::Vec2;
use torchpass::prelude::*;

use super::game::{Pawn, SIGHT, Unit};

/// An older value is counted as this many ticks old.
const TICKS_KEPT: usize = 120;

/// One count for each unit in each frame, by whole milliseconds.
#[derive(Default)]
pub struct Ages {
    counts: BTreeMap<u128, u64>,
    frames: u64,
}

impl Ages {
    pub fn add(&mut self, other: Self) {
        other
            .counts
            .into_iter()
            .for_each(|(age, count)| *self.counts.entry(age).or_default() += count);
        self.frames += other.frames;
    }

    pub fn units_in_view(&self) -> f64 {
        self.counts.values().sum::<u64>() as f64 / self.frames as f64
    }

    pub fn millis(&self, percentile: u64) -> f64 {
        let mut left = (self.counts.values().sum::<u64>() * percentile).div_ceil(100);
        let found = self.counts.iter().find(|&(_, &count)| {
            left = left.saturating_sub(count);
            left == 0
        });
        found.map_or(f64::NAN, |(&age, _)| age as f64)
    }
}

#[derive(Default)]
pub struct Watch {
    units: Vec<Ref<Unit>>,
    numbers: HashMap<Ref<Unit>, usize>,
    /// Newest first: when each was made, and where its units were.
    ticks: VecDeque<(Duration, Vec<Vec2>)>,
    /// For each player, the units within its sight, and since when.
    due: BTreeMap<PlayerId, HashMap<usize, Duration>>,
    pub ages: Ages,
}

impl Watch {
    pub fn handle_tick(&mut self, host: &Context, now: Duration) {
        if self.units.is_empty() {
            self.units.extend(host.iter::<Unit>().map(|(unit, _)| unit));
            self.numbers.extend(self.units.iter().copied().zip(0..));
        }
        let positions = Vec::from_iter(
            self.units
                .iter()
                .map(|&it| host.get(it).expect("no unit dies").at),
        );
        for (pawn, &Pawn { at, .. }) in host.iter::<Pawn>() {
            let due = self
                .due
                .entry(host.owner(pawn).expect("a pawn is a player's"))
                .or_default();
            // A little inside, since the host goes by rounded positions.
            let near = (0..)
                .zip(&positions)
                .filter(|(_, it)| it.distance_squared(at) < (SIGHT - 0.02).powi(2));
            *due = near
                .map(|(unit, _)| (unit, due.get(&unit).copied().unwrap_or(now)))
                .collect();
        }
        self.ticks.truncate(TICKS_KEPT - 1);
        self.ticks.push_front((now, positions));
    }

    pub fn handle_frame(&mut self, client: &Context, now: Duration) {
        let held = client.iter::<Unit>().map(|(unit, value)| {
            let number = self.numbers[&unit];
            let made = self
                .ticks
                .iter()
                .find(|(_, positions)| positions[number].abs_diff_eq(value.at, 0.0051));
            made.or(self.ticks.back()).expect("the host has ticked").0
        });
        let missing = self.due[&client.me()]
            .iter()
            .filter(|&(&unit, _)| !client.exists(self.units[unit]));
        for made in held.chain(missing.map(|(_, &since)| since)) {
            *self
                .ages
                .counts
                .entry((now - made).as_millis())
                .or_default() += 1;
        }
        self.ages.frames += 1;
    }
}
