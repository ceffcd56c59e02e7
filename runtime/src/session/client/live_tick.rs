//! Makes one tick of the replica live on a client.

use std::borrow::Cow;

use super::{departures::Departures, local_edits::LocalEdits, owner_writer::OwnerWriter};
use crate::{
    ids::{ObjectId, Slot},
    replica::{Changes, ColumnChanges, FieldKey, SessionEdits, TypeIndex, remove_sorted},
    schema::FieldAccess,
    session::{
        context::Context,
        dispatch::Dispatcher,
        objects::{HookKind, Notify, PendingHook, Predictions, World},
    },
};

/// For each type, some of its new rows.
type Made = Vec<(TypeIndex, Vec<Slot>)>;

/// Where a tick has come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    FirstSnapshot,
    SameHost,
    NewHost,
    SavedGame,
}

pub(super) struct LiveTick<'a> {
    pub(super) source: Source,
    pub(super) departures: Departures,
    pub(super) code: &'a Dispatcher,
    pub(super) cx: Context<'a>,
    pub(super) owner_writer: &'a mut OwnerWriter,
    pub(super) local_edits: &'a mut LocalEdits,
}

impl LiveTick<'_> {
    /// Tells the objects that have left this player's view from those that have died, before either are removed.
    pub(super) fn note_leavers(&mut self, changes: &Changes) {
        let world = &mut self.cx.world;
        world.objects.left_view.clear();
        let Some(deaths) = world.objects.handles.follow_view(world.replica.is_view()) else {
            return;
        };
        for &object in changes.rows.values().flat_map(|rows| &rows.gone) {
            if !world.replica.has_left_view(object) {
                deaths.note_death(object);
            } else if world.objects.left_view.insert(object) {
                deaths.note_alive(object);
                world.store.leave_view(object);
            }
        }
    }

    /// Writes all that changed into the live structs, and runs none of the game's code. Returns
    /// the rows whose spawn hooks are due.
    pub(super) fn restore(&mut self, changes: &Changes) -> Made {
        let mut made = self.add_and_remove(changes);
        for ((&ty, rows), (_, made)) in changes.rows.iter().zip(&mut made) {
            self.fill_rows(ty, made);
            let mut placed = rows.born.clone();
            remove_sorted(&mut placed, made);
            for &slot in &placed {
                self.restore_row(ty, slot);
            }
            let World {
                replica, objects, ..
            } = &mut self.cx.world;
            let object = |slot| replica.table(ty).object(slot);
            made.extend(
                placed
                    .into_iter()
                    .filter(|&slot| objects.placed.dismiss_early(ty, object(slot))),
            );
            // One that takes another's place spawns after that has gone.
            if !self.departures.is_empty() {
                made.retain(|&slot| !self.departures.is_expected(ty, object(slot)));
            }
        }
        for column in &changes.columns {
            self.restore_column(column);
        }
        self.follow_owners(&changes.session);
        if self.source == Source::NewHost {
            self.local_edits.revert(&mut self.cx.world);
            self.owner_writer.rewrite_holders(&mut self.cx.world);
        } else {
            self.owner_writer
                .rewrite_holders_except(&made, &mut self.cx.world);
        }
        made
    }

    fn add_and_remove(&mut self, changes: &Changes) -> Made {
        let world = &mut self.cx.world;
        if !changes.session.level.is_empty() {
            world.objects.placed.begin_visit();
        }
        let (mut made, departing) = (Made::new(), self.departures.live(world));
        for (&ty, rows) in &changes.rows {
            if !rows.moved.is_empty() {
                world.store.forget_slots(ty);
                self.owner_writer.follow_moves(ty, &rows.moved);
            }
            let (
                table,
                Predictions {
                    despawns, reshapes, ..
                },
            ) = (world.replica.table(ty), &world.objects.predictions);
            let mut born = Cow::from(&rows.born);
            if !(despawns.is_empty() && reshapes.is_empty()) {
                // A step has made and removed these already.
                let is_gone =
                    |object| despawns.contains_key(&object) || world.is_reshaped(ty, object);
                born.to_mut().retain(|&slot| !is_gone(table.object(slot)));
            }
            made.push((ty, world.insert_missing(ty, &born)));
        }
        // Removals come after, so that an object whose components were swapped is never gone.
        for (ty, object) in departing {
            self.set_aside(ty, object);
        }
        let world = &mut self.cx.world;
        for (&ty, rows) in &changes.rows {
            for &object in &rows.gone {
                self.local_edits.forget(ty, object);
                if !world.is_reshaped(ty, object) {
                    world.remove(object, [ty]);
                }
            }
        }
        world.remove_ruled_out(&changes.session);
        made
    }

    /// Takes out a component that has gone, and puts in any that has taken its place.
    fn set_aside(&mut self, ty: TypeIndex, object: ObjectId) {
        self.departures.set_aside((ty, object), &mut self.cx);
        let world = &mut self.cx.world;
        match world.replica.table(ty).slot(object) {
            Some(slot) => {
                world.insert_missing(ty, &[slot]);
                self.restore_row(ty, slot);
            }
            None => world.forget_if_gone(object),
        }
    }

    /// Gives components that were just made their values.
    fn fill_rows(&mut self, ty: TypeIndex, slots: &[Slot]) {
        let catalog = self.cx.world.types.catalog();
        let keys: Vec<FieldKey> = catalog.fields(ty).collect();
        if keys
            .iter()
            .all(|&key| catalog.field(key).access == FieldAccess::Public)
        {
            self.cx.world.restorer().overwrite(ty, &keys, slots);
        } else {
            slots.iter().for_each(|&slot| self.restore_row(ty, slot));
        }
    }

    /// Makes every synced field of a live component what this machine may see of the replica's.
    fn restore_row(&mut self, ty: TypeIndex, slot: Slot) {
        let world = &mut self.cx.world;
        world.restorer().restore_fields(ty, slot, |_| true);
        let owner_fields = world.types.owner_fields(ty);
        if !owner_fields.is_empty() && world.is_mine(world.replica.table(ty).object(slot)) {
            for &key in owner_fields {
                self.owner_writer.restart(key, slot, world);
            }
        }
    }

    fn restore_column(&mut self, column: &ColumnChanges) {
        let (key, world) = (column.key, &mut self.cx.world);
        let mut slots = Cow::from(&column.changed);
        if world.types.predicted_fields(key.ty).contains(&key) {
            world.retain_unpredicted(key, slots.to_mut());
        }
        match world.types.catalog().field(key).access {
            FieldAccess::Public if !world.types.is_watched(key) => {
                world.restorer().overwrite(key.ty, &[key], &slots);
            }
            FieldAccess::Owner => self.owner_writer.restore_column(column, world),
            _ => world.restorer().restore_cells(key, &slots, Notify::Yes),
        }
    }

    /// Shows or blanks the private fields of objects that this player gained or lost.
    fn follow_owners(&mut self, edits: &SessionEdits) {
        let world = &mut self.cx.world;
        for (&object, old) in &edits.owners {
            if old.is_some_and(|old| old.owner == world.me) == world.is_mine(object) {
                continue;
            }
            for ty in world.types.indices() {
                if let Some(slot) = world.replica.table(ty).slot(object) {
                    world
                        .restorer()
                        .restore_fields(ty, slot, |access| access == FieldAccess::Private);
                }
            }
        }
    }

    /// Runs the spawn hooks of the new components, and undoes what they write to the synced fields
    /// of any of those.
    pub(super) fn run_spawn_hooks(&mut self, made: &Made) {
        let count: usize = made.iter().map(|(_, slots)| slots.len()).sum();
        // With room for the tick's other events, so that a snapshot's are not all moved for them.
        if self.cx.world.store.wants_spawn_events() {
            self.cx.world.events.reserve(count + count / 64);
        }
        let mut has_run_hooks = false;
        for &(ty, ref slots) in made {
            let world = &self.cx.world;
            let is_heard = world.store.wants_spawn_events()
                || world.objects.hooks.may_have(ty, HookKind::Spawn);
            for &slot in slots {
                if is_heard || self.cx.world.replica.table(ty).object(slot).is_placed() {
                    has_run_hooks |= self.run_spawn_hook(ty, slot);
                }
            }
        }
        for &(ty, ref slots) in made.iter().filter(|_| has_run_hooks) {
            slots
                .iter()
                .for_each(|&slot| self.undo_spawn_writes(ty, slot));
        }
        self.owner_writer.rewrite_holders(&mut self.cx.world);
    }

    /// Says whether the type has one.
    pub(super) fn run_spawn_hook(&mut self, ty: TypeIndex, slot: Slot) -> bool {
        let world = &mut self.cx.world;
        let object = world.replica.table(ty).object(slot);
        if world.objects.placed.hold_for_level(ty, object, world.types)
            || !world.emit_spawned(ty, object)
        {
            return false;
        }
        self.code.run(&mut self.cx, PendingHook::Spawn(ty, object));
        let has_run = self.cx.world.objects.hooks.may_have(ty, HookKind::Spawn);
        if has_run {
            // At once too, so that the next hook reads the host's values.
            self.undo_spawn_writes(ty, slot);
        }
        has_run
    }

    /// An owner's writes to its owner fields stand, unless they would replace what it left there.
    fn undo_spawn_writes(&mut self, ty: TypeIndex, slot: Slot) {
        let world = &mut self.cx.world;
        let object = world.replica.table(ty).object(slot);
        let is_new = || match self.source {
            Source::SavedGame => false,
            Source::FirstSnapshot => {
                let returned = world
                    .replica
                    .session
                    .players
                    .get(&world.me)
                    .and_then(|entry| entry.returned);
                returned.is_none_or(|returned| object.is_spawned_after(returned))
            }
            Source::SameHost | Source::NewHost => true,
        };
        if world.is_mine(object) && is_new() {
            world
                .restorer()
                .restore_fields(ty, slot, |access| access != FieldAccess::Owner);
        } else {
            self.restore_row(ty, slot);
        }
    }

    pub(super) fn unbind_departed(&mut self) {
        let world = &mut self.cx.world;
        for object in world.objects.still_bound.take().unwrap_or_default() {
            world.forget_if_gone(object);
        }
        if world.objects.handles.has_changed() {
            self.owner_writer.rewrite_holders(world);
        }
    }

    pub(super) fn run_change_hooks(&mut self) {
        for change in self.cx.world.objects.hooks.take_changes() {
            self.code.run(&mut self.cx, change);
        }
    }
}
