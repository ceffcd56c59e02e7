use std::{
    any::{TypeId, type_name},
    fmt,
};

use super::{
    HandleList, Handles, ObjectList,
    census::Census,
    handles::{HandleBits, key},
};
use crate::ids::ObjectId;

/// A name for an object that holds on one machine only, such as an index or a slot-map key.
///
/// In a synced field or an RPC's argument, a handle that is bound to an object arrives as each
/// machine's own handle for that object. Prefer [`Ref`](crate::Ref), which needs no binding.
///
/// ```
/// use torchpass::{Handle, RewriteRefs};
///
/// #[derive(RewriteRefs, Clone, Copy)]
/// struct Body(u32);
///
/// impl Handle for Body {
///     fn null() -> Self {
///         Self(u32::MAX)
///     }
///     fn to_bits(self) -> u64 {
///         self.0.into()
///     }
///     fn from_bits(bits: u64) -> Self {
///         Self(bits as u32)
///     }
/// }
/// ```
pub trait Handle: RewriteRefs + Copy {
    /// The handle that names nothing.
    fn null() -> Self;

    /// The handle as a number. Different handles give different numbers.
    fn to_bits(self) -> u64;

    /// The inverse of [`to_bits`](Self::to_bits).
    fn from_bits(bits: u64) -> Self;

    /// A handle, never null, that stands for a small number while a value travels.
    ///
    /// Override this and [`ordinal`](Self::ordinal) if small numbers are not valid bits.
    fn from_ordinal(ordinal: u32) -> Self {
        let bits = u64::from(ordinal);
        Self::from_bits(bits + u64::from(bits >= Self::null().to_bits()))
    }

    /// The inverse of [`from_ordinal`](Self::from_ordinal). The handle may come from another player.
    fn ordinal(self) -> Option<u32> {
        let bits = self.to_bits();
        u32::try_from(bits - u64::from(bits > Self::null().to_bits())).ok()
    }
}

impl<H: Handle> HandleBits for H {
    fn pack(self) -> u64 {
        self.to_bits()
    }

    fn unpack(bits: u64) -> Self {
        Self::from_bits(bits)
    }
}

/// A type that is a [`Handle`], or may hold some at any depth. Derive it.
///
/// Options, collections, tuples and arrays have it when their contents do. Handles inside a type
/// without it are found through serde, which is slower and cannot see past `#[serde(transparent)]`
/// or a newtype variant of an untagged enum.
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
    /// The types of handle that are left to serde.
    pub(super) left_out: Vec<TypeId>,
    /// A `Migratable` that left `rewrite_refs` to the trait.
    pub(in super::super) declined_by: Option<TypeId>,
}

enum Direction<'a> {
    /// From this machine's handles to places in a list.
    Export(&'a mut HandleList),
    /// From places in a list to this machine's handles.
    Import(Import<'a>),
    /// From places in one list to places in another.
    Renumber(&'a [ObjectId], &'a mut ObjectList),
    /// Changes nothing.
    Count(&'a mut Census),
    /// From each place to another, or to a missing target.
    Move(&'a mut dyn FnMut(usize, TypeId) -> Option<usize>),
}

struct Import<'a> {
    objects: &'a [ObjectId],
    handles: &'a Handles,
    /// The handles that had these places, if the value is this machine's own.
    own: Option<&'a HandleList>,
}

impl Import<'_> {
    fn handle<H: Handle>(&self, place: usize) -> Option<H> {
        let object = *self.objects.get(place)?;
        if !object.is_null() {
            return self.handles.handle(object);
        }
        let (kind, bits) = *self.own?.items.get(place)?;
        let is_unsent = self.handles.sent_as((kind, bits)).is_null();
        (is_unsent && kind == TypeId::of::<H>()).then(|| H::from_bits(bits))
    }
}

impl<'a> RefRewriter<'a> {
    /// Rewrites one handle. One whose target is missing or local-only arrives as null.
    pub fn handle<H: Handle>(&mut self, handle: &mut H) {
        let is_null = handle.to_bits() == H::null().to_bits();
        let place = |handle: H| handle.ordinal().map(|it| it as usize);
        *handle = match &mut self.direction {
            Direction::Count(census) => {
                return census.count(TypeId::of::<H>(), type_name::<H>(), is_null);
            }
            _ if self.left_out.contains(&TypeId::of::<H>()) => return,
            _ if is_null => return,
            Direction::Export(list) => H::from_ordinal(list.place_of(key(*handle))),
            Direction::Import(import) => {
                let found = place(*handle).and_then(|it| import.handle(it));
                self.or_missing(found)
            }
            Direction::Move(to) => {
                let moved =
                    place(*handle).and_then(|it| u32::try_from(to(it, TypeId::of::<H>())?).ok());
                self.or_missing(moved.map(H::from_ordinal))
            }
            Direction::Renumber(objects, list) => {
                let object = place(*handle).and_then(|it| objects.get(it).copied());
                H::from_ordinal(list.place_of(object.unwrap_or_default()))
            }
        };
    }

    fn or_missing<H: Handle>(&mut self, found: Option<H>) -> H {
        found.unwrap_or_else(|| {
            self.missing = Some(TypeId::of::<H>());
            H::null()
        })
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
            left_out: Vec::new(),
            declined_by: None,
        }
    }

    /// Whether only what travels should be passed to it.
    #[doc(hidden)]
    pub fn __is_counting(&self) -> bool {
        matches!(self.direction, Direction::Count(_))
    }

    pub(super) fn counting(census: &'a mut Census) -> Self {
        Self::new(Direction::Count(census))
    }

    /// Replaces each handle with its place in `list`.
    pub(in super::super) fn exporting(list: &'a mut HandleList) -> Self {
        Self::new(Direction::Export(list))
    }

    /// Replaces each place in `objects` with this machine's handle.
    ///
    /// A handle that is unbound or local travels as null, but its own machine must not lose it.
    /// `own` brings those back: it is the list from exporting a live value with the same places.
    pub(in super::super) fn importing(
        objects: &'a [ObjectId],
        handles: &'a Handles,
        own: Option<&'a HandleList>,
    ) -> Self {
        Self::new(Direction::Import(Import {
            objects,
            handles,
            own,
        }))
    }

    /// Replaces each place with the one that `to` gives for it and its type of handle. Where it gives none, the target is missing.
    pub(in super::super) fn moving(to: &'a mut dyn FnMut(usize, TypeId) -> Option<usize>) -> Self {
        Self::new(Direction::Move(to))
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
