//! The ways to quit a game without calling `leave`.

use bevy_app::AppExit;
use bevy_ecs::prelude::*;

use crate::{queue::QueuedCommands, session::Session};

pub(super) fn is_exiting(world: &World) -> bool {
    let exits = world.get_resource::<Messages<AppExit>>();
    exits.is_some_and(|exits| !exits.is_empty())
}

/// To exit, or to start another game, is to leave this one: what is torn down with it must not count.
pub(super) fn leave_if_quitting(world: &mut World) {
    if (is_exiting(world) || QueuedCommands::of(world).has_start())
        && let Some(mut session) = world.get_resource_mut::<Session>()
    {
        session.leave();
    }
}
