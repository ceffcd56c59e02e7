//! Players who strafe and fire, among enemies who steer towards changing waypoints.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::Vec2;
use serde::{Deserialize, Serialize};
use torchpass::prelude::*;

const ENEMIES: usize = 300;
const ENEMY_SPEED: f32 = 4.0;
const ENEMY_RADIUS: f32 = 0.4;
/// In radians a second.
const TURNING: f32 = 2.0;
const FIELD: f32 = 50.0;
const PAWN_SPEED: f32 = 5.0;
const ROCKET_SPEED: f32 = 20.0;
const ROCKET_STEPS: u8 = 20;

pub fn game() -> Game {
    Game::new("shooter", "1")
        .system::<Range>()
        .player::<Pawn>()
        .component::<Enemy>()
        .component::<Rocket>()
}

#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]
pub struct Keys {
    pub strafe: i8,
    /// An enemy, and where it was drawn.
    #[latch]
    pub shoot: Option<(Ref<Enemy>, Vec2)>,
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Range {
    /// The time of the tick, in seconds, so that what is seen of it says how old the picture is.
    #[sync(smooth)]
    pub clock: f64,
}

#[derive(Migratable, Default)]
pub struct Enemy {
    #[sync(smooth, precision = 0.01)]
    pub at: Vec2,
    #[sync(hidden)]
    heading: f32,
    #[sync(hidden)]
    waypoint: Vec2,
}

#[derive(Migratable, Default)]
pub struct Pawn {
    #[sync(predicted, smooth, precision = 0.01)]
    pub at: Vec2,
    #[sync(predicted, private)]
    pub steps: u64,
    /// The steps that its own machine has taken, not counting replays.
    #[local]
    pub steps_taken: u64,
    #[sync]
    pub shots: u32,
    #[sync]
    pub hits: u32,
}

#[derive(Migratable, Default)]
pub struct Rocket {
    #[sync(predicted, smooth)]
    pub at: Vec2,
    #[sync]
    velocity: Vec2,
    #[sync(predicted)]
    age: u8,
}

fn anywhere(rng: &mut Rng) -> Vec2 {
    (Vec2::new(rng.f32(), rng.f32()) * 2.0 - 1.0) * FIELD
}

#[torchpass::check]
impl MigratableHooks for Range {
    fn on_session_start(&mut self, cx: &mut Context) {
        let rng = &mut Rng::with_seed(1);
        for _ in 0..ENEMIES {
            cx.spawn(Enemy {
                at: anywhere(rng),
                heading: rng.f32() * TAU,
                waypoint: anywhere(rng),
            });
        }
    }

    fn on_host_update(&mut self, cx: &mut Context, dt: Duration) {
        let (rng, dt) = (&mut Rng::with_seed(cx.tick().get()), dt.as_secs_f32());
        self.clock = cx.now().as_secs_f64();
        cx.each(|enemy: &mut Enemy, _| {
            if enemy.at.distance(enemy.waypoint) < ENEMY_SPEED {
                enemy.waypoint = anywhere(rng);
            }
            let turn =
                ((enemy.waypoint - enemy.at).to_angle() - enemy.heading + PI).rem_euclid(TAU) - PI;
            enemy.heading += turn.clamp(-TURNING * dt, TURNING * dt);
            enemy.at += Vec2::from_angle(enemy.heading) * ENEMY_SPEED * dt;
        });
    }
}

#[torchpass::methods]
impl Pawn {
    #[input]
    fn drive(&mut self, cx: &mut Context, keys: &Keys, dt: Duration) {
        self.at.x += f32::from(keys.strafe.signum()) * PAWN_SPEED * dt.as_secs_f32();
        self.steps += 1;
        self.steps_taken += u64::from(cx.sender() == cx.me() && !cx.is_replay());
        let Some((target, aim)) = keys.shoot else {
            return;
        };
        cx.spawn(Rocket {
            at: self.at,
            velocity: (aim - self.at).normalize_or(Vec2::Y) * ROCKET_SPEED,
            age: 0,
        });
        if cx.is_host() {
            self.shots += 1;
            self.hits += u32::from(
                cx.seen(target)
                    .is_some_and(|enemy| enemy.at.distance(aim) < ENEMY_RADIUS),
            );
        }
    }
}

#[torchpass::methods]
impl Rocket {
    #[input]
    fn fly(&mut self, cx: &mut Context, _: &Keys, dt: Duration) {
        self.at += self.velocity * dt.as_secs_f32();
        self.age += 1;
        if self.age == ROCKET_STEPS {
            cx.despawn(cx.this::<Self>());
        }
    }
}
