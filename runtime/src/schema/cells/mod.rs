//! Columns: one field's synced values, for every row.
//!
//! The code here is generic over a field's type and never over its struct, so a game compiles it
//! once for each type that it syncs.

pub(super) mod access;
pub(super) mod by_entry;
pub(super) mod by_hand;
mod column;
mod holders;
pub(super) mod linked;
pub(super) mod place;
mod snapped;
mod stepper;

use std::{any::Any, borrow::Cow};

use foldhash::HashSet;

use self::stepper::not_floats;
use super::{Handles, RowReader, RowWriter};
use crate::{
    codec::{CodecError, DecodeBudget, Location, motion::Span},
    ids::{ObjectId, Slot, Tick},
};

pub(super) use column::field;

/// Where the previous values of a field go, for its change hook.
pub(crate) type OldValues = Vec<Box<dyn Any + Send>>;

/// A live component, with its slot.
pub type LiveRow<'a> = (Slot, &'a mut dyn Any);

/// Where a row was, and where it is to be.
#[derive(Clone, Copy)]
pub(crate) struct SlotMove {
    pub(crate) from: Slot,
    pub(crate) to: Slot,
}

/// Cells that are kept aside while their rows change slots.
pub(crate) struct Lifted {
    cells: Box<dyn Cells>,
}

impl Lifted {
    pub(crate) fn new(column: &dyn Cells, slots: impl Iterator<Item = Slot>) -> Self {
        let moves = Vec::from_iter(
            slots
                .zip(0..)
                .map(|(from, to)| SlotMove { from, to: Slot(to) }),
        );
        let mut cells = column.new_empty();
        cells.grow(moves.len());
        cells.copy_from(column, &moves, true);
        Self { cells }
    }

    /// `slots` are in the order in which the cells were lifted.
    pub(crate) fn put_down(self, column: &mut dyn Cells, slots: impl Iterator<Item = Slot>) {
        let moves = Vec::from_iter(slots.zip(0..).map(|(to, from)| SlotMove {
            from: Slot(from),
            to,
        }));
        column.copy_from(&*self.cells, &moves, true);
    }
}

fn same_kind<C: Cells>(column: &dyn Cells) -> &C {
    let column: &dyn Any = column;
    column
        .downcast_ref()
        .expect("cells are copied between columns of one field")
}

/// Decoded cells that have not been stored yet.
pub(crate) struct Staged(Box<dyn Any + Send>);

impl Staged {
    fn into_values<T: 'static>(self) -> Vec<T> {
        *self
            .0
            .downcast()
            .expect("cells are committed to the column that decoded them")
    }
}

/// Overwrites `target`, reusing its allocations if `value` has to be cloned.
#[inline]
fn assign<T: Clone>(target: &mut T, value: Cow<'_, T>) {
    match value {
        Cow::Borrowed(value) => target.clone_from(value),
        Cow::Owned(value) => *target = value,
    }
}

/// One field's synced values by slot.
///
/// `live` is always the whole component. The blank value is the field in the component's default.
/// A slot out of range is the caller's bug.
pub(crate) trait Cells: Any + Send + Sync {
    /// Another column for the same field, without rows.
    fn new_empty(&self) -> Box<dyn Cells>;

    /// Pads with blanks up to `len`. Never shrinks.
    fn grow(&mut self, len: usize);

    /// Puts a cell back to blank.
    fn clear(&mut self, slot: Slot);

    /// Names the tick of the captures and commits that follow, for columns that send parts of cells.
    fn set_tick(&mut self, _: Tick) {}

    /// Says that this tick came from a host, and so may have skipped values that other players hold.
    fn forget_history(&mut self) {}

    /// A backup has been made of this tick, from which the next may take strides.
    fn mark(&mut self, _: Tick) {}

    /// Makes a cell travel whole to anyone whose base is before `tick`, as they may not have it.
    fn resend(&mut self, _: Slot, _: Tick) {}

    /// Has captures and restores ignore the field's precision, or heed it again.
    fn keep_exact(&mut self, _: bool) {}

