//! The plugin's systems: they start a game, step it twice a frame, and end it.

use std::sync::{Mutex, PoisonError};

use bevy_app::AppExit;
use bevy_ecs::prelude::*;
use torchpass::{
    __private::Store, Config, Context, Driver, Event as SessionEvent, Phase, Snapshot, StartError,
    Ticket, lobby::RoomCode,
};

use super::{Berth, collect::Newcomers, store::Bridge, visit, visit_with_events};
use crate::{Session, StartFailed, registry::Registry, state};

pub(crate) enum Start {
    Host,
    HostSaved(Snapshot),
    Join(Ticket),
    JoinRoom(RoomCode),
}

type QueuedCall = Box<dyn FnOnce(&mut Context<'_>) + Send>;

/// What commands have asked for since the last step. Running them together costs one visit.
#[derive(Default)]
pub(crate) struct Orders {
    calls: Vec<QueuedCall>,
    next_game: Option<NextGame>,
}

struct NextGame {
    start: Start,
    config: Config,
    calls: Vec<QueuedCall>,
}

#[derive(Resource, Default)]
pub(super) struct Mailbox(Mutex<Orders>);

impl Orders {
    pub(crate) fn of(world: &mut World) -> &mut Self {
        let mailbox = world.get_resource_mut::<Mailbox>();
        let mailbox = mailbox
            .expect("the app has no `TorchpassPlugin`: add it")
            .into_inner();
        mailbox.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn start(&mut self, start: Start, config: Config) {
        self.next_game = Some(NextGame {
            start,
            config,
            calls: Vec::new(),
        });
    }

    /// A call that follows a start is for that game.
    pub(crate) fn call(&mut self, call: QueuedCall) {
        self.next_game
            .as_mut()
            .map_or(&mut self.calls, |next| &mut next.calls)
            .push(call);
    }
}

pub(crate) fn receive(world: &mut World, newcomers: &mut Newcomers) {
    start_if_asked(world);
    step(world, Driver::drive_in);
    // A level that was loaded in answer to an event replaces its stand-ins before any system runs.
    if newcomers.iter(world).next().is_some() {
        visit(world, |_, _| ());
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
    let mut calls = std::mem::take(&mut Orders::of(world).calls);
    visit_with_events(world, |driver, store| {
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
    if let Some(bridge) = world.resource_mut::<Berth>().0.take() {
        bridge.dismantle(world);
    }
    // Until then, systems and observers may still ask for the session.
    if state::is_offline(world) {
        world.remove_resource::<Session>();
    }
}

fn start_if_asked(world: &mut World) {
    if Orders::of(world).next_game.is_none() {
        return;
    }
    if phase(world) != Phase::Ended || !state::is_offline(world) {
        // A frame in no game lets the states, and what is scoped to them, see the last one end.
        step(world, Driver::finish);
        return;
    }
    end(world);
    let orders = Orders::of(world);
    let Some(next) = orders.next_game.take() else {
        return;
    };
    orders.calls = next.calls;
    if let Err(error) = start(world, next.start, next.config) {
        tracing::error!("the game could not start: {error}");
        end(world);
        world.trigger(StartFailed { error });
        world.flush();
    }
}

fn start(world: &mut World, how: Start, config: Config) -> Result<(), StartError> {
    let driver = Driver::new(&world.resource::<Registry>().game(), config)?;
    let shelves =
        world.resource_scope(|world, registry: Mut<Registry>| registry.new_shelves(world));
    let bridge = Bridge::new(world, &driver, shelves);
    world.resource_mut::<Berth>().0 = Some(Box::new(bridge));
    world.insert_resource(Session::new(driver));
    let started = visit(world, |driver, store| {
        match how {
            Start::Host => driver.start_hosting(store),
            Start::HostSaved(snapshot) => driver.start_hosting_saved(&snapshot, store)?,
            Start::Join(ticket) => driver.start_joining(&ticket),
            Start::JoinRoom(code) => driver.start_joining_room(&code)?,
        }
        Ok(())
    });
    started.unwrap_or(Ok(()))
}
