//! Compiles and runs every Rust block in the docs.

#[doc = include_str!("../../docs/lobbies-and-relays.md")]
mod lobbies_and_relays {}

#[doc = include_str!("../../docs/lints.md")]
mod lints {}
