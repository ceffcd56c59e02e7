//! The plugin's systems: they start a game, step it twice a frame, and end it.

use bevy_app::AppExit;
use bevy_ecs::prelude::*;
use torchpass::{__private::Store, Config, Driver, Event as SessionEvent, Phase, StartError};

use super::{
    BridgeSlot,
    queue::{QueuedCommands, Start},
    store::{Bridge, Newcomers},
    with_driver, with_driver_and_events,
};
use crate::{Session, registry::Registry, state};

/// Triggered when a game could not be hosted or a join could not begin, such as for a port in use.
///
/// A join that begins and then fails ends in [`SessionEvent::Ended`](crate::SessionEvent::Ended).
#[derive(Event, Debug)]
#[non_exhaustive]
pub struct StartFailed {
    /// Why.
    pub error: StartError,
}

pub(crate) fn receive(world: &mut World, newcomers: &mut Newcomers) {
    start_if_asked(world);
    step(world, Driver::drive_in);
    // A level that was loaded in answer to an event replaces its placeholders before any system runs.
    if newcomers.iter(world).next().is_some() {
        with_driver(world, |_, _| ());
    }
    state::follow(world, phase(world));
}

pub(crate) fn send(world: &mut World) {
    step(world, Driver::drive_out);
}

pub(crate) fn leave_on_exit(world: &mut World) {
    if world
        .get_resource::<Messages<AppExit>>()
        .is_some_and(|exits| !exits.is_empty())
    {
        step(world, Driver::finish);
    }
}

fn phase(world: &World) -> Phase {
    let session = world.get_resource::<Session>();
    session.map_or(Phase::Ended, |session| session.ask(Driver::phase))
}

fn step(world: &mut World, drive: fn(&mut Driver, &mut dyn Store) -> Vec<SessionEvent>) {
    let mut calls = QueuedCommands::of(world).take_calls();
    with_driver_and_events(world, |driver, store| {
        if let Some(mut cx) = driver.context(store) {
            calls.drain(..).for_each(|call| call(&mut cx));
        }
        ((), drive(driver, store))
    });
    if !calls.is_empty() {
        tracing::warn!(
            count = calls.len(),
            "session commands were dropped: this player is in no game"
        );
    }
    if phase(world) == Phase::Ended {
        end(world);
    }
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
        step(world, Driver::finish);
        return;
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
    let saved = match &how {
        Start::HostSaved(snapshot) => Some(snapshot),
        _ => None,
    };
    let driver = Driver::new(&world.resource::<Registry>().game(), config, saved)?;
    let storages =
        world.resource_scope(|world, registry: Mut<Registry>| registry.new_storages(world));
    let bridge = Bridge::new(world, &driver, storages);
    world.resource_mut::<BridgeSlot>().0 = Some(Box::new(bridge));
    world.insert_resource(Session::new(driver));
    let started = with_driver(world, |driver, store| {
        match how {
            Start::Host => driver.start_hosting(store),
            Start::HostSaved(snapshot) => driver.start_hosting_saved(&snapshot, store)?,
            Start::Join(ticket) => driver.start_joining(&ticket)?,
            Start::JoinRoom(code) => driver.start_joining_room(&code)?,
        }
        Ok(())
    });
    started.unwrap_or(Ok(()))
}
