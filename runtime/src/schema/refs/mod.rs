//! Turns handles that mean something on one machine into objects, and back.

mod handles;
mod impls;
mod places;
mod probe;
mod rewriter;

pub use handles::Handles;
pub use probe::{NotAHandle, NothingToRewrite, Probe};
pub use rewriter::{Handle, RefRewriter, RewriteRefs};

pub(super) use handles::HandleList;
pub(super) use places::ObjectList;

/// Passes each handle in a `T` to the rewriter.
pub(super) type Rewrite<T> = fn(&mut T, &mut RefRewriter<'_>);
