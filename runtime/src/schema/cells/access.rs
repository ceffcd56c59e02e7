//! How a column's cells relate to live values.

use std::{any::Any, borrow::Cow};

use super::{LiveRow, OldValues};
use crate::{
    codec::{CodecError, DecodeBudget, Synced, cbor, same_cell},
    ids::ObjectId,
    schema::{FieldSpec, Handles, RowReader, RowWriter},
};

pub(in super::super) trait Access: Copy + Send + Sync + 'static {
    type Cell: Synced;

    /// Whether cells may name objects.
    fn has_refs(self) -> bool {
        false
    }

    /// As for [`Cells::keep_exact`](super::Cells::keep_exact).
    fn keep_exact(&mut self, _: bool) {}

    /// The cell for a live value.
    fn read<'a>(self, live: &'a dyn Any, handles: &Handles) -> Cow<'a, Self::Cell>;

    /// The new cell for a live value, unless `cell` still stands for it.
    #[inline]
    fn changed<'a>(
        self,
        cell: &Self::Cell,
        live: &'a dyn Any,
        handles: &Handles,
    ) -> Option<Cow<'a, Self::Cell>> {
        Some(self.read(live, handles)).filter(|new| !same_cell(&**new, cell))
    }

    /// Makes the live value match the cell, and says whether it had to write.
    fn restore(
        self,
        cell: &Self::Cell,
        live: &mut dyn Any,
        handles: &Handles,
        old: Option<&mut OldValues>,
    ) -> bool;

    /// The same for each row, given all the cells, but free to write values that match already.
    fn overwrite(self, cells: &[Self::Cell], rows: &mut [LiveRow<'_>], handles: &Handles) -> bool {
        rows.iter_mut().fold(false, |wrote, (slot, live)| {
            self.restore(&cells[slot.index()], *live, handles, None) | wrote
        })
    }

    /// The live value that a cell stands for.
    fn boxed(self, cell: Self::Cell, handles: &Handles) -> Box<dyn Any + Send>;

    fn objects(_: &Self::Cell) -> &[ObjectId] {
        &[]
    }

    /// Checks whatever decoding the cell has not, so that restoring it cannot fail.
    #[inline]
    fn validate(self, _: &Self::Cell, _: &mut DecodeBudget) -> Result<(), CodecError> {
        Ok(())
    }

    fn save(
        self,
        cell: &Self::Cell,
        spec: &FieldSpec,
        row: &mut RowWriter,
    ) -> Result<(), CodecError> {
        row.field(spec.name, cell)
    }

    /// The saved cell, if the row has it. The row keeps any error.
    fn load(self, spec: &FieldSpec, row: &mut RowReader<'_>) -> Option<Self::Cell> {
        row.fields.read_any(spec)
    }

    fn describe(cell: &Self::Cell) -> String {
        cbor::describe(cbor::to_vec(cell).as_deref())
    }
}
