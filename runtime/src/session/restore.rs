//! From the replica to the live structs.

use super::{Context, Event, capture::Notify, core::Deferred, hooks::HookKind};
use crate::{
    engine::Rows,
    ids::{ObjectId, PlayerId, Slot},
    replica::{
        Changes, ColumnChanges, FieldKey, LeaveReason, PlayerEntry, Presence, SessionEdits,
        TypeIndex, remove_sorted,
    },
    schema::FieldAccess,
};

impl Context<'_> {
    /// Follows a tick that the replica has just applied. No hook runs until all of it is live.
    pub(super) fn restore_tick(&mut self, changes: Changes, is_new_host: bool) -> SessionEdits {
        let Changes {
            rows,
            columns,
            session,
            calls,
        } = changes;
        if !session.level.is_empty() {
            self.core.scenery.begin_visit();
        }
        for (&ty, _) in rows.iter().filter(|(_, rows)| !rows.moved.is_empty()) {
            self.store.forget_slots(ty);
        }
        self.deferring_hooks(|cx| {
            // For each type, the new rows that needed a component. The others were placed.
            let made = (rows.iter()).map(|(&ty, rows)| (ty, cx.make_live(ty, &rows.born)));
            let made: Vec<(TypeIndex, Vec<Slot>)> = made.collect();
            // Removals come after, so that an object whose components were swapped is never gone.
            for (&ty, rows) in &rows {
                for &object in &rows.gone {
                    cx.core.scribbles[ty.index()].forget(object);
                    cx.remove_types(object, [ty]);
                }
            }
            cx.drop_stale_scenery(&session);
            for ((&ty, rows), (_, made)) in rows.iter().zip(&made) {
                cx.fill_rows(ty, made);
                let mut placed = rows.born.clone();
                remove_sorted(&mut placed, made);
                for &slot in placed.iter().chain(&rows.moved) {
                    cx.restore_row(ty, slot);
                }
            }
            for column in &columns {
                let key = column.key;
                // A row that has moved looks changed, whether or not it is.
                let is_sure = rows.get(&key.ty).is_none_or(|rows| rows.moved.is_empty());
                if is_sure && cx.is_public(key) && cx.registry.on_change(key).is_none() {
                    cx.overwrite(key.ty, &[key], &column.changed);
                } else {
                    cx.restore_column(column);
                }
            }
            cx.follow_owners(&session);
            if is_new_host {
                cx.reset_scribbles();
            }
            cx.rewrite_rebound_holders();

            cx.run_spawn_hooks(&made);
            cx.rewrite_rebound_holders();
            cx.run_change_hooks();
            // Before the despawn hooks, so that a call can still reach a component that has gone.
            cx.incoming_calls(calls);
        });
        session
    }

    /// Adds a component for each row that was not placed already, and returns the slots of those.
    pub(super) fn make_live(&mut self, ty: TypeIndex, slots: &[Slot]) -> Vec<Slot> {
        let core = &mut *self.core;
        let table = core.node.replica().table(ty);
        let made = (self.store).insert_missing(ty, Rows { table, slots }, &mut core.handles);
        core.scribbles[ty.index()].note_arrivals(&made);
        for object in made.iter().map(|&slot| table.object(slot)) {
            if let Some(mut spare) = core.scenery.take_spare(ty, object) {
                (self.store).insert(ty, object, Some(&mut *spare), &mut core.handles);
            }
        }
        made
    }

    /// Runs the spawn hooks of a frame's new components, and undoes what they write to the synced
    /// fields of any of those.
    fn run_spawn_hooks(&mut self, made: &[(TypeIndex, Vec<Slot>)]) {
        let count: usize = made.iter().map(|(_, slots)| slots.len()).sum();
        // With room for the tick's other events, so that a snapshot's are not all moved for them.
        self.core.events.reserve(count + count / 64);
        let mut has_run_hooks = false;
        for &(ty, ref slots) in made {
            for &slot in slots {
                has_run_hooks |= self.greet(ty, slot);
            }
        }
        for &(ty, ref slots) in made.iter().filter(|_| has_run_hooks) {
            slots.iter().for_each(|&slot| self.restore_row(ty, slot));
        }
    }

    /// Says whether a hook ran.
    fn greet(&mut self, ty: TypeIndex, slot: Slot) -> bool {
        let (object, waiting) = (
            self.replica().table(ty).object(slot),
            self.core.deferred.len(),
        );
        if self.hold_for_level(ty, object) {
            return false;
        }
        self.announce_spawn(ty, object);
        let Some(hook) = self.core.deferred.remove(waiting) else {
            return false;
        };
        self.run_one_deferred(hook);
        let has_run = self.may_have_hook(ty, HookKind::Spawn);
        if has_run {
            // At once too, so that the next hook reads the host's values.
            self.restore_row(ty, slot);
        }
        has_run
    }

    fn run_change_hooks(&mut self) {
        let deferred = std::mem::take(&mut self.core.deferred).into_iter();
        let (changes, rest) = deferred.partition(|hook| matches!(hook, Deferred::Change(..)));
        self.core.deferred = rest;
        changes
            .into_iter()
            .for_each(|hook| self.run_one_deferred(hook));
    }

    fn is_public(&self, key: FieldKey) -> bool {
        self.registry.catalog.field(key).access == FieldAccess::Public
    }

    /// Gives components that were just made their values.
    fn fill_rows(&mut self, ty: TypeIndex, slots: &[Slot]) {
        let keys: Vec<FieldKey> = self.registry.catalog.fields(ty).collect();
        if keys.iter().all(|&key| self.is_public(key)) {
            self.overwrite(ty, &keys, slots);
        } else {
            slots.iter().for_each(|&slot| self.restore_row(ty, slot));
        }
    }

    /// Writes public fields that are known to be out of date.
    fn overwrite(&mut self, ty: TypeIndex, keys: &[FieldKey], slots: &[Slot]) {
        let (table, handles) = (self.core.node.replica().table(ty), &self.core.handles);
        let columns: Vec<_> = keys.iter().map(|key| table.cells(key.index())).collect();
        let rows = Rows { table, slots };
        self.store.update_rows(ty, rows, &mut |batch| {
            let writes = columns.iter().map(|cells| cells.overwrite(batch, handles));
            writes.fold(false, |any, wrote| any | wrote)
        });
    }

    /// Makes every synced field of a live component what this machine may see of the replica's.
    pub(super) fn restore_row(&mut self, ty: TypeIndex, slot: Slot) {
        self.restore_fields(ty, slot, |_| true);
        let object = self.replica().table(ty).object(slot);
        let owner_fields = &self.registry.code(ty).owner_fields;
        if !owner_fields.is_empty() && self.owner(object) == Some(self.me()) {
            owner_fields
                .iter()
                .for_each(|&key| self.restart_draft(key, slot, object));
        }
    }

    pub(super) fn restart_draft(&mut self, key: FieldKey, slot: Slot, object: ObjectId) {
        self.draft(key, slot, object, Notify::No);
        self.core.owner_writes.withdraw(key, slot);
    }

    pub(super) fn restore_fields(
        &mut self,
        ty: TypeIndex,
        slot: Slot,
        wanted: impl Fn(FieldAccess) -> bool,
    ) {
        let (node, handles, catalog) =
            (&self.core.node, &self.core.handles, &self.registry.catalog);
        let table = node.replica().table(ty);
        let object = table.object(slot);
        self.store.update(ty, object, &mut |live| {
            let keys = catalog
                .fields(ty)
                .filter(|&key| wanted(catalog.field(key).access));
            keys.fold(false, |wrote, key| {
                let cells = table.cells(key.index());
                if node.is_host() || node.replica().shows(key, object, node.me()) {
                    cells.restore(slot, live, handles, None) | wrote
                } else {
                    cells.restore_blank(live, handles) | wrote
                }
            })
        });
    }

    /// Restores one field in those of `slots` where this machine may see it.
    pub(super) fn restore_cells(&mut self, key: FieldKey, slots: &[Slot], notify: Notify) {
        let core = &mut *self.core;
        let (node, handles) = (&core.node, &core.handles);
        let table = node.replica().table(key.ty);
        let cells = table.cells(key.index());
        let is_seen = |slot: &Slot| {
            node.is_host() || node.replica().shows(key, table.object(*slot), node.me())
        };
        let slots: &Vec<_> = &slots.iter().copied().filter(is_seen).collect();
        let is_watched = notify == Notify::Yes && self.registry.on_change(key).is_some();
        let (mut old, mut replaced) = (Vec::new(), Vec::new());
        let rows = Rows { table, slots };
        self.store.update_rows(key.ty, rows, &mut |batch| {
            batch.iter_mut().fold(false, |any, (slot, live)| {
                let wrote = cells.restore(*slot, *live, handles, is_watched.then_some(&mut old));
                replaced.extend(old.pop().map(|old| (*slot, old)));
                any | wrote
            })
        });
        // So that the hooks run in the same order on every machine.
        replaced.sort_by_key(|&(slot, _)| slot);
        for (slot, old) in replaced {
            let change = Deferred::Change(key, table.object(slot), old);
            core.deferred.push_back(change);
        }
    }

    pub(super) fn restore_column(&mut self, column: &ColumnChanges) {
        let key = column.key;
        if self.registry.catalog.field(key).access != FieldAccess::Owner {
            return self.restore_cells(key, &column.changed, Notify::Yes);
        }
        let own = |cx: &Self, slot| {
            let object = cx.replica().table(key.ty).object(slot);
            Some(object).filter(|&object| cx.owner(object) == Some(cx.me()))
        };
        // An owner's own write is never echoed back: it may have moved on since.
        let mut slots = column.changed.clone();
        slots.retain(|&slot| own(self, slot).is_none());
        slots.extend(&column.overridden);
        self.restore_cells(key, &slots, Notify::Yes);
        for &slot in &column.overridden {
            match own(self, slot) {
                Some(object) => self.restart_draft(key, slot, object),
                None => self.core.owner_writes.withdraw(key, slot),
            }
        }
    }

    /// Shows or blanks the private fields of objects that this player gained or lost.
    fn follow_owners(&mut self, edits: &SessionEdits) {
        let me = Some(self.me());
        for (&object, old) in &edits.owners {
            if (old.map(|old| old.owner) == me) == (self.owner(object) == me) {
                continue;
            }
            for ty in self.registry.catalog.type_indices() {
                if let Some(slot) = self.replica().table(ty).slot(object) {
                    self.restore_fields(ty, slot, |access| access == FieldAccess::Private);
                }
            }
        }
    }

    pub(super) fn report_session(&mut self, edits: &SessionEdits) {
        let session = self.session();
        let level = session.level.get(&()).filter(|_| !edits.level.is_empty());
        let level = level.map(|level| Event::LevelChanged {
            level: level.path.clone(),
        });
        let players = edits.players.iter();
        let players =
            players.filter_map(|(&id, old)| seat_event(id, old.as_ref(), session.players.get(&id)));
        let owners = edits.owners.iter().filter_map(|(&object, old)| {
            let owner = session.owner(object);
            let is_news = owner != old.map(|old| old.owner) && self.replica().has_object(object);
            is_news.then_some(Event::OwnerChanged { object, owner })
        });
        let variables = edits
            .variables
            .keys()
            .map(|name| Event::VariableChanged { name: name.clone() });
        let events: Vec<Event> = level
            .into_iter()
            .chain(players)
            .chain(owners)
            .chain(variables)
            .collect();
        events.into_iter().for_each(|event| self.emit(event));
    }
}

fn seat_event(
    player: PlayerId,
    old: Option<&PlayerEntry>,
    new: Option<&PlayerEntry>,
) -> Option<Event> {
    let was_present = old.is_some_and(PlayerEntry::is_present);
    let Some(new) = new else {
        let reason = LeaveReason::Lost;
        return was_present.then_some(Event::PlayerLeft {
            player,
            reason,
            was_host: false,
        });
    };
    match (&new.presence, old) {
        (
            Presence::Away {
                reason, was_host, ..
            },
            _,
        ) => was_present.then(|| Event::PlayerLeft {
            player,
            reason: reason.clone(),
            was_host: *was_host,
        }),
        (Presence::Present, Some(old)) if was_present && old.process == new.process => None,
        (Presence::Present, Some(old)) if old.keeps_state() => {
            Some(Event::PlayerRestored { player })
        }
        (Presence::Present, _) => Some(Event::PlayerJoined { player }),
    }
}
