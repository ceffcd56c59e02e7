//! Runs the driver on Bevy's world.
//!
//! The driver needs the whole world, and an observer may need the session. So the two never run at
//! once, and each *run* of the driver has three parts:
//!
//! 1. `collect` tells the driver what the game's systems have done since the last run.
//! 2. The driver works on a `WorldStore`. Values change in place, but components are neither added
//!    nor removed, so no observer fires.
//! 3. `settle` does that adding and removing. Observers then see the session, and final values.

mod collect;
mod entities;
mod lifecycle;
mod queue;
mod settle;
mod storage;
mod store;

use bevy_ecs::prelude::*;
use torchpass::{Driver, Event as SessionEvent};

use self::store::{Bridge, WorldStore};
use crate::{Session, session::View};

pub use lifecycle::StartFailed;

pub(crate) use collect::note_removal;
pub(crate) use lifecycle::{leave_on_exit, receive, send};
pub(crate) use queue::{QueuedCommands, Start};
pub(crate) use storage::{ComponentStorage, ResourceStorage, Storage, Syncable};

/// Empty outside a game, and during a run of the driver.
#[derive(Resource, Default)]
struct BridgeSlot(Option<Box<Bridge>>);

pub(crate) fn prepare(world: &mut World) {
    world.init_resource::<BridgeSlot>();
    world.init_resource::<collect::Removals>();
    world.init_resource::<queue::QueuedCommandsCell>();
    world.add_observer(collect::note_unlinking);
}

/// Runs `work`, unless there is no session or the driver is already running.
pub(crate) fn with_driver<R>(
    world: &mut World,
    work: impl FnOnce(&mut Driver, &mut WorldStore<'_>) -> R,
) -> Option<R> {
    with_driver_and_events(world, |driver, store| (work(driver, store), Vec::new()))
}

/// The same, for work that makes events. They are triggered once the world has settled.
fn with_driver_and_events<R>(
    world: &mut World,
    work: impl FnOnce(&mut Driver, &mut WorldStore<'_>) -> (R, Vec<SessionEvent>),
) -> Option<R> {
    let mut bridge = world.get_resource_mut::<BridgeSlot>()?.0.take()?;
    bridge.refresh(world);
    let Some(mut driver) = world
        .get_resource_mut::<Session>()
        .map(|mut it| it.take_driver())
    else {
        world.resource_mut::<BridgeSlot>().0 = Some(bridge);
        return None;
    };

    #[cfg(feature = "asset")]
    let _assets = crate::asset::ServerLoan::new(world);
    let mut store = WorldStore {
        world,
        bridge: &mut bridge,
    };
    store.collect(&mut driver);
    let (result, events) = work(&mut driver, &mut store);
    let owners = store.owners_to_show(&mut driver, &events);
    let view = driver.context(&mut store).map(|cx| View::of(&cx));
    let me = driver.me();
    world.resource_mut::<Session>().return_driver(driver, view);

    bridge.settle(world, &owners, me);
    let mut commands = std::mem::take(&mut bridge.commands);
    world.resource_mut::<BridgeSlot>().0 = Some(bridge);
    commands.apply(world);
    for event in events {
        world.trigger(event);
        world.flush();
    }
    Some(result)
}
