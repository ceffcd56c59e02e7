//! From the host's live structs to its replica.

use std::any::Any;

use super::{
    context::Context,
    objects::{Notify, Objects, PendingHook, World},
};
use crate::{
    ids::{ObjectId, Slot},
    replica::{Table, TypeIndex},
};

/// How many `on_change` methods may set each other off in a row. The last one's writes set off none.
const MAX_CHANGE_CHAIN: usize = 16;

/// Makes the replica equal to the live structs.
pub(super) fn capture_all(cx: &mut Context<'_>) {
    if (0..MAX_CHANGE_CHAIN).all(|_| capture(cx, Notify::Yes)) {
        capture(cx, Notify::No);
    }
}

/// Copies what the game has touched into the replica, and runs the hooks that this sets off. Says
/// whether that may have led to more changes.
pub(super) fn capture(cx: &mut Context<'_>, notify: Notify) -> bool {
    let world = &mut cx.world;
    let rebound = world.objects.handles.take_changed();
    if rebound.has_stray {
        // A handle that was stored before it was bound can be named now.
        for (key, slots) in world.replica.holders_of(&[ObjectId::NULL]) {
            touch_rows(world, key.ty, &slots);
        }
    }
    let rebound = rebound.objects;
    if !rebound.is_empty() {
        // These are about to be rewritten, and an engine may have yet to notice a write to one.
        for (key, slots) in world.replica.holders_of(&rebound) {
            touch_rows(world, key.ty, &slots);
        }
    }
    let mut gone = Vec::new();
    for ty in world.types.indices() {
        let touched = world.take_touched(ty);
        if !touched.is_empty() {
            gone.extend(capture_type(world, ty, &touched, notify));
        }
    }
    gone.sort_unstable();
    gone.dedup();
    for object in gone {
        world.forget_if_gone(object);
    }
    let has_effects = !(rebound.is_empty() && world.objects.hooks.is_empty())
        || world.objects.handles.has_changed();
    if !rebound.is_empty() {
        rewrite_holders(world, &rebound);
    }
    cx.run_pending_hooks();
    has_effects
}

/// Returns the objects that have lost their row.
fn capture_type(
    world: &mut World<'_>,
    ty: TypeIndex,
    touched: &[ObjectId],
    notify: Notify,
) -> Vec<ObjectId> {
    let (replica, Objects { handles, hooks, .. }) = (&mut *world.replica, &mut *world.objects);
    // Whatever was touched beyond the number of rows must be new.
    let new = touched.len().saturating_sub(replica.table(ty).len());
    let mut known: Vec<(Slot, &dyn Any)> = Vec::with_capacity(touched.len() - new);
    let (mut born, mut born_live) = (Vec::with_capacity(new), Vec::with_capacity(new));
    let (mut gone, mut taken_off) = (Vec::new(), Vec::new());
    for (object, slot) in in_order_of_slots(touched, replica.table(ty)) {
        match (world.store.get(ty, object), slot) {
            (Some(live), Some(slot)) => known.push((slot, live)),
            (Some(live), None) => {
                born.push(object);
                born_live.push(live);
            }
            (None, slot) => {
                gone.extend(slot.map(|_| object));
                taken_off.extend(object.is_placed().then_some(object));
            }
        }
    }

    for &object in &gone {
        replica.remove_row(ty, object);
    }
    if !born.is_empty() {
        replica.add_rows(ty, &born, &born_live, handles);
    }

    let (mut changed, mut old) = (Vec::new(), Vec::new());
    for key in world.types.catalog().fields(ty) {
        let is_watched = notify.watches(key, world.types);
        let is_stepped = |object| {
            replica.session.owner(object).is_some()
                && world
                    .types
                    .stepped()
                    .iter()
                    .any(|&ty| world.store.get(ty, object).is_some())
        };
        // An owner replays from what it is sent, and so may an heir. Neither can do with a rounded value.
        let (exact, rounded): (Vec<_>, Vec<_>);
        let groups = if replica.catalog().field(key).is_on_grid
            && world.types.predicted_fields(ty).contains(&key)
        {
            let table = replica.table(ty);
            let new = born
                .iter()
                .zip(&born_live)
                .filter_map(|(&object, &live)| Some((table.slot(object)?, live)));
            let new = Vec::from_iter(new.filter(|&(slot, _)| is_stepped(table.object(slot))));
            (exact, rounded) = known
                .iter()
                .partition(|&&(slot, _)| is_stepped(table.object(slot)));
            replica.capture(key, (&new, true), handles, &mut changed, None);
            [(&exact[..], true), (&rounded[..], false)]
        } else {
            [(&known[..], false), (&[], false)]
        };
        for rows in groups.into_iter().filter(|(rows, _)| !rows.is_empty()) {
            replica.capture(
                key,
                rows,
                handles,
                &mut changed,
                is_watched.then_some(&mut old),
            );
            for (old, &slot) in old.drain(..).zip(&changed) {
                hooks.push(PendingHook::Change(
                    key,
                    replica.table(ty).object(slot),
                    old,
                ));
            }
        }
    }
    for object in taken_off {
        if world.exists(object) {
            world.note_taken_off(ty, object);
        }
    }
    gone
}

/// Those with no row come first, as they were. Each column is then read from one end to the other.
fn in_order_of_slots<'a>(
    objects: &'a [ObjectId],
    table: &Table,
) -> impl Iterator<Item = (ObjectId, Option<Slot>)> + use<'a> {
    // Whole numbers sort twice as fast as pairs.
    let rank = |&object| table.slot(object).map_or(0, |slot| u64::from(slot.0) + 1);
    let mut keys = Vec::from_iter(
        objects
            .iter()
            .map(rank)
            .zip(0..)
            .map(|(rank, place): (_, u64)| rank << u32::BITS | place),
    );
    keys.sort_unstable();
    keys.into_iter().map(|key| {
        (
            objects[key as u32 as usize],
            ((key >> u32::BITS) as u32).checked_sub(1).map(Slot),
        )
    })
}

/// Rewrites the handles that stand for `objects`, which have appeared or gone.
fn rewrite_holders(world: &mut World<'_>, objects: &[ObjectId]) {
    for (key, slots) in world.replica.holders_of(objects) {
        world.restorer().restore_cells(key, &slots, Notify::No);
        // Any unsent handles beside those that went have new places in the cell.
        touch_rows(world, key.ty, &slots);
    }
    world.objects.handles.note_holders_rewritten();
}

fn touch_rows(world: &mut World<'_>, ty: TypeIndex, slots: &[Slot]) {
    for &slot in slots {
        world.touch(ty, world.replica.table(ty).object(slot));
    }
}
