//! A Bevy game with no lint attributes.

mod conditions;
mod locals;
mod screen;
mod steps;
mod timers;
mod systems;

use std::time::Duration;

use bevy::{prelude::*, time::common_conditions::on_timer};
use bevy_torchpass::prelude::*;

use systems::*;

#[derive(Component, Migratable, Default)]
pub struct Boss {
    #[sync]
    health: f32,
    #[sync(predicted)]
    stride: f32,
    rage: u32,
    roar: Timer,
    #[local]
    blink: Timer,
}

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
enum Phase {
    Rules,
    Ai,
    Drawing,
}

pub struct SwarmPlugin;

impl Plugin for SwarmPlugin {
    fn build(&self, app: &mut App) {
        let later = (in_a_variable, on_both_sides).chain();
        app.configure_sets(Update, (Phase::Rules.run_if(is_host), Phase::Ai.in_set(Phase::Rules)))
            .configure_sets(Update, Phase::Drawing.after(Phase::Rules))
            .add_systems(Update, (keeps_things, keeps_what_survives).run_if(is_host))
            .add_systems(Update, later.run_if(in_state(InGame).and_then(is_host)))
            .add_systems(Update, in_a_set.in_set(Phase::Ai))
            .add_systems(FixedUpdate, in_another_schedule.in_set(Phase::Rules))
            .add_systems(Update, (draws.after(keeps_things), on_both_sides).in_set(Phase::Drawing))
            .add_systems(Update, under_a_wrapper.run_if(conditions::leads))
            .add_systems(Update, when_alone.run_if(is_host.or_else(conditions::is_alone)))
            .add_systems(Update, (checks_for_itself, sells))
            .add_observer(greets)
            .add_systems(Update, (timers::ticks_every_way, timers::ticks_what_is_synced, timers::delays).run_if(is_host))
            .add_systems(Update, conditions::host_only((locals::buffers, locals::aliased)))
            .add_systems(Update, locals::shared)
            .add_plugins(screen::plugin)
            .sync_as(|_: &timers::Converted, _: &mut Boss| {}, |_, _| timers::Converted::default())
            .add_systems(InputStep, steps::heal.run_if(conditions::host_in(InGame)))
            .add_systems(InputStep, steps::bleed.run_if(conditions::offline_or_host))
            .add_systems(Update, heals.run_if(is_host).run_if(on_timer(Duration::from_secs(9)))) //~ TP011
            .add_systems(Update, heals.run_if(is_host.and_then(run_once))) //~ TP010
            .add_systems(Update, draws.run_if(on_timer(Duration::from_secs(9))))
            .add_systems(Update, (|mut boss: Single<&mut Boss>| boss.rage = 0).run_if(is_host)) //~ TP001
            .add_systems(InputStep, (steps::walk, steps::fall, steps::hurt.run_if(is_host)));
    }
}
