//! What the derive calls, to list a type's synced [`Fields`] and to walk that list.

use std::{
    any::{Any, type_name},
    borrow::Cow,
    marker::PhantomData,
};

use super::{
    Collection, FieldSpec, Fields, Migratable, RefRewriter, RewriteRefs, SnapshotReader,
    SnapshotWriter,
    cells::{
        by_entry::ByEntry,
        place::{Converted, Direct, Place},
    },
    fields::Job,
    migratable::without_paths,
};
use crate::codec::Synced;

const WRONG_TYPE: &str = "a field is given only its own type of component";

/// The component behind `live`.
#[inline]
pub fn cast<T: 'static>(live: &dyn Any) -> &T {
    live.downcast_ref().expect(WRONG_TYPE)
}

/// The component behind `live`.
#[inline]
pub fn cast_mut<T: 'static>(live: &mut dyn Any) -> &mut T {
    live.downcast_mut().expect(WRONG_TYPE)
}

/// A derived `write_snapshot`.
pub fn write_fields<T: Migratable>(value: &T, writer: &mut SnapshotWriter) {
    Job::Write(value, writer).run(T::__FIELDS);
}

/// A derived `read_snapshot`.
pub fn read_fields<T: Migratable>(value: &mut T, reader: &mut SnapshotReader<'_>) {
    Job::Read(value, reader).run(T::__FIELDS);
}

/// A derived `rewrite_refs`.
pub fn rewrite_fields<T: Migratable>(value: &mut T, refs: &mut RefRewriter<'_>) {
    Job::Rewrite(value, refs).run(T::__FIELDS);
}

/// `name`, followed by the generic arguments of `T` unless it has its own.
pub fn generic_name<T>(name: &'static str) -> Cow<'static, str> {
    if name.contains('<') {
        return name.into();
    }
    let own = without_paths(type_name::<T>());
    let arguments = own
        .rfind('>')
        .and(own.find('<'))
        .map_or("", |at| &own[at..]);
    format!("{name}{arguments}").into()
}

/// A field in place `P` that travels as a `W`.
///
/// Only adding it asks anything of `W`, so that a type which cannot be synced gives one error.
pub struct Field<P, W>(P, PhantomData<W>);

/// The field that these accessors reach, given the whole component.
pub fn field<F>(
    get: fn(&dyn Any) -> &F,
    get_mut: fn(&mut dyn Any) -> &mut F,
) -> Field<Direct<F>, F> {
    Field(Direct { get, get_mut }, PhantomData)
}

impl<F> Field<Direct<F>, F> {
    /// The same field, converted on its way.
    pub fn with<W>(self, to_wire: fn(&F) -> W, from_wire: fn(W) -> F) -> Field<Converted<F, W>, W> {
        let converted = Converted {
            field: self.0,
            to_wire,
            from_wire,
        };
        Field(converted, PhantomData)
    }
}

impl<C: Collection> Field<Direct<C>, C> {
    /// The same field, sent entry by entry. Where it applies, this wins over [`NoEntries`].
    pub fn by_entry(self) -> Field<ByEntry<C>, C> {
        Field(ByEntry(self.0), PhantomData)
    }
}

/// Leaves alone a field that is not a `SyncMap` or a `SyncVec`.
pub trait NoEntries: Sized {
    /// The same field.
    fn by_entry(self) -> Self {
        self
    }
}

impl<P, W> NoEntries for Field<P, W> {}

impl<P: Place<Wire = W>, W> Field<P, W> {
    /// Adds a field that was declared to hold handles.
    pub fn add_with_refs(self, spec: &FieldSpec, fields: &mut Fields<'_, '_>)
    where
        W: Synced + RewriteRefs,
    {
        // A constant branch, so a type without handles compiles one kind of column only.
        if W::HOLDS_HANDLES {
            fields.add(spec, self.0, Some(W::rewrite_refs));
        } else {
            fields.add_plain(spec, self.0);
        }
    }
}

impl<P: Place<Wire = W>, W: RewriteRefs> Field<P, W> {
    /// Adds the field. Where it applies, this wins over [`AddWithoutRefs::add`].
    pub fn add(self, spec: &FieldSpec, fields: &mut Fields<'_, '_>)
    where
        W: Synced,
    {
        self.add_with_refs(spec, fields);
    }
}

/// Adds a field whose type does not implement [`RewriteRefs`].
pub trait AddWithoutRefs<W> {
    /// Adds the field.
    fn add(self, spec: &FieldSpec, fields: &mut Fields<'_, '_>)
    where
        W: Synced;
}

impl<P: Place<Wire = W>, W> AddWithoutRefs<W> for Field<P, W> {
    fn add(self, spec: &FieldSpec, fields: &mut Fields<'_, '_>)
    where
        W: Synced,
    {
        fields.add(spec, self.0, None);
    }
}
