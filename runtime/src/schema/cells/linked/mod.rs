//! Fields that hold handles.

mod unseen;

use std::{
    any::{Any, type_name},
    borrow::Cow,
};

use super::{OldValues, access::Access, place::Place};
use crate::{
    codec::{CodecError, Synced, same, same_bytes},
    ids::ObjectId,
    schema::{
        FieldSpec, Handles, RefRewriter, Route, RowReader, RowWriter,
        refs::{HandleList, ObjectList},
    },
};

/// A field whose cell is a list of objects, and its value with places in that list for handles.
pub(in super::super) struct Linked<P: Place> {
    place: P,
    route: Route<P::Wire>,
    name: &'static str,
}

impl<P: Place<Wire: Synced>> Linked<P> {
    pub(in super::super) fn new(place: P, route: Route<P::Wire>, name: &'static str) -> Self {
        Self { place, route, name }
    }

    /// Says whether it could.
    fn rewrite(self, value: &mut P::Wire, refs: &mut RefRewriter<'_>) -> bool {
        let Err(error) = self.route.rewrite(value, refs) else {
            return true;
        };
        let (field, ty) = (self.name, type_name::<P::Wire>());
        tracing::error!(%error, field, ty, "cannot rewrite handles: derive `RewriteRefs` on what holds them");
        false
    }

    fn export(self, live: &dyn Any) -> (HandleList, P::Wire) {
        let (mut list, mut value) = (HandleList::default(), self.place.wire(live).into_owned());
        if !self.rewrite(&mut value, &mut RefRewriter::exporting(&mut list)) {
            // With no list, whatever handles it has arrive as missing.
            list = HandleList::default();
        }
        (list, value)
    }

    fn resolve(
        self,
        value: &P::Wire,
        objects: &[ObjectId],
        handles: &Handles,
        own: Option<&HandleList>,
    ) -> Option<P::Wire> {
        let (mut value, refs) = (
            value.clone(),
            &mut RefRewriter::importing(objects, handles, own),
        );
        self.rewrite(&mut value, refs).then_some(value)
    }

    /// A value that has been through serde lacks what serde skips, which is no difference.
    fn is_same(self, a: &P::Wire, b: &P::Wire, objects: &[ObjectId]) -> bool {
        same(a, b) || (self.route.asks_serde && !objects.is_empty() && same_bytes(a, b))
    }
}

// Written out because the derives would ask the same of `P::Wire`.
impl<P: Place> Clone for Linked<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P: Place> Copy for Linked<P> {}

impl<P: Place<Wire: Synced>> Access for Linked<P> {
    type Cell = (Vec<ObjectId>, P::Wire);

    fn has_refs(self) -> bool {
        true
    }

    fn read<'a>(self, live: &'a dyn Any, handles: &Handles) -> Cow<'a, Self::Cell> {
        let (list, value) = self.export(live);
        Cow::Owned((handles.objects_in(list), value))
    }

    fn changed<'a>(
        self,
        cell: &Self::Cell,
        live: &'a dyn Any,
        handles: &Handles,
    ) -> Option<Cow<'a, Self::Cell>> {
        if cell.0.is_empty() {
            let differs = !same(&cell.1, &self.place.wire(live));
            return differs.then(|| self.read(live, handles));
        }
        // A value that was restored from the cell need not export as the same cell: its maps have
        // another order, and its missing targets are null. It has not changed, though, and the cell
        // must go on naming those targets.
        let is_restored = || {
            let restored = self.resolve(&cell.1, &cell.0, handles, None);
            restored.is_some_and(|it| self.is_same(&it, &self.place.wire(live), &cell.0))
        };
        let new = self.read(live, handles);
        if same(&*new, cell)
            || is_restored()
            || handles.is_unsettled() && self.is_unedited(cell, &new, handles)
        {
            return None;
        }
        match self.keep_unseen(cell, &new, handles) {
            Some(merged) => (!same(&merged, cell)).then_some(Cow::Owned(merged)),
            None => Some(new),
        }
    }

    fn restore(
        self,
        (objects, value): &Self::Cell,
        live: &mut dyn Any,
        handles: &Handles,
        old: Option<&mut OldValues>,
    ) -> bool {
        if objects.is_empty() && same(value, &self.place.wire(live)) {
            return false;
        }
        let exported = objects.contains(&ObjectId::NULL).then(|| self.export(live));
        let own = exported.filter(|(list, live)| {
            let seen = self.moved(value, |at, _| (at < list.items.len()).then_some(at));
            seen.is_some_and(|seen| self.is_same(live, &seen, objects))
        });
        let resolved = self.resolve(value, objects, handles, own.as_ref().map(|(list, _)| list));
        let Some(value) = resolved.filter(|it| !self.is_same(it, &self.place.wire(live), objects))
        else {
            return false;
        };
        self.place.store(Cow::Owned(value), live, old);
        true
    }

    fn boxed(self, (objects, mut value): Self::Cell, handles: &Handles) -> Box<dyn Any + Send> {
        self.rewrite(
            &mut value,
            &mut RefRewriter::importing(&objects, handles, None),
        );
        self.place.boxed(value)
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
        let refs = &mut RefRewriter::renumbering(&cell.0, &mut row.objects);
        let renumbered = self.route.rewrite(&mut value, refs);
        renumbered.map_err(|error| error.in_field(spec.name))?;
        row.field(spec.name, &value)
    }

    fn load(self, spec: &FieldSpec, row: &mut RowReader<'_>) -> Option<Self::Cell> {
        let mut value: P::Wire = row.fields.read_any(spec)?;
        let mut objects = ObjectList::default();
        let refs = &mut RefRewriter::renumbering(row.objects, &mut objects);
        let renumbered = self.route.rewrite(&mut value, refs);
        row.fields.accept(spec.name, renumbered)?;
        Some((objects.into(), value))
    }
}
