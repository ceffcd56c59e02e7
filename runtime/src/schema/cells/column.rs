use std::{any::Any, mem, sync::Arc};

use foldhash::HashSet;

use super::{
    Cells, LiveRow, OldValues, SlotMove, Staged,
    access::Access,
    assign,
    holders::Holders,
    same_kind,
    snapped::Snapped,
    stepper::{Exact, OnGrid, Stepper},
};
use crate::{
    codec::{
        self, CodecError, DecodeBudget, Location, Locator, Shape, grid::Grid, motion::Span,
        same_cell, steps,
    },
    ids::{ObjectId, Slot, Tick},
    schema::{FieldInfo, FieldSpec, Handles, RowReader, RowWriter},
};

/// Describes the field that `access` reaches. `blank` is the component's default.
pub(in super::super) fn field<A: Access>(
    spec: &FieldSpec,
    access: A,
    blank: &dyn Any,
) -> FieldInfo {
    let shape = Shape::of_cell::<A::Cell>();
    if const { steps::may_be_floats::<A::Cell>() }
        && let Some(precision) = spec.precision
        && let Some(grid) = Grid::new(precision, &shape)
    {
        let mut info = describe(
            spec,
            Snapped {
                access,
                grid,
                is_exact: false,
                is_predicted: spec.is_predicted,
            },
            OnGrid::new(grid),
            shape,
            blank,
        );
        (info.is_on_grid, info.shape) = (true, info.shape ^ precision.to_bits());
        return info;
    }
    describe(spec, access, Exact::new(&shape), shape, blank)
}

fn describe<A: Access, S: Stepper<A::Cell>>(
    spec: &FieldSpec,
    access: A,
    stepper: S,
    shape: Shape,
    blank: &dyn Any,
) -> FieldInfo {
    let hash = shape.hash();
    let locator = spec.is_location.then(|| Locator::new(&shape)).flatten();
    let empty = TypedCells {
        locator,
        spec: *spec,
        access,
        shape: Arc::new(shape),
        blank: access.read(blank, &Handles::default()).into_owned(),
        cells: Vec::new(),
        holders: Holders::default(),
        stepper,
    };
    FieldInfo {
        can_locate: locator.is_some() || access.has_refs(),
        ..FieldInfo::new(spec, access.has_refs(), hash, Box::new(empty))
    }
}

struct TypedCells<A: Access, S> {
    spec: FieldSpec,
    access: A,
    shape: Arc<Shape>,
    blank: A::Cell,
    cells: Vec<A::Cell>,
    holders: Holders,
    stepper: S,
    locator: Option<Locator>,
}

impl<A: Access, S> TypedCells<A, S> {
    fn select<'a>(
        &'a self,
        slots: &'a [Slot],
    ) -> impl ExactSizeIterator<Item = &'a A::Cell> + Clone {
        slots.iter().map(|slot| &self.cells[slot.index()])
    }

    #[inline]
    fn set(&mut self, slot: Slot, new: A::Cell) {
        let cell = &mut self.cells[slot.index()];
        self.holders.note(slot, A::objects(cell), A::objects(&new));
        *cell = new;
    }

    fn stage(&self, cells: Vec<A::Cell>, budget: &mut DecodeBudget) -> Result<Staged, CodecError> {
        for cell in &cells {
            self.access.validate(cell, budget)?;
        }
        Ok(Staged(Box::new(cells)))
    }
}

impl<A: Access, S: Stepper<A::Cell>> Cells for TypedCells<A, S> {
    fn new_empty(&self) -> Box<dyn Cells> {
        Box::new(Self {
            spec: self.spec,
            access: self.access,
            shape: Arc::clone(&self.shape),
            blank: self.blank.clone(),
            cells: Vec::new(),
            holders: Holders::default(),
            stepper: self.stepper.new_empty(),
            locator: self.locator,
        })
    }

    fn grow(&mut self, len: usize) {
        if len > self.cells.len() {
            for slot in (self.cells.len()..len).map(Slot::at) {
                self.holders.note(slot, &[], A::objects(&self.blank));
            }
            self.cells.resize(len, self.blank.clone());
        }
    }

    fn clear(&mut self, slot: Slot) {
        self.set(slot, self.blank.clone());
        self.stepper.note_reset(slot, None);
    }

    fn set_tick(&mut self, tick: Tick) {
        self.stepper.set_tick(tick);
    }

