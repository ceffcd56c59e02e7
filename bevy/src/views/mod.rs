//! Who sees which entities. The core decides that, from what these components say.

mod components;
mod marking;
mod publish;

pub(crate) use components::ActiveViewers;
pub use components::{ViewGroup, Viewer};
pub(crate) use marking::mark_unseen;
pub(crate) use publish::{publish_groups, publish_viewers};
