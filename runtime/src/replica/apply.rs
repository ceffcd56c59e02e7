//! Applies a delta: decodes and checks all of it, then commits without failing.

use std::collections::BTreeMap;

use super::{
    Audience, CallBody, CallId, Delta, Errand, Extent, FieldKey, PendingCall, Removal, Replica,
    Secrets, TypeIndex,
    delta::{Chunk, Coding, ColumnDelta, RowsDelta},
    map::Replaces,
    session::SessionEdits,
    slots::remove_sorted,
    table::RowChanges,
};
use crate::{
    codec::{CodecError, DecodeBudget, Limits},
    ids::{GameTime, ObjectId, PlayerId, RequestId, Slot, Tick, Version},
    schema::{FieldAccess, Staged},
};

/// What a row costs beside its value: its id, its places in two indexes, and its stamps.
pub(super) const ROW_OVERHEAD_BYTES: usize = 192;

/// What a delta changed, for the live structs and the hooks to follow.
#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) rows: BTreeMap<TypeIndex, RowChanges>,
    /// Without the rows that were just born.
    pub(crate) columns: Vec<ColumnChanges>,
    pub(crate) session: SessionEdits,
    /// New calls for this player, in order.
    pub(crate) calls: Vec<Incoming>,
    /// New calls to owners, whoever those are.
    pub(crate) forwarded: Vec<(RequestId, PlayerId)>,
}

pub(crate) enum Incoming {
    /// With the request that led to it.
    Call(RequestId, CallBody),
    Removal(CallId, Removal),
}

pub(crate) struct ColumnChanges {
    pub(crate) key: FieldKey,
    pub(crate) changed: Vec<Slot>,
    /// The cells of an owner field that the host wrote itself.
    pub(crate) overridden: Vec<Slot>,
}

struct StagedRows {
    len: usize,
    slots: Vec<Slot>,
    objects: Vec<ObjectId>,
}

struct StagedColumn {
    key: FieldKey,
    slots: Vec<Slot>,
    overrides: Vec<Tick>,
    cells: Staged,
    size: u64,
}

impl Replica {
    /// Moves to `version`, whose history this replica must be part of, at or after the delta's
    /// base, unless the delta repairs all that it changed after `fork`. On an error nothing has changed.
    pub(crate) fn apply(
        &mut self,
        delta: &Delta<'_>,
        (version, time): (Version, GameTime),
        fork: Option<Tick>,
        me: PlayerId,
        limits: &Limits,
    ) -> Result<Changes, CodecError> {
        let budget = &mut DecodeBudget::new(limits);
        let mut chunk = Chunk::decode_all(&delta.chunks, budget)?;
        let spent_on_chunks = budget.spent();
        let is_snapshot = delta.base.is_none();
        let extent = delta.secrets.extent();
        if !is_snapshot && self.is_view() != (extent != Extent::Game) {
            return Err(CodecError::new("a view and the whole game are mixed up"));
        }
        let at_base = delta.base.filter(|&base| base == self.tick());
        let rows = self.stage_rows(&chunk.rows, is_snapshot, budget)?;
        // Rows are charged for whole each time, and so cannot add up.
        let spent_on_rows = budget.spent() - spent_on_chunks;
        let columns = chunk
            .columns
            .into_iter()
            .map(|column| self.stage_column(column, &rows, at_base, budget))
            .collect::<Result<Vec<_>, _>>()?;
        match &chunk.session {
            Some(session) => self.session.check(session)?,
            None if is_snapshot => {
                return Err(CodecError::new("a snapshot lacks the session's state"));
            }
            None => {}
        }
        // The host may take this machine for an heir after a frame has made it drop its secrets.
        let is_former_heir = delta.secrets == Secrets::Changed && !self.holds_secrets;
        if let Some(secret) = chunk.secret.take_if(|_| is_former_heir) {
            chunk
                .own_bodies
                .extend(secret.private_bodies.entries().cloned());
        }
        if let Some(secret) = &chunk.secret {
            self.session.secret.check_maps(secret)?;
        }
        self.charge_host(budget.spent() - spent_on_rows, limits)?;

        if extent != Extent::Game {
            self.keep_as_backup(me)?;
        }
        let tick = version.tick;
        let replaces = |is_whole| match fork {
            _ if is_whole => Replaces::All,
            Some(fork) => Replaces::After(fork),
            None => Replaces::Nothing,
        };
        if let Some(fork) = fork {
            self.restamp(fork, tick);
        }
        let mut changes = Changes::default();
        for (
            ty,
            StagedRows {
                len,
                slots,
                objects,
            },
        ) in rows
        {
            let table = &mut self.tables[ty.index()];
            changes
                .rows
                .insert(ty, table.replace_rows(len, &slots, &objects, tick));
            if is_snapshot {
                table
                    .columns
                    .iter_mut()
                    .for_each(|column| column.stamps.mark_all(tick));
            }
        }
        for column in columns {
            let born = changes
                .rows
                .get(&column.key.ty)
                .map_or(&[][..], |rows| &rows.born);
            changes.columns.push(self.commit_column(column, born, tick));
        }
        if let Some(session) = chunk.session {
            changes.session = self.session.apply(*session, replaces(is_snapshot), tick);
        }
        if let Some(secret) = chunk.secret {
            self.session
                .secret
                .apply_maps(*secret, replaces(delta.secrets == Secrets::All), tick);
        }
        changes.forwarded = self.forwarded_calls(&changes.session);
        changes.calls = self.incoming_calls(&changes.session, chunk.own_bodies, me);
        self.settle_secrets(delta.secrets, &changes.session, me);
        self.version = Some(version);
        self.time = time;
        self.extent = extent;
        self.review_backup(me);
        Ok(changes)
    }

