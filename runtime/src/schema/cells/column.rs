use std::{any::Any, mem, sync::Arc};

use super::{Cells, OldValues, Staged, access::Access, place::assign};
use crate::{
    ids::{ObjectId, Slot},
    schema::{
        Budget, CodecError, FieldInfo, FieldSpec, Handles, RowReader, RowWriter,
        codec::{self, Shape, same},
    },
};

/// Describes the field that `access` reaches. `blank` is the component's default.
pub(in super::super) fn field<A: Access>(
    spec: &FieldSpec,
    access: A,
    blank: &dyn Any,
) -> FieldInfo {
    let shape = Arc::new(Shape::of::<A::Cell>());
    let hash = shape.hash();
    let empty = Column {
        spec: *spec,
        access,
        shape,
        blank: access.read(blank, &Handles::default()).into_owned(),
        cells: Vec::new(),
    };
    FieldInfo::new(spec, access.has_refs(), hash, Box::new(empty))
}

struct Column<A: Access> {
    spec: FieldSpec,
    access: A,
    shape: Arc<Shape>,
    blank: A::Cell,
    cells: Vec<A::Cell>,
}

impl<A: Access> Cells for Column<A> {
    fn new_empty(&self) -> Box<dyn Cells> {
        Box::new(Self {
            spec: self.spec,
            access: self.access,
            shape: Arc::clone(&self.shape),
            blank: self.blank.clone(),
            cells: Vec::new(),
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

    fn capture(
        &mut self,
        rows: &[(Slot, &dyn Any)],
        handles: &Handles,
        changed: &mut Vec<Slot>,
        mut old: Option<&mut OldValues>,
    ) {
        let access = self.access;
        for &(slot, live) in rows {
            let cell = &mut self.cells[slot.index()];
            let Some(new) = access.changed(cell, live, handles) else {
                continue;
            };
            changed.push(slot);
            match &mut old {
                Some(old) => old.push(access.boxed(mem::replace(cell, new.into_owned()), handles)),
                None => assign(cell, new),
            }
        }
    }

    fn encode(&self, slots: &[Slot], out: &mut Vec<u8>) -> Result<(), CodecError> {
        let cells = slots.iter().map(|slot| &self.cells[slot.index()]);
        codec::column::encode(cells, &self.shape, out)
    }

    fn decode(
        &self,
        bytes: &[u8],
        count: usize,
        budget: &mut Budget,
    ) -> Result<Staged, CodecError> {
        let cells: Vec<A::Cell> = codec::column::decode(bytes, count, &self.shape, budget)?;
        for cell in &cells {
            self.access.validate(cell, budget)?;
        }
        Ok(Staged(Box::new(cells)))
    }

    fn commit(
        &mut self,
        slots: &mut dyn Iterator<Item = Option<Slot>>,
        staged: Staged,
        changed: &mut Vec<Slot>,
    ) {
        for new in staged.into_values::<A::Cell>() {
            if let Some(Some(slot)) = slots.next() {
                let cell = &mut self.cells[slot.index()];
                if !same(cell, &new) {
                    changed.push(slot);
                }
                *cell = new;
            }
        }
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
