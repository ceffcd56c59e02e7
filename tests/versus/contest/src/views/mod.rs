//! The host's tick when each client is sent only the units near a point.

mod ours;
mod round;
mod sight;
mod theirs;

use crate::rig::{Party, PlainUnit};
use ours::Ours;
use round::Totals;
use sight::{Sight, UNITS_IN_VIEW};
use theirs::Theirs;

/// The least that `view_tick` may be.
pub const TARGET: f64 = 5.0;

/// A library whose clients can each be given a view.
trait Viewing {
    fn party(&mut self) -> &mut dyn Party;
    /// One for each client, once the units are spawned.
    fn set_views(&mut self, sights: &[Sight]);
    /// Works out who sees the units that have moved, if the library leaves that to the game.
    fn survey(&mut self, moved: &[usize], units: &[PlainUnit]);
    /// Panics unless each heir has a recent copy of the whole world.
    fn check_backups(&self);
}

const SIDES: [fn() -> Box<dyn Viewing>; 3] = [
    || Box::new(Ours::by_default()),
    || Box::new(Ours::without_heirs()),
    || Box::new(Theirs::new()),
];

/// Prints the figures, and returns replicon's tick over ours. Both have one component for a unit.
///
/// Ours holds the heirs' backups and working out who sees what. Replicon's holds neither.
pub fn run(size: usize, rounds: usize) -> f64 {
    let mut totals = [Totals::default(); SIDES.len()];
    // In turns, as in the main contest.
    for number in 0..rounds {
        for turn in 0..SIDES.len() {
            let index = (number + turn) % SIDES.len();
            totals[index] += round::play(&mut *SIDES[index](), size, number as u64);
        }
    }
    let [ours, no_heirs, theirs] = totals.map(Totals::update_micros);
    let [.., surveyed] = totals.map(|it| it.update_micros() + it.survey_micros());

    println!("{size} units, about {UNITS_IN_VIEW} in each view, means of {rounds} rounds");
    for (name, micros) in [
        ("torchpass", ours),
        ("torchpass, with no heirs", no_heirs),
        ("replicon, per unit", theirs),
        ("replicon, with the game's survey", surveyed),
    ] {
        println!("{name:34}{micros:>10.1} µs");
    }
    println!("note: {:.2} times as fast", theirs / ours);
    println!("note: {:.2} with the game's survey", surveyed / ours);
    println!("note: {:.2} with no heirs\n", theirs / no_heirs);
    theirs / ours
}
