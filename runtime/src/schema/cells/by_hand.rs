//! A hand-written [`Migratable`] as two fields: all that is public, and all that is hidden.

use std::{
    any::{Any, TypeId},
    borrow::Cow,
};

use serde::{Deserialize, Serialize, Serializer, ser::Error};

use super::{OldValues, access::Access, column};
use crate::{
    codec::{CodecError, DecodeBudget, cbor, stable_hash},
    ids::ObjectId,
    schema::{
        FieldAccess, FieldInfo, FieldSpec, Handles, Migratable, RefRewriter, RowReader, RowWriter,
        SnapshotReader, SnapshotWriter, cast, cast_mut,
        refs::{self, HandleList, Marked, ObjectList, Registry, Rewritable, Spotter},
        snapshot::split_entries,
    },
};

const PARTS: [(&str, FieldAccess); 2] = [
    ("(public)", FieldAccess::Public),
    ("(hidden)", FieldAccess::Hidden),
];

pub(in super::super) fn fields<T: Migratable>() -> Vec<FieldInfo> {
    let mut blank = T::default();
    let handles = Handles::default();
    let mut refs = RefRewriter::importing(&[], &handles, None);
    blank.rewrite_refs(&mut refs);
    let has_trait = refs.declined_by != Some(TypeId::of::<T>());
    let field = |(name, access)| {
        let part = Part {
            access,
            has_trait,
            new: || Box::new(T::default()),
            of: |live| cast::<T>(live),
            of_mut: |live| cast_mut::<T>(live),
        };
        part.field(name)
    };
    PARTS.map(field).into()
}

/// The methods of [`Migratable`], for a type that is not known.
trait Value: Any {
    fn write(&self, writer: &mut SnapshotWriter);
    fn read(&mut self, reader: &mut SnapshotReader<'_>);
    fn rewrite(&mut self, refs: &mut RefRewriter<'_>);
}

impl<T: Migratable> Value for T {
    fn write(&self, writer: &mut SnapshotWriter) {
        self.write_snapshot(writer);
    }

    fn read(&mut self, reader: &mut SnapshotReader<'_>) {
        self.read_snapshot(reader);
    }

    fn rewrite(&mut self, refs: &mut RefRewriter<'_>) {
        self.rewrite_refs(refs);
    }
}

/// A temporary value that has been given the entries of one part.
struct Scratch(Box<dyn Value>, FieldAccess);

impl Rewritable for Scratch {
    fn by_trait(&mut self, refs: &mut RefRewriter<'_>) {
        self.0.rewrite(refs);
    }

    fn marked(&self, spotter: &Spotter) -> Marked {
        SnapshotWriter::marked(self.1, spotter, |writer| self.0.write(writer))
    }
}

/// The keys and values of one part. If they could not be written, encoding the cell says why.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Record {
    objects: Vec<ObjectId>,
    #[serde(serialize_with = "serialize_entries")]
    #[serde(deserialize_with = "deserialize_entries")]
    entries: Entries,
}

type Entries = Result<Vec<u8>, CodecError>;

fn serialize_entries<S: Serializer>(entries: &Entries, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(entries.as_ref().map_err(S::Error::custom)?)
}

fn deserialize_entries<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Entries, D::Error> {
    serde_bytes::deserialize(from).map(Ok)
}

#[derive(Clone, Copy)]
struct Part {
    access: FieldAccess,
    /// Whether the type overrides `rewrite_refs`.
    has_trait: bool,
    new: fn() -> Box<dyn Value>,
    of: fn(&dyn Any) -> &dyn Value,
    of_mut: fn(&mut dyn Any) -> &mut dyn Value,
}

impl Part {
    fn field(self, name: &'static str) -> FieldInfo {
        let spec = FieldSpec {
            name,
            aliases: &[],
            access: self.access,
            precision: None,
            is_predicted: false,
            is_location: false,
        };
        let blank = (self.new)();
        let entries = self.entries(&*blank).unwrap_or_default();
        let entries = split_entries(&entries).map_while(Result::ok);
        let mut keys: Vec<_> = entries.map(|(key, _)| key).collect();
        keys.sort_unstable();
        FieldInfo {
            is_vacant: keys.is_empty(),
            shape: stable_hash(&keys.join("\n")),
            ..column::field(&spec, self, &*blank)
        }
    }

    fn entries(self, value: &dyn Value) -> Entries {
        let mut writer = SnapshotWriter::new(self.access);
        value.write(&mut writer);
        writer.finish()
    }

    fn live_entries(self, live: &dyn Any) -> Entries {
        self.entries((self.of)(live))
    }

    /// A new value with these entries. The type is not `Clone`, so this is how it is copied.
    fn build(
        self,
        entries: &Entries,
        budget: &mut DecodeBudget,
    ) -> Result<Box<dyn Value>, CodecError> {
        let mut value = (self.new)();
        read_into(&mut *value, entries, budget)?;
        Ok(value)
    }

    /// The entries with their handles rewritten. Those of the other part play no role, so a public
    /// cell never names an object that only a hidden value does.
    fn rewritten<'a>(self, entries: &'a Entries, refs: &mut RefRewriter<'_>) -> Cow<'a, Entries> {
        if !self.has_refs() {
            return Cow::Borrowed(entries);
        }
        let build = |entries: &Entries| self.build(entries, &mut DecodeBudget::unlimited());
        let rewritten = build(entries).and_then(|copy| {
            let mut copy = Scratch(copy, self.access);
            match refs::rewrite(&mut copy, refs)? {
                // Written once more, since new keys may sort in another order.
                Some(rewritten) => self.entries(&*build(&Ok(rewritten))?).map(Some),
                None => self.has_trait.then(|| self.entries(&*copy.0)).transpose(),
            }
        });
        rewritten
            .transpose()
            .map_or(Cow::Borrowed(entries), Cow::Owned)
    }

