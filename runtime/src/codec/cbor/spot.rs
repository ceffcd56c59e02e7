//! Tells values by their types as they are written. serde has no `TypeId` to give, but has the name.

use std::{any::type_name, cell::Cell};

use super::tag::FIRST_MARK;

/// These pass their contents straight to the serializer, which therefore sees only them.
const POINTERS: [&str; 3] = ["alloc::boxed::Box<", "alloc::sync::Arc<", "alloc::rc::Rc<"];

/// What stands before a value that was spotted.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    /// The caller's number for its type.
    pub(super) kind: usize,
    pub(super) is_boxed: bool,
}

impl Mark {
    pub(super) fn tag(self) -> u64 {
        FIRST_MARK + self.kind as u64 * 2 + u64::from(self.is_boxed)
    }

    pub(super) fn from_tag(tag: u64) -> Option<Self> {
        let number = tag.checked_sub(FIRST_MARK)?;
        Some(Self {
            kind: usize::try_from(number / 2).ok()?,
            is_boxed: number % 2 == 1,
        })
    }
}

/// Which values a writer marks.
pub(super) trait Spot: Copy {
    const IS_ON: bool;

    fn spot<T: ?Sized>(self) -> Option<Mark>;
}

/// Gives plain CBOR, and compiles to nothing.
#[derive(Clone, Copy)]
pub(super) struct Nothing;

impl Spot for Nothing {
    const IS_ON: bool = false;

    fn spot<T: ?Sized>(self) -> Option<Mark> {
        None
    }
}

/// Marks the types for whose names `kind_of` has a number.
pub(super) struct ByName<'a> {
    pub(super) kind_of: &'a dyn Fn(&'static str) -> Option<usize>,
    pub(super) has_marked: Cell<bool>,
}

impl ByName<'_> {
    fn mark(&self, mut name: &'static str) -> Option<Mark> {
        let mut is_boxed = false;
        loop {
            name = name.trim_start_matches('&');
            let inside = |pointer| name.strip_prefix(pointer)?.strip_suffix('>');
            match POINTERS.into_iter().find_map(inside) {
                Some(pointee) => (name, is_boxed) = (pointee, true),
                None => break,
            }
        }
        let kind = (self.kind_of)(name)?;
        self.has_marked.set(true);
        Some(Mark { kind, is_boxed })
    }
}

impl Spot for &ByName<'_> {
    const IS_ON: bool = true;

    fn spot<T: ?Sized>(self) -> Option<Mark> {
        // Nobody looks for bytes, and they come by the million.
        let name = type_name::<T>();
        (!matches!(name, "u8" | "&u8")).then(|| self.mark(name))?
    }
}
