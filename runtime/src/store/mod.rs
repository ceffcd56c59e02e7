//! Where the live structs are kept.

mod by_object;
mod change_log;
mod contract;
mod dense;
mod shortcuts;
mod storage;

pub(crate) use by_object::ByObject;
pub use contract::{Edit, Rows, Store};
pub(crate) use dense::DenseStore;
pub(crate) use storage::{Storage, new_storage};
