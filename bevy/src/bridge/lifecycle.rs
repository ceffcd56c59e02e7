//! The plugin's systems: they start a game, step it three times a frame, and end it.

use bevy_ecs::{prelude::*, world::CommandQueue};
use bevy_time::Time;
use torchpass::{
    Config, Event as SessionEvent, Phase, StartError,
    engine::{Runner, Start, Store},
};

use super::{
    open_tick::OpenTick,
    quitting::{is_exiting, leave_if_quitting},
    run::{Reading, run},
    slot::{Bridge, BridgeSlot, Origin, show_role},
    steps::run_steps,
};
use crate::{
    hosting::{HostSystems, Hosting},
    queue::QueuedCommands,
    registry::Registry,
    session::Session,
    state,
    time::Shared,
    views::{ActiveViewers, mark_unseen},
};

/// Triggered when a game could not be hosted or a join could not begin, such as for a port in use.
///
/// A join that begins and then fails ends in [`SessionEvent::Ended`](crate::SessionEvent::Ended).
#[derive(Event, Debug)]
#[non_exhaustive]
pub struct StartFailed {
    /// Why.
    pub error: StartError,
}

pub(crate) fn receive(world: &mut World) {
    start_if_asked(world);
    Bridge::scope(world, |world, bridge| {
        bridge.tables.additions.begin_frame(world)
    });
    step(world, Reading::Structure, Runner::receive);
    // Before any system runs, a level that was loaded in answer to an event replaces its stand-ins.
    let has_news =
        |world: &mut World, it: &mut Bridge| it.has_delivered || it.collector.has_newcomers(world);
    if Bridge::scope(world, has_news) == Some(true) {
        run(world, Reading::Structure, |_, _, _| ());
    }
    state::follow(world, phase(world));
    let session = world
        .get_resource::<Session>()
        .filter(|it| it.host().is_some());
    let clock = session.map(|it| (it.now().as_duration(), it.is_paused()));
    Shared::follow(&mut world.resource_mut::<Time<Shared>>(), clock);
}

pub(crate) fn begin_transition(world: &mut World) {
    Bridge::scope(world, |_, bridge| bridge.is_in_transition = true);
    // A new host's systems start here, where none of the main loop's schedules is running.
    let is_host = world.get_resource().is_some_and(Session::is_host);
    if is_host && !world.resource::<Hosting>().0 {
        HostSystems::rebuild(world);
        show_role(world, true);
    }
}

pub(crate) fn end_transition(world: &mut World) {
    leave_if_quitting(world);
    // The game has quit in this transition, so whatever else that did was its teardown.
    if world
        .get_resource::<Session>()
        .is_some_and(|it| it.ask(|it| it.is_leaving()) && !it.has_withdrawn())
    {
        run(world, Reading::Structure, |_, _, _| ());
    }
    Bridge::scope(world, |_, bridge| bridge.is_in_transition = false);
}

pub(crate) fn simulate(world: &mut World) {
    run_steps(world);
    let is_host = world
        .get_resource::<Session>()
        .is_some_and(|it| it.ask(|it| it.is_host()));
    if !is_host && !QueuedCommands::of(world).has_calls() {
        return;
    }
    let is_between_fixed_steps = OpenTick::is_between_fixed_steps(world);
    let mut has_queued = false;
    step(world, Reading::Structure, |runner, store| {
        // The host may quit before the next fixed step, and then they must not have run.
        if is_between_fixed_steps && runner.has_calls_waiting() && !runner.is_leaving() {
            return Vec::new();
        }
        let events = runner.simulate(store);
        runner.flush(store);
        has_queued = has_commands(store);
        events
    });
    if has_queued && is_host {
        OpenTick::note_commands(world);
    }
}

pub(crate) fn send(world: &mut World) {
    let (mut is_held, may_chain) = OpenTick::must_wait(world);
    let mut has_ticked = false;
    step(world, Reading::Outgoing, |runner, store| {
        // In every frame, since the next may tear the world down.
        runner.flush(store);
        // The host's own calls run ahead of its despawns, and there may be no other tick.
        is_held |= may_chain && runner.phase() == Phase::HandingOver && has_commands(store);
        is_held &= !runner.is_leaving();
        let events = runner.send(store, is_held);
        let mut latest = events.iter().rev();
        has_ticked = latest.any(|it| matches!(it, SessionEvent::Ticked { .. }));
        events
    });
    OpenTick::end_frame(world, is_held);
    if world.contains_resource::<ActiveViewers>() {
        _ = world.run_system_cached_with(mark_unseen, has_ticked);
    }
}

pub(crate) fn leave_on_exit(world: &mut World) {
    if is_exiting(world) {
        finish(world);
    }
}

fn has_commands(store: &mut dyn Store) -> bool {
    let commands = store
        .engine()
        .and_then(|it| it.downcast_mut::<CommandQueue>());
    commands.is_some_and(|commands| !commands.is_empty())
}

fn phase(world: &World) -> Phase {
    let session = world.get_resource::<Session>();
    session.map_or(Phase::Ended, |session| session.ask(|it| it.phase()))
}

fn step(
    world: &mut World,
    reading: Reading,
    drive: impl FnOnce(&mut Runner, &mut dyn Store) -> Vec<SessionEvent>,
) {
    let is_in_game = world.get_resource().is_some_and(Session::is_in_game);
    if !is_in_game && let count @ 1.. = QueuedCommands::of(world).take_calls().len() {
        tracing::warn!(
            count,
            "session commands were dropped: this player is in no game"
        );
    }
    run(world, reading, |runner, store, events| {
        *events = drive(runner, store)
    });
    if phase(world) == Phase::Ended {
        end(world);
    }
}

fn finish(world: &mut World) {
    if let Some(mut session) = world.get_resource_mut::<Session>() {
        session.leave();
    }
    step(world, Reading::Everything, Runner::finish);
}

fn end(world: &mut World) {
    if let Some(bridge) = world.resource_mut::<BridgeSlot>().0.take() {
        bridge.dismantle(world);
    }
    // Until then, systems and observers may still ask for the session.
    if state::is_offline(world) {
        world.remove_resource::<Session>();
    }
}

fn start_if_asked(world: &mut World) {
    if !QueuedCommands::of(world).has_start() {
        return;
    }
    if phase(world) != Phase::Ended || !state::is_offline(world) {
        // A frame in no game lets the states, and what is scoped to them, see the last one end.
        return finish(world);
    }
    end(world);
    let Some((how, config)) = QueuedCommands::of(world).take_start() else {
        return;
    };
    if let Err(error) = start(world, how, config) {
        tracing::error!("the game could not start: {error}");
        end(world);
        world.trigger(StartFailed { error });
        world.flush();
    }
}

fn start(world: &mut World, how: Start, config: Config) -> Result<(), StartError> {
    let origin = Origin::of(&how);
    let runner = Runner::new(&world.resource::<Registry>().game(), config, how)?;
    let bridge = Bridge::new(world, &runner, origin);
    world.resource_mut::<BridgeSlot>().0 = Some(Box::new(bridge));
    world.insert_resource(Session::new(runner));
    run(world, Reading::Structure, |runner, store, _| {
        runner.start(store)
    })
    .unwrap_or(Ok(()))
}
