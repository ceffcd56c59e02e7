//! The column of a `SyncMap` or a `SyncVec`, which sends the entries changed since a base.

use std::{any::Any, borrow::Cow, collections::VecDeque, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    Cells, OldValues, SlotMove, Staged,
    place::{Direct, Place},
    same_kind,
};
use crate::{
    codec::{self, CodecError, DecodeBudget, Shape, cbor},
    ids::{Slot, Tick},
    schema::{
        Collection, FieldInfo, FieldSpec, Handles, RowReader, RowWriter,
        collections::{Entries, Revision, Tracked},
    },
};

/// A `SyncMap` or a `SyncVec`.
#[derive(Clone)]
pub struct ByEntry<C>(pub(in super::super) Direct<C>);

impl<C: Collection> Place for ByEntry<C> {
    type Wire = C;

    const IS_BY_ENTRY: bool = true;

    fn wire(self, live: &dyn Any) -> Cow<'_, C> {
        self.0.wire(live)
    }

    fn store(self, wire: Cow<'_, C>, live: &mut dyn Any, old: Option<&mut OldValues>) {
        self.0.store(wire, live, old);
    }

    fn boxed(self, wire: C) -> Box<dyn Any + Send> {
        self.0.boxed(wire)
    }

    fn describe(self, spec: &FieldSpec, blank: &dyn Any) -> FieldInfo {
        field(spec, self.0, blank)
    }
}

impl<C: Clone> Copy for ByEntry<C> {}

/// What travels for one cell.
///
/// A patch has the present value of each entry touched since the base, so it is right for a
/// receiver at any tick from the base on.
#[derive(Serialize, Deserialize)]
enum Update<Items, Key, Value> {
    Whole(Items),
    Patch(Vec<(Key, Option<Value>)>),
}

type Received<E> = Update<E, <E as Entries>::Key, <E as Entries>::Value>;

fn field<C: Collection>(spec: &FieldSpec, place: Direct<C>, blank: &dyn Any) -> FieldInfo {
    let shape = Arc::new(Shape::of::<Received<C::Items>>());
    let hash = shape.hash();
    let empty = EntryCells {
        spec: *spec,
        place,
        shape,
        blank: (place.get)(blank).tracked().items.clone(),
        cells: Vec::new(),
        tick: Tick::default(),
    };
    FieldInfo::new(spec, false, hash, Box::new(empty))
}

struct EntryCells<C: Collection> {
    spec: FieldSpec,
    place: Direct<C>,
    shape: Arc<Shape>,
    blank: C::Items,
    cells: Vec<Cell<C::Items>>,
    tick: Tick,
}

struct Cell<E: Entries> {
    value: Tracked<E>,
    /// The latest ticks that changed it, each with the revision before.
    history: VecDeque<(Tick, Revision)>,
    /// The earliest base that a patch can have. There is none until the cell is filled.
    horizon: Option<Tick>,
}

impl<E: Entries> Cell<E> {
    fn new(items: E, horizon: Option<Tick>) -> Self {
        Self {
            value: Tracked::new(items),
            history: VecDeque::new(),
            horizon,
        }
    }

    /// Call before changing the value.
    fn record(&mut self, tick: Tick) {
        let mut horizon = self.horizon.unwrap_or(tick);
        while let Some(&(oldest, revision)) = self.history.front()
            && self.value.touched_since(revision).is_none()
        {
            horizon = horizon.max(oldest);
            self.history.pop_front();
        }
        self.horizon = Some(horizon);
        if self.history.back().is_none_or(|&(last, _)| last != tick) {
            self.history.push_back((tick, self.value.revision()));
        }
    }

    fn keys_since(&self, base: Tick) -> Option<Vec<&E::Key>> {
        if base < self.horizon? {
            return None;
        }
        let first = self.history.partition_point(|&(tick, _)| tick <= base);
        let revision = self.history.get(first).map(|&(_, revision)| revision);
        let revision = revision.unwrap_or(self.value.revision());
        let mut keys: Vec<_> = self.value.touched_since(revision)?.collect();
        keys.sort_unstable();
        keys.dedup();
        Some(keys)
    }

    fn update(&self, base: Option<Tick>) -> Update<&E, &E::Key, &E::Value> {
        let items = &self.value.items;
        match base.and_then(|base| self.keys_since(base)) {
            Some(keys) => Update::Patch(keys.into_iter().map(|it| (it, items.find(it))).collect()),
            None => Update::Whole(items),
        }
    }
}

impl<C: Collection> EntryCells<C> {
    fn restore_from(
        &self,
        source: &Tracked<C::Items>,
        live: &mut dyn Any,
        old: Option<&mut OldValues>,
    ) -> bool {
        let live = (self.place.get_mut)(live);
        let differences = live.tracked().differences(source);
        let differs = !differences.is_empty();
        if let Some(old) = old.filter(|_| differs) {
            old.push(Box::new(live.clone()));
        }
        live.tracked_mut().follow(source, &differences);
        differs
    }

