//! A type's synced fields, described at run time.

use std::{any::Any, borrow::Cow, collections::BTreeMap};

use super::{
    FieldInfo, Fields, Handles, Migratable, Packed, Precisions, RowReader, RowWriter, cells,
};
use crate::{
    codec::{CodecError, DecodeBudget},
    ids::Slot,
};

/// A handle that nothing would rewrite.
pub(crate) struct HiddenHandle {
    pub(crate) handle: &'static str,
    /// `Type.field` or `Type.rpc`.
    pub(crate) path: String,
}

#[derive(Debug)]
pub(crate) struct TypeInfo {
    pub(crate) name: String,
    pub(crate) aliases: Vec<String>,
    /// Sorted by name.
    pub(crate) fields: Vec<FieldInfo>,
    /// The size of the live value, in bytes.
    pub(crate) size: usize,
    /// The types that nothing would rewrite, were they handles, each with a field or an RPC that has it.
    unreached: BTreeMap<&'static str, String>,
    /// Its `fields` are then only the parts that it writes into.
    is_by_hand: bool,
}

impl TypeInfo {
    pub(crate) fn of<T: Migratable>(precisions: &Precisions) -> Self {
        let mut fields = match T::__FIELDS {
            Some(list) => Fields::describe(list, &T::default() as &dyn Any, precisions),
            None => cells::by_hand::fields::<T>(),
        };
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        let mut unreached = BTreeMap::new();
        for field in &mut fields {
            let types = std::mem::take(&mut field.unreached).into_iter();
            unreached.extend(types.map(|ty| (ty, field.name.clone())));
        }
        Self {
            unreached,
            name: T::stable_name().into_owned(),
            aliases: T::aliases().into_iter().map(Cow::into_owned).collect(),
            fields,
            size: size_of::<T>(),
            is_by_hand: T::__FIELDS.is_none(),
        }
    }

    /// Adds the types in an RPC's arguments that nothing would rewrite.
    pub(crate) fn note_unreached(&mut self, rpc: &str, types: impl Iterator<Item = &'static str>) {
        self.unreached.extend(types.map(|ty| (ty, rpc.to_owned())));
    }

    /// Finds a handle that would arrive unchanged, given a test for the names of handles.
    pub(crate) fn hidden_handle(&self, is_handle: impl Fn(&str) -> bool) -> Option<HiddenHandle> {
        let (&handle, member) = self.unreached.iter().find(|(ty, _)| is_handle(ty))?;
        let path = format!("{}.{member}", self.name);
        Some(HiddenHandle { handle, path })
    }

    /// What the field that was saved as `saved` is called now, if it may still be there.
    pub(crate) fn field_name<'a>(&'a self, saved: &'a str) -> Option<&'a str> {
        if self.is_by_hand || self.fields.iter().any(|field| field.name == saved) {
            return Some(saved);
        }
        let renamed = self
            .fields
            .iter()
            .find(|field| field.aliases.contains(&saved))?;
        Some(&renamed.name)
    }

    /// Copies the synced fields from one value of this type to another.
    pub(crate) fn copy_synced(&self, from: &dyn Any, to: &mut dyn Any, handles: &Handles) {
        for field in &self.fields {
            field.copy(from, to, handles, None);
        }
    }

    /// The `wanted` fields of a live value, by name.
    pub(crate) fn pack(
        &self,
        live: &dyn Any,
        wanted: impl Fn(&FieldInfo) -> bool,
        handles: &Handles,
    ) -> Result<Packed, CodecError> {
        let mut row = RowWriter::default();
        for field in self.fields.iter().filter(|field| wanted(field)) {
            field.one_cell(live, handles).save(Slot(0), &mut row)?;
        }
        Ok(row.finish())
    }

    /// Writes the `wanted` fields of what [`pack`](Self::pack) made into a live value.
    pub(crate) fn unpack(
        &self,
        packed: &Packed,
        live: &mut dyn Any,
        wanted: impl Fn(&FieldInfo) -> bool,
        handles: &Handles,
        budget: DecodeBudget,
    ) -> Result<(), CodecError> {
        let mut row = RowReader::new(&packed.cbor, &packed.objects, budget)?;
        for field in self.fields.iter().filter(|field| wanted(field)) {
            let mut cell = field.one_cell(live, handles);
            cell.load(Slot(0), &mut row);
            cell.restore(Slot(0), live, handles, None);
        }
        row.finish().map(drop)
    }
}
