//! Fields that hold handles.

use std::{any::Any, borrow::Cow};

use super::{OldValues, access::Access, place::Place};
use crate::{
    codec::{CodecError, Synced, same},
    ids::ObjectId,
    schema::{
        FieldSpec, Handles, RefRewriter, RewriteRefs, RowReader, RowWriter,
        refs::{HandleList, ObjectList},
    },
};

/// A field whose cell is a list of objects, and its value with places in that list for handles.
#[derive(Clone, Copy)]
pub(in super::super) struct Linked<P>(pub(in super::super) P);

fn export<W: RewriteRefs>(mut value: W) -> (HandleList, W) {
    let mut list = HandleList::default();
    value.rewrite_refs(&mut RefRewriter::exporting(&mut list));
    (list, value)
}

fn resolve<W: RewriteRefs>(
    mut value: W,
    objects: &[ObjectId],
    handles: &Handles,
    own: Option<&HandleList>,
) -> W {
    value.rewrite_refs(&mut RefRewriter::importing(objects, handles, own));
    value
}

impl<P: Place<Wire: Synced + RewriteRefs>> Access for Linked<P> {
    type Cell = (Vec<ObjectId>, P::Wire);

    fn has_refs(self) -> bool {
        true
    }

    fn read<'a>(self, live: &'a dyn Any, handles: &Handles) -> Cow<'a, Self::Cell> {
        let (list, value) = export(self.0.wire(live).into_owned());
        Cow::Owned((handles.objects_in(list), value))
    }

    fn changed<'a>(
        self,
        cell: &Self::Cell,
        live: &'a dyn Any,
        handles: &Handles,
    ) -> Option<Cow<'a, Self::Cell>> {
        // A value that was restored from the cell need not export as the same cell: its maps have
        // another order, and its missing targets are null. It has not changed, though, and the cell
        // must go on naming those targets.
        let shows = |objects: &[ObjectId]| {
            let restored = resolve(cell.1.clone(), objects, handles, None);
            same(&restored, &self.0.wire(live))
        };
        let is_restored =
            || shows(&cell.0) || handles.before_binding(&cell.0).is_some_and(|it| shows(&it));
        Some(self.read(live, handles)).filter(|new| !same(&**new, cell) && !is_restored())
    }

    fn restore(
        self,
        (objects, value): &Self::Cell,
        live: &mut dyn Any,
        handles: &Handles,
        old: Option<&mut OldValues>,
    ) -> bool {
        let has_unsent = objects.contains(&ObjectId::NULL);
        let exported = has_unsent.then(|| export(self.0.wire(live).into_owned()));
        let own = exported.and_then(|(list, live)| same(&live, value).then_some(list));
        let value = resolve(value.clone(), objects, handles, own.as_ref());
        let differs = !same(&value, &self.0.wire(live));
        if differs {
            self.0.store(Cow::Owned(value), live, old);
        }
        differs
    }

    fn boxed(self, (objects, value): Self::Cell, handles: &Handles) -> Box<dyn Any + Send> {
        self.0.boxed(resolve(value, &objects, handles, None))
    }

    fn objects(cell: &Self::Cell) -> &[ObjectId] {
        &cell.0
    }

    fn save(
        self,
        cell: &Self::Cell,
        spec: &FieldSpec,
        row: &mut RowWriter,
    ) -> Result<(), CodecError> {
        let mut value = cell.1.clone();
        value.rewrite_refs(&mut RefRewriter::renumbering(&cell.0, &mut row.objects));
        row.field(spec.name, &value)
    }

    fn load(self, spec: &FieldSpec, row: &mut RowReader<'_>) -> Option<Self::Cell> {
        let mut value: P::Wire = row.fields.read_any(spec)?;
        let mut objects = ObjectList::default();
        value.rewrite_refs(&mut RefRewriter::renumbering(row.objects, &mut objects));
        Some((objects.into(), value))
    }
}
