//! A type's synced fields, described at run time.

use std::{any::Any, borrow::Cow};

use super::{FieldInfo, Fields, Handles, Migratable, cells};
use crate::ids::Slot;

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
