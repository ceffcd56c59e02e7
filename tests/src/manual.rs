//! Compiles and runs every Rust block in the docs.

#[doc = include_str!("../../docs/lobbies-and-relays.md")]
mod lobbies_and_relays {}

#[doc = include_str!("../../docs/lan.md")]
mod lan {}

#[doc = include_str!("../../README.md")]
mod readme {}

#[doc = include_str!("../../docs/first-game.md")]
mod first_game {}

#[doc = include_str!("../../docs/state.md")]
mod state {}

#[doc = include_str!("../../docs/players.md")]
mod players {}

#[doc = include_str!("../../docs/hooks.md")]
mod hooks {}

#[doc = include_str!("../../docs/rpcs-and-tasks.md")]
mod rpcs_and_tasks {}

#[doc = include_str!("../../docs/migration.md")]
mod migration {}

#[doc = include_str!("../../docs/by-hand.md")]
mod by_hand {}

#[doc = include_str!("../../docs/large-collections.md")]
mod large_collections {}

#[doc = include_str!("../../docs/references.md")]
mod references {}

#[doc = include_str!("../../docs/engines.md")]
mod engines {}

#[doc = include_str!("../../docs/saved-games.md")]
mod saved_games {}

#[doc = include_str!("../../docs/limits.md")]
mod limits {}

#[doc = include_str!("../../docs/testing.md")]
mod testing {}

#[doc = include_str!("../../docs/action-games.md")]
mod action_games {}

#[doc = include_str!("../../docs/views.md")]
mod views {}

#[doc = include_str!("../../docs/transports.md")]
mod transports {}

#[doc = include_str!("../../docs/rooms.md")]
mod rooms {}

#[doc = include_str!("../../docs/nats.md")]
mod nats {}

#[doc = include_str!("../../docs/platforms.md")]
mod platforms {}
