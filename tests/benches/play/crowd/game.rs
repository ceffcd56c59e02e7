//! Players who wander among a great many units, who steer towards changing waypoints.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::Vec2;
use serde::{Deserialize, Serialize};
use torchpass::prelude::*;

pub const SIGHT: f32 = 30.0;
/// It puts about 200 in a view, with those in its margin.
const AREA_PER_UNIT: f32 = 15.0;
const UNIT_SPEED: f32 = 4.0;
/// In radians a second.
const TURNING: f32 = 2.0;
/// How far away a waypoint may be, along each axis.
const ROAMING: f32 = 50.0;
const PAWN_SPEED: f32 = 5.0;
/// Players start this near the middle, so that their views stay inside the smallest world.
const START: f32 = 110.0;

pub fn game() -> Game {
    Game::new("crowd", "1")
        .system::<Plain>()
        .component::<Unit>()
        .component::<Pawn>()
}

#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]
pub struct Keys {
    pub walk: Vec2,
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Plain {
    #[sync]
    half_width: f32,
    /// The tick from which this machine went on, if it has taken over.
    #[local]
    pub resumed_from: Option<u64>,
}

#[derive(Migratable, Default)]
pub struct Unit {
    #[sync(location, smooth, precision = 0.01)]
    pub at: Vec2,
    #[sync(hidden, precision = 0.01)]
    heading: f32,
    #[sync(hidden)]
    waypoint: Vec2,
}

#[derive(Migratable, Default)]
pub struct Pawn {
    #[sync(location, predicted, smooth, precision = 0.01)]
    pub at: Vec2,
    /// The tick, in a field that could wait for bandwidth if it were another player's.
    #[sync(smooth, private)]
    pub tick: f32,
}

fn within(reach: f32, rng: &mut Rng) -> Vec2 {
    (Vec2::new(rng.f32(), rng.f32()) * 2.0 - 1.0) * reach
}

pub fn populate(units: usize, rng: &mut Rng, cx: &mut Context) {
    let half_width = (units as f32 * AREA_PER_UNIT).sqrt() / 2.0;
    cx.with(Ref::system(), |plain: &mut Plain, _| {
        plain.half_width = half_width
    });
    for _ in 0..units {
        let at = within(half_width, rng);
        cx.spawn(Unit {
            at,
            heading: rng.f32() * TAU,
            waypoint: next_waypoint(at, half_width, rng),
        });
    }
}

/// One beyond an edge is mirrored back, which keeps the crowd even.
fn next_waypoint(at: Vec2, half_width: f32, rng: &mut Rng) -> Vec2 {
    let (point, edge) = (at + within(ROAMING, rng), Vec2::splat(half_width));
    2.0 * point.clamp(-edge, edge) - point
}

#[torchpass::check]
impl MigratableHooks for Plain {
    fn on_player_joined(&mut self, cx: &mut Context, player: PlayerId) {
        let rng = &mut Rng::with_seed(cx.players().count() as u64);
        let pawn = cx.spawn(Pawn {
            at: within(START, rng),
            tick: 0.0,
        });
        cx.set_owner(pawn, Some(player), Orphan::Despawn);
        cx.set_view(player, View::around(pawn, SIGHT));
    }

    fn on_after_restore(&mut self, cx: &mut Context) {
        self.resumed_from = Some(cx.tick().get());
    }

    fn on_host_update(&mut self, cx: &mut Context, dt: Duration) {
        let (tick, dt) = (cx.tick().get() + 1, dt.as_secs_f32());
        let rng = &mut Rng::with_seed(tick);
        cx.each(|pawn: &mut Pawn, _| pawn.tick = tick as f32);
        cx.each(|unit: &mut Unit, _| {
            if unit.at.distance(unit.waypoint) < UNIT_SPEED {
                unit.waypoint = next_waypoint(unit.at, self.half_width, rng);
            }
            let turn =
                ((unit.waypoint - unit.at).to_angle() - unit.heading + PI).rem_euclid(TAU) - PI;
            unit.heading += turn.clamp(-TURNING * dt, TURNING * dt);
            unit.at += Vec2::from_angle(unit.heading) * UNIT_SPEED * dt;
        });
    }
}

#[torchpass::methods]
impl Pawn {
    #[input]
    fn walk(&mut self, _: &mut Context, keys: &Keys, dt: Duration) {
        self.at += keys.walk.clamp_length_max(1.0) * PAWN_SPEED * dt.as_secs_f32();
    }
}
