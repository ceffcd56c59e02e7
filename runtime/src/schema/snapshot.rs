//! The keyed writer and reader of [`Migratable`](super::Migratable).

use std::{collections::BTreeMap, fmt};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Budget, CodecError, Visibility,
    codec::cbor::{self, Reader},
};

/// Takes a value's synced parts, each under a key.
pub struct SnapshotWriter {
    /// The public and the hidden values are written in separate passes.
    part: Visibility,
    /// Keys and values in turn, as CBOR.
    entries: Vec<u8>,
    error: Option<CodecError>,
}

impl SnapshotWriter {
    /// Writes a value that every player gets.
    pub fn field<V: Serialize + ?Sized>(&mut self, key: &str, value: &V) {
        self.write(Visibility::Public, key, value);
    }

    /// Writes a value that only the host sees, and that survives all the same.
    pub fn hidden<V: Serialize + ?Sized>(&mut self, key: &str, value: &V) {
        self.write(Visibility::Hidden, key, value);
    }

    fn write<V: Serialize + ?Sized>(&mut self, part: Visibility, key: &str, value: &V) {
        if part == self.part && self.error.is_none() {
            let written = cbor::append(key, &mut self.entries)
                .and_then(|()| cbor::append(value, &mut self.entries));
            self.error = written.err().map(|error| error.in_field(key));
        }
    }

    pub(super) fn new(part: Visibility) -> Self {
        Self {
            part,
            entries: Vec::new(),
            error: None,
        }
    }

    pub(super) fn finish(self) -> Result<Vec<u8>, CodecError> {
        self.error.map_or(Ok(self.entries), Err)
    }
}

/// Gives back what a [`SnapshotWriter`] took, by key.
pub struct SnapshotReader<'a> {
    entries: BTreeMap<&'a str, &'a [u8]>,
    budget: Budget,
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

    pub(super) fn read<V: DeserializeOwned>(&mut self, key: &str) -> Option<V> {
        let bytes = self.entries.get(key)?;
        cbor::decode(bytes, &mut self.budget)
            .map_err(|error| self.error.get_or_insert(error.in_field(key)))
            .ok()
    }

    pub(super) fn new(entries: &'a [u8], mut budget: Budget) -> Result<Self, CodecError> {
        let entries = split_entries(entries)
            .map(|entry| budget.spend(size_of::<(&str, &[u8])>()).and(entry))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            entries,
            budget,
            error: None,
        })
    }

    /// What is left of the budget, if every value decoded.
    pub(super) fn finish(self) -> Result<Budget, CodecError> {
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
