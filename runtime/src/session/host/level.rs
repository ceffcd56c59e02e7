//! Leaving a level, to come back to it as it was.

use super::loaded_owners::is_awaited;
use crate::{codec::DecodeBudget, ids::AssetPath, session::context::Context};

/// Keeps the current level, and enters the one at `path`. The replica must be up to date.
pub(super) fn enter_level(path: AssetPath, cx: &mut Context<'_>) {
    if cx.level() == Some(&path) {
        return;
    }
    if let Err(error) = cx.world.replica.store_level() {
        tracing::error!("the level cannot be kept: {error}");
        return cx.ignore("enter_level", "a value in this level failed to serialize");
    }
    // Nothing is being destroyed, so a despawn hook must not do the host's part, such as to drop loot.
    cx.as_client(|cx| cx.world.remove_placed());
    cx.world.end_visit();
    let Some(rows) = cx
        .world
        .replica
        .unstore_level(&path, DecodeBudget::unlimited())
    else {
        return cx.world.set_level(path);
    };
    cx.world.revive(&rows);
    let (session, now) = (cx.session(), cx.node.game_time());
    let orphans = session.owners.iter().filter(|(object, held)| {
        object.is_placed()
            && !session.is_present(held.owner)
            && !is_awaited(held.owner, session, now)
    });
    for (object, ownership) in Vec::from_iter(orphans.map(|(&object, &held)| (object, held))) {
        cx.world.orphan(object, ownership);
    }
    cx.run_pending_hooks();
}
