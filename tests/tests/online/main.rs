//! Identities, lobbies and relays. The tests that need `nats-server` are behind the `nats` feature.

mod identity;
#[cfg(feature = "nats")]
mod nats;
#[cfg(feature = "nats")]
mod nats_server;
mod providers;
#[cfg(feature = "quic")]
mod sockets;