    fn stage_rows(
        &self,
        deltas: &[RowsDelta],
        is_snapshot: bool,
        budget: &mut DecodeBudget,
    ) -> Result<BTreeMap<TypeIndex, StagedRows>, CodecError> {
        self.charge_for_growth(deltas, budget)?;
        let mut staged = BTreeMap::new();
        for delta in deltas {
            let len = delta.len as usize;
            let slots = delta.slots.expand(len, budget)?;
            let objects = delta.objects.expand(slots.len(), budget)?;
            staged.insert(
                delta.ty,
                StagedRows {
                    len,
                    slots,
                    objects,
                },
            );
        }
        let whole = |rows: &StagedRows| rows.slots.len() == rows.len;
        if is_snapshot && (staged.len() != self.tables.len() || !staged.values().all(whole)) {
            return Err(CodecError::new("a snapshot lacks some rows"));
        }
        Ok(staged)
    }

    /// If any table grows, all are charged for whole, so that they cannot pass the limit in steps.
    fn charge_for_growth(
        &self,
        deltas: &[RowsDelta],
        budget: &mut DecodeBudget,
    ) -> Result<(), CodecError> {
        let mut lens: Vec<usize> = self.tables.iter().map(|table| table.len()).collect();
        let mut grows = false;
        for delta in deltas {
            let len = lens.get_mut(delta.ty.index());
            let len = len.ok_or_else(|| CodecError::new("a type that the game does not have"))?;
            grows |= delta.len as usize > *len;
            *len = (*len).max(delta.len as usize);
        }
        for (len, info) in lens.into_iter().zip(self.catalog.types()).filter(|_| grows) {
            budget.spend(len.saturating_mul(2 * info.size + ROW_OVERHEAD_BYTES))?;
        }
        Ok(())
    }

    fn stage_column(
        &self,
        delta: ColumnDelta,
        rows: &BTreeMap<TypeIndex, StagedRows>,
        at_base: Option<Tick>,
        budget: &mut DecodeBudget,
    ) -> Result<StagedColumn, CodecError> {
        let key = delta.key;
        let field = self.catalog.try_field(key);
        let field = field.ok_or_else(|| CodecError::new("a field that the game does not have"))?;
        let table = self.table(key.ty);
        let slots = delta
            .slots
            .expand(rows.get(&key.ty).map_or(table.len(), |r| r.len), budget)?;
        let overrides = if field.access == FieldAccess::Owner {
            slots.len()
        } else {
            0
        };
        let overrides = delta.overrides.expand(overrides, budget)?;
        let cells = table.cells(key.index());
        let cells = match delta.coding {
            Coding::Whole => cells.decode(&delta.cells, slots.len(), budget),
            Coding::Steps if slots.last() < Some(&Slot::at(table.len())) => {
                cells.decode_steps(&delta.cells, &slots, at_base, budget)
            }
            Coding::Steps => Err(CodecError::new("it steps from values that are not here")),
        };
        let cells = cells.map_err(|error| {
            CodecError::new(format_args!("`{}`: {error}", self.catalog.field_path(key)))
        })?;
        Ok(StagedColumn {
            key,
            slots,
            size: delta.size(),
            overrides,
            cells,
        })
    }

