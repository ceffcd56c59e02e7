use std::{any::Any, mem, sync::Arc};

use super::{Cells, LiveRow, OldValues, Staged, access::Access, assign, not_floats};
use crate::{
    codec::{self, CodecError, DecodeBudget, Shape, same_cell, steps},
    ids::{ObjectId, Slot, Tick},
    schema::{FieldInfo, FieldSpec, Handles, RowReader, RowWriter},
};

/// Describes the field that `access` reaches. `blank` is the component's default.
pub(in super::super) fn field<A: Access>(
    spec: &FieldSpec,
    access: A,
    blank: &dyn Any,
) -> FieldInfo {
    let shape = Arc::new(Shape::of_cell::<A::Cell>());
    let hash = shape.hash();
    let empty = TypedCells {
        spec: *spec,
        access,
        shape,
        blank: access.read(blank, &Handles::default()).into_owned(),
        cells: Vec::new(),
        tick: None,
        earlier: Vec::new(),
    };
    FieldInfo::new(spec, access.has_refs(), hash, Box::new(empty))
}

struct TypedCells<A: Access> {
    spec: FieldSpec,
    access: A,
    shape: Arc<Shape>,
    blank: A::Cell,
    cells: Vec<A::Cell>,
    tick: Option<Tick>,
    /// For floats, the values that were overwritten by the captures of that tick, oldest first.
    earlier: Vec<(Slot, A::Cell)>,
}

impl<A: Access> TypedCells<A> {
    #[inline]
    fn float_words(&self) -> Option<usize> {
        steps::width::<A::Cell>(&self.shape)
    }

    fn select<'a>(
        &'a self,
        slots: &'a [Slot],
    ) -> impl ExactSizeIterator<Item = &'a A::Cell> + Clone {
        slots.iter().map(|slot| &self.cells[slot.index()])
    }

    fn stage(&self, cells: Vec<A::Cell>, budget: &mut DecodeBudget) -> Result<Staged, CodecError> {
        for cell in &cells {
            self.access.validate(cell, budget)?;
        }
        Ok(Staged(Box::new(cells)))
    }
}

impl<A: Access> Cells for TypedCells<A> {
    fn new_empty(&self) -> Box<dyn Cells> {
        Box::new(Self {
            spec: self.spec,
            access: self.access,
            shape: Arc::clone(&self.shape),
            blank: self.blank.clone(),
            cells: Vec::new(),
            tick: None,
            earlier: Vec::new(),
        })
    }

    fn grow(&mut self, len: usize) {
        if len > self.cells.len() {
            self.cells.resize(len, self.blank.clone());
        }
    }

    fn clear(&mut self, slot: Slot) {
        self.cells[slot.index()] = self.blank.clone();
    }

    fn set_tick(&mut self, tick: Tick) {
        if self.tick.replace(tick) != Some(tick) {
            self.earlier.clear();
        }
    }

    fn capture(
        &mut self,
        rows: &[(Slot, &dyn Any)],
        handles: &Handles,
        changed: &mut Vec<Slot>,
        mut old: Option<&mut OldValues>,
    ) {
        let access = self.access;
        let keeps_earlier = self.float_words().is_some() && self.tick.is_some();
        for &(slot, live) in rows {
            let cell = &mut self.cells[slot.index()];
            let Some(new) = access.changed(cell, live, handles) else {
                continue;
            };
            changed.push(slot);
            if keeps_earlier {
                self.earlier.push((slot, cell.clone()));
            }
            match &mut old {
                Some(old) => old.push(access.boxed(mem::replace(cell, new.into_owned()), handles)),
                None => assign(cell, new),
            }
        }
    }

    fn fill(&mut self, rows: &[(Slot, &dyn Any)], handles: &Handles) {
        for &(slot, live) in rows {
            self.cells[slot.index()] = self.access.read(live, handles).into_owned();
        }
    }

