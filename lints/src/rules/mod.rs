//! The rules. Each is applied by the walk, at the kind of expression that it is about.

mod borrows;
mod clocks;
mod locals;
mod patterns;
mod state;
mod systems;
mod work;

pub(crate) use locals::Local;
pub(crate) use patterns::{Binding, Part};
pub(crate) use state::{Access, reaches_static};
pub(crate) use systems::{Schedule, holds_systems};
pub(crate) use work::Restarted;
