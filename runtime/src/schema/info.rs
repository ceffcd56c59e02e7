//! A type's synced fields, described at run time.

use std::{any::Any, borrow::Cow, fmt};

use serde::{Deserialize, Serialize};

use super::{Cells, FieldSpec, Fields, Handles, Migratable, cells};
use crate::ids::Slot;

/// Who writes a field and who sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FieldAccess {
    /// The host writes it, and everyone sees it.
    Public,
    /// The owner writes it too.
    Owner,
    /// Only the owner and the host see it.
    Private,
    /// Only the host sees it.
    Hidden,
}

#[derive(Debug)]
pub(crate) struct TypeInfo {
    pub(crate) name: String,
    pub(crate) aliases: Vec<String>,
    /// Sorted by name.
    pub(crate) fields: Vec<FieldInfo>,
    /// The size of the live value, in bytes.
    pub(crate) size: usize,
}

impl TypeInfo {
    pub(crate) fn of<T: Migratable>() -> Self {
        let fields = match T::__FIELDS {
            Some(list) => Fields::describe(list, &T::default() as &dyn Any),
            None => cells::by_hand::fields::<T>(),
        };
        Self::new(T::stable_name(), T::aliases(), fields, size_of::<T>())
    }

    fn new(
        name: Cow<'_, str>,
        aliases: Vec<Cow<'_, str>>,
        mut fields: Vec<FieldInfo>,
        size: usize,
    ) -> Self {
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        Self {
            name: name.into_owned(),
            aliases: aliases.into_iter().map(Cow::into_owned).collect(),
            fields,
            size,
        }
    }

    /// Copies the synced fields from one value of this type to another.
    pub(crate) fn copy_synced(&self, from: &dyn Any, to: &mut dyn Any, handles: &Handles) {
        for mut cells in self.fields.iter().map(FieldInfo::new_cells) {
            cells.grow(1);
            cells.capture(&[(Slot(0), from)], handles, &mut Vec::new(), None);
            cells.restore(Slot(0), to, handles, None);
        }
    }
}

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
