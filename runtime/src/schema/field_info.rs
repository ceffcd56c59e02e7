//! One synced field, described at run time.

use std::fmt;

use super::{Cells, FieldAccess, FieldSpec};

pub struct FieldInfo {
    pub(crate) name: String,
    pub(crate) access: FieldAccess,
    /// Whether its values may hold handles.
    pub(crate) has_refs: bool,
    /// Whether it is the part of a hand-written type in which that type writes nothing.
    pub(crate) is_vacant: bool,
    /// Differs when two builds would send the field differently.
    pub(crate) shape: u64,
    /// A column without rows, from which others are made.
    pub(super) empty: Box<dyn Cells>,
}

impl FieldInfo {
    pub(super) fn new(spec: &FieldSpec, has_refs: bool, shape: u64, empty: Box<dyn Cells>) -> Self {
        Self {
            name: spec.name.into(),
            access: spec.access,
            has_refs,
            is_vacant: false,
            shape,
            empty,
        }
    }

    pub(crate) fn new_cells(&self) -> Box<dyn Cells> {
        self.empty.new_empty()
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
