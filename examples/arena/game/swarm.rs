//! The units, which fly over the walls and chase one another, by dice that only the host sees.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use torchpass::prelude::*;

use super::{
    Pawn,
    level::{Cell, HEIGHT, Tile, WIDTH},
};

pub const STEPS_PER_CELL: i16 = 256;
const STEPS_PER_SECOND: f32 = 640.0;
/// About this many units are angry at a time, however many there are.
const ANGRY_UNITS: usize = 10;

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Swarm {
    /// Players cannot read it to predict the units, yet the next host rolls on from it.
    #[sync(hidden)]
    seed: u64,
}

#[derive(Migratable, Default, Hash)]
pub struct Unit {
    #[sync(location)]
    pub at: Point,
    /// A reference means the same unit on every machine, and under every host.
    #[sync]
    pub target: Option<Ref<Unit>>,
    /// Where it wanders when it has no target.
    #[sync]
    pub waypoint: Point,
    #[sync]
    pub loses_interest: TimeUntil,
    #[sync]
    pub is_angry: bool,
}

/// A place on the map, in fractions of a cell.
#[derive(Clone, Copy, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Point {
    x: i16,
    y: i16,
}

#[torchpass::check]
impl MigratableHooks for Swarm {
    fn on_host_update(&mut self, cx: &mut Context, dt: Duration) {
        let mut dice = Rng::with_seed(self.seed);
        let units: Vec<Ref<Unit>> = cx.iter().map(|(unit, _)| unit).collect();
        let stride = STEPS_PER_SECOND * dt.as_secs_f32();
        let mut dangers = Vec::new();
        cx.each::<Unit>(|unit, cx| {
            let target = unit.target.and_then(|target| cx.get(target));
            let goal = target.map_or(unit.waypoint, |target| target.at);
            unit.at = unit.at.toward(goal, stride);
            if unit.at == goal || unit.loses_interest.is_due(cx.now()) {
                unit.change_its_mind(cx, &units, &mut dice);
            }
            if unit.is_angry {
                dangers.push(unit.at.cell());
            }
        });
        self.seed = dice.get_seed();
        sting(cx, &dangers);
    }

    fn on_became_host(&mut self, cx: &mut Context, _previous: PlayerId) {
        // Hidden fields reset if the host and all its heirs go at once.
        if cx.last_migration().is_some_and(|m| m.hidden_state_lost) {
            self.seed = fastrand::u64(..);
        }
    }
}

#[torchpass::methods]
impl Swarm {
    pub fn release(&mut self, cx: &mut Context, units: u32) {
        let mut dice = Rng::new();
        for _ in 0..units {
            cx.spawn(Unit {
                at: Point::random(&mut dice),
                ..Unit::default()
            });
        }
        self.seed = dice.get_seed();
    }
}

#[torchpass::methods]
impl Unit {
    fn change_its_mind(&mut self, cx: &Context, units: &[Ref<Unit>], dice: &mut Rng) {
        let other = units[dice.usize(..units.len())];
        // Never itself: it is lent out while it moves, so `cx.get` could not reach it.
        self.target = (dice.u8(..3) == 0 && other != cx.this()).then_some(other);
        self.waypoint = Point::random(dice);
        self.loses_interest = TimeUntil::after(cx.now(), Duration::from_secs(dice.u64(4..20)));
        self.is_angry = dice.usize(..units.len()) < ANGRY_UNITS;
    }
}

/// Sends home, with an empty bag, each player who stands on one of these cells.
#[torchpass::check(host)]
fn sting(cx: &mut Context, dangers: &[Cell]) {
    let players: Vec<PlayerId> = cx.players().map(|player| player.id()).collect();
    for player in players {
        cx.with(Ref::<Pawn>::player(player), |pawn, cx| {
            if dangers.contains(&pawn.at) && pawn.at.tile() != Tile::Home {
                Pawn::empty_bag(cx);
                pawn.at = Cell::default();
                pawn.stings += 1;
            }
        });
    }
}

impl Point {
    pub fn middle_of(cell: Cell) -> Self {
        // A pawn's cell is whatever its player says.
        let steps = |cells: i16| {
            cells
                .saturating_mul(STEPS_PER_CELL)
                .saturating_add(STEPS_PER_CELL / 2)
        };
        Self {
            x: steps(cell.x),
            y: steps(cell.y),
        }
    }

    pub fn cell(self) -> Cell {
        Cell {
            x: self.x / STEPS_PER_CELL,
            y: self.y / STEPS_PER_CELL,
        }
    }

    #[cfg(target_family = "wasm")]
    pub fn in_cells(self) -> (f64, f64) {
        let cells = |steps: i16| f64::from(steps) / f64::from(STEPS_PER_CELL);
        (cells(self.x), cells(self.y))
    }

    fn random(dice: &mut Rng) -> Self {
        Self {
            x: dice.i16(0..WIDTH * STEPS_PER_CELL),
            y: dice.i16(0..HEIGHT * STEPS_PER_CELL),
        }
    }

    fn toward(self, goal: Self, stride: f32) -> Self {
        let (right, down) = (f32::from(goal.x - self.x), f32::from(goal.y - self.y));
        let distance = (right * right + down * down).sqrt();
        if distance <= stride {
            return goal;
        }
        Self {
            x: self.x + (right * stride / distance) as i16,
            y: self.y + (down * stride / distance) as i16,
        }
    }
}
