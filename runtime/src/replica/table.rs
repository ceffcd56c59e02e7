use std::cell::Cell;

use super::{Audience, is_secret, stamps::Stamps};
use crate::{
    ids::{ObjectId, ObjectMap, PlayerId, Slot, Tick},
    schema::{Cells, FieldAccess, Lifted, SlotMove, TypeInfo},
};

/// Every synced value of one type: a row per object, a column per field.
///
/// An emptied slot keeps its stamp, so the table is its own log of removals, back to any base.
pub(crate) struct Table {
    /// Null in an empty slot.
    objects: Vec<ObjectId>,
    slots: ObjectMap,
    /// Kept by the host only.
    free: Vec<Slot>,
    pub(super) occupancy: Stamps,
    pub(super) columns: Vec<Column>,
}

pub(super) struct Column {
    pub(super) access: FieldAccess,
    pub(super) cells: Box<dyn Cells>,
    pub(super) stamps: Stamps,
    /// For an owner field, the tick at which the host last wrote each cell for another player.
    pub(super) overrides: Vec<Tick>,
    /// Bytes of this column encoded or received so far.
    pub(super) traffic: Cell<u64>,
}

impl Column {
    pub(super) fn mark_host_writes(&mut self, slots: &[Slot], tick: Tick) {
        self.stamps.mark_each(slots, tick);
        if self.access == FieldAccess::Owner {
            slots
                .iter()
                .for_each(|slot| self.overrides[slot.index()] = tick);
        }
    }

    pub(super) fn is_secret(&self) -> bool {
        is_secret(self.access)
    }
}

/// What a delta did to a table's rows.
#[derive(Default)]
pub(crate) struct RowChanges {
    pub(crate) gone: Vec<ObjectId>,
    /// In order.
    pub(crate) born: Vec<Slot>,
    /// Objects that were here already, in another slot. Their cells have come with them.
    pub(crate) moved: Vec<SlotMove>,
}

impl Table {
    pub(super) fn new(info: &TypeInfo) -> Self {
        let columns = info.fields.iter().map(|field| Column {
            access: field.access,
            cells: field.new_cells(),
            stamps: Stamps::default(),
            overrides: Vec::new(),
            traffic: Cell::new(0),
        });
        Self {
            objects: Vec::new(),
            slots: ObjectMap::default(),
            free: Vec::new(),
            occupancy: Stamps::default(),
            columns: columns.collect(),
        }
    }

    /// The number of slots, empty ones included.
    pub(crate) fn len(&self) -> usize {
        self.objects.len()
    }

    /// Known to the host only.
    pub(super) fn has_empty_slots(&self) -> bool {
        !self.free.is_empty()
    }

    pub(crate) fn slot(&self, object: ObjectId) -> Option<Slot> {
        self.slots.get(object)
    }

