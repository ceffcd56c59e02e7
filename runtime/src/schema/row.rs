//! One component as a saved game holds it: its fields by name, and one list of the objects that
//! its handles name. Derived and hand-written types give the same, so either can load the other's.

use serde::Serialize;

use super::{
    Packed, SnapshotReader,
    refs::ObjectList,
    snapshot::{split_entries, write_entry},
};
use crate::{
    codec::{CodecError, DecodeBudget, cbor},
    ids::ObjectId,
};

#[derive(Default)]
pub(crate) struct RowWriter {
    /// Keys and values in turn, as CBOR.
    entries: Vec<u8>,
    count: usize,
    pub(super) objects: ObjectList,
}

impl RowWriter {
    pub(super) fn field<V: Serialize>(&mut self, name: &str, value: &V) -> Result<(), CodecError> {
        self.count += 1;
        write_entry(name, value, &mut self.entries)
    }

    /// Adds what a `SnapshotWriter` wrote.
    pub(super) fn entries(&mut self, entries: &[u8]) {
        self.count += split_entries(entries).map_while(Result::ok).count();
        self.entries.extend_from_slice(entries);
    }

    /// The fields as a CBOR map, and the objects.
    pub(crate) fn finish(self) -> Packed {
        Packed {
            cbor: cbor::map_of(self.count, &self.entries),
            objects: self.objects.into(),
        }
    }
}

pub(crate) struct RowReader<'a> {
    pub(super) fields: SnapshotReader<'a>,
    pub(super) objects: &'a [ObjectId],
}

impl<'a> RowReader<'a> {
    pub(crate) fn new(
        map: &'a [u8],
        objects: &'a [ObjectId],
        budget: DecodeBudget,
    ) -> Result<Self, CodecError> {
        let fields = SnapshotReader::new(cbor::entries_of(map)?, budget)?;
        Ok(Self { fields, objects })
    }

    /// The paths of the fields, at any depth, that nothing has read.
    pub(crate) fn skipped(&self) -> impl Iterator<Item = String> {
        self.fields.skipped()
    }

    /// What is left of the budget, if every value decoded.
    pub(crate) fn finish(self) -> Result<DecodeBudget, CodecError> {
        self.fields.finish()
    }
}
