//! Fields with a `precision`. The cell is the nearest value on a grid, and the live value of whoever
//! writes it stays exact, or what moves slowly would never move.

use std::{any::Any, borrow::Cow};

use super::{LiveRow, OldValues, access::Access};
use crate::{
    codec::{grid::Grid, same_cell},
    schema::Handles,
};

#[derive(Clone, Copy)]
pub(super) struct Snapped<A>(pub(super) A, pub(super) Grid);

impl<A: Access> Access for Snapped<A> {
    type Cell = A::Cell;

    fn read<'a>(self, live: &'a dyn Any, handles: &Handles) -> Cow<'a, A::Cell> {
        let exact = self.0.read(live, handles);
        self.1.snap(&*exact).map_or(exact, Cow::Owned)
    }

    fn restore(
        self,
        cell: &A::Cell,
        live: &mut dyn Any,
        handles: &Handles,
        old: Option<&mut OldValues>,
    ) -> bool {
        !same_cell(cell, &self.read(live, handles)) && self.0.restore(cell, live, handles, old)
    }

    fn overwrite(self, cells: &[A::Cell], rows: &mut [LiveRow<'_>], handles: &Handles) -> bool {
        self.0.overwrite(cells, rows, handles)
    }

    fn boxed(self, cell: A::Cell, handles: &Handles) -> Box<dyn Any + Send> {
        self.0.boxed(cell, handles)
    }
}
