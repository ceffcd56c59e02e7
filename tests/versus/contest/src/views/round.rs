//! Plays the workload once with views, and checks what each client holds.

use std::{ops::AddAssign, time::Duration};

use fastrand::Rng;

use super::{Sight, Viewing};
use crate::{
    contest::CLIENTS,
    rig::{Party, PlainUnit, Workload, micros, tick, timed},
};

const HANDSHAKE_TICKS: usize = 30;
/// Time for the heirs to get their first backups.
const WARM_UP_TICKS: usize = 60;
/// A whole number of the intervals between backups, which are 10 ticks.
const TIMED_TICKS: usize = 120;

/// Sums over ticks. A median would leave out those that make a backup.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    ticks: usize,
    update: Duration,
    survey: Duration,
}

impl Totals {
    /// The library's mean tick on the host.
    pub fn update_micros(self) -> f64 {
        micros(self.update) / self.ticks as f64
    }

    /// The same of the game's own working out who sees what.
    pub fn survey_micros(self) -> f64 {
        micros(self.survey) / self.ticks as f64
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.ticks += other.ticks;
        self.update += other.update;
        self.survey += other.survey;
    }
}

pub fn play(side: &mut dyn Viewing, size: usize, seed: u64) -> Totals {
    let mut workload = Workload::new(size, seed);
    let mut rng = Rng::with_seed(!seed);
    let mut sights = [(); CLIENTS].map(|()| Sight::somewhere(&workload.units, &mut rng));

    // They join an empty world, so that none is ever sent more than its view.
    (0..CLIENTS).for_each(|_| side.party().add_client());
    for _ in 0..HANDSHAKE_TICKS {
        tick(side.party());
    }
    side.party().spawn(&workload.units);
    side.set_views(&sights);
    // Before anything moves, so that what starts at a view's edge has been seen there.
    tick(side.party());

    play_ticks(side, &mut workload, &mut sights, WARM_UP_TICKS);
    play_ticks(side, &mut workload, &mut sights, TIMED_TICKS)
}

fn play_ticks(
    side: &mut dyn Viewing,
    workload: &mut Workload,
    sights: &mut [Sight],
    ticks: usize,
) -> Totals {
    let mut totals = Totals::default();
    for _ in 0..ticks {
        let changes = workload.tick();
        for sight in &mut *sights {
            for &index in &changes.moved {
                sight.handle_move(index, workload.units[index].pos);
            }
        }
        side.party().play(&changes);
        totals += Totals {
            ticks: 1,
            survey: timed(|| side.survey(&changes.moved, &workload.units)),
            update: tick(side.party()).host,
        };
    }
    // With no tick to spare: a library that put work off would fail here.
    check(side.party(), sights, &workload.units);
    side.check_backups();
    totals
}

fn check(party: &mut dyn Party, sights: &[Sight], units: &[PlainUnit]) {
    let is_whole = party.units(None) == units;
    assert!(is_whole, "the host differs from the workload");
    for (client, sight) in sights.iter().enumerate() {
        let (held, view) = (party.units(Some(client)), sight.part_of(units));
        assert!(
            held == view,
            "the {} units of client {client} are not the {} in its view",
            held.len(),
            view.len()
        );
    }
}
