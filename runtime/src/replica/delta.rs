//! Builds deltas. A tick's frame, a catch-up and a snapshot differ only in their base.

use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use super::{
    Audience, CallBody, CallId, Extent, FieldKey, Replica, TypeIndex,
    divergence::Suspects,
    is_secret,
    session::{SecretDelta, SessionDelta},
    slots::{ObjectList, SlotList, TickList, remove_sorted, union},
    table::{Column, Table},
};
use crate::{
    codec::{
        CodecError, DecodeBudget, from_postcard,
        motion::{Gait, Span},
    },
    ids::{Slot, Tick},
    schema::FieldAccess,
};

/// Everything that changed after a base, for one audience.
#[derive(Serialize, Deserialize)]
pub(crate) struct Delta<'a> {
    /// `None` makes it a snapshot.
    pub(crate) base: Option<Tick>,
    pub(crate) secrets: Secrets,
    /// Each is an encoded [`Chunk`].
    #[serde(borrow)]
    pub(crate) chunks: Vec<&'a Bytes>,
}

/// Which secrets a delta's chunks cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Secrets {
    /// The receiver's own, changed since the base.
    Own,
    /// Everyone's, changed since the base: the receiver is an heir.
    Changed,
    /// Everyone's, whatever their stamps: the receiver becomes an heir.
    All,
    /// The receiver's own, in a delta of its view.
    InView { is_thinned: bool },
}

impl Secrets {
    /// What one who is no heir is sent from this replica.
    pub(crate) fn own_in(replica: &Replica) -> Self {
        match replica.extent {
            Extent::Game => Self::Own,
            Extent::View { is_thinned } => Self::InView { is_thinned },
        }
    }

    pub(crate) fn are_an_heirs(self) -> bool {
        matches!(self, Self::Changed | Self::All)
    }

    pub(super) fn extent(self) -> Extent {
        match self {
            Self::InView { is_thinned } => Extent::View { is_thinned },
            _ => Extent::Game,
        }
    }
}

/// What a chunk's receiver has.
#[derive(Clone, Copy)]
pub(crate) struct Since<'a> {
    pub(crate) base: Option<Tick>,
    pub(crate) gait: Gait,
    /// What it has changed since, in a history that is not ours.
    pub(crate) suspects: Option<&'a Suspects>,
}

impl Since<'_> {
    pub(crate) fn tick(base: Option<Tick>) -> Self {
        Self {
            base,
            gait: Gait::default(),
            suspects: None,
        }
    }
}

/// A part of a delta, which is encoded once for all who need it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Chunk {
    pub(super) rows: Vec<RowsDelta>,
    pub(super) columns: Vec<ColumnDelta>,
    pub(super) session: Option<Box<SessionDelta>>,
    /// For an heir.
    pub(super) secret: Option<Box<SecretDelta>>,
    /// For anyone else: the bodies of the calls to them.
    pub(super) own_bodies: Vec<(CallId, CallBody)>,
}

impl Chunk {
    fn is_empty(&self) -> bool {
        self.rows.is_empty()
            && self.columns.is_empty()
            && self.session.is_none()
            && self.secret.is_none()
            && self.own_bodies.is_empty()
    }

