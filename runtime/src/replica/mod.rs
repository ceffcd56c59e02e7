//! A machine's copy of the synced state as of one whole tick.
//!
//! The host captures live values into it and builds deltas from it; everyone else applies those
//! deltas. A migration promotes a replica, and ships nothing.

mod apply;
mod audience;
mod backup;
mod catalog;
mod delta;
mod divergence;
mod file;
mod levels;
mod map;
mod play_clock;
mod projection;
mod records;
mod roster_index;
mod session;
mod slots;
mod stamps;
mod table;
#[cfg(test)]
pub(crate) mod tests;
mod view;
mod weight;
mod writes;

use std::{
    any::{Any, type_name},
    collections::BTreeMap,
    sync::Arc,
};

pub(crate) use apply::{Changes, ColumnChanges, Incoming};
pub(crate) use audience::{Audience, is_secret};
pub use catalog::TypeIndex;
pub(crate) use catalog::{Catalog, FieldKey, Manifest, Mismatch, RpcIndex, RpcInfo};
pub(crate) use delta::{Delta, Secrets, Since};
pub(crate) use divergence::{Divergence, Suspects};
pub(crate) use file::{Conversions, Loaded};
pub use file::{Snapshot, SnapshotError};
pub(crate) use play_clock::{Pace, Play, PlayClock};
pub(crate) use projection::{InView, Projection, Sighting};
pub(crate) use records::{
    CallBody, CallId, Cursor, Errand, Invocation, LastProcessed, Lead, LevelVisit, Listing,
    Ownership, PasswordKeys, PendingCall, PlayerEntry, Presence, Removal, Risk, Rules, StoredLevel,
    StoredRow, Succession, Timer,
};
pub use records::{LeaveReason, Orphan, RequestError};
pub(crate) use session::{MAX_LISTED, MAX_PLAYER_ENTRIES, SessionEdits, SessionState};
pub(crate) use slots::remove_sorted;
pub(crate) use table::Table;
pub use view::{Backup, Group, View};
pub(crate) use view::{Circle, Filter, Range, Whereabouts, Witnesses};
pub(crate) use writes::{OwnerWrites, PendingOwnerWrites};

use self::table::Column;
use crate::{
    ids::{GameTime, ObjectId, PlayerId, Slot, Term, Tick, Version},
    schema::{FieldAccess, Handle, Handles, HiddenHandle, TypeInfo},
};

/// This many components stay in the processor's cache until the last of their fields is copied.
pub(crate) const BATCH_ROWS: usize = 128;

/// The value that a field had before it changed, for its `on_change`.
pub(crate) type OldValue = Box<dyn Any + Send>;

pub(crate) struct Replica {
    catalog: Arc<Catalog>,
    tables: Vec<Table>,
    pub(crate) session: SessionState,
    version: Option<Version>,
    time: GameTime,
    /// Whether every hidden and private value is here, as on a host or an heir.
    holds_secrets: bool,
    /// How many ids this machine has made in its current term.
    ids_made: u64,
    unweighed: Unweighed,
    extent: Extent,
    /// Beside an heir's view, the whole game as of some tick.
    backup: Option<Box<Replica>>,
}

/// Which objects a replica has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Game,
    View { is_thinned: bool },
}

/// The bytes written since the state was last weighed.
#[derive(Default)]
struct Unweighed {
    from_hosts: usize,
    from_owners: BTreeMap<PlayerId, usize>,
}

impl Replica {
    pub(crate) fn new(catalog: Arc<Catalog>) -> Self {
        Self {
            tables: catalog.types().iter().map(Table::new).collect(),
            catalog,
            session: SessionState::default(),
            version: None,
            time: GameTime::default(),
            holds_secrets: false,
            ids_made: 0,
            unweighed: Default::default(),
            extent: Extent::Game,
            backup: None,
        }
    }

    pub(crate) fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    /// `None` until the first snapshot.
    pub(crate) fn version(&self) -> Option<Version> {
        self.version
    }

    pub(crate) fn tick(&self) -> Tick {
        self.version.unwrap_or_default().tick
    }

    /// Who made that tick.
    pub(crate) fn host(&self) -> Option<PlayerId> {
        self.version.map(|version| version.term.host)
    }

