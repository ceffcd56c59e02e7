//! Mirrors a relationship between synced entities, and the order of those that share a target. A
//! local target is each machine's own business.

use std::{any::type_name, iter::successors, marker::PhantomData};

use bevy_ecs::{
    change_detection::Tick,
    component::Mutable,
    prelude::*,
    relationship::{self, Relationship},
};
use torchpass::Migratable;

use super::{Mirror, Whose};
use crate::{
    components::{Placed, SyncId, Synced},
    parcel::{Chute, Parcel},
    queries::{query_all, since},
    removals::Removals,
    warnings::{Mistake, Warnings},
};

/// A longer line of ancestors is taken for a cycle.
const MAX_DEPTH: usize = 1024;

/// A relationship's mirror.
pub(crate) trait Link: Component<Mutability = Mutable> + Default {
    /// The target, unless it has gone or is another machine's local one, and a number that rises along
    /// the target's collection.
    fn get(&self) -> (Option<Entity>, u64);

    fn set(&mut self, target: Entity, order: u64);
}

/// The mirror of `ChildOf`, under the names that saved games know.
#[derive(Component, Migratable, Default)]
#[migratable(rename = "ChildOf")]
pub(crate) struct Parent {
    #[sync(location)]
    parent: Option<Entity>,
    #[sync]
    order: u64,
}

impl Link for Parent {
    fn get(&self) -> (Option<Entity>, u64) {
        (self.parent, self.order)
    }

    fn set(&mut self, target: Entity, order: u64) {
        (self.parent, self.order) = (Some(target), order);
    }
}

#[derive(Component, Migratable)]
pub(crate) struct Related<R: Relationship> {
    #[sync]
    target: Option<Entity>,
    #[sync]
    order: u64,
    #[local]
    relationship: PhantomData<R>,
}

impl<R: Relationship> Default for Related<R> {
    fn default() -> Self {
        Self {
            target: None,
            order: 0,
            relationship: PhantomData,
        }
    }
}

impl<R: Relationship> Link for Related<R> {
    fn get(&self) -> (Option<Entity>, u64) {
        (self.target, self.order)
    }

    fn set(&mut self, target: Entity, order: u64) {
        (self.target, self.order) = (Some(target), order);
    }
}

type Lacking<R, L> = (With<Synced>, With<R>, Without<L>);

pub(crate) struct Relationships<R: Relationship, L: Link> {
    chute: Chute<R>,
    lacking: QueryState<Entity, Lacking<R, L>>,
    new_lacking: QueryState<Entity, (Lacking<R, L>, Without<SyncId>)>,
    moved: QueryState<Entity, (Changed<R>, With<Synced>)>,
    reordered: QueryState<Entity, (Changed<R::RelationshipTarget>, With<Synced>)>,
    looked: Tick,
    /// What a client's game has moved, to be put back.
    strayed: Vec<Entity>,
    /// Targets whose collections are to be put in the host's order.
    unsorted: Vec<Entity>,
}

fn is_synced(world: &World, entity: Entity) -> bool {
    world.get::<Synced>(entity).is_some()
}

impl<R: Relationship, L: Link> Relationships<R, L> {
    /// Whether an entity goes with its target, as a child does. Bevy assumes that those make no cycle.
    const IS_TREE: bool = R::RelationshipTarget::LINKED_SPAWN;

    pub(crate) fn new(world: &mut World) -> Self {
        Self {
            chute: Parcel::chute(world),
            lacking: query_all(world),
            new_lacking: query_all(world),
            moved: query_all(world),
            reordered: query_all(world),
            looked: Tick::new(world.change_tick().get().wrapping_sub(Tick::MAX.get())),
            strayed: Vec::new(),
            unsorted: Vec::new(),
        }
    }

    fn target(world: &World, entity: Entity) -> Option<Entity> {
        world.get(entity).map(R::get)
    }

    fn mirrored(world: &World, entity: Entity) -> Option<Entity> {
        world.get::<L>(entity)?.get().0
    }

    fn sources(world: &World, target: Entity) -> Vec<Entity> {
        let sources = world.get::<R::RelationshipTarget>(target);
        sources.into_iter().flat_map(|it| it.iter()).collect()
    }

    fn may_attach(world: &World, entity: Entity, target: Entity) -> bool {
        let mut line = successors(Some(target), |&it| Self::target(world, it));
        let mut is_cycle =
            || line.by_ref().take(MAX_DEPTH).any(|it| it == entity) || line.next().is_some();
        !(Self::IS_TREE && is_cycle()) && world.get_entity(target).is_ok()
    }

    /// Numbers the sources of a target, and keeps every number that still rises.
    fn number(world: &mut World, target: Entity) {
        let mut least = 0;
        for source in Self::sources(world, target) {
            if let Some(mut link) = world.get_mut::<L>(source) {
                let (known, order) = link.get();
                if known != Some(target) || order < least {
                    link.set(target, least);
                }
                least = link.get().1.saturating_add(1);
            }
        }
    }

