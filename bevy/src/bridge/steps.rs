//! Runs the game's systems for each step that the session opens.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_time::Time;
use torchpass::engine::{Runner, Step};

use super::run::{Reading, run};
use crate::{
    input::{InputStep, Stepping},
    registry::Registry,
    session::Session,
    time::Shared,
};

pub(super) fn run_steps(world: &mut World) {
    if !world
        .get_resource::<Session>()
        .is_some_and(|it| it.ask(Runner::may_step))
    {
        return;
    }
    loop {
        // Each run collects what the last step's systems did, before it closes that step.
        let step = run(world, Reading::Structure, |runner, store, _| {
            runner.begin_step(store).cloned()
        })
        .flatten();
        if let Some(mut session) = world.get_resource_mut::<Session>() {
            session.set_replay(step.as_ref().is_some_and(|step| step.is_replay));
        }
        let Some(step) = step else { return };
        run_systems(world, &step);
    }
}

fn run_systems(world: &mut World, step: &Step) {
    let (session, inputs) = (
        world.resource::<Session>(),
        world.resource::<Registry>().inputs().to_vec(),
    );
    if inputs.is_empty() {
        return;
    }
    let entities = Vec::from_iter(
        step.objects
            .iter()
            .filter_map(|&object| session.entity(object)),
    );
    for insert in Vec::from_iter(inputs.iter().filter_map(|it| session.ask(it.read))) {
        insert(world);
    }
    for &entity in &entities {
        _ = world
            .get_entity_mut(entity)
            .map(|mut it| _ = it.insert(Stepping));
    }

    let times = (
        set_delta::<()>(world, step.dt),
        set_delta::<Shared>(world, step.dt),
    );
    world.run_schedule(InputStep);
    put_back(world, times.0);
    put_back(world, times.1);

    for entity in entities {
        _ = world
            .get_entity_mut(entity)
            .map(|mut it| _ = it.remove::<Stepping>());
    }
    inputs.iter().for_each(|it| (it.remove)(world));
}

/// Returns the clock as it was.
fn set_delta<C: Copy + Default + Send + Sync + 'static>(
    world: &mut World,
    dt: Duration,
) -> Option<Time<C>> {
    let mut time = world.get_resource_mut::<Time<C>>()?;
    let before = *time;
    time.advance_by(dt);
    Some(before)
}

fn put_back<C: Default + Send + Sync + 'static>(world: &mut World, time: Option<Time<C>>) {
    if let Some(time) = time {
        *world.resource_mut() = time;
    }
}
