//! The keyed writer and reader of [`Migratable`](super::Migratable).

use std::{collections::BTreeMap, fmt};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    FieldAccess, FieldSpec,
    refs::{Marked, Spotter},
};
use crate::codec::{
    CodecError, DecodeBudget,
    cbor::{self, Reader},
};

/// Takes a value's synced parts, each under a key.
pub struct SnapshotWriter {
    /// The public and the hidden values are written in separate passes.
    part: FieldAccess,
    /// Keys and values in turn, as CBOR.
    entries: Vec<u8>,
    /// Set if the handles are to be marked.
    spotter: Option<Spotter>,
    has_handles: bool,
    error: Option<CodecError>,
}

impl SnapshotWriter {
    /// Writes a value that every player gets.
    pub fn field<V: Serialize + ?Sized>(&mut self, key: &str, value: &V) {
        self.write(FieldAccess::Public, key, value);
    }

    /// Writes a value that only the host sees, and that survives all the same.
    pub fn hidden<V: Serialize + ?Sized>(&mut self, key: &str, value: &V) {
        self.write(FieldAccess::Hidden, key, value);
    }

    fn write<V: Serialize + ?Sized>(&mut self, part: FieldAccess, key: &str, value: &V) {
        if part == self.part && self.error.is_none() {
            self.error = self.append(key, value).err();
        }
    }

    fn append<V: Serialize + ?Sized>(&mut self, key: &str, value: &V) -> Result<(), CodecError> {
        let Some(spotter) = &self.spotter else {
            return write_entry(key, value, &mut self.entries);
        };
        cbor::append(key, &mut self.entries)?;
        let marked = spotter.append(value, &mut self.entries);
        self.has_handles |= marked.map_err(|error| error.in_field(key))?;
        Ok(())
    }

    /// What `write` writes of one part, with marks on its handles.
    pub(super) fn marked(
        part: FieldAccess,
        spotter: &Spotter,
        write: impl FnOnce(&mut Self),
    ) -> Marked {
        let mut writer = Self::new(part);
        writer.spotter = Some(spotter.clone());
        write(&mut writer);
        let has_handles = writer.has_handles;
        Ok(has_handles.then_some(writer.finish()?))
    }

    pub(super) fn new(part: FieldAccess) -> Self {
        Self {
            part,
            entries: Vec::new(),
            spotter: None,
            has_handles: false,
            error: None,
        }
    }

    pub(super) fn finish(self) -> Result<Vec<u8>, CodecError> {
        self.error.map_or(Ok(self.entries), Err)
    }
}

pub(super) fn write_entry<V: Serialize + ?Sized>(
    key: &str,
    value: &V,
    entries: &mut Vec<u8>,
) -> Result<(), CodecError> {
    cbor::append(key, entries)?;
    cbor::append(value, entries).map_err(|error| error.in_field(key))
}

struct Entry<'a> {
    value: &'a [u8],
    was_read: bool,
}

/// Gives back what a [`SnapshotWriter`] took, by key.
pub struct SnapshotReader<'a> {
    entries: BTreeMap<&'a str, Entry<'a>>,
    /// The paths of the fields inside values that their types did not know.
    ignored: Vec<String>,
    budget: DecodeBudget,
    error: Option<CodecError>,
}

impl<'a> SnapshotReader<'a> {
    /// Reads the value under `key`, public or hidden, and says whether there was one.
    ///
    /// A missing key leaves `value` as it is. So does a value that does not decode, and then the
    /// whole message or file is refused.
    pub fn field<V: DeserializeOwned>(&mut self, key: &str, value: &mut V) -> bool {
        self.read(key).map(|read| *value = read).is_some()
    }

    /// Reads a derived field, under its name or an earlier one.
    pub(super) fn read_any<V: DeserializeOwned>(&mut self, spec: &FieldSpec) -> Option<V> {
        let mut names = [&spec.name].into_iter().chain(spec.aliases);
        let name = names.find(|&name| self.entries.contains_key(name))?;
        self.read(name)
    }

    fn read<V: DeserializeOwned>(&mut self, key: &str) -> Option<V> {
        let entry = self.entries.get_mut(key)?;
        entry.was_read = true;
        let mut reader = Reader::new(entry.value);
        let value = reader.decode(&mut self.budget);
        self.ignored
            .extend(reader.ignored().map(|name| format!("{key}.{name}")));
        self.accept(key, value)
    }

    /// The value, or else keeps the error.
    pub(super) fn accept<V>(&mut self, key: &str, value: Result<V, CodecError>) -> Option<V> {
        value
            .map_err(|error| self.error.get_or_insert(error.in_field(key)))
            .ok()
    }

    pub(super) fn new(entries: &'a [u8], budget: DecodeBudget) -> Result<Self, CodecError> {
        // The index is dropped with the reader, so it must fit but is not charged for.
        let mut scratch = budget;
        let entries = split_entries(entries).map(|entry| {
            let (key, value) = entry?;
            scratch.spend(size_of::<(&str, Entry<'_>)>())?;
            Ok((
                key,
                Entry {
                    value,
                    was_read: false,
                },
            ))
        });
        Ok(Self {
            entries: entries.collect::<Result<_, CodecError>>()?,
            ignored: Vec::new(),
            budget,
            error: None,
        })
    }

    /// The paths of the fields, at any depth, that nothing has read.
    pub(super) fn skipped(&self) -> impl Iterator<Item = String> {
        let unread = self.entries.iter().filter(|(_, entry)| !entry.was_read);
        unread
            .map(|(&key, _)| key.to_owned())
            .chain(self.ignored.iter().cloned())
    }

    /// What is left of the budget, if every value decoded.
    pub(super) fn finish(self) -> Result<DecodeBudget, CodecError> {
        self.error.map_or(Ok(self.budget), Err)
    }
}

/// Each key that a writer wrote, with its value's CBOR. Stop at the first error.
pub(super) fn split_entries(
    entries: &[u8],
) -> impl Iterator<Item = Result<(&str, &[u8]), CodecError>> {
    let mut reader = Reader::new(entries);
    std::iter::from_fn(move || {
        (!reader.rest().is_empty()).then(|| Ok((reader.text()?, reader.item()?)))
    })
}

// The values may be secrets.
impl fmt::Debug for SnapshotWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SnapshotWriter").finish_non_exhaustive()
    }
}

impl fmt::Debug for SnapshotReader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SnapshotReader").finish_non_exhaustive()
    }
}