    /// Whether a live value is worth copying to find its handles.
    fn may_hold_handles(self, live: &dyn Any) -> bool {
        let write = |writer: &mut SnapshotWriter| (self.of)(live).write(writer);
        let marked = || SnapshotWriter::marked(self.access, &Spotter::default(), write);
        self.has_trait || (self.has_refs() && marked() != Ok(None))
    }

    fn export(self, entries: &Entries) -> (HandleList, Entries) {
        let mut list = HandleList::default();
        let entries = self.rewritten(entries, &mut RefRewriter::exporting(&mut list));
        (list, entries.into_owned())
    }

    fn record(self, live: &dyn Any, entries: Entries, handles: &Handles) -> Record {
        let (list, entries) = if self.may_hold_handles(live) {
            self.export(&entries)
        } else {
            (HandleList::default(), entries)
        };
        let objects = handles.objects_in(list);
        Record { objects, entries }
    }

    /// The cell's entries with this machine's handles.
    fn resolve<'a>(
        self,
        cell: &'a Record,
        handles: &Handles,
        own: Option<&HandleList>,
    ) -> Cow<'a, Entries> {
        let refs = &mut RefRewriter::importing(&cell.objects, handles, own);
        self.rewritten(&cell.entries, refs)
    }
}

fn read_into(
    value: &mut dyn Value,
    entries: &Entries,
    budget: &mut DecodeBudget,
) -> Result<(), CodecError> {
    let mut reader = SnapshotReader::new(entries.as_ref().map_err(Clone::clone)?, *budget)?;
    value.read(&mut reader);
    *budget = reader.finish()?;
    Ok(())
}

impl Access for Part {
    type Cell = Record;

    fn has_refs(self) -> bool {
        self.has_trait || !Registry::get().is_empty()
    }

    fn read<'a>(self, live: &'a dyn Any, handles: &Handles) -> Cow<'a, Record> {
        Cow::Owned(self.record(live, self.live_entries(live), handles))
    }

    fn changed<'a>(
        self,
        cell: &Record,
        live: &'a dyn Any,
        handles: &Handles,
    ) -> Option<Cow<'a, Record>> {
        let entries = self.live_entries(live);
        let shows = |cell: &Record| match cell.objects[..] {
            [] => entries == cell.entries,
            _ => entries == *self.resolve(cell, handles, None),
        };
        let earlier = |objects| Record {
            objects,
            entries: cell.entries.clone(),
        };
        if shows(cell)
            || handles
                .before_binding(&cell.objects)
                .is_some_and(|it| shows(&earlier(it)))
        {
            return None;
        }
        let new = self.record(live, entries, handles);
        (new != *cell).then_some(Cow::Owned(new))
    }

    fn restore(
        self,
        cell: &Record,
        live: &mut dyn Any,
        handles: &Handles,
        old: Option<&mut OldValues>,
    ) -> bool {
        let current = self.live_entries(live);
        if cell.objects.is_empty() && current == cell.entries {
            return false;
        }
        let has_unsent = cell.objects.contains(&ObjectId::NULL);
        let exported = has_unsent.then(|| self.export(&current));
        let own = exported.and_then(|(list, live)| (live == cell.entries).then_some(list));
        let entries = self.resolve(cell, handles, own.as_ref());
        if *entries == current {
            return false;
        }
        let live = (self.of_mut)(live);
        if let Err(error) = read_into(live, &entries, &mut DecodeBudget::unlimited()) {
            tracing::error!(%error, "`read_snapshot` cannot read what `write_snapshot` wrote");
        }
        if let Some(old) = old {
            old.push(Box::new(()));
        }
        true
    }

    // Change hooks belong to derived fields, so nobody looks at this.
    fn boxed(self, _: Record, _: &Handles) -> Box<dyn Any + Send> {
        Box::new(())
    }

    fn objects(cell: &Record) -> &[ObjectId] {
        &cell.objects
    }

    fn validate(self, cell: &Record, budget: &mut DecodeBudget) -> Result<(), CodecError> {
        self.build(&cell.entries, budget).map(drop)
    }

    fn save(self, cell: &Record, _: &FieldSpec, row: &mut RowWriter) -> Result<(), CodecError> {
        let refs = &mut RefRewriter::renumbering(&cell.objects, &mut row.objects);
        let entries = self.rewritten(&cell.entries, refs).into_owned()?;
        row.entries(&entries);
        Ok(())
    }

    fn load(self, _: &FieldSpec, row: &mut RowReader<'_>) -> Option<Record> {
        let mut value = (self.new)();
        value.read(&mut row.fields);
        let mut objects = ObjectList::default();
        let refs = &mut RefRewriter::renumbering(row.objects, &mut objects);
        let entries = self.rewritten(&self.entries(&*value), refs).into_owned();
        let objects = objects.into();
        Some(Record { objects, entries })
    }

    fn describe(cell: &Record) -> String {
        let entries = match &cell.entries {
            Ok(entries) => split_entries(entries).map_while(Result::ok),
            Err(error) => return cbor::describe(Err(error)),
        };
        let entry = |(key, value)| format!("{key:?}: {}", cbor::describe(Ok(value)));
        let entries = entries.map(entry).collect::<Vec<_>>().join(", ");
        match cell.objects.as_slice() {
            [] => format!("{{{entries}}}"),
            objects => format!("{{{entries}}} naming {objects:?}"),
        }
    }
}
