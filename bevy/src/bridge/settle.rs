//! The last part of a run: the world takes the shape that the session gave the store.
//!
//! Every step here may set off observers, which may despawn anything.

use std::mem::take;

use bevy_ecs::{change_detection::Tick, entity::EntityHashSet, prelude::*};
use bevy_state::state::StateTransition;
use torchpass::{ObjectId, Phase, PlayerId};

use super::slot::{Bridge, Origin, show_role};
use crate::{
    components::{LeftView, Mine, OutOfView, Owner, SyncId, Synced},
    hosting::Backlog,
    parcel::Parcel,
    parking::{park, unpark},
    removals::Removals,
    session::Session,
    state,
    storage::Stage,
    synced_state::SyncedStates,
};

/// Where a run has left the session.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub(super) me: PlayerId,
    pub(super) phase: Phase,
    pub(super) is_host: bool,
    /// Names this visit to the level, if anything is placed.
    pub(super) visit: Option<ObjectId>,
}

/// The entities that are no longer objects.
#[derive(Default)]
struct Departures {
    /// Of those below, the ones that have not died.
    left_view: Vec<Entity>,
    to_park: Vec<Entity>,
    to_despawn: Vec<(ObjectId, Entity)>,
}

impl Departures {
    /// Each step is done for all before the next, since a parent takes its children with it.
    fn carry_out(self, world: &mut World) {
        for entity in self.left_view {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert_if_new(OutOfView);
            }
            if let Some(mut messages) = world.get_resource_mut::<Messages<LeftView>>() {
                messages.write(LeftView { entity });
            }
        }
        for entity in self.to_park {
            park(world, entity);
        }
        for (object, entity) in self.to_despawn {
            Bridge::scope(world, |world, bridge| {
                bridge.templates.keep_the_rest(world, object, entity)
            });
            Removals::despawn_unseen(world, entity);
        }
    }
}

pub(super) fn settle(world: &mut World, outcome: Outcome) {
    let has_withdrawn = |world: &World| world.resource::<Session>().has_withdrawn();
    if !outcome.is_host {
        show_role(world, false);
    }
    let begin = |world: &mut World, bridge: &mut Bridge| {
        if has_withdrawn(world) || std::mem::replace(&mut bridge.is_settling, true) {
            return None;
        }
        for (_, storage) in &mut bridge.tables.storages {
            storage.settle_resource(world);
        }
        Some((bridge.origin, bridge.is_in_transition))
    };
    let Some((origin, is_in_transition)) = Bridge::scope(world, begin).flatten() else {
        return;
    };
    if !is_in_transition {
        enter_states(world, outcome, origin);
    }
    let rest = Bridge::scope(world, |world, bridge| {
        (bridge.is_settling, bridge.origin) = (false, Origin::AnotherHost);
        let gone = (!has_withdrawn(world)).then(|| bridge.reshape(world, outcome));
        (take(&mut bridge.tables.commands), gone.unwrap_or_default())
    });
    let Some((mut commands, departures)) = rest else {
        return;
    };
    // Before the despawns, so that an event can still be about an entity that goes in its tick.
    commands.apply(world);
    departures.carry_out(world);
}

/// Runs Bevy's state transitions now if the session calls for any, so that what a game loads on
/// entering a state is there for the entities that come with it.
fn enter_states(world: &mut World, outcome: Outcome, origin: Origin) {
    let is_entering = state::follow(world, outcome.phase);
    if is_entering {
        show_role(world, outcome.is_host && origin != Origin::AnotherHost);
        _ = world.try_run_schedule(StateTransition);
    }
    // The host that made the save has done what a host does on entering its states.
    if origin == Origin::SavedGame {
        show_role(world, false);
    }
    let session = world.resource::<Session>();
    let follows = !session.is_host() && !session.has_withdrawn() && session.host().is_some();
    let follow = |world: &mut World, bridge: &mut Bridge| {
        SyncedStates::follow(world, &mut bridge.tables.warnings)
    };
    if follows && Bridge::scope(world, follow) == Some(true) || is_entering {
        _ = world.try_run_schedule(StateTransition);
    }
}