    fn commit_column(&mut self, staged: StagedColumn, born: &[Slot], tick: Tick) -> ColumnChanges {
        let StagedColumn {
            key,
            slots,
            overrides,
            cells,
            size,
        } = staged;
        let column = &mut self.tables[key.ty.index()].columns[key.index()];
        let mut changed = Vec::new();
        column.cells.set_tick(tick);
        column.cells.forget_history();
        if slots == born {
            column.cells.commit_new(&slots, cells);
        } else {
            changed.reserve(slots.len());
            let all: Vec<_> = slots.iter().copied().map(Some).collect();
            column.cells.commit(&all, cells, &mut changed);
        }
        column.stamps.mark_received(&slots, tick);
        column.traffic.update(|bytes| bytes + size);
        let mut overridden = Vec::new();
        for (&slot, written) in slots.iter().zip(overrides) {
            if std::mem::replace(&mut column.overrides[slot.index()], written) != written {
                overridden.push(slot);
            }
        }
        remove_sorted(&mut changed, born);
        remove_sorted(&mut overridden, born);
        ColumnChanges {
            key,
            changed,
            overridden,
        }
    }

    fn forwarded_calls(&self, edits: &SessionEdits) -> Vec<(RequestId, PlayerId)> {
        let new = edits
            .calls
            .keys()
            .filter_map(|id| match *self.session.calls.get(id)? {
                PendingCall::ToOne {
                    origin,
                    recipient,
                    kind: Errand::ToOwner | Errand::Timer,
                } => Some((origin, recipient)),
                _ => None,
            });
        new.collect()
    }

    fn incoming_calls(
        &self,
        edits: &SessionEdits,
        own: Vec<(CallId, CallBody)>,
        me: PlayerId,
    ) -> Vec<Incoming> {
        if edits.calls.is_empty() {
            return Vec::new();
        }
        let mut own = BTreeMap::from_iter(own);
        let joined = self.session.players.get(&me).map(|entry| entry.joined);
        let new = edits
            .calls
            .keys()
            .filter(|id| joined.is_some_and(|tick| id.enqueued >= tick));
        new.filter_map(|id| {
            let pending = self.session.calls.get(id)?;
            let body = match pending {
                PendingCall::Removal(removal) => {
                    return Some(Incoming::Removal(*id, removal.clone()));
                }
                PendingCall::ToAll { call, .. } => CallBody::Call(call.clone()),
                _ if !Audience::Player(me).sees(FieldAccess::Private, || pending.recipient()) => {
                    return None;
                }
                _ => own
                    .remove(id)
                    .or_else(|| self.session.secret.private_bodies.get(id).cloned())?,
            };
            Some(Incoming::Call(pending.origin()?, body))
        })
        .collect()
    }

    /// Drops the secrets that this machine is no longer entitled to.
    fn settle_secrets(&mut self, secrets: Secrets, edits: &SessionEdits, me: PlayerId) {
        if secrets.are_an_heirs() {
            self.holds_secrets |= secrets == Secrets::All;
            return;
        }
        let was_heir = std::mem::take(&mut self.holds_secrets);
        if was_heir {
            self.session.secret = Default::default();
        }
        for table in &mut self.tables {
            if !table.columns.iter().any(|column| column.is_secret()) {
                continue;
            }
            let rows: Vec<(Slot, ObjectId)> = if was_heir {
                table.rows().collect()
            } else {
                edits
                    .owners
                    .keys()
                    .filter_map(|&id| Some((table.slot(id)?, id)))
                    .collect()
            };
            for (slot, object) in rows {
                table.forget_unseen(slot, Audience::Player(me), self.session.owner(object));
            }
        }
    }
}