    fn keep_exact(&mut self, is_exact: bool) {
        self.access.keep_exact(is_exact);
    }

    fn forget_history(&mut self) {
        self.stepper.forget_history();
    }

    fn mark(&mut self, tick: Tick) {
        self.stepper.mark(tick);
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
            self.stepper.note_capture(slot, cell, &new);
            self.holders.note(slot, A::objects(cell), A::objects(&new));
            match &mut old {
                Some(old) => old.push(access.boxed(mem::replace(cell, new.into_owned()), handles)),
                None => assign(cell, new),
            }
        }
    }

    fn fill(&mut self, rows: &[(Slot, &dyn Any)], handles: &Handles) {
        for &(slot, live) in rows {
            self.set(slot, self.access.read(live, handles).into_owned());
            self.stepper
                .note_reset(slot, Some(&self.cells[slot.index()]));
        }
    }

    fn copy_from(&mut self, source: &dyn Cells, moves: &[SlotMove], are_new: bool) {
        let source = same_kind::<Self>(source);
        for &SlotMove { from, to } in moves {
            let (cell, new) = (&mut self.cells[to.index()], &source.cells[from.index()]);
            if are_new {
                self.stepper.note_reset(to, Some(new));
            } else {
                self.stepper.note_capture(to, cell, new);
            }
            self.holders.note(to, A::objects(cell), A::objects(new));
            cell.clone_from(new);
        }
    }

    fn locate(&self, slot: Slot) -> Option<Location> {
        let cell = &self.cells[slot.index()];
        // A constant branch, so that no type which owns memory compiles the locator.
        if const { mem::needs_drop::<A::Cell>() } {
            Location::with(*A::objects(cell).first()?)
        } else {
            self.locator?.locate(cell)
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

    fn has_steps(&self, span: Span) -> bool {
        self.stepper.spans(span)
    }

    fn encode_steps(&self, slots: &mut Vec<Slot>, span: Span) -> Option<Vec<u8>> {
        self.stepper.encode(&self.cells, slots, span)
    }

    fn decode_steps(
        &self,
        bytes: &[u8],
        slots: &[Slot],
        at_base: Option<Tick>,
        budget: &mut DecodeBudget,
    ) -> Result<Staged, CodecError> {
        let cells = self
            .stepper
            .decode(&self.cells, bytes, slots, at_base, budget)?;
        self.stage(cells, budget)
    }

    fn commit(&mut self, slots: &[Option<Slot>], staged: Staged, changed: &mut Vec<Slot>) {
        for (&slot, new) in slots.iter().zip(staged.into_values::<A::Cell>()) {
            if let Some(slot) = slot {
                if !same_cell(&self.cells[slot.index()], &new) {
                    changed.push(slot);
                }
                self.stepper.note_received(slot, &new);
                self.set(slot, new);
            }
        }
    }

    fn commit_new(&mut self, slots: &[Slot], staged: Staged) {
        let values = staged.into_values::<A::Cell>();
        for (&slot, value) in slots.iter().zip(&values) {
            self.stepper.note_received(slot, value);
        }
        if slots.len() == self.cells.len() {
            (self.cells, self.holders) = (values, Holders::default());
        } else {
            for (&slot, value) in slots.iter().zip(values) {
                self.set(slot, value);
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

    fn overwrite(&self, rows: &mut [LiveRow<'_>], handles: &Handles) -> bool {
        self.access.overwrite(&self.cells, rows, handles)
    }

    fn restore_blank(&self, live: &mut dyn Any, handles: &Handles) -> bool {
        self.access.restore(&self.blank, live, handles, None)
    }

    fn holders(&mut self, objects: &HashSet<ObjectId>) -> Vec<Slot> {
        self.holders
            .find(objects, self.cells.iter().map(A::objects))
    }

    fn describe(&self, slot: Slot) -> String {
        A::describe(&self.cells[slot.index()])
    }

    fn save(&self, slot: Slot, row: &mut RowWriter) -> Result<(), CodecError> {
        self.access.save(&self.cells[slot.index()], &self.spec, row)
    }

    fn load(&mut self, slot: Slot, row: &mut RowReader<'_>) {
        if let Some(cell) = self.access.load(&self.spec, row) {
            self.stepper.note_received(slot, &cell);
            self.set(slot, cell);
        }
    }
}