impl Bridge {
    /// Adds and removes components. Returns the entities that are to go.
    fn reshape(&mut self, world: &mut World, outcome: Outcome) -> Departures {
        let mut dying = self.unlink_empty();
        let doomed = EntityHashSet::from_iter(dying.iter().map(|&(_, entity)| entity));
        if let Some(visit) = outcome.visit
            && self.templates.enter(world, visit)
        {
            self.tables.entities.despawn_parked(world);
            for (_, storage) in &mut self.tables.storages {
                storage.forget_parked();
            }
        }
        for (object, entity, stand_in) in take(&mut self.collector.placed) {
            self.templates.keep(world, object, entity);
            dying.extend(stand_in.map(|it| (ObjectId::NULL, it)));
        }
        dying.extend(
            self.collector
                .doubles
                .drain(..)
                .map(|it| (ObjectId::NULL, it)),
        );
        for entity in take(&mut self.collector.refused) {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.remove::<(Synced, SyncId, Owner, Mine)>();
            }
        }
        for entity in take(&mut self.tables.entities.returned) {
            unpark(world, entity);
            for (_, storage) in &mut self.tables.storages {
                storage.review(world, entity);
            }
        }
        for (_, storage) in &mut self.tables.storages {
            storage.settle_removals(world, &doomed);
        }

        let own = take(&mut self.tables.own_arrivals);
        let pending = self.tables.entities.take_pending();
        let is_host = world.resource::<Session>().is_host();
        let (own, foreign): (Vec<_>, _) = pending
            .into_iter()
            .partition(|it| is_host || own.contains(&it.1));
        if !foreign.is_empty() {
            let began = world.increment_change_tick();
            self.deliver(world, &foreign, outcome.me);
            self.order_backlog(world, Some(began));
        }
        if outcome.is_host && !is_host {
            self.take_over(world);
        }
        self.tables.additions.set_host(outcome.is_host);
        self.deliver(world, &own, outcome.me);

