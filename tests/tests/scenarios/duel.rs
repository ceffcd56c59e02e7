//! A game on a line, with walking, shooting and things that drift, for the stories about how play feels.

use serde::{Deserialize, Serialize};
use torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

pub const SECOND: Duration = Duration::from_secs(1);
/// How far a pawn walks in a second, and a bullet flies.
pub const WALK: f32 = 6.0;
pub const FLIGHT: f32 = 30.0;
pub const STRIDE: f32 = WALK / 30.0;

#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]
pub struct Keys {
    pub walk: i8,
    /// Like a mouse, it may change in every frame.
    pub look: u32,
    #[latch]
    pub act: Option<Act>,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub enum Act {
    Tap,
    Shoot,
    Blink,
    Dash,
    /// Picks up every drone.
    Grab,
    /// Hits every drone that is seen near this place.
    Snipe(f32),
    Shout(String),
}

pub fn walk(walk: i8) -> Keys {
    Keys {
        walk,
        ..Keys::default()
    }
}

pub fn act(act: Act) -> Keys {
    Keys {
        act: Some(act),
        ..Keys::default()
    }
}

#[derive(Migratable, Default)]
pub struct Pawn {
    #[sync(predicted, smooth, precision = 0.05)]
    pub at: f32,
    #[sync(predicted, private, on_change = count_change)]
    pub taps: u32,
    /// It runs down by one in each step, with or without a key.
    #[sync(predicted)]
    pub stun: u32,
    /// The step writes it, though it is not predicted.
    #[sync]
    pub noise: u32,
    #[sync(hidden)]
    pub is_jammed: bool,
    #[sync]
    pub heard: Vec<(PlayerId, String)>,
    #[local]
    pub local: Local,
}

/// What one machine has been through.
#[derive(Default, Clone, Copy)]
pub struct Local {
    pub bangs: u32,
    pub replays: u32,
    pub changes: u32,
    pub echoes: u32,
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Bullet {
    #[sync(predicted, smooth)]
    pub at: f32,
    #[sync(predicted)]
    age: u32,
    #[sync]
    pub is_armed: bool,
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Drone {
    #[sync(smooth)]
    pub at: f32,
    #[sync]
    pub speed: f32,
    #[sync]
    pub wounds: u32,
    #[local]
    pub model: u32,
}

#[derive(Migratable, Default)]
pub struct Kite {
    #[sync(owner, smooth)]
    pub at: f32,
}

/// On a pawn, for a few steps.
#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Dash {
    #[sync(predicted)]
    steps_left: u32,
}

pub const BULLET_STEPS: u32 = 120;

#[torchpass::methods]
impl Pawn {
    #[torchpass(allow(TP014, reason = "the tests watch such writes be undone"))]
    #[input]
    fn drive(&mut self, cx: &mut Context, keys: &Keys, dt: Duration) {
        self.at += f32::from(keys.walk.signum()) * WALK * dt.as_secs_f32();
        self.stun = self.stun.saturating_sub(1);
        self.local.replays += u32::from(cx.is_replay());
        match &keys.act {
            None => {}
            Some(Act::Tap) => {
                self.taps += 1;
                self.noise += 1;
                self.local.bangs += u32::from(!cx.is_replay());
            }
            Some(Act::Shoot | Act::Dash | Act::Grab) if self.is_jammed => {}
            Some(Act::Dash) => drop(cx.insert(cx.this::<Self>(), Dash { steps_left: 3 })),
            Some(Act::Grab) => {
                for drone in Vec::from_iter(cx.iter::<Drone>().map(|(drone, _)| drone)) {
                    self.taps += u32::from(cx.despawn(drone));
                }
            }
            Some(Act::Shoot) => {
                // What only the host makes must not shift the bullet's id.
                if cx.is_host() {
                    let smoke = cx.spawn(Kite::default());
                    cx.despawn(smoke);
                }
                cx.spawn(Bullet {
                    at: self.at,
                    ..Bullet::default()
                });
            }
            Some(Act::Blink) => {
                self.at += 100.0;
                cx.teleport(cx.this::<Self>());
            }
            Some(Act::Snipe(aim)) => {
                let hit = cx
                    .iter_seen::<Drone>()
                    .filter(|(_, seen)| (seen.at - aim).abs() < 0.1);
                for drone in Vec::from_iter(hit.map(|(drone, _)| drone)) {
                    cx.with(drone, |drone, _| drone.wounds += 1);
                }
            }
            Some(Act::Shout(text)) => drop(cx.send(cx.this(), Self::hear(text.clone()))),
        }
    }

