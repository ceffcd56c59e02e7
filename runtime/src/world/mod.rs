//! Where the live structs are kept.

mod store;
mod tables;

pub use store::Store;
pub(crate) use tables::{Shelf, World, new_shelf};