    /// Sorts the synced sources of a target among their places. Its local ones stay where they are.
    fn sort(world: &mut World, target: Entity) {
        let key = |source| {
            let (_, order) = world
                .get::<L>(source)
                .map(L::get)
                .filter(|it| it.0 == Some(target))?;
            Some((order, world.get::<SyncId>(source).map(|id| **id)))
        };
        let sources = Self::sources(world, target);
        let mut synced = Vec::from_iter(
            sources
                .iter()
                .copied()
                .filter_map(|it| Some((key(it)?, it))),
        );
        if synced.is_sorted() {
            return;
        }
        synced.sort_unstable();
        let mut synced = synced.into_iter().map(|(_, source)| source);
        let place = |source| key(source).and_then(|_| synced.next()).unwrap_or(source);
        let sorted = Vec::from_iter(sources.iter().copied().map(place));
        if let Some(mut sources) = world.get_mut::<R::RelationshipTarget>(target) {
            use relationship::RelationshipSourceCollection;
            sources.collection_mut_risky().clear();
            sources.collection_mut_risky().extend_from_iter(sorted);
        }
    }

    /// On the host, copies an entity's target to its mirror. Returns that target, if it is synced.
    fn follow(world: &mut World, entity: Entity, warnings: &mut Warnings) -> Option<Entity> {
        let target = Self::target(world, entity)?;
        if is_synced(world, target) {
            return Some(target);
        }
        world.get_mut::<L>(entity)?.set(target, 0);
        let is_child = world.get::<ChildOf>(entity).map(ChildOf::parent) == Some(target);
        if is_child && world.get::<Placed>(entity).is_none() {
            warnings.warn(Mistake::UnderLocalParent, "", entity);
        }
        None
    }
}

impl<R: Relationship, L: Link> Mirror<L> for Relationships<R, L> {
    fn add_missing(&mut self, world: &mut World, is_host: bool, warnings: &mut Warnings) {
        let lacking = match is_host {
            true => Vec::from_iter(self.lacking.iter(world)),
            false => Vec::from_iter(self.new_lacking.iter(world)),
        };
        let mut targets = Vec::new();
        for &entity in &lacking {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert(L::default());
            }
            targets.extend(Self::follow(world, entity, warnings));
        }
        for target in each_once(targets) {
            Self::number(world, target);
        }
        // A deep clone skips the hook of a linked relationship, even if its target was not cloned.
        for entity in lacking {
            if let Some(target) = Self::target(world, entity)
                && Self::mirrored(world, entity) != Some(target)
                && is_synced(world, target)
            {
                _ = world.modify_component(entity, |_: &mut R| ());
                Self::number(world, target);
            }
        }
    }

    fn read(&mut self, world: &mut World, whose: Whose, warnings: &mut Warnings) {
        let (moved, mut targets): (Vec<_>, Vec<_>) = since(&mut self.looked, world, |world| {
            (
                self.moved.iter(world).collect(),
                self.reordered.iter(world).collect(),
            )
        });
        if whose == Whose::Mine {
            for entity in moved {
                let (target, mirrored) =
                    (Self::target(world, entity), Self::mirrored(world, entity));
                let is_shared = mirrored.is_some() || target.is_some_and(|it| is_synced(world, it));
                if target != mirrored && is_shared && world.get::<SyncId>(entity).is_some() {
                    warnings.warn(Mistake::MovedOnClient, type_name::<R>(), entity);
                    self.strayed.push(entity);
                }
            }
            return self.unsorted.append(&mut targets);
        }
        targets.extend(
            moved
                .into_iter()
                .filter_map(|it| Self::follow(world, it, warnings)),
        );
        for target in each_once(targets) {
            Self::number(world, target);
        }
    }

    fn pack(&mut self, world: &World, entity: Entity, mirror: &L, parcel: &mut Parcel) {
        if let (Some(target), _) = mirror.get()
            && Self::target(world, entity).is_none()
            && Self::may_attach(world, entity, target)
        {
            parcel.pack(&self.chute, R::from(target));
        }
    }

    fn write(&mut self, world: &mut World, entities: &[Entity], is_host: bool) {
        let mut entities = [entities, &std::mem::take(&mut self.strayed)].concat();
        self.unsorted
            .extend(entities.iter().filter_map(|&it| Self::mirrored(world, it)));
        entities.retain(|&it| Self::target(world, it) != Self::mirrored(world, it));
        // From the top down, or a parent and a child that swap places would make a cycle on the way.
        entities.sort_by_cached_key(|&entity| {
            let line = successors(Some(entity), |&it| Self::mirrored(world, it));
            line.take(MAX_DEPTH).count()
        });
        for entity in entities {
            match Self::mirrored(world, entity) {
                Some(target) if Self::may_attach(world, entity, target) => {
                    world.entity_mut(entity).insert(R::from(target));
                }
                // On the host Bevy sees to a target that goes, and may despawn the entity with it.
                None if !is_host => self.remove(world, entity),
                _ => {}
            }
        }
        for target in each_once(std::mem::take(&mut self.unsorted)) {
            Self::sort(world, target);
        }
    }

    fn remove(&mut self, world: &mut World, entity: Entity) {
        if Self::target(world, entity).is_some_and(|target| is_synced(world, target)) {
            Removals::remove_unseen::<R>(world, entity);
        }
    }
}

fn each_once(mut entities: Vec<Entity>) -> Vec<Entity> {
    entities.sort_unstable();
    entities.dedup();
    entities
}
