//! Identities, lobbies and relays. The `nats` and `relay` features add tests against real servers.

#[cfg(feature = "quic")]
mod direct;
#[cfg(any(feature = "nats", feature = "relay"))]
mod doomed;
mod game;
mod hosts;
mod identity;
#[cfg(feature = "nats")]
mod nats;
#[cfg(feature = "nats")]
mod nats_games;
#[cfg(feature = "nats")]
mod nats_server;
mod providers;
#[cfg(feature = "relay")]
mod relay;
mod rooms;
#[cfg(feature = "quic")]
mod sockets;