    fn encode(&self, slots: &[Slot], out: &mut Vec<u8>) -> Result<(), CodecError> {
        codec::column::encode(self.select(slots), &self.shape, out)
    }

    fn decode(
        &self,
        bytes: &[u8],
        count: usize,
        budget: &mut DecodeBudget,
    ) -> Result<Staged, CodecError> {
        self.stage(
            codec::column::decode(bytes, count, &self.shape, budget)?,
            budget,
        )
    }

    fn encode_steps(&self, slots: &[Slot], tick: Tick) -> Option<Vec<u8>> {
        let width = self.float_words().filter(|_| self.tick == Some(tick))?;
        let mut earlier: Vec<_> = self.earlier.iter().collect();
        // The sort is stable, so a cell that was captured twice is found with its first value.
        earlier.sort_by_key(|(slot, _)| *slot);
        let mut earlier = earlier.into_iter();
        let old = slots.iter().map(|wanted| {
            let (_, cell) = earlier.find(|(slot, _)| slot == wanted)?;
            Some(cell.clone())
        });
        let old = old.collect::<Option<_>>()?;
        steps::encode(old, self.select(slots).cloned().collect(), width)
    }

    fn decode_steps(
        &self,
        bytes: &[u8],
        slots: &[Slot],
        budget: &mut DecodeBudget,
    ) -> Result<Staged, CodecError> {
        let width = self.float_words().ok_or_else(not_floats)?;
        let old = self.select(slots).cloned().collect();
        self.stage(steps::decode(bytes, old, width, budget)?, budget)
    }

    fn commit(&mut self, slots: &[Option<Slot>], staged: Staged, changed: &mut Vec<Slot>) {
        for (&slot, new) in slots.iter().zip(staged.into_values::<A::Cell>()) {
            if let Some(slot) = slot {
                let cell = &mut self.cells[slot.index()];
                if !same_cell(cell, &new) {
                    changed.push(slot);
                }
                *cell = new;
            }
        }
    }

    fn commit_new(&mut self, slots: &[Slot], staged: Staged) {
        let values = staged.into_values::<A::Cell>();
        if slots.len() == self.cells.len() {
            self.cells = values;
        } else {
            for (slot, value) in slots.iter().zip(values) {
                self.cells[slot.index()] = value;
            }
        }
    }

    fn matches(&self, slot: Option<Slot>, live: &dyn Any, handles: &Handles) -> bool {
        let cell = slot.map_or(&self.blank, |slot| &self.cells[slot.index()]);
        self.access.changed(cell, live, handles).is_none()
    }

    fn restore(
        &self,
        slot: Slot,
        live: &mut dyn Any,
        handles: &Handles,
        old: Option<&mut OldValues>,
    ) -> bool {
        let cell = &self.cells[slot.index()];
        self.access.restore(cell, live, handles, old)
    }

    fn overwrite(&self, rows: &mut [LiveRow<'_>], handles: &Handles) -> bool {
        self.access.overwrite(&self.cells, rows, handles)
    }

    fn restore_blank(&self, live: &mut dyn Any, handles: &Handles) -> bool {
        self.access.restore(&self.blank, live, handles, None)
    }

    fn holders(&self, test: &dyn Fn(ObjectId) -> bool, out: &mut Vec<Slot>) {
        for (index, cell) in self.cells.iter().enumerate() {
            if A::objects(cell).iter().any(|&object| test(object)) {
                out.push(Slot::at(index));
            }
        }
    }

    fn describe(&self, slot: Slot) -> String {
        A::describe(&self.cells[slot.index()])
    }

    fn save(&self, slot: Slot, row: &mut RowWriter) -> Result<(), CodecError> {
        self.access.save(&self.cells[slot.index()], &self.spec, row)
    }

    fn load(&mut self, slot: Slot, row: &mut RowReader<'_>) {
        if let Some(cell) = self.access.load(&self.spec, row) {
            self.cells[slot.index()] = cell;
        }
    }
}
