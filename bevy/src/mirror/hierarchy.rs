//! Mirrors `ChildOf` between synced entities. A local parent is each machine's own business.

use std::iter::successors;

use bevy_app::App;
use bevy_ecs::{entity_disabling::Disabled, prelude::*, system::SystemState};
use torchpass::Migratable;

use super::Mirror;
use crate::{Synced, registry::Registry};

/// A longer line of ancestors is taken for a cycle.
const MAX_DEPTH: usize = 1024;

#[derive(Component, Migratable, Default)]
#[migratable(rename = "ChildOf")]
struct Parent {
    /// `None` once the parent has gone. The child is then despawned with it.
    #[sync]
    parent: Option<Entity>,
}

pub(crate) fn sync_hierarchy(app: &mut App) {
    Registry::add_mirror::<Parent>(app, |world| Box::new(Hierarchy(SystemState::new(world))));
    app.add_observer(leave_parent).add_observer(leave_children);
}

type Mirrored<'w, 's> = Query<'w, 's, (), (With<Parent>, Allow<Disabled>)>;

fn leave_parent(removal: On<Remove, ChildOf>, mirrored: Mirrored, mut commands: Commands) {
    if mirrored.contains(removal.entity) {
        commands.entity(removal.entity).try_remove::<Parent>();
    }
}

fn leave_children(
    removal: On<Remove, Synced>,
    parents: Query<&Children, Allow<Disabled>>,
    mut commands: Commands,
) {
    for &child in parents.get(removal.entity).into_iter().flatten() {
        commands.entity(child).try_remove::<Parent>();
    }
}

type Moved = (
    With<Synced>,
    With<ChildOf>,
    Or<(Changed<ChildOf>, Added<Synced>)>,
    Allow<Disabled>,
);
type Changes = (
    Query<'static, 'static, Entity, Moved>,
    Query<'static, 'static, &'static Children, (Added<Synced>, Allow<Disabled>)>,
);

struct Hierarchy(SystemState<Changes>);

fn parent_of(world: &World, child: Entity) -> Option<Entity> {
    world.get(child).map(ChildOf::parent)
}

fn is_synced(world: &World, entity: Entity) -> bool {
    world.get::<Synced>(entity).is_some()
}

fn mirrored_parent(world: &World, child: Entity) -> Option<Entity> {
    world.get::<Parent>(child)?.parent
}

/// Whether the child may go under the parent. Bevy assumes that nothing is its own ancestor.
fn may_attach(world: &World, child: Entity, parent: Entity) -> bool {
    let mut line = successors(Some(parent), |&it| parent_of(world, it));
    let is_cycle = line.by_ref().take(MAX_DEPTH).any(|it| it == child) || line.next().is_some();
    !is_cycle && world.get_entity(parent).is_ok()
}

impl Mirror for Hierarchy {
    fn read(&mut self, world: &mut World) {
        let (moved, marked) = self.0.get(world).expect("queries are always valid");
        let children = Vec::from_iter(moved.iter().chain(marked.iter().flatten().copied()));
        for child in children {
            let parent = parent_of(world, child).filter(|&parent| is_synced(world, parent));
            if !is_synced(world, child) || parent == mirrored_parent(world, child) {
                continue;
            }
            match parent {
                Some(_) => world.entity_mut(child).insert(Parent { parent }),
                None => world.entity_mut(child).remove::<Parent>(),
            };
        }
    }

    fn write(&mut self, world: &mut World, entities: &[Entity]) {
        let wanted = |&child: &Entity| Some((child, mirrored_parent(world, child)?));
        let mut moves = Vec::from_iter(entities.iter().filter_map(wanted));
        moves.retain(|&(child, parent)| parent_of(world, child) != Some(parent));
        // From the top down, or a parent and a child that swap places would make a cycle on the way.
        moves.sort_by_cached_key(|&(child, _)| {
            let line = successors(Some(child), |&it| mirrored_parent(world, it));
            line.take(MAX_DEPTH).count()
        });
        for (child, parent) in moves {
            if may_attach(world, child, parent)
                && let Ok(mut child) = world.get_entity_mut(child)
            {
                child.insert(ChildOf(parent));
            }
        }
    }

    fn remove(&mut self, world: &mut World, entity: Entity) {
        if parent_of(world, entity).is_some_and(|parent| is_synced(world, parent)) {
            world.entity_mut(entity).remove::<ChildOf>();
        }
    }
}