    /// Stores one update, and says whether the value changed.
    fn apply(&mut self, slot: Slot, update: Received<C::Items>) -> bool {
        let cell = &mut self.cells[slot.index()];
        let entries = match update {
            Update::Whole(items) => {
                let old = std::mem::replace(cell, Cell::new(items, Some(self.tick)));
                return !codec::same(&old.value.items, &cell.value.items);
            }
            Update::Patch(entries) if entries.is_empty() => return false,
            Update::Patch(entries) => entries,
        };
        cell.record(self.tick);
        let mut differs = false;
        for (key, value) in entries {
            differs |= !codec::same(&cell.value.items.find(&key), &value.as_ref());
            // Even if it is the same here: should this machine come to host, a player who is behind
            // it may hold a value that came and went.
            cell.value.touch(key.clone());
            cell.value.items.put(key, value);
        }
        differs
    }
}

impl<C: Collection> Cells for EntryCells<C> {
    fn new_empty(&self) -> Box<dyn Cells> {
        Box::new(Self {
            shape: Arc::clone(&self.shape),
            blank: self.blank.clone(),
            cells: Vec::new(),
            ..*self
        })
    }

    fn grow(&mut self, len: usize) {
        let blank = || Cell::new(self.blank.clone(), None);
        self.cells.resize_with(len.max(self.cells.len()), blank);
    }

    fn clear(&mut self, slot: Slot) {
        self.cells[slot.index()] = Cell::new(self.blank.clone(), None);
    }

    fn set_tick(&mut self, tick: Tick) {
        self.tick = tick;
    }

    fn resend(&mut self, slot: Slot, tick: Tick) {
        self.cells[slot.index()].horizon = Some(tick);
    }

    fn capture(
        &mut self,
        rows: &[(Slot, &dyn Any)],
        _: &Handles,
        changed: &mut Vec<Slot>,
        mut old: Option<&mut OldValues>,
    ) {
        for &(slot, live) in rows {
            let live = (self.place.get)(live).tracked();
            let cell = &mut self.cells[slot.index()];
            let differences = cell.value.differences(live);
            if !differences.is_empty() {
                changed.push(slot);
                cell.record(self.tick);
                if let Some(old) = &mut old {
                    old.push(Box::new(C::from_items(cell.value.items.clone())));
                }
            }
            cell.value.follow(live, &differences);
        }
    }

    fn fill(&mut self, rows: &[(Slot, &dyn Any)], handles: &Handles) {
        self.capture(rows, handles, &mut Vec::new(), None);
        // Even if it is born blank, whoever has this tick can take a patch.
        rows.iter()
            .for_each(|&(slot, _)| self.resend(slot, self.tick));
    }

    fn copy_from(&mut self, source: &dyn Cells, moves: &[SlotMove], are_new: bool) {
        let source = same_kind::<Self>(source);
        for &SlotMove { from, to } in moves {
            let (cell, new) = (
                &mut self.cells[to.index()],
                &source.cells[from.index()].value,
            );
            if are_new {
                *cell = Cell::new(new.items.clone(), Some(self.tick));
                cell.value.follow(new, &[]);
            } else {
                let differences = cell.value.differences(new);
                cell.record(self.tick);
                cell.value.follow(new, &differences);
            }
        }
    }

    fn encode(&self, slots: &[Slot], out: &mut Vec<u8>) -> Result<(), CodecError> {
        self.encode_since(slots, None, out)
    }

    fn encode_since(
        &self,
        slots: &[Slot],
        base: Option<Tick>,
        out: &mut Vec<u8>,
    ) -> Result<(), CodecError> {
        let cells = slots.iter().map(|slot| &self.cells[slot.index()]);
        let updates: Vec<_> = cells.map(|cell| cell.update(base)).collect();
        codec::column::encode(updates.iter(), &self.shape, out)
    }

    fn decode(
        &self,
        bytes: &[u8],
        count: usize,
        budget: &mut DecodeBudget,
    ) -> Result<Staged, CodecError> {
        let updates: Vec<Received<C::Items>> =
            codec::column::decode(bytes, count, &self.shape, budget)?;
        Ok(Staged(Box::new(updates)))
    }

    fn commit(&mut self, slots: &[Option<Slot>], staged: Staged, changed: &mut Vec<Slot>) {
        for (update, slot) in staged.into_values().into_iter().zip(slots) {
            changed.extend(slot.filter(|&slot| self.apply(slot, update)));
        }
    }

    fn restore(
        &self,
        slot: Slot,
        live: &mut dyn Any,
        _: &Handles,
        old: Option<&mut OldValues>,
    ) -> bool {
        self.restore_from(&self.cells[slot.index()].value, live, old)
    }

    fn restore_blank(&self, live: &mut dyn Any, _: &Handles) -> bool {
        self.restore_from(&Tracked::new(self.blank.clone()), live, None)
    }

    fn describe(&self, slot: Slot) -> String {
        cbor::describe(cbor::to_vec(&self.cells[slot.index()].value.items).as_deref())
    }

    fn save(&self, slot: Slot, row: &mut RowWriter) -> Result<(), CodecError> {
        row.field(self.spec.name, &self.cells[slot.index()].value.items)
    }

    fn load(&mut self, slot: Slot, row: &mut RowReader<'_>) {
        if let Some(items) = row.fields.read_any(&self.spec) {
            self.cells[slot.index()] = Cell::new(items, Some(self.tick));
        }
    }
}
