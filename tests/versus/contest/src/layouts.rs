//! The workload's units as Bevy entities, laid out in two ways.

use bevy::{ecs::entity::MapEntities, prelude::*};
use bevy_replicon::{compact_entity, prelude::*};
use serde::{Deserialize, Serialize};
use torchpass::Migratable;

use crate::rig::{Changes, Churn, PlainUnit, UNSEEN, advance, index_of};

/// How a unit is split into components.
pub trait Layout {
    /// The component that holds a unit's name.
    type Named: Component;

    fn replicate(app: &mut App);
    fn insert(entity: EntityWorldMut<'_>, unit: &PlainUnit, target: Option<Entity>);
    fn play(world: &mut World, entities: &[Entity], changes: &Changes);
    fn retarget(world: &mut World, entity: Entity, target: Entity);
    fn read(world: &World, entity: Entity) -> PlainUnit;
}

/// A component for each field, which is how Bevy games keep their messages small.
pub struct PerField;

#[derive(Component, Migratable, Default, Serialize, Deserialize)]
pub struct Pos(#[sync] pub [f32; 3]);

#[derive(Component, Migratable, Default, Serialize, Deserialize)]
pub struct Vel(#[sync] pub [f32; 3]);

#[derive(Component, Migratable, Default, Serialize, Deserialize)]
pub struct Health(#[sync] pub u16);

#[derive(Component, Migratable, Default, Serialize, Deserialize)]
pub struct Team(#[sync] pub u8);

#[derive(Component, Migratable, Default, Serialize, Deserialize)]
pub struct Label(#[sync] pub String);

/// Only on the units that have a target.
#[derive(Component, Migratable, MapEntities, Serialize, Deserialize)]
pub struct Target(
    #[sync]
    #[entities]
    #[serde(with = "compact_entity")]
    pub Entity,
);

impl Default for Target {
    fn default() -> Self {
        Self(Entity::PLACEHOLDER)
    }
}

#[derive(Component, Migratable, Default, Serialize, Deserialize)]
pub struct Inventory(#[sync] pub Vec<u16>);

impl Layout for PerField {
    type Named = Label;

    fn replicate(app: &mut App) {
        app.replicate::<Pos>()
            .replicate::<Vel>()
            .replicate::<Health>()
            .replicate::<Team>()
            .replicate::<Label>()
            .replicate::<Target>()
            .replicate::<Inventory>();
    }

    fn insert(mut entity: EntityWorldMut<'_>, unit: &PlainUnit, target: Option<Entity>) {
        entity.insert((
            Pos(unit.pos),
            Vel(unit.vel),
            Health(unit.health),
            Team(unit.team),
            Label(unit.name.clone()),
            Inventory(unit.inventory.clone()),
        ));
        if let Some(target) = target {
            entity.insert(Target(target));
        }
    }

    fn play(world: &mut World, entities: &[Entity], changes: &Changes) {
        for &index in &changes.moved {
            let vel = get::<Vel>(world, entities[index]).0;
            advance(&mut get_mut::<Pos>(world, entities[index]).0, vel);
        }
        for &index in &changes.hurt {
            get_mut::<Health>(world, entities[index]).0 -= 1;
        }
    }

    fn retarget(world: &mut World, entity: Entity, target: Entity) {
        get_mut::<Target>(world, entity).0 = target;
    }

    fn read(world: &World, entity: Entity) -> PlainUnit {
        let target = world.get::<Target>(entity);
        PlainUnit {
            pos: get::<Pos>(world, entity).0,
            vel: get::<Vel>(world, entity).0,
            health: get::<Health>(world, entity).0,
            team: get::<Team>(world, entity).0,
            name: get::<Label>(world, entity).0.clone(),
            target: target.map(|target| index_of(&get::<Label>(world, target.0).0)),
            inventory: get::<Inventory>(world, entity).0.clone(),
        }
    }
}

/// One component for the whole unit, as on torchpass.
#[derive(Component, Serialize, Deserialize)]
pub struct PerUnit {
    pos: [f32; 3],
    vel: [f32; 3],
    health: u16,
    team: u8,
    name: String,
    #[entities]
    target: Option<Target>,
    inventory: Vec<u16>,
}

impl Layout for PerUnit {
    type Named = Self;

    fn replicate(app: &mut App) {
        app.replicate::<Self>();
    }

    fn insert(mut entity: EntityWorldMut<'_>, unit: &PlainUnit, target: Option<Entity>) {
        entity.insert(Self {
            pos: unit.pos,
            vel: unit.vel,
            health: unit.health,
            team: unit.team,
            name: unit.name.clone(),
            target: target.map(Target),
            inventory: unit.inventory.clone(),
        });
    }

    fn play(world: &mut World, entities: &[Entity], changes: &Changes) {
        for &index in &changes.moved {
            let unit = get_mut::<Self>(world, entities[index]).into_inner();
            advance(&mut unit.pos, unit.vel);
        }
        for &index in &changes.hurt {
            get_mut::<Self>(world, entities[index]).health -= 1;
        }
    }

    fn retarget(world: &mut World, entity: Entity, target: Entity) {
        get_mut::<Self>(world, entity).target = Some(Target(target));
    }

    fn read(world: &World, entity: Entity) -> PlainUnit {
        let unit = get::<Self>(world, entity);
        let target = unit.target.as_ref().map(|it| world.get::<Self>(it.0));
        PlainUnit {
            pos: unit.pos,
            vel: unit.vel,
            health: unit.health,
            team: unit.team,
            name: unit.name.clone(),
            target: target.map(|it| it.map_or(UNSEEN, |it| index_of(&it.name))),
            inventory: unit.inventory.clone(),
        }
    }
}

/// Spawns an entity for each unit, with the library's `marker`.
pub fn spawn<L: Layout>(
    world: &mut World,
    units: &[PlainUnit],
    marker: impl Bundle + Clone,
) -> Vec<Entity> {
    let entities: Vec<Entity> = units
        .iter()
        .map(|_| world.spawn(marker.clone()).id())
        .collect();
    for (unit, &entity) in units.iter().zip(&entities) {
        let target = unit.target.map(|index| entities[index]);
        L::insert(world.entity_mut(entity), unit, target);
    }
    entities
}

pub fn churn<L: Layout>(
    world: &mut World,
    entities: &mut [Entity],
    (churn, units): (&Churn, &[PlainUnit]),
    marker: impl Bundle + Clone,
) {
    for &index in &churn.reborn {
        world.despawn(entities[index]);
        entities[index] = world.spawn(marker.clone()).id();
    }
    let target = |index: usize| units[index].target.map(|target| entities[target]);
    for &index in &churn.reborn {
        L::insert(
            world.entity_mut(entities[index]),
            &units[index],
            target(index),
        );
    }
    for &index in &churn.hunters {
        L::retarget(
            world,
            entities[index],
            target(index).expect("a hunter has a target"),
        );
    }
}

pub fn entities<L: Layout>(world: &mut World) -> Vec<Entity> {
    let mut named = world.query_filtered::<Entity, With<L::Named>>();
    named.iter(world).collect()
}

pub fn units<L: Layout>(world: &mut World) -> Vec<PlainUnit> {
    let entities = entities::<L>(world).into_iter();
    let mut units: Vec<_> = entities.map(|entity| L::read(world, entity)).collect();
    units.sort_by_cached_key(|unit| index_of(&unit.name));
    units
}

fn get<C: Component>(world: &World, entity: Entity) -> &C {
    world.get(entity).expect("a unit has all its components")
}

fn get_mut<C: Component<Mutability = bevy::ecs::component::Mutable>>(
    world: &mut World,
    entity: Entity,
) -> Mut<'_, C> {
    world
        .get_mut(entity)
        .expect("a unit has all its components")
}
