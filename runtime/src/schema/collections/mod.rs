//! Collections that remember which of their entries changed.

mod map;
mod tracked;
mod vec;

pub use map::SyncMap;
pub use tracked::Collection;
pub use vec::SyncVec;

pub(super) use tracked::{Entries, Revision, Tracked};
