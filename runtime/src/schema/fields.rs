//! The walk over a derived type's synced fields. The derive emits one function that lists them;
//! describing, writing, reading and rewriting the type all call it.

use std::{any::Any, borrow::Cow, collections::BTreeMap};

use super::{
    FieldAccess, FieldInfo, FieldSpec, RefRewriter, SnapshotReader, SnapshotWriter, Survey,
    cells::{self, linked::Linked, place::Place},
    refs::{Registry, Rewrite},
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

    /// Adds a field whose type is known to hold no handles.
    pub(super) fn add_plain<P: Place<Wire: Synced>>(&mut self, spec: &FieldSpec, place: P) {
        match &mut self.0 {
            Job::Describe(blank, precisions, fields) => {
                let precision = precisions.get(spec.name).copied().or(spec.precision);
                fields.push(place.describe(&FieldSpec { precision, ..*spec }, *blank))
            }
            Job::Write(value, writer) => match spec.access {
                FieldAccess::Public | FieldAccess::Owner => {
                    writer.field(spec.name, &*place.wire(*value));
                }
                FieldAccess::Private | FieldAccess::Hidden => {
                    writer.hidden(spec.name, &*place.wire(*value));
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

    /// Adds a field that may hold handles. `by_trait` is its type's `RewriteRefs`, if it has that.
    pub(super) fn add<P: Place<Wire: Synced>>(
        &mut self,
        spec: &FieldSpec,
        place: P,
        by_trait: Option<Rewrite<P::Wire>>,
    ) {
        match (&mut self.0, by_trait) {
            (Job::Describe(blank, precisions, fields), _) => {
                let precision = precisions.get(spec.name).copied().or(spec.precision);
                let spec = FieldSpec { precision, ..*spec };
                fields.push(describe(&spec, place, by_trait, *blank));
            }
            (Job::Rewrite(value, refs), Some(rewrite)) => {
                let mut wire = place.wire(*value).into_owned();
                rewrite(&mut wire, refs);
                place.store(Cow::Owned(wire), *value, None);
            }
            _ => self.add_plain(spec, place),
        }
    }
}

/// Gives a field a column with room for objects, unless its samples show that it needs none.
fn describe<P: Place<Wire: Synced>>(
    spec: &FieldSpec,
    place: P,
    by_trait: Option<Rewrite<P::Wire>>,
    blank: &dyn Any,
) -> FieldInfo {
    let rewrite = by_trait.unwrap_or(|_, _| {});
    let survey = Survey::of(rewrite);
    // Two programs that share a game should agree on its columns, whatever handles each links. Only
    // sending by entry is worth more than that.
    let may_hide_some = survey.is_blind && !(P::IS_BY_ENTRY && Registry::get().is_empty());
    let info = if by_trait.is_some() || survey.needs_serde || may_hide_some {
        cells::field(
            spec,
            Linked::new(place, survey.route(rewrite), spec.name),
            blank,
        )
    } else {
        place.describe(spec, blank)
    };
    FieldInfo {
        unreached: survey.unreached,
        ..info
    }
}
