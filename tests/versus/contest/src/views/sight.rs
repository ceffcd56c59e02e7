//! Which units one client should hold, by a rule that both libraries are given.

use std::f64::consts::PI;

use fastrand::Rng;

use crate::rig::{EXTENT, PlainUnit, UNSEEN};

pub const UNITS_IN_VIEW: usize = 200;
/// What has come into view stays until it is this much further out, as `View::around` promises.
const MARGIN: f64 = 1.1;

#[derive(Clone)]
pub struct Sight {
    pub center: [f32; 3],
    pub radius: f64,
    is_seen: Vec<bool>,
}

impl Sight {
    /// A sphere that lies inside the world, and is as large as holds about [`UNITS_IN_VIEW`].
    pub fn somewhere(units: &[PlainUnit], rng: &mut Rng) -> Self {
        let volume = (2.0 * EXTENT).powi(3) * UNITS_IN_VIEW as f64 / units.len() as f64;
        let radius = (volume * 3.0 / (4.0 * PI)).cbrt();
        let room = (EXTENT - radius).max(0.0);
        let mut sight = Self {
            center: [(); 3].map(|()| ((rng.f64() * 2.0 - 1.0) * room) as f32),
            radius,
            is_seen: vec![false; units.len()],
        };
        for (index, unit) in units.iter().enumerate() {
            sight.handle_move(index, unit.pos);
        }
        sight
    }

    pub fn sees(&self, index: usize) -> bool {
        self.is_seen[index]
    }

    /// Says whether the unit has thereby come or gone.
    pub fn handle_move(&mut self, index: usize, pos: [f32; 3]) -> bool {
        let was_seen = self.is_seen[index];
        let reach = self.radius * if was_seen { MARGIN } else { 1.0 };
        let [x, y, z] = [0, 1, 2].map(|axis| f64::from(pos[axis]) - f64::from(self.center[axis]));
        self.is_seen[index] = x * x + y * y + z * z <= reach * reach;
        self.is_seen[index] != was_seen
    }

    /// The world as this client should report it.
    pub fn part_of(&self, units: &[PlainUnit]) -> Vec<PlainUnit> {
        let seen = units.iter().enumerate().filter(|(it, _)| self.sees(*it));
        let known = |target| if self.sees(target) { target } else { UNSEEN };
        seen.map(|(_, unit)| PlainUnit {
            target: unit.target.map(known),
            ..unit.clone()
        })
        .collect()
    }
}
