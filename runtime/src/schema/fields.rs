//! The walk over a derived type's synced fields. The derive emits one function that lists them;
//! describing, writing, reading and rewriting the type all call it.

use std::{any::Any, borrow::Cow, collections::BTreeMap};

use super::{
    FieldAccess, FieldInfo, FieldSpec, RefRewriter, RewriteRefs, SnapshotReader, SnapshotWriter,
    cells::{self, linked::Linked, place::Place},
};
use crate::codec::Synced;

/// Adds each synced field of a type.
pub type FieldList = fn(&mut Fields<'_, '_>);

/// What a game has given some fields, by name, in place of an attribute.
pub(crate) type Precisions = BTreeMap<String, f64>;

/// Does one job on each field that is added to it.
pub struct Fields<'a, 'b>(Job<'a, 'b>);

pub(super) enum Job<'a, 'b> {
    Describe(&'a dyn Any, &'a Precisions, &'a mut Vec<FieldInfo>),
    Write(&'a dyn Any, &'a mut SnapshotWriter),
    Read(&'a mut dyn Any, &'a mut SnapshotReader<'b>),
    Rewrite(&'a mut dyn Any, &'a mut RefRewriter<'b>),
}

impl Job<'_, '_> {
    pub(super) fn run(self, list: Option<FieldList>) {
        list.expect("a derived type lists its fields")(&mut Fields(self));
    }
}

impl Fields<'_, '_> {
    pub(super) fn describe(
        list: FieldList,
        blank: &dyn Any,
        precisions: &Precisions,
    ) -> Vec<FieldInfo> {
        let mut fields = Vec::new();
        list(&mut Fields(Job::Describe(blank, precisions, &mut fields)));
        fields
    }

    pub(super) fn add<P: Place<Wire: Synced>>(&mut self, spec: &FieldSpec, place: P) {
        match &mut self.0 {
            Job::Describe(blank, precisions, fields) => {
                let precision = precisions.get(spec.name).copied().or(spec.precision);
                fields.push(place.describe(&FieldSpec { precision, ..*spec }, *blank))
            }
            Job::Write(value, writer) => match spec.access {
                FieldAccess::Public | FieldAccess::Owner => {
                    writer.field(spec.name, &place.wire(*value));
                }
                FieldAccess::Private | FieldAccess::Hidden => {
                    writer.hidden(spec.name, &place.wire(*value));
                }
            },
            Job::Read(value, reader) => {
                if let Some(wire) = reader.read_any(spec) {
                    place.store(Cow::Owned(wire), *value, None);
                }
            }
            Job::Rewrite(..) => {}
        }
    }

    pub(super) fn add_linked<P: Place<Wire: Synced + RewriteRefs>>(
        &mut self,
        spec: &FieldSpec,
        place: P,
    ) {
        match &mut self.0 {
            Job::Describe(blank, _, fields) => {
                fields.push(cells::field(spec, Linked(place), *blank))
            }
            Job::Rewrite(value, refs) => {
                let mut wire = place.wire(*value).into_owned();
                wire.rewrite_refs(refs);
                place.store(Cow::Owned(wire), *value, None);
            }
            Job::Write(..) | Job::Read(..) => self.add(spec, place),
        }
    }
}
