//! Turns handles that mean something on one machine into objects, and back.

mod census;
mod deaths;
mod handles;
mod impls;
mod places;
mod probe;
mod registry;
mod rewriter;
mod route;
mod strays;
mod survey;

pub use handles::Handles;
pub use probe::{NotAHandle, NothingToRewrite, Probe};
pub use registry::HandleType;
pub use rewriter::{Handle, RefRewriter, RewriteRefs};

pub(super) use handles::HandleList;
pub(super) use places::ObjectList;
pub(super) use registry::Registry;
pub(super) use route::{Marked, Rewritable, Spotter, rewrite};

pub(crate) use handles::Rebound;
pub(crate) use registry::is_registered;
pub(crate) use route::Route;
pub(crate) use survey::Survey;

/// Passes each handle in a `T` to the rewriter.
pub(super) type Rewrite<T> = fn(&mut T, &mut RefRewriter<'_>);
