//! Turns handles that mean something on one machine into objects, and back.

mod handles;
mod impls;
mod places;
mod probe;
mod rewriter;

pub use handles::{Handle, Handles};
pub use probe::{NotAHandle, NothingToRewrite, Probe};
pub use rewriter::{RefRewriter, RewriteRefs};

pub(super) use places::{HandleList, ObjectList};

/// Passes each handle in a `T` to the rewriter.
pub(super) type Rewrite<T> = fn(&mut T, &mut RefRewriter<'_>);
