//! Draws synced entities where they are seen. Only `GlobalTransform` is written, and only from the end of one
//! frame to the start of the next, so the game's systems never meet a blended value.

use bevy_ecs::{entity::EntityHashMap, entity_disabling::Disabled, prelude::*};
use bevy_transform::components::{GlobalTransform, Transform};

use crate::{commands::SessionEntityCommandsExt, components::SyncId, session::Session};

/// The true `GlobalTransform`s of the entities that are being drawn elsewhere.
#[derive(Resource, Default)]
pub(crate) struct Displaced(Vec<(Entity, GlobalTransform)>);

pub(crate) fn draw(
    session: Option<Res<Session>>,
    synced: Query<(Entity, &SyncId, &Transform)>,
    parents: Query<&ChildOf>,
    nodes: Query<(&Transform, Option<&Children>)>,
    mut globals: Query<&mut GlobalTransform>,
    mut displaced: ResMut<Displaced>,
) {
    let Some(session) = session else { return };
    let seen: EntityHashMap<Transform> = session.ask(|runner| {
        let all = synced
            .iter()
            .filter_map(|(entity, &SyncId(object), &simulated)| {
                // One that the drawing has yet to come to is given no size.
                let unseen = || simulated.with_scale(Default::default());
                let seen = runner.seen(object, Some(&simulated)).unwrap_or_else(unseen);
                (seen != simulated).then_some((entity, seen))
            });
        all.collect()
    });

    let is_outermost = |&entity: &Entity| {
        parents
            .iter_ancestors(entity)
            .all(|it| !seen.contains_key(&it))
    };
    let above = |entity| Some(*globals.get(parents.get(entity).ok()?.parent()).ok()?);
    let mut pending = Vec::from_iter(
        seen.keys()
            .copied()
            .filter(is_outermost)
            .map(|it| (it, above(it).unwrap_or_default())),
    );
    while let Some((entity, above)) = pending.pop() {
        if let (Ok((local, children)), Ok(mut global)) =
            (nodes.get(entity), globals.get_mut(entity))
        {
            let drawn = above * *seen.get(&entity).unwrap_or(local);
            displaced
                .0
                .push((entity, std::mem::replace(&mut *global, drawn)));
            pending.extend(children.into_iter().flatten().map(|&child| (child, drawn)));
        }
    }
}

pub(crate) fn put_back(
    mut displaced: ResMut<Displaced>,
    mut globals: Query<&mut GlobalTransform, Allow<Disabled>>,
) {
    for (entity, simulated) in displaced.0.drain(..) {
        if let Ok(mut global) = globals.get_mut(entity) {
            *global = simulated;
        }
    }
}

/// A `Transform` means something else under another parent, so there is nothing to blend it with.
pub(crate) fn teleport_reparented(
    session: Option<Res<Session>>,
    adopted: Query<Entity, (Changed<ChildOf>, With<SyncId>)>,
    mut orphaned: RemovedComponents<ChildOf>,
    synced: Query<(), With<SyncId>>,
    mut commands: Commands,
) {
    let is_host = session.is_some_and(|it| it.is_host());
    for entity in orphaned
        .read()
        .filter(|&it| synced.contains(it))
        .chain(adopted)
        .filter(|_| is_host)
    {
        commands.entity(entity).teleport();
    }
}
