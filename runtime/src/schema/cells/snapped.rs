//! Fields with a `precision`. The cell is the nearest value on a grid, and the live value of whoever
//! writes it stays exact, or what moves slowly would never move.

use std::{any::Any, borrow::Cow};

use super::{LiveRow, OldValues, access::Access};
use crate::{
    codec::{grid::Grid, same_cell},
    schema::Handles,
};

#[derive(Clone, Copy)]
pub(super) struct Snapped<A> {
    pub(super) access: A,
    pub(super) grid: Grid,
    pub(super) is_exact: bool,
    /// Its cells may lie off the grid, so a live value that rounds to a cell can be an older cell.
    pub(super) is_predicted: bool,
}

impl<A: Access> Access for Snapped<A> {
    type Cell = A::Cell;

    fn keep_exact(&mut self, is_exact: bool) {
        self.is_exact = is_exact;
    }

    fn read<'a>(self, live: &'a dyn Any, handles: &Handles) -> Cow<'a, A::Cell> {
        let exact = self.access.read(live, handles);
        let snapped = (!self.is_exact).then(|| self.grid.snap(&*exact));
        snapped.flatten().map_or(exact, Cow::Owned)
    }

    fn restore(
        self,
        cell: &A::Cell,
        live: &mut dyn Any,
        handles: &Handles,
        old: Option<&mut OldValues>,
    ) -> bool {
        let is_writers = !self.is_predicted && same_cell(cell, &self.read(live, handles));
        !is_writers && self.access.restore(cell, live, handles, old)
    }

    fn overwrite(self, cells: &[A::Cell], rows: &mut [LiveRow<'_>], handles: &Handles) -> bool {
        self.access.overwrite(cells, rows, handles)
    }

    fn boxed(self, cell: A::Cell, handles: &Handles) -> Box<dyn Any + Send> {
        self.access.boxed(cell, handles)
    }
}