    /// When that tick was made.
    pub(crate) fn time(&self) -> GameTime {
        self.time
    }

    pub(crate) fn holds_secrets(&self) -> bool {
        self.holds_secrets
    }

    /// Whether the game has secrets that promoting this replica would lose.
    pub(crate) fn lacks_secrets(&self) -> bool {
        !self.holds_secrets && self.has_secrets()
    }

    /// Whether the game has anything that only hosts and heirs hold.
    pub(crate) fn has_secrets(&self) -> bool {
        self.has_secret_fields()
            || self
                .session
                .timers
                .iter()
                .any(|(_, timer)| timer.has_secret_arguments())
    }

    pub(crate) fn has_secret_fields(&self) -> bool {
        self.catalog.all_fields().any(|key| {
            self.table(key.ty).columns[key.index()].is_secret()
                && !self.catalog.field(key).is_vacant
        })
    }

    pub(crate) fn table(&self, ty: TypeIndex) -> &Table {
        &self.tables[ty.index()]
    }

    /// Whether any synced component is on `object`.
    pub(crate) fn has_object(&self, object: ObjectId) -> bool {
        self.tables.iter().any(|table| table.slot(object).is_some())
    }

    /// The tick that the host is making, which stamps all that it writes.
    pub(crate) fn open_tick(&self) -> Tick {
        self.tick().next()
    }

    /// Makes this the host's replica for `term`. Secrets that it lacks are reset for everyone, and
    /// timers whose arguments it lacks are dropped.
    pub(crate) fn promote(&mut self, term: Term) {
        self.version = Some(Version {
            term,
            tick: self.tick(),
        });
        self.ids_made = 0;
        let tick = self.open_tick();
        self.session.open(tick);
        if self.lacks_secrets() {
            let session = &mut self.session;
            session
                .timers
                .retain(|_, timer| !timer.has_secret_arguments());
            session.rules.edit(&(), |rules| {
                rules.secret_losses = rules.secret_losses.saturating_add(1)
            });
        }
        for table in &mut self.tables {
            table.gather_free_slots();
            if !self.holds_secrets {
                table.reset_secrets(tick);
            }
        }
        self.holds_secrets = true;
    }

    /// Ends the open tick. Deltas are built only between this and the host's next write.
    pub(crate) fn seal(&mut self, time: GameTime) -> Version {
        let term = self.version.unwrap_or_default().term;
        let version = Version {
            term,
            tick: self.open_tick(),
        };
        self.version = Some(version);
        self.time = time;
        self.session.open(self.open_tick());
        version
    }

    /// An id that no host has used, or will.
    pub(crate) fn make_id(&mut self) -> ObjectId {
        self.ids_made += 1;
        ObjectId::spawned(self.version.unwrap_or_default().term, self.ids_made)
    }

    /// Copies in components that the host has made.
    pub(crate) fn add_rows(
        &mut self,
        ty: TypeIndex,
        objects: &[ObjectId],
        live: &[&dyn Any],
        handles: &Handles,
    ) {
        let tick = self.open_tick();
        let table = &mut self.tables[ty.index()];
        let slots = table.add_rows(objects, tick);
        for (slots, live) in slots.chunks(BATCH_ROWS).zip(live.chunks(BATCH_ROWS)) {
            let batch: Vec<_> = slots.iter().copied().zip(live.iter().copied()).collect();
            for column in &mut table.columns {
                column.cells.set_tick(tick);
                column.cells.fill(&batch, handles);
            }
        }
    }

    pub(crate) fn remove_row(&mut self, ty: TypeIndex, object: ObjectId) {
        let tick = self.open_tick();
        self.tables[ty.index()].remove_row(object, tick);
    }

