use bevy::time::Stopwatch;
use serde::{Deserialize, Serialize};

use super::*;

#[derive(Resource, Deref, DerefMut)]
pub struct NextWave(Timer);

#[derive(Component)]
pub struct Fuse {
    lit: Stopwatch,
}

/// A game may give it to `sync_serde`.
#[derive(Component, Serialize, Deserialize)]
pub struct Cooldown {
    #[serde(skip)]
    left: Timer,
}

#[derive(Serialize, Deserialize)]
pub struct Buy;

pub fn keeps_things(
    mut count: Local<u32>, //~ TP010
    mut next: ResMut<NextWave>,
    mut bosses: Query<(&mut Boss, &mut Fuse)>,
    time: Res<Time>,
    real: Res<Time<Real>>,
) {
    *count += 1;
    *count %= 7;
    next.tick(time.delta()); //~ TP011
    for (mut boss, mut fuse) in &mut bosses {
        boss.roar.tick(time.delta()); //~ TP001
        fuse.lit.tick(time.delta()); //~ TP011
        boss.health = time.elapsed_secs(); //~ TP012
        boss.health += real.elapsed().as_secs_f32(); //~ TP012
        boss.update();
    }
}

pub fn keeps_what_survives(
    mut found: Local<Vec<f32>>,
    mut bosses: Query<(&mut Boss, &mut Cooldown)>,
    time: Res<Time>,
    shared: Res<Time<Shared>>,
) {
    found.clear();
    println!("{}", time.elapsed_secs());
    for (mut boss, mut cooldown) in &mut bosses {
        found.push(boss.health);
        boss.health = shared.elapsed_secs() + time.delta_secs() + boss.blink.elapsed_secs();
        boss.blink.tick(time.delta());
        cooldown.left.tick(time.delta());
    }
}

impl Boss {
    fn update(&mut self) {
        self.rage += 1; //~ TP001
    }
}

impl Fuse {
    fn update(&mut self) {
        self.lit.tick(Duration::ZERO);
    }
}

pub fn draws(mut frames: Local<u32>, mut boss: Single<&mut Boss>, fuses: Query<&mut Fuse>, time: Res<Time>) {
    *frames += 1;
    boss.rage = time.elapsed_secs() as u32;
    for mut fuse in fuses {
        fuse.update();
    }
}

pub fn in_a_variable(mut boss: Single<&mut Boss>) {
    boss.rage += 1; //~ TP001
}

pub fn in_a_set(mut boss: Single<&mut Boss>) {
    boss.rage += 1; //~ TP001
}

pub fn under_a_wrapper(mut boss: Single<&mut Boss>) {
    boss.rage += 1; //~ TP001
}

pub fn in_another_schedule(mut boss: Single<&mut Boss>) {
    boss.rage += 1;
}

pub fn on_both_sides(mut boss: Single<&mut Boss>) {
    boss.rage += 1;
}

pub fn when_alone(mut boss: Single<&mut Boss>) {
    boss.rage += 1;
}

pub fn heals(mut boss: Single<&mut Boss>) {
    boss.health += 1.0;
}

pub fn checks_for_itself(
    session: Res<Session>,
    mut frames: Local<u32>,
    mut turns: Local<u32>, //~ TP010
) {
    *frames += 1;
    if session.is_host() {
        *turns += 1;
    }
}

pub fn sells(mut buys: MessageReader<FromPlayer<Buy>>, mut boss: Single<&mut Boss>) {
    boss.rage = 0;
    buys.read().for_each(|_| boss.rage += 1); //~ TP001
    for _ in buys.read().filter(|_| true) {
        boss.rage += 1; //~ TP001
    }
}

pub fn greets(_: On<FromPlayer<Buy>>, mut boss: Single<&mut Boss>) {
    boss.rage = 0; //~ TP001
}
