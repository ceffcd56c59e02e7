//! What the plugin keeps for one game, and where it waits between runs.

use bevy_ecs::{change_detection::Tick, entity::EntityHashMap, prelude::*};
use torchpass::{
    PlayerId,
    engine::{Runner, Start},
};

use super::{collect::Collector, store::Tables};
use crate::{
    components::{Mine, Owner, Placed, SyncId, Synced},
    hosting::Hosting,
    parcel::{Chute, Parcel},
    registry::Registry,
    removals::Removals,
    session::Session,
    synced_state::SyncedStates,
    templates::Templates,
};

/// Empty outside a game, and while the plugin is at work on the world.
#[derive(Resource, Default)]
pub(crate) struct BridgeSlot(pub(super) Option<Box<Bridge>>);

/// How this machine comes by its first entities.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    NewGame,
    SavedGame,
    AnotherHost,
}

pub(super) struct Bridge {
    pub(super) tables: Tables,
    pub(super) collector: Collector,
    pub(super) templates: Templates,
    pub(super) markers: Markers,
    /// Of the entities that await a delivery, those that have an owner.
    pub(super) owners: EntityHashMap<PlayerId>,
    /// Until the first run has settled. From then on it is always another host.
    pub(super) origin: Origin,
    /// Just before the last tick of another host's was applied.
    pub(super) before_last_tick: Tick,
    /// An outer run has yet to settle, and is running the state transitions.
    pub(super) is_settling: bool,
    pub(super) is_in_transition: bool,
    /// Entities have arrived since the last collection.
    pub(super) has_delivered: bool,
}

pub(super) struct Markers {
    pub(super) id: Chute<SyncId>,
    pub(super) synced: Chute<Synced>,
    pub(super) placed: Chute<Placed>,
    pub(super) owner: Chute<Owner>,
    pub(super) mine: Chute<Mine>,
}

impl Origin {
    pub(super) fn of(start: &Start) -> Self {
        match start {
            Start::Host => Self::NewGame,
            Start::HostSaved(_) => Self::SavedGame,
            _ => Self::AnotherHost,
        }
    }
}

impl Bridge {
    pub(super) fn new(world: &mut World, runner: &Runner, origin: Origin) -> Self {
        world.insert_resource(Removals::default());
        let (storages, templates) = world.resource_scope(|world, registry: Mut<Registry>| {
            (
                registry.new_storages(world),
                Templates::new(world, registry.components()),
            )
        });
        Self {
            tables: Tables::new(runner, storages),
            collector: Collector::new(world),
            templates,
            markers: Markers {
                id: Parcel::chute(world),
                synced: Parcel::chute(world),
                placed: Parcel::chute(world),
                owner: Parcel::chute(world),
                mine: Parcel::chute(world),
            },
            owners: EntityHashMap::new(),
            origin,
            before_last_tick: world.increment_change_tick(),
            is_settling: false,
            is_in_transition: false,
            has_delivered: false,
        }
    }

    /// Takes the bridge out of the world for `work`, if it is there.
    pub(super) fn scope<R>(
        world: &mut World,
        work: impl FnOnce(&mut World, &mut Self) -> R,
    ) -> Option<R> {
        let mut bridge = world.get_resource_mut::<BridgeSlot>()?.0.take()?;
        let result = work(world, &mut bridge);
        world.resource_mut::<BridgeSlot>().0 = Some(bridge);
        Some(result)
    }

    /// Clears the game out of the world.
    pub(super) fn dismantle(mut self, world: &mut World) {
        world.remove_resource::<Removals>();
        for entity in self.tables.entities.iter() {
            _ = world.try_despawn(entity);
        }
        self.tables.entities.despawn_parked(world);
        self.templates.clear(world);
        SyncedStates::reset(world);
        for (_, storage) in &mut self.tables.storages {
            storage.reset(world);
        }
    }
}

/// Tells the game whether it hosts: its run conditions as well as its `Session`.
pub(super) fn show_role(world: &mut World, is_host: bool) {
    world.resource_mut::<Session>().set_host(is_host);
    world.resource_mut::<Hosting>().0 = is_host;
}