    /// All of a delta's chunks as one, since a receiver does not care where they were cut.
    pub(super) fn decode_all(
        chunks: &[&Bytes],
        budget: &mut DecodeBudget,
    ) -> Result<Self, CodecError> {
        let mut all = Self::default();
        for bytes in chunks {
            let chunk: Self = from_postcard(bytes, budget)?;
            all.rows.extend(chunk.rows);
            all.columns.extend(chunk.columns);
            all.session = chunk.session.or(all.session);
            all.secret = chunk.secret.or(all.secret);
            all.own_bodies.extend(chunk.own_bodies);
        }
        Ok(all)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct RowsDelta {
    pub(super) ty: TypeIndex,
    pub(super) len: u32,
    pub(super) slots: SlotList,
    pub(super) objects: ObjectList,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ColumnDelta {
    pub(super) key: FieldKey,
    pub(super) slots: SlotList,
    /// One for each slot of an owner field.
    pub(super) overrides: TickList,
    pub(super) coding: Coding,
    #[serde(with = "serde_bytes")]
    pub(super) cells: Vec<u8>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Coding {
    Whole,
    /// Steps from the values that the receiver has. It may be past any base but the tick before, so
    /// only floats with a `precision` can step from an older one.
    Steps,
}

impl ColumnDelta {
    pub(super) fn size(&self) -> u64 {
        (self.slots.size() + self.overrides.size() + self.cells.len()) as u64
    }
}

impl Replica {
    /// Encodes what a receiver lacks: for [`Audience::Anyone`] all that is public, and for any
    /// other the secrets that it sees besides. With nothing to say, it is empty.
    pub(crate) fn chunk(
        &self,
        since: Since<'_>,
        audience: Audience,
    ) -> Result<Vec<u8>, CodecError> {
        let Since { base, suspects, .. } = since;
        let mut chunk = Chunk {
            columns: self.columns(since, audience)?,
            ..Chunk::default()
        };
        let bodies = &self.session.secret.private_bodies;
        match audience {
            Audience::Anyone => {
                let records = suspects.map_or(&[][..], |it| &it.records);
                (chunk.rows, chunk.session) = (self.rows(since), self.session.delta(base, records))
            }
            Audience::Whole => {
                let records = suspects.map_or(&[][..], |it| &it.secret_records);
                chunk.secret = self.session.secret.delta(base, records)
            }
            Audience::Player(_) => {
                let calls = self.session.calls.since(base);
                let own = calls
                    .filter(|(_, call)| audience.sees(FieldAccess::Private, || call.recipient()));
                chunk.own_bodies = own
                    .filter_map(|(id, _)| Some((*id, bodies.get(id)?.clone())))
                    .collect();
            }
        }
        if chunk.is_empty() {
            return Ok(Vec::new());
        }
        let size = postcard::experimental::serialized_size(&chunk).map_err(CodecError::new)?;
        postcard::to_extend(&chunk, Vec::with_capacity(size)).map_err(CodecError::new)
    }

    /// Whether the chunk of any one player could hold anything.
    pub(crate) fn has_private_changes(&self, base: Option<Tick>) -> bool {
        let mut columns = self.tables.iter().flat_map(|table| &table.columns);
        self.session.secret.private_bodies.any_since(base)
            || columns.any(|c| c.access == FieldAccess::Private && c.stamps.any_since(base))
    }

    pub(crate) fn has_roster_changed_since(&self, base: Tick) -> bool {
        self.session.players.any_since(Some(base)) || self.session.succession.any_since(Some(base))
    }

    pub(crate) fn has_level_or_pause_changed_since(&self, base: Tick) -> bool {
        self.session.level.any_since(Some(base)) || self.session.clock.any_since(Some(base))
    }

    fn rows(&self, Since { base, suspects, .. }: Since<'_>) -> Vec<RowsDelta> {
        let suspects = |ty| suspects.and_then(|it| it.rows.get(&ty)).map(Vec::as_slice);
        let changed =
            |&ty: &TypeIndex| self.table(ty).occupancy.any_since(base) || suspects(ty).is_some();
        let rows = self.catalog.type_indices().filter(changed).map(|ty| {
            let table = self.table(ty);
            let slots = union(
                table.occupancy.since(base),
                suspects(ty).unwrap_or_default(),
            );
            RowsDelta {
                ty,
                len: Slot::at(table.len()).0,
                objects: ObjectList::new(slots.iter().map(|&slot| table.object(slot))),
                slots: SlotList::new(&slots),
            }
        });
        rows.collect()
    }

    fn columns(
        &self,
        since: Since<'_>,
        audience: Audience,
    ) -> Result<Vec<ColumnDelta>, CodecError> {
        let (base, tick) = (since.base, self.tick());
        let mut deltas = Vec::new();
        for key in self.catalog.all_fields() {
            let table = &self.tables[key.ty.index()];
            let column = &table.columns[key.index()];
            let is_in_chunk = is_secret(column.access) != (audience == Audience::Anyone)
                && audience.sees(column.access, || audience.player());
            if !(is_in_chunk && (column.stamps.any_since(base) || since.suspects.is_some())) {
                continue;
            }
            let mut slots = column.stamps.since(base);
            let mut suspects = since.suspects.map_or_else(Vec::new, |it| it.cells(key));
            remove_sorted(&mut slots, &suspects);
            if table.has_empty_slots() || !audience.sees(column.access, || None) {
                let is_seen = |&slot: &Slot| {
                    let object = table.object(slot);
                    !object.is_null() && audience.sees(column.access, || self.session.owner(object))
                };
                slots.retain(is_seen);
                suspects.retain(is_seen);
            }
            // Only a backup is sure to hold a secret's earlier values, and only a grid follows an owner's writes.
            let may_step = column.access == FieldAccess::Public
                || (column.access == FieldAccess::Owner || since.gait.is_stride)
                    && self.catalog.field(key).is_on_grid;
            let first = deltas.len();
            if let Some(base) = base.filter(|_| may_step && since.suspects.is_none()) {
                let span = Span {
                    base,
                    tick,
                    gait: since.gait,
                };
                deltas.extend(take_steps(table, key, &mut slots, span));
            }
            for (slots, base) in [(slots, base), (suspects, None)] {
                if !slots.is_empty() {
                    deltas.push(whole(column, key, &slots, base).map_err(|error| {
                        CodecError::new(format_args!("`{}`: {error}", self.catalog.field_path(key)))
                    })?);
                }
            }
            let size: u64 = deltas[first..].iter().map(ColumnDelta::size).sum();
            column.traffic.update(|bytes| bytes + size);
        }
        Ok(deltas)
    }
}

fn overrides(column: &Column, slots: &[Slot]) -> TickList {
    TickList::new(
        slots
            .iter()
            .map_while(|slot| column.overrides.get(slot.index()).copied()),
    )
}

fn whole(
    column: &Column,
    key: FieldKey,
    slots: &[Slot],
    base: Option<Tick>,
) -> Result<ColumnDelta, CodecError> {
    let mut cells = Vec::new();
    column.cells.encode_since(slots, base, &mut cells)?;
    Ok(ColumnDelta {
        key,
        slots: SlotList::new(slots),
        overrides: overrides(column, slots),
        coding: Coding::Whole,
        cells,
    })
}

/// Takes the cells that can travel as steps out of `slots`.
fn take_steps(
    table: &Table,
    key: FieldKey,
    slots: &mut Vec<Slot>,
    span: Span,
) -> Option<ColumnDelta> {
    let column = &table.columns[key.index()];
    if !column.cells.has_steps(span) {
        return None;
    }
    let is_new = |slot: &Slot| table.occupancy.has_changed_since(*slot, span.base);
    let mut lasting: Vec<Slot> = slots.iter().copied().filter(|slot| !is_new(slot)).collect();
    if lasting.is_empty() {
        return None;
    }
    let cells = column.cells.encode_steps(&mut lasting, span)?;
    remove_sorted(slots, &lasting);
    Some(ColumnDelta {
        key,
        slots: SlotList::new(&lasting),
        overrides: overrides(column, &lasting),
        coding: Coding::Steps,
        cells,
    })
}
