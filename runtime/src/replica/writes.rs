//! Writes to `#[sync(owner)]` fields, on their way from the owner to the host.

use std::{any::Any, collections::BTreeMap};

use serde::{Deserialize, Serialize};

use super::{Catalog, ColumnChanges, FieldKey, OldValue, Replica, TypeIndex};
use crate::{
    codec::{CodecError, DecodeBudget, Limits},
    ids::{LocalTime, ObjectId, PlayerId, Slot, Version},
    schema::{Cells, FieldAccess, Handles, Lifted, SlotMove},
};

/// Every write that the host has not acknowledged, so the latest message is all that matters. But what
/// a large message carries is not repeated while that is on its way.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct OwnerWrites {
    pub(crate) number: u64,
    /// The large message that must have been taken first, or zero.
    pub(crate) follows: u64,
    /// What the owner had seen. A host write made after this wins.
    pub(crate) seen: Version,
    /// By the owner's clock.
    pub(crate) made_at: LocalTime,
    /// The objects that it has teleported, each with the first message that says so.
    pub(crate) teleports: Vec<(ObjectId, u64)>,
    columns: Vec<WrittenColumn>,
}

#[derive(Clone, Serialize, Deserialize)]
struct WrittenColumn {
    key: FieldKey,
    objects: Vec<ObjectId>,
    #[serde(with = "serde_bytes")]
    cells: Vec<u8>,
}

impl OwnerWrites {
    /// Only asks for the answer to an earlier message.
    pub(crate) fn reminder(number: u64, seen: Version, now: LocalTime) -> Self {
        Self {
            number,
            follows: number,
            seen,
            made_at: now,
            teleports: Vec::new(),
            columns: Vec::new(),
        }
    }

    pub(crate) fn too_large(limits: &Limits) -> CodecError {
        CodecError::new(format_args!(
            "its owner fields take more than {} bytes, a sixteenth of the `Limits`",
            limits.player_share()
        ))
    }
}

/// An owner's latest values. They stay out of its replica, which holds only what a host made.
pub(crate) struct PendingOwnerWrites {
    columns: BTreeMap<FieldKey, PendingColumn>,
    teleports: BTreeMap<ObjectId, u64>,
    /// The number of the last message made.
    sent: u64,
}

struct PendingColumn {
    cells: Box<dyn Cells>,
    /// Each with its object and the first message that carries it.
    unacknowledged: BTreeMap<Slot, (ObjectId, u64)>,
}

impl PendingOwnerWrites {
    /// Numbers its messages from after `sent`.
    pub(crate) fn new(catalog: &Catalog, sent: u64) -> Self {
        let owned = |&key: &FieldKey| catalog.field(key).access == FieldAccess::Owner;
        let columns = catalog.all_fields().filter(owned).map(|key| {
            let cells = catalog.field(key).new_cells();
            (
                key,
                PendingColumn {
                    cells,
                    unacknowledged: BTreeMap::new(),
                },
            )
        });
        Self {
            columns: columns.collect(),
            teleports: BTreeMap::new(),
            sent,
        }
    }

    pub(crate) fn sent(&self) -> u64 {
        self.sent
    }

    /// Copies an owner field from its live struct, and says whether it changed.
    pub(crate) fn capture(
        &mut self,
        key: FieldKey,
        row: (Slot, &dyn Any),
        handles: &Handles,
        old: Option<&mut Vec<OldValue>>,
    ) -> bool {
        let Some(column) = self.columns.get_mut(&key) else {
            return false;
        };
        let mut changed = Vec::new();
        column.cells.grow(row.0.index() + 1);
        column.cells.capture(&[row], handles, &mut changed, old);
        !changed.is_empty()
    }

    /// Starts a cell again from the replica's, which may name objects that no live handle can yet.
    pub(crate) fn copy_from(&mut self, replica: &Replica, key: FieldKey, slot: Slot) {
        let mut bytes = Vec::new();
        if let Some(column) = self.columns.get_mut(&key)
            && replica
                .table(key.ty)
                .cells(key.index())
                .encode(&[slot], &mut bytes)
                .is_ok()
            && let Ok(cell) = column
                .cells
                .decode(&bytes, 1, &mut DecodeBudget::unlimited())
        {
            column.cells.grow(slot.index() + 1);
            column.cells.commit(&[Some(slot)], cell, &mut Vec::new());
        }
    }

    /// Follows the rows of a type that a frame has put in other slots.
    pub(crate) fn follow_moves(&mut self, ty: TypeIndex, moves: &[SlotMove]) {
        let Some(last) = moves.iter().map(|it| it.from.max(it.to)).max() else {
            return;
        };
        for (_, column) in self.columns.iter_mut().filter(|(key, _)| key.ty == ty) {
            column.cells.grow(last.index() + 1);
            Lifted::new(&*column.cells, moves.iter().map(|it| it.from))
                .put_down(&mut *column.cells, moves.iter().map(|it| it.to));
            let offers = moves
                .iter()
                .map(|it| (it.to, column.unacknowledged.remove(&it.from)));
            for (slot, offer) in Vec::from_iter(offers) {
                match offer {
                    Some(offer) => column.unacknowledged.insert(slot, offer),
                    None => column.unacknowledged.remove(&slot),
                };
            }
        }
    }