    /// Null if the slot is empty.
    #[inline]
    pub(crate) fn object(&self, slot: Slot) -> ObjectId {
        self.objects.get(slot.index()).copied().unwrap_or_default()
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = (Slot, ObjectId)> {
        let slots = self.objects.iter().enumerate();
        slots
            .filter(|(_, object)| !object.is_null())
            .map(|(at, &object)| (Slot::at(at), object))
    }

    pub(crate) fn cells(&self, field: usize) -> &dyn Cells {
        &*self.columns[field].cells
    }

    pub(crate) fn traffic(&self, field: usize) -> u64 {
        self.columns[field].traffic.get()
    }

    pub(super) fn resize(&mut self, len: usize) {
        for slot in (len..self.len()).map(Slot::at) {
            self.evict(slot);
            // A peer can leave values in an empty slot too.
            for column in &mut self.columns {
                column.cells.clear(slot);
            }
        }
        self.objects.resize(len, ObjectId::NULL);
        self.occupancy.resize(len);
        for column in &mut self.columns {
            column.cells.grow(len);
            column.stamps.resize(len);
            if column.access == FieldAccess::Owner {
                column.overrides.resize(len, Tick::default());
            }
        }
    }

    fn evict(&mut self, slot: Slot) -> Option<ObjectId> {
        let object = std::mem::take(&mut self.objects[slot.index()]);
        if object.is_null() {
            return None;
        }
        self.slots.remove(object)?;
        for column in &mut self.columns {
            column.cells.clear(slot);
        }
        Some(object)
    }

    /// Gives each of `objects`, which have none, a slot, in the same order.
    pub(super) fn add_rows(&mut self, objects: &[ObjectId], tick: Tick) -> Vec<Slot> {
        let reused = self.free.len().saturating_sub(objects.len());
        let mut slots: Vec<Slot> = self.free.drain(reused..).rev().collect();
        let added = self.len()..self.len() + objects.len() - slots.len();
        self.resize(added.end);
        slots.extend(added.map(Slot::at));
        self.slots
            .get_or_insert_each(objects, &slots, |object, slot, _| {
                self.objects[slot.index()] = object;
            });
        self.occupancy.mark_each(&slots, tick);
        for column in &mut self.columns {
            column.mark_host_writes(&slots, tick);
        }
        slots
    }

    pub(super) fn remove_row(&mut self, object: ObjectId, tick: Tick) {
        if let Some(slot) = self.slot(object) {
            self.evict(slot);
            self.free.push(slot);
            self.occupancy.mark(slot, tick);
        }
    }

    /// Takes on the host's length, and its `objects` in `slots`.
    pub(super) fn replace_rows(
        &mut self,
        len: usize,
        slots: &[Slot],
        objects: &[ObjectId],
        tick: Tick,
    ) -> RowChanges {
        let moved = self.moves(slots, objects);
        let lift = |column: &Column| {
            let origins = moved.iter().map(|it| it.from);
            let overrides = origins
                .clone()
                .map_while(|slot| column.overrides.get(slot.index()).copied());
            (
                Lifted::new(&*column.cells, origins),
                Vec::from_iter(overrides),
            )
        };
        let lifted = Vec::from_iter(self.columns.iter().filter(|_| !moved.is_empty()).map(lift));
        let cut = (len..self.len()).map(Slot::at);
        let mut evicted: Vec<ObjectId> = cut.filter_map(|slot| self.evict(slot)).collect();
        self.resize(len);
        for (&slot, &object) in slots.iter().zip(objects) {
            if self.object(slot) != object {
                evicted.extend(self.evict(slot));
            }
        }
        evicted.sort_unstable();
        self.occupancy.mark_received(slots, tick);

        let mut changes = RowChanges::default();
        changes.born.reserve(slots.len());
        self.slots
            .get_or_insert_each(objects, slots, |object, slot, known| {
                if known == slot
                    && std::mem::replace(&mut self.objects[slot.index()], object) != object
                    && evicted.binary_search(&object).is_err()
                {
                    changes.born.push(slot);
                }
            });
        evicted.retain(|&object| self.slot(object).is_none());
        for (column, (cells, overrides)) in self.columns.iter_mut().zip(lifted) {
            column.cells.set_tick(tick);
            cells.put_down(&mut *column.cells, moved.iter().map(|it| it.to));
            moved
                .iter()
                .zip(overrides)
                .for_each(|(it, written)| column.overrides[it.to.index()] = written);
        }
        RowChanges {
            gone: evicted,
            moved,
            ..changes
        }
    }

    /// The objects that are here, and are to have other slots.
    fn moves(&self, slots: &[Slot], objects: &[ObjectId]) -> Vec<SlotMove> {
        let rows = slots
            .iter()
            .zip(objects)
            .take_while(|_| !self.objects.is_empty());
        let displaced = rows.filter(|&(&slot, &object)| self.object(slot) != object);
        displaced
            .filter_map(|(&to, &object)| {
                Some(SlotMove {
                    from: self.slot(object)?,
                    to,
                })
            })
            .collect()
    }

    pub(super) fn gather_free_slots(&mut self) {
        let slots = (0..self.len()).rev().map(Slot::at);
        self.free = slots
            .filter(|slot| self.objects[slot.index()].is_null())
            .collect();
    }

    pub(super) fn reset_secrets(&mut self, tick: Tick) {
        for column in self.columns.iter_mut().filter(|column| column.is_secret()) {
            (0..self.objects.len()).for_each(|at| column.cells.clear(Slot::at(at)));
            column.stamps.mark_all(tick);
        }
    }

    /// Blanks what `audience` does not see of the row in `slot`, which is `owner`'s.
    pub(super) fn forget_unseen(
        &mut self,
        slot: Slot,
        audience: Audience,
        owner: Option<PlayerId>,
    ) {
        for column in &mut self.columns {
            if !audience.sees(column.access, || owner) {
                column.cells.clear(slot);
            }
        }
    }
}
