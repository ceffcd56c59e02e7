//! One synced field, described at run time.

use std::{any::Any, collections::BTreeSet, fmt};

use super::{Cells, FieldAccess, FieldSpec, Handles, cells::OldValues};
use crate::{codec::Location, ids::Slot};

pub struct FieldInfo {
    pub(crate) name: String,
    pub(super) aliases: &'static [&'static str],
    pub(crate) access: FieldAccess,
    /// Whether its values may hold handles.
    pub(crate) has_refs: bool,
    /// The types in it that nothing would rewrite, were they handles.
    pub(super) unreached: BTreeSet<&'static str>,
    /// Whether it is the part of a hand-written type in which that type writes nothing.
    pub(crate) is_vacant: bool,
    /// The precision that was asked for, and whether its type can have one.
    pub(crate) precision: Option<f64>,
    pub(crate) is_on_grid: bool,
    pub(crate) is_predicted: bool,
    pub(crate) is_smooth: bool,
    /// Whether it was said to be a location, and whether its type can be one.
    pub(crate) is_location: bool,
    pub(crate) can_locate: bool,
    /// Differs when two builds would send the field differently.
    pub(crate) shape: u64,
    /// A column without rows, from which others are made.
    pub(super) empty: Box<dyn Cells>,
}

impl FieldInfo {
    pub(super) fn new(spec: &FieldSpec, has_refs: bool, shape: u64, empty: Box<dyn Cells>) -> Self {
        Self {
            name: spec.name.into(),
            aliases: spec.aliases,
            access: spec.access,
            has_refs,
            unreached: BTreeSet::new(),
            is_vacant: false,
            precision: spec.precision,
            is_on_grid: false,
            is_predicted: spec.is_predicted,
            is_smooth: false,
            is_location: spec.is_location,
            can_locate: false,
            shape,
            empty,
        }
    }

    pub(crate) fn new_cells(&self) -> Box<dyn Cells> {
        self.empty.new_empty()
    }

    /// A column whose only cell is this field of `live`, whatever its precision.
    pub(super) fn one_cell(&self, live: &dyn Any, handles: &Handles) -> Box<dyn Cells> {
        let mut cells = self.new_cells();
        cells.keep_exact(true);
        cells.grow(1);
        cells.capture(&[(Slot(0), live)], handles, &mut Vec::new(), None);
        cells
    }

    /// What this field of `live` says of where its object is.
    pub(crate) fn locate(&self, live: &dyn Any, handles: &Handles) -> Option<Location> {
        self.one_cell(live, handles).locate(Slot(0))
    }

    /// Copies this field from one live value to another, and says whether they differed. If so, `old`
    /// gets what `to` held.
    pub(crate) fn copy(
        &self,
        from: &dyn Any,
        to: &mut dyn Any,
        handles: &Handles,
        old: Option<&mut OldValues>,
    ) -> bool {
        self.one_cell(from, handles)
            .restore(Slot(0), to, handles, old)
    }
}

impl fmt::Debug for FieldInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FieldInfo")
            .field("name", &self.name)
            .field("visibility", &self.access)
            .finish_non_exhaustive()
    }
}
