//! A level is loaded once, and no copy of an entity is whole. So on a client a placed entity that is out of
//! view is *parked*: it is no object, and it and its local descendants are disabled.

use bevy_ecs::{change_detection::Tick, entity_disabling::Disabled, prelude::*};

use crate::{
    components::{Mine, OutOfView, Owner, Placed, SyncId, Synced},
    mirror::Parent,
    removals::Removals,
};

#[derive(Component, Clone, Copy)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Parked {
    /// The game's systems may not have seen what was added or changed after this.
    since: Tick,
    was_disabled: bool,
}

pub(crate) fn park(world: &mut World, entity: Entity) {
    // Or it would be despawned with a parent that leaves the view too.
    if let Some(parent) = world.get(entity).map(ChildOf::parent)
        && world.get::<Parent>(entity).is_some()
        && is_shared(world, parent)
    {
        Removals::remove_unseen::<ChildOf>(world, entity);
    }
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.remove::<(Synced, SyncId, Owner, Mine)>();
    }
    disable(world, entity);
}

pub(crate) fn unpark(world: &mut World, root: Entity) {
    for entity in local_tree(world, root) {
        let parked = world.get_entity_mut(entity).ok();
        let Some(parked) = parked.and_then(|mut it| it.take::<Parked>()) else {
            continue;
        };
        repeat_changes(world, entity, parked.since);
        if !parked.was_disabled {
            Removals::remove_unseen::<Disabled>(world, entity);
        }
    }
    if let Ok(mut root) = world.get_entity_mut(root) {
        root.remove::<OutOfView>();
    }
}

/// A scene may finish loading under an entity that is parked by then.
pub(crate) fn park_late_child(
    insertion: On<Insert, ChildOf>,
    parents: Query<&ChildOf, Allow<Disabled>>,
    parked: Query<(), (With<Parked>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    let child = insertion.entity;
    if parents.get(child).is_ok_and(|it| parked.contains(it.0)) {
        commands.queue(move |world: &mut World| {
            if !is_shared(world, child) {
                disable(world, child);
            }
        });
    }
}

fn disable(world: &mut World, root: Entity) {
    let since = world.last_change_tick();
    for entity in local_tree(world, root) {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            let was_disabled = entity.contains::<Disabled>();
            let parked = Parked {
                since,
                was_disabled,
            };
            entity.insert_if_new((parked, Disabled));
        }
    }
}

/// Shows `Added` and `Changed` what they missed while the entity was disabled.
fn repeat_changes(world: &mut World, entity: Entity, since: Tick) {
    let now = world.change_tick();
    let Ok(mut entity) = world.get_entity_mut(entity) else {
        return;
    };
    for id in entity.archetype().components().to_vec() {
        match entity.get_mut_by_id(id) {
            Ok(mut it) if it.added().is_newer_than(since, now) => it.set_added(),
            Ok(mut it) if it.last_changed().is_newer_than(since, now) => it.set_changed(),
            _ => {}
        }
    }
}

fn is_shared(world: &World, entity: Entity) -> bool {
    world.get::<Synced>(entity).is_some() || world.get::<Placed>(entity).is_some()
}

/// The root, and the descendants that do not come and go by themselves.
fn local_tree(world: &World, root: Entity) -> Vec<Entity> {
    let (mut tree, mut next) = (vec![root], 0);
    while let Some(&entity) = tree.get(next) {
        let children = world.get::<Children>(entity).into_iter().flatten();
        tree.extend(children.filter(|&&it| it != root && !is_shared(world, it)));
        next += 1;
    }
    tree
}