    /// Makes a live field equal its captured value, and says whether it had to write.
    pub(crate) fn restore(
        &self,
        key: FieldKey,
        slot: Slot,
        live: &mut dyn Any,
        handles: &Handles,
    ) -> bool {
        let column = self.columns.get(&key);
        column.is_some_and(|column| column.cells.restore(slot, live, handles, None))
    }

    /// The cells whose captured values name any of `objects`.
    pub(crate) fn holders_of(&mut self, key: FieldKey, objects: &[ObjectId]) -> Vec<Slot> {
        let wanted = objects.iter().copied().collect();
        let column = self.columns.get_mut(&key);
        column.map_or_else(Vec::new, |column| column.cells.holders(&wanted))
    }

    /// Marks a captured value for sending.
    pub(crate) fn offer(&mut self, key: FieldKey, slot: Slot, object: ObjectId) {
        if let Some(column) = self.columns.get_mut(&key) {
            column.cells.grow(slot.index() + 1);
            column.unacknowledged.insert(slot, (object, self.sent + 1));
        }
    }

    /// Has the next message say that its values for an object are a jump.
    pub(crate) fn teleport(&mut self, object: ObjectId) {
        self.teleports.insert(object, self.sent + 1);
    }

    pub(crate) fn withdraw(&mut self, key: FieldKey, slot: Slot) {
        if let Some(column) = self.columns.get_mut(&key) {
            column.unacknowledged.remove(&slot);
        }
    }

    pub(crate) fn is_offering(&self, key: FieldKey, slot: Slot) -> bool {
        let column = self.columns.get(&key);
        column.is_some_and(|column| column.unacknowledged.contains_key(&slot))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.columns
            .values()
            .all(|column| column.unacknowledged.is_empty())
    }

    pub(crate) fn acknowledge(&mut self, number: u64) {
        self.teleports.retain(|_, first| *first > number);
        for column in self.columns.values_mut() {
            column
                .unacknowledged
                .retain(|_, (_, first)| *first > number);
        }
    }

    /// The writes that came after the message `follows`.
    pub(crate) fn message(
        &mut self,
        follows: u64,
        replica: &Replica,
        now: LocalTime,
    ) -> Result<Option<OwnerWrites>, CodecError> {
        self.teleports
            .retain(|&object, _| replica.has_object(object));
        let mut columns = Vec::new();
        for (&key, column) in &mut self.columns {
            let table = replica.table(key.ty);
            column
                .unacknowledged
                .retain(|&slot, (object, _)| table.object(slot) == *object);
            let writes = column
                .unacknowledged
                .iter()
                .filter(|(_, (_, first))| *first > follows);
            let (slots, objects): (Vec<Slot>, _) =
                writes.map(|(&slot, (id, _))| (slot, *id)).unzip();
            if slots.is_empty() {
                continue;
            }
            let mut cells = Vec::new();
            column.cells.encode(&slots, &mut cells)?;
            columns.push(WrittenColumn {
                key,
                objects,
                cells,
            });
        }
        let Some(seen) = replica.version.filter(|_| !columns.is_empty()) else {
            return Ok(None);
        };
        self.sent += 1;
        Ok(Some(OwnerWrites {
            number: self.sent,
            follows,
            seen,
            made_at: now,
            teleports: self
                .teleports
                .iter()
                .map(|(&object, &first)| (object, first))
                .collect(),
            columns,
        }))
    }
}

impl Replica {
    /// On the host, takes the writes that `sender` may make and that no host write has overtaken.
    /// On an error nothing has changed.
    pub(crate) fn accept_writes(
        &mut self,
        sender: PlayerId,
        writes: &OwnerWrites,
        limits: &Limits,
    ) -> Result<Vec<ColumnChanges>, CodecError> {
        if self.version.map(|version| version.term) != Some(writes.seen.term) {
            return Ok(Vec::new());
        }
        let budget = &mut DecodeBudget::new(limits);
        let decode = |written: &WrittenColumn| {
            let field = self.catalog.try_field(written.key);
            if field.is_none_or(|field| field.access != FieldAccess::Owner) {
                return Err(CodecError::new(
                    "a write to a field that only the host may write",
                ));
            }
            let cells = self.table(written.key.ty).cells(written.key.index());
            budget.spend(written.cells.len())?;
            cells.decode(&written.cells, written.objects.len(), budget)
        };
        let staged = writes
            .columns
            .iter()
            .map(decode)
            .collect::<Result<Vec<_>, _>>()?;
        self.charge_owner(sender, budget.spent(), limits)?;

        let tick = self.open_tick();
        let commit = |(written, staged): (&WrittenColumn, _)| {
            let key = written.key;
            let table = &mut self.tables[key.ty.index()];
            let allowed = |&object: &ObjectId| {
                let slot = table.slot(object)?;
                let is_current =
                    table.columns[key.index()].overrides[slot.index()] <= writes.seen.tick;
                (is_current && self.session.owner(object) == Some(sender)).then_some(slot)
            };
            let slots: Vec<Option<Slot>> = written.objects.iter().map(allowed).collect();
            let column = &mut table.columns[key.index()];
            let mut changed = Vec::new();
            column.cells.set_tick(tick);
            column.cells.commit(&slots, staged, &mut changed);
            changed
                .iter()
                .for_each(|&slot| column.stamps.mark(slot, tick));
            ColumnChanges {
                key,
                changed,
                overridden: Vec::new(),
            }
        };
        Ok(writes.columns.iter().zip(staged).map(commit).collect())
    }
}
