//! A missing target shows as a null, and may only be out of view. So an edit beside it must not lose it.

use super::{Linked, Place};
use crate::{
    codec::{Shape, Synced},
    ids::ObjectId,
    schema::{Handles, RefRewriter, refs::ObjectList},
};

type Cell<P> = (Vec<ObjectId>, <P as Place>::Wire);

impl<P: Place<Wire: Synced>> Linked<P> {
    /// What each null stands for in the value that a cell gives this machine: a missing target, or nothing.
    fn blanks(self, (objects, value): &Cell<P>, handles: &Handles) -> Vec<Option<ObjectId>> {
        let mut blanks = Vec::new();
        let mut note = |place: Option<u32>| {
            let object = place.and_then(|it| objects.get(it as usize).copied());
            if !object.is_some_and(|it| handles.is_bound(it)) {
                blanks.push(object.filter(|it| !it.is_null()));
            }
            None
        };
        self.rewrite(&mut value.clone(), &mut RefRewriter::filling(&mut note));
        blanks
    }

    fn count_nulls(self, mut value: P::Wire) -> usize {
        let mut nulls = 0;
        let mut count = |place: Option<u32>| {
            nulls += usize::from(place.is_none());
            None
        };
        self.rewrite(&mut value, &mut RefRewriter::filling(&mut count));
        nulls
    }

    /// Has the nulls of an edited value go on naming the missing targets of the `old` one, if it is clear which is which.
    pub(super) fn keep_missing(
        self,
        old: &Cell<P>,
        (objects, mut value): Cell<P>,
        handles: &Handles,
    ) -> Cell<P> {
        if old.0.iter().all(|&it| it.is_null() || handles.is_bound(it)) {
            return (objects, value);
        }
        let (blanks, shown) = (
            self.blanks(old, handles),
            self.resolve(&old.1, &old.0, handles, None),
        );
        let is_clear = self.count_nulls(value.clone()) == blanks.len()
            && shown.is_some_and(|it| self.count_nulls(it) == blanks.len())
            && Shape::of::<P::Wire>().has_no_map();
        if !is_clear {
            return (objects, value);
        }
        let (mut missing, mut blanks) = (ObjectList::default(), blanks.into_iter());
        let mut fill = |place: Option<u32>| {
            let object = place.is_none().then(|| blanks.next()?)??;
            Some(objects.len() as u32 + missing.place_of(object))
        };
        self.rewrite(&mut value, &mut RefRewriter::filling(&mut fill));
        ([objects, missing.into()].concat(), value)
    }
}