    #[rpc(all)]
    fn hear(&mut self, cx: &mut Context, text: String) {
        self.heard.push((cx.sender(), text));
        self.local.echoes += 1;
    }

    fn count_change(&mut self, _: &mut Context, _: u32) {
        self.local.changes += 1;
    }
}

#[torchpass::methods]
impl Bullet {
    #[input]
    fn fly(&mut self, cx: &mut Context, _: &Keys, dt: Duration) {
        self.at += FLIGHT * dt.as_secs_f32();
        self.age += 1;
        if self.age == BULLET_STEPS {
            cx.despawn(cx.this::<Self>());
        }
    }
}

#[torchpass::methods]
impl Dash {
    #[input]
    fn push(&mut self, cx: &mut Context, _: &Keys, _: Duration) {
        cx.with(cx.this::<Pawn>(), |pawn, _| pawn.at += 1.0);
        self.steps_left -= 1;
        if self.steps_left == 0 {
            cx.remove(cx.this::<Self>());
        }
    }
}

#[torchpass::check]
impl MigratableHooks for Dash {
    fn on_spawn(&mut self, cx: &mut Context) {
        bang(cx);
    }

    fn on_despawn(&mut self, cx: &mut Context) {
        bang(cx);
    }
}

fn bang(cx: &mut Context) {
    cx.with(cx.this::<Pawn>(), |pawn, cx| {
        pawn.local.bangs += u32::from(!cx.is_replay())
    });
}

#[torchpass::check]
impl MigratableHooks for Bullet {
    fn on_spawn(&mut self, cx: &mut Context) {
        self.is_armed |= cx.is_host();
    }
}

#[torchpass::check]
impl MigratableHooks for Drone {
    fn on_host_update(&mut self, _: &mut Context, dt: Duration) {
        self.at += self.speed * dt.as_secs_f32();
    }
}

pub fn game() -> Game {
    Game::new("duel", "1")
        .player::<Pawn>()
        .component::<Bullet>()
        .component::<Drone>()
        .component::<Kite>()
        .component::<Dash>()
}

pub fn far() -> Conditions {
    Conditions::default().latency(Duration::from_millis(60))
}

pub fn bad() -> Conditions {
    far().jitter(Duration::from_millis(20)).loss(0.03)
}

/// A host, its two heirs and one more player, who have been playing for a while.
pub fn duel(seed: u64, conditions: Conditions) -> (Cluster, [PlayerId; 4]) {
    let mut cluster = Cluster::new(seed, game);
    cluster.network().set_conditions(conditions);
    let players = cluster.start();
    cluster.run_for(2 * SECOND);
    (cluster, players)
}

pub fn pawn<R>(
    cluster: &mut Cluster,
    on: PlayerId,
    of: PlayerId,
    f: impl FnOnce(&mut Pawn) -> R,
) -> R {
    f(cluster.cx(on).get_mut(Ref::player(of)).unwrap())
}

/// What `look` finds in each of one player's frames.
pub fn film<T>(
    cluster: &mut Cluster,
    on: PlayerId,
    time: Duration,
    mut look: impl FnMut(&mut Context) -> T,
) -> Vec<T> {
    let mut frames = Vec::new();
    cluster.play_for(time, |cluster, player| {
        if player == on {
            frames.push(look(&mut cluster.cx(on)));
        }
    });
    frames
}

pub fn seen_pawn(cx: &Context, of: PlayerId) -> f32 {
    cx.seen(Ref::<Pawn>::player(of)).unwrap().at
}

pub fn moves(places: &[f32]) -> Vec<f32> {
    places.array_windows().map(|[from, to]| to - from).collect()
}

/// The share of frames in which something went at under half its speed, or over one and a half times.
pub fn unevenness(places: &[f32], per_frame: f32) -> f32 {
    let uneven = moves(places)
        .into_iter()
        .filter(|step| (step / per_frame - 1.0).abs() > 0.5);
    uneven.count() as f32 / places.len() as f32
}

pub fn corrections(cluster: &mut Cluster, player: PlayerId) -> u64 {
    cluster.session(player).stats().corrections
}

/// The host goes in one way or the other. No time passes.
pub fn unseat(cluster: &mut Cluster, host: PlayerId, is_crash: bool) {
    match is_crash {
        true => cluster.crash(host),
        false => cluster.session(host).hand_over(None).unwrap(),
    }
}