        for (_, storage) in &mut self.tables.storages {
            let entities = &mut self.tables.entities;
            storage.settle_writes(Stage { world, entities }, &doomed, outcome.is_host);
        }
        self.sort_departures(dying)
    }

    fn sort_departures(&mut self, gone: Vec<(ObjectId, Entity)>) -> Departures {
        let (left_view, mut departures) = (
            take(&mut self.tables.entities.left_view),
            Departures::default(),
        );
        for (object, entity) in gone {
            let has_left = left_view.contains(&object);
            departures.left_view.extend(has_left.then_some(entity));
            if has_left && self.templates.name(object).is_some() {
                self.tables.entities.parked.insert(object, entity);
                departures.to_park.push(entity);
            } else {
                departures.to_despawn.push((object, entity));
            }
        }
        departures
    }

    /// Forgets the objects that have lost their last component.
    fn unlink_empty(&mut self) -> Vec<(ObjectId, Entity)> {
        let (storages, entities) = (&self.tables.storages, &mut self.tables.entities);
        let mut shrunk = take(&mut entities.shrunk);
        shrunk.retain(|&entity| entities.object(entity).is_some());
        shrunk.sort_unstable();
        shrunk.dedup();
        shrunk.retain(|&entity| !storages.iter().any(|(_, storage)| storage.has(entity)));
        let unlink = |entity| Some((entities.unlink(entity)?, entity));
        shrunk.into_iter().filter_map(unlink).collect()
    }

    /// Gives each entity its markers and its new components, all in one insertion.
    fn deliver(&mut self, world: &mut World, entities: &[(ObjectId, Entity)], me: PlayerId) {
        if entities.is_empty() {
            return;
        }
        self.has_delivered = true;
        let mut parcel = take(&mut *world.resource_mut::<Parcel>());
        let storages = self.tables.storages.iter().enumerate();
        let arriving = Vec::from_iter(
            storages
                .filter(|(_, it)| it.1.has_arrivals())
                .map(|it| it.0),
        );
        for &(object, entity) in entities {
            let owner = self.owners.get(&entity).copied();
            replace_owner(world, entity, owner, me);
            if !self
                .tables
                .entities
                .begin_delivery(entity, world.change_tick())
            {
                continue;
            }
            let Ok(marked) = world.get_entity(entity) else {
                // An observer despawned it, before it had the markers that would have said so.
                world.resource_mut::<Removals>().unmarked.push(entity);
                continue;
            };
            let is_bare = marked.archetype().component_count() == 0;
            let has = |id| !is_bare && marked.contains_type_id(id);
            let (markers, name) = (&self.markers, self.templates.name(object));
            let is_revived = is_bare && name.is_some();
            parcel.pack_new(&markers.id, Some(SyncId(object)), has);
            parcel.pack_new(&markers.synced, (!object.is_local()).then_some(Synced), has);
            parcel.pack_new(&markers.placed, name.cloned(), has);
            parcel.pack_new(&markers.owner, owner.map(Owner), has);
            parcel.pack_new(&markers.mine, (owner == Some(me)).then_some(Mine), has);
            for &index in &arriving {
                self.tables.storages[index]
                    .1
                    .pack(world, entity, is_bare, &mut parcel);
            }
            parcel.deliver(world, entity);
            if is_revived {
                self.templates
                    .revive(world, object, entity, &mut self.tables.warnings);
            }
        }
        *world.resource_mut() = parcel;
    }

    /// Puts last, and in the host's order, the components that its systems had yet to see: those that have
    /// arrived since `began`, or all.
    fn order_backlog(&mut self, world: &mut World, began: Option<Tick>) {
        for (object, types) in Backlog::additions(world).to_vec() {
            let Some(entity) = self.tables.entities.entity(object) else {
                continue;
            };
            let now = world.increment_change_tick();
            for index in types {
                if let Some((_, storage)) = self.tables.storages.get_mut(index)
                    && storage
                        .added(world, entity)
                        .is_some_and(|it| began.is_none_or(|began| it.is_newer_than(began, now)))
                {
                    storage.set_added(world, entity, now);
                }
            }
        }
    }

    /// Has the host-only systems go on from where the last host's stopped.
    fn take_over(&mut self, world: &mut World) {
        // With views, entities come in another order than the host's, and a backup is of another tick than the last.
        if self.tables.has_views() {
            self.order_backlog(world, None);
            self.before_last_tick =
                Tick::new(world.change_tick().get().wrapping_sub(Tick::MAX.get()));
        }
        let tables = &mut self.tables;
        let added = |(object, types): &(ObjectId, Vec<usize>)| {
            let entity = tables.entities.entity(*object)?;
            types
                .iter()
                .find_map(|&it| tables.storages.get(it)?.1.added(world, entity))
        };
        let added = Vec::from_iter(Backlog::additions(world).iter().map(added));
        let now = world.increment_change_tick();
        Backlog::resume(world, &added, now);
        // There is no telling which of its last changes they had seen.
        for (_, storage) in &mut tables.storages {
            storage.repeat_changes(world, self.before_last_tick);
        }
        world.increment_change_tick();
        world.resource_mut::<Session>().set_host(true);
    }
}

fn replace_owner(world: &mut World, entity: Entity, owner: Option<PlayerId>, me: PlayerId) {
    let Ok(mut entity) = world.get_entity_mut(entity) else {
        return;
    };
    if entity.archetype().component_count() == 0
        || entity
            .get::<Owner>()
            .is_none_or(|shown| Some(shown.0) == owner)
    {
        return;
    }
    if owner != Some(me) {
        entity.remove::<Mine>();
    }
    match owner.filter(|_| !entity.is_despawned()) {
        Some(owner) if owner == me => _ = entity.insert((Owner(owner), Mine)),
        Some(owner) => _ = entity.insert(Owner(owner)),
        None if !entity.is_despawned() => _ = entity.remove::<Owner>(),
        None => {}
    }
}