    /// Copies one field of the host's live `rows` in, and lists those that changed. If they are
    /// exact, the field's precision is ignored.
    pub(crate) fn capture(
        &mut self,
        key: FieldKey,
        (rows, is_exact): (&[(Slot, &dyn Any)], bool),
        handles: &Handles,
        changed: &mut Vec<Slot>,
        old: Option<&mut Vec<OldValue>>,
    ) {
        let tick = self.open_tick();
        let table = &mut self.tables[key.ty.index()];
        let column = &mut table.columns[key.index()];
        changed.clear();
        column.cells.set_tick(tick);
        column.cells.keep_exact(is_exact);
        column.cells.capture(rows, handles, changed, old);
        column.cells.keep_exact(false);
        column.stamps.mark_each(changed, tick);
        if column.access == FieldAccess::Owner {
            // On its own objects the host writes as an owner, whose writes outlast a lost merge.
            let host = self.version.map(|version| version.term.host);
            for &slot in changed.iter() {
                if self.session.owner(table.object(slot)) != host {
                    table.columns[key.index()].overrides[slot.index()] = tick;
                }
            }
        }
    }

    /// The slots in which a field may have changed after `base`. With no base, all of them.
    pub(crate) fn changed_since(&self, key: FieldKey, base: Option<Tick>) -> Vec<Slot> {
        self.table(key.ty).columns[key.index()].stamps.since(base)
    }

    /// The same, for the slots that may hold another object.
    pub(crate) fn reoccupied_since(&self, ty: TypeIndex, base: Option<Tick>) -> Vec<Slot> {
        self.table(ty).occupancy.since(base)
    }

    /// How much the game had been played by its last tick.
    pub(crate) fn play(&self) -> Play {
        self.session.play_tally().at(self.time())
    }

    pub(crate) fn set_owner(&mut self, object: ObjectId, ownership: Option<Ownership>) {
        let before = self.session.owner(object);
        match ownership {
            Some(ownership) => self.session.owners.set(object, ownership),
            None => drop(self.session.owners.remove(&object)),
        }
        if self.session.owner(object) == before {
            return;
        }
        // The new owner is sent the private fields, and the old owner's writes in flight lose.
        let tick = self.open_tick();
        for (column, slot) in self.owned_cells(object) {
            column.cells.resend(slot, tick);
            column.mark_host_writes(&[slot], tick);
        }
    }

    /// The cells of an object in which its owner has a part.
    fn owned_cells(&mut self, object: ObjectId) -> impl Iterator<Item = (&mut Column, Slot)> {
        let rows = self
            .tables
            .iter_mut()
            .filter_map(move |table| Some((table.slot(object)?, table)));
        rows.flat_map(|(slot, table)| table.columns.iter_mut().map(move |column| (column, slot)))
            .filter(|(column, _)| {
                matches!(column.access, FieldAccess::Owner | FieldAccess::Private)
            })
    }

    /// Whether `audience` sees this field of `object`.
    #[inline]
    pub(crate) fn shows(&self, audience: Audience, key: FieldKey, object: ObjectId) -> bool {
        audience.sees(self.catalog.field(key).access, || {
            self.session.owner(object)
        })
    }

    /// The cells with handles that name any of `objects`, by field and in order.
    pub(crate) fn holders_of(&mut self, objects: &[ObjectId]) -> Vec<(FieldKey, Vec<Slot>)> {
        let (catalog, mut wanted) = (&self.catalog, None);
        let linked = catalog
            .all_fields()
            .filter(|&key| catalog.field(key).has_refs);
        let holders = linked.map(|key| {
            let wanted = wanted.get_or_insert_with(|| objects.iter().copied().collect());
            let column = &mut self.tables[key.ty.index()].columns[key.index()];
            (key, column.cells.holders(wanted))
        });
        holders.filter(|(_, slots)| !slots.is_empty()).collect()
    }

    /// Panics if a field or an RPC holds an `H` that nothing would rewrite. That a generic or
    /// hand-written type is a handle shows only when one is bound.
    #[track_caller]
    pub(crate) fn assert_rewrites<H: Handle>(&self, handles: &Handles) {
        let find = |info: &TypeInfo| info.hidden_handle(|name| name == type_name::<H>());
        if !handles.has_type::<H>()
            && let Some(HiddenHandle { handle, path }) = self.catalog.types().iter().find_map(find)
        {
            panic!(
                "`{path}` holds a `{handle}` that would arrive naming the wrong object: \
                 derive `RewriteRefs` on each type around that handle"
            );
        }
    }
}
