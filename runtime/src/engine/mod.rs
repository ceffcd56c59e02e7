//! Where the live structs are kept.

mod by_object;
mod shelf;
mod shortcuts;
mod store;
mod tables;

pub use by_object::ByObject;
pub(crate) use shelf::{Shelf, new_shelf};
pub use store::{Rows, Store};
pub(crate) use tables::World;
