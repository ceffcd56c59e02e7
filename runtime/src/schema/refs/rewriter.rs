use std::{any::TypeId, fmt};

use foldhash::HashMap;

use super::{Handle, Handles, Rewrite};
use crate::ids::ObjectId;

/// A type that may hold [`Handle`]s, at any depth. Derive it.
///
/// Options, collections, tuples and arrays have it when their contents do. A handle inside a type
/// without it cannot be seen, and arrives unchanged.
#[diagnostic::on_unimplemented(
    message = "torchpass cannot reach the handles in `{Self}`",
    label = "needs `RewriteRefs`",
    note = "add `#[derive(RewriteRefs)]` to each type of yours in it, or use `Ref<T>` in place of handles"
)]
pub trait RewriteRefs: 'static {
    /// False if no value of the type holds a handle, which saves a clone on every comparison.
    #[doc(hidden)]
    const HOLDS_HANDLES: bool = true;

    /// Passes every handle in this value to [`RefRewriter::handle`].
    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>);
}

/// Rewrites the handles in a value as it leaves this machine or arrives.
pub struct RefRewriter<'a> {
    direction: Direction<'a>,
    /// The type of the latest handle whose target was missing.
    missing: Option<TypeId>,
    /// A `Migratable` that left `rewrite_refs` to the trait.
    pub(in super::super) declined_by: Option<TypeId>,
}

enum Direction<'a> {
    /// From this machine's handles to places in a list.
    Export(&'a Handles, &'a mut ObjectList),
    /// From places in a list to this machine's handles.
    Import(&'a [ObjectId], &'a Handles),
    /// From places in one list to places in another.
    Renumber(&'a [ObjectId], &'a mut ObjectList),
}

impl<'a> RefRewriter<'a> {
    /// Rewrites one handle. One whose target is missing or local-only arrives as null.
    pub fn handle<H: Handle>(&mut self, handle: &mut H) {
        if handle.to_bits() == H::null().to_bits() {
            return;
        }
        let listed = |objects: &[ObjectId]| objects.get(handle.ordinal()? as usize).copied();
        *handle = match &mut self.direction {
            Direction::Export(handles, list) => {
                let object = handles.object(*handle).filter(|it| !it.is_local());
                H::from_ordinal(list.place_of(object.unwrap_or_default()))
            }
            Direction::Import(objects, handles) => {
                let found = listed(objects).and_then(|object| handles.handle(object));
                found.unwrap_or_else(|| {
                    self.missing = Some(TypeId::of::<H>());
                    H::null()
                })
            }
            Direction::Renumber(objects, list) => {
                H::from_ordinal(list.place_of(listed(objects).unwrap_or_default()))
            }
        };
    }

    /// Rewrites the key of an entry in a collection of your own. Drop the entry if this is false:
    /// a target is missing.
    #[must_use]
    pub fn key<K: RewriteRefs>(&mut self, key: &mut K) -> bool {
        self.missing_in(key).is_none()
    }

    /// Rewrites a value, and returns the type of a handle in it whose target is missing.
    pub(super) fn missing_in<T: RewriteRefs>(&mut self, value: &mut T) -> Option<TypeId> {
        let earlier = self.missing.take();
        value.rewrite_refs(self);
        let missing = self.missing;
        self.missing = missing.or(earlier);
        missing
    }

    fn new(direction: Direction<'a>) -> Self {
        Self {
            direction,
            missing: None,
            declined_by: None,
        }
    }

    /// Replaces each handle with a place in the returned list.
    pub(crate) fn export<T>(
        value: &mut T,
        rewrite: Rewrite<T>,
        handles: &Handles,
    ) -> Vec<ObjectId> {
        let mut list = ObjectList::default();
        rewrite(
            value,
            &mut RefRewriter::new(Direction::Export(handles, &mut list)),
        );
        list.into()
    }

    /// Replaces each place in `objects` with this machine's handle.
    pub(in super::super) fn importing(objects: &'a [ObjectId], handles: &'a Handles) -> Self {
        Self::new(Direction::Import(objects, handles))
    }

    /// Replaces each place in `from` with the same object's place in `to`.
    pub(in super::super) fn renumbering(from: &'a [ObjectId], to: &'a mut ObjectList) -> Self {
        Self::new(Direction::Renumber(from, to))
    }
}

impl fmt::Debug for RefRewriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RefRewriter").finish_non_exhaustive()
    }
}

/// Objects, each listed once, so that a narrow handle type has enough ordinals.
#[derive(Default)]
pub(in super::super) struct ObjectList {
    objects: Vec<ObjectId>,
    /// The places of all but the first few, which are quicker to search than to hash.
    later: HashMap<ObjectId, u32>,
}

impl From<ObjectList> for Vec<ObjectId> {
    fn from(list: ObjectList) -> Self {
        list.objects
    }
}

impl ObjectList {
    const SEARCHED: usize = 16;

    fn place_of(&mut self, object: ObjectId) -> u32 {
        let mut first = (0..).zip(self.objects.iter().take(Self::SEARCHED));
        let early = first.find_map(|(place, it)| (*it == object).then_some(place));
        if let Some(place) = early.or_else(|| self.later.get(&object).copied()) {
            return place;
        }
        let place = u32::try_from(self.objects.len()).expect("there are fewer than 2^32 objects");
        if self.objects.len() >= Self::SEARCHED {
            self.later.insert(object, place);
        }
        self.objects.push(object);
        place
    }
}