    /// Copies each row's field into its cell if it differs, and pushes those slots. `old` gets one
    /// previous value, of the field's live type, for each.
    fn capture(
        &mut self,
        rows: &[(Slot, &dyn Any)],
        handles: &Handles,
        changed: &mut Vec<Slot>,
        old: Option<&mut OldValues>,
    );

    /// Copies in the fields of new rows, whose cells are blank.
    fn fill(&mut self, rows: &[(Slot, &dyn Any)], handles: &Handles) {
        self.capture(rows, handles, &mut Vec::new(), None);
    }

    /// Copies cells from another column of the same field, as if they had been captured. If their rows `are_new`
    /// here, nothing is kept of what the cells held before.
    fn copy_from(&mut self, source: &dyn Cells, moves: &[SlotMove], are_new: bool);

    /// What the cell of a location field says.
    fn locate(&self, _: Slot) -> Option<Location> {
        None
    }

    /// Appends these cells as one column. After an error `out` is as it was.
    fn encode(&self, slots: &[Slot], out: &mut Vec<u8>) -> Result<(), CodecError>;

    /// The same, for a receiver that holds these cells as of `base` or later.
    fn encode_since(
        &self,
        slots: &[Slot],
        _base: Option<Tick>,
        out: &mut Vec<u8>,
    ) -> Result<(), CodecError> {
        self.encode(slots, out)
    }

    /// Decodes exactly `count` cells through the guard.
    fn decode(
        &self,
        bytes: &[u8],
        count: usize,
        budget: &mut DecodeBudget,
    ) -> Result<Staged, CodecError>;

    /// Whether any cell might travel as a step from what the receiver has.
    fn has_steps(&self, _: Span) -> bool {
        false
    }

    /// Encodes as steps those of these cells that can be, and keeps only their slots. None may be of
    /// a row that is newer than the base.
    fn encode_steps(&self, _slots: &mut Vec<Slot>, _: Span) -> Option<Vec<u8>> {
        None
    }

    /// Decodes the values that lie those steps away from these cells, through the guard. `at_base` is
    /// the base, if the cells are of exactly that tick.
    fn decode_steps(
        &self,
        _: &[u8],
        _: &[Slot],
        _at_base: Option<Tick>,
        _: &mut DecodeBudget,
    ) -> Result<Staged, CodecError> {
        Err(not_floats())
    }

    /// Stores decoded cells, one for each of `slots`, where `None` discards its value. Pushes the
    /// slots whose value changed.
    fn commit(&mut self, slots: &[Option<Slot>], staged: Staged, changed: &mut Vec<Slot>);

    /// Stores decoded cells in `slots`, which are in order and belong to new rows.
    fn commit_new(&mut self, slots: &[Slot], staged: Staged) {
        let slots: Vec<_> = slots.iter().copied().map(Some).collect();
        self.commit(&slots, staged, &mut Vec::new());
    }

    /// Makes the live field equal the cell, and says whether it had to write. If so, `old` gets the
    /// previous live value.
    fn restore(
        &self,
        slot: Slot,
        live: &mut dyn Any,
        handles: &Handles,
        old: Option<&mut OldValues>,
    ) -> bool;

    /// The same, for fields that are out of date, which need not be compared first.
    fn overwrite(&self, rows: &mut [LiveRow<'_>], handles: &Handles) -> bool {
        rows.iter_mut().fold(false, |wrote, (slot, live)| {
            self.restore(*slot, *live, handles, None) | wrote
        })
    }

    /// Makes the live field blank, and says whether it had to write.
    fn restore_blank(&self, live: &mut dyn Any, handles: &Handles) -> bool;

    /// The slots, in order, whose handles name any of these objects. A handle that was not bound
    /// names [`ObjectId::NULL`].
    fn holders(&mut self, _: &HashSet<ObjectId>) -> Vec<Slot> {
        Vec::new()
    }

    /// Text for one cell, equal exactly when the cells are.
    fn describe(&self, slot: Slot) -> String;

    /// Adds one cell to a saved component.
    fn save(&self, slot: Slot, row: &mut RowWriter) -> Result<(), CodecError>;

    /// Sets one cell from a saved component, if that has the field. The row keeps any error.
    fn load(&mut self, slot: Slot, row: &mut RowReader<'_>);
}
