//! Where the live structs are kept.

mod by_object;
mod change_log;
mod dense;
mod shortcuts;
mod storage;
mod store;

pub(crate) use by_object::ByObject;
pub(crate) use dense::DenseStore;
pub(crate) use storage::{Storage, new_storage};
pub use store::{Edit, Rows, Store};
