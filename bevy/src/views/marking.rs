//! Keeps [`OutOfView`] on what the host holds and its own player does not see.

use bevy_ecs::{entity_disabling::Disabled, prelude::*};

use crate::{
    components::{OutOfView, SyncId},
    session::Session,
};

type Marked = (With<OutOfView>, With<SyncId>, Allow<Disabled>);

/// Views change only with a tick, so between ticks it asks only about new entities.
pub(crate) fn mark_unseen(
    In(has_ticked): In<bool>,
    session: Option<Res<Session>>,
    synced: Query<(Entity, Ref<SyncId>, Has<OutOfView>), Allow<Disabled>>,
    marked: Query<Entity, Marked>,
    mut commands: Commands,
) {
    let Some(session) = session.filter(|it| !it.has_withdrawn()) else {
        return;
    };
    if !session.is_host() {
        // All that a former host has kept is in its view.
        for entity in marked {
            commands.entity(entity).try_remove::<OutOfView>();
        }
        return;
    }
    session.ask(|runner| {
        for (entity, id, is_marked) in synced.iter().filter(|it| has_ticked || it.1.is_added()) {
            match (runner.is_in_view(id.0), is_marked) {
                (true, true) => _ = commands.entity(entity).try_remove::<OutOfView>(),
                (false, false) => _ = commands.entity(entity).try_insert(OutOfView),
                _ => {}
            }
        }
    });
}
