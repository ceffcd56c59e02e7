//! Games and checks that the tests share.

#[cfg(doctest)]
mod manual;

pub mod campaign;
pub mod platform;
