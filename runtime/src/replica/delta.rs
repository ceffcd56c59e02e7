//! Builds deltas. A tick's frame, a catch-up and a snapshot differ only in their base.

use serde::{Deserialize, Serialize};

use super::{
    CallBody, CallId, FieldKey, Replica, TypeIndex,
    map::MapDelta,
    session::SessionDelta,
    slots::{ObjectList, SlotList},
    table::{Column, Table},
};
use crate::{
    codec::CodecError,
    ids::{ObjectId, PlayerId, Slot, Tick},
    schema::FieldAccess,
};

/// Everything that changed after a base, for one audience.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Delta<'a> {
    /// `None` makes it a snapshot.
    pub(crate) base: Option<Tick>,
    pub(crate) secrets: Secrets,
    /// An encoded [`PublicPart`], or nothing.
    #[serde(borrow, with = "serde_bytes")]
    pub(crate) public: &'a [u8],
    /// An encoded [`SecretPart`], or nothing.
    #[serde(borrow, with = "serde_bytes")]
    pub(crate) secret: &'a [u8],
}

/// What a delta's secret part covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Secrets {
    /// The receiver's own, changed since the base.
    Own,
    /// Everyone's, changed since the base: the receiver is an heir.
    Changed,
    /// Everyone's, whatever their stamps: the receiver becomes an heir.
    All,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct PublicPart {
    pub(super) rows: Vec<RowsDelta>,
    pub(super) columns: Vec<ColumnDelta>,
    pub(super) session: Option<Box<SessionDelta>>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SecretPart {
    pub(super) columns: Vec<ColumnDelta>,
    /// For an heir.
    pub(super) private_bodies: Option<MapDelta<CallId, CallBody>>,
    /// For anyone else: the bodies of the calls to them.
    pub(super) calls: Vec<(CallId, CallBody)>,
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
    pub(super) overrides: Vec<Tick>,
    pub(super) coding: Coding,
    #[serde(with = "serde_bytes")]
    pub(super) cells: Vec<u8>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Coding {
    Whole,
    /// Steps from the values at the base, which is the tick before. A receiver may be past an
    /// older base, and would start from other values.
    Steps,
}

impl ColumnDelta {
    pub(super) fn size(&self) -> u64 {
        (self.slots.size() + self.overrides.len() + self.cells.len()) as u64
    }
}

fn encode_part(part: &impl Serialize, is_empty: bool) -> Result<Vec<u8>, CodecError> {
    if is_empty {
        Ok(Vec::new())
    } else {
        let size = postcard::experimental::serialized_size(part).map_err(CodecError::new)?;
        postcard::to_extend(part, Vec::with_capacity(size)).map_err(CodecError::new)
    }
}

impl Replica {
    /// What everyone may see. All players with the same base share it.
    pub(crate) fn public_part(&self, base: Option<Tick>) -> Result<Vec<u8>, CodecError> {
        let changed = |&ty: &TypeIndex| self.table(ty).occupancy.any_since(base);
        let rows = self.catalog.type_indices().filter(changed).map(|ty| {
            let table = self.table(ty);
            let slots = table.occupancy.since(base);
            RowsDelta {
                ty,
                len: Slot::at(table.len()).0,
                objects: ObjectList::new(slots.iter().map(|&slot| table.object(slot))),
                slots: SlotList::new(&slots),
            }
        });
        let rows: Vec<RowsDelta> = rows.collect();
        let columns = self.columns(base, &[FieldAccess::Public, FieldAccess::Owner], None)?;
        let session = self.session.delta(base);
        let is_empty = rows.is_empty() && columns.is_empty() && session.is_none();
        encode_part(
            &PublicPart {
                rows,
                columns,
                session,
            },
            is_empty,
        )
    }

    /// Every secret that changed.
    pub(crate) fn heirs_part(&self, base: Option<Tick>) -> Result<Vec<u8>, CodecError> {
        let columns = self.columns(base, &[FieldAccess::Private, FieldAccess::Hidden], None)?;
        let private_bodies = self
            .session
            .private_bodies
            .any_since(base)
            .then(|| self.session.private_bodies.delta(base));
        let is_empty = columns.is_empty() && private_bodies.is_none();
        encode_part(
            &SecretPart {
                columns,
                private_bodies,
                calls: Vec::new(),
            },
            is_empty,
        )
    }

    /// The private values and calls of one player.
    pub(crate) fn own_part(
        &self,
        base: Option<Tick>,
        player: PlayerId,
    ) -> Result<Vec<u8>, CodecError> {
        let columns = self.columns(base, &[FieldAccess::Private], Some(player))?;
        let calls: Vec<_> = (self.session.calls.since(base))
            .filter(|(_, pending)| pending.is_only_for(player))
            .filter_map(|(id, _)| Some((*id, self.session.private_bodies.get(id)?.clone())))
            .collect();
        let is_empty = columns.is_empty() && calls.is_empty();
        encode_part(
            &SecretPart {
                columns,
                private_bodies: None,
                calls,
            },
            is_empty,
        )
    }

    /// Whether [`Replica::own_part`] could hold anything, for any player.
    pub(crate) fn has_own_parts(&self, base: Option<Tick>) -> bool {
        let mut columns = self.tables.iter().flat_map(|table| &table.columns);
        self.session.private_bodies.any_since(base)
            || columns.any(|c| c.access == FieldAccess::Private && c.stamps.any_since(base))
    }

    fn columns(
        &self,
        base: Option<Tick>,
        accesses: &[FieldAccess],
        owner: Option<PlayerId>,
    ) -> Result<Vec<ColumnDelta>, CodecError> {
        let is_wanted = |object: ObjectId| {
            !object.is_null() && (owner.is_none() || self.session.owner(object) == owner)
        };
        let tick = self.tick();
        let mut deltas = Vec::new();
        for key in self.catalog.all_fields() {
            let table = &self.tables[key.ty.index()];
            let column = &table.columns[key.index()];
            if !(column.stamps.any_since(base) && accesses.contains(&column.access)) {
                continue;
            }
            let mut slots = column.stamps.since(base);
            if owner.is_some() || table.has_empty_slots() {
                slots.retain(|&slot| is_wanted(table.object(slot)));
            }
            let first = deltas.len();
            if let Some(base) = base.filter(|base| base.next() == tick) {
                deltas.extend(take_steps(table, key, &mut slots, base));
            }
            if !slots.is_empty() {
                deltas.push(whole(column, key, &slots, base).map_err(|error| {
                    CodecError::new(format_args!("`{}`: {error}", self.catalog.field_path(key)))
                })?);
            }
            let size: u64 = deltas[first..].iter().map(ColumnDelta::size).sum();
            column.traffic.update(|bytes| bytes + size);
        }
        Ok(deltas)
    }
}

fn whole(
    column: &Column,
    key: FieldKey,
    slots: &[Slot],
    base: Option<Tick>,
) -> Result<ColumnDelta, CodecError> {
    let mut cells = Vec::new();
    column.cells.encode_since(slots, base, &mut cells)?;
    let overrides = slots
        .iter()
        .map_while(|slot| column.overrides.get(slot.index()));
    Ok(ColumnDelta {
        key,
        slots: SlotList::new(slots),
        overrides: overrides.copied().collect(),
        coding: Coding::Whole,
        cells,
    })
}

/// Takes the cells that can travel as steps out of `slots`.
fn take_steps(
    table: &Table,
    key: FieldKey,
    slots: &mut Vec<Slot>,
    base: Tick,
) -> Option<ColumnDelta> {
    let column = &table.columns[key.index()];
    // Only then does everyone hold exactly what the host's captures overwrote.
    if column.access != FieldAccess::Public {
        return None;
    }
    let is_new = |slot: &Slot| table.occupancy.has_changed_since(*slot, base);
    let lasting: Vec<Slot> = slots.iter().copied().filter(|slot| !is_new(slot)).collect();
    if lasting.is_empty() {
        return None;
    }
    let cells = column.cells.encode_steps(&lasting, base.next())?;
    slots.retain(is_new);
    Some(ColumnDelta {
        key,
        slots: SlotList::new(&lasting),
        overrides: Vec::new(),
        coding: Coding::Steps,
        cells,
    })
}
