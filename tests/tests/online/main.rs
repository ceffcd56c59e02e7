//! Identities, offline play, lobbies and relays. The tests that need `nats-server` on the PATH are `--ignored`.

#[cfg(feature = "sockets")]
mod default_identity;
#[cfg(feature = "sockets")]
mod direct;
#[cfg(feature = "sockets")]
mod doomed;
mod game;
mod home;
mod hosts;
mod identity;
#[cfg(feature = "sockets")]
mod nats;
#[cfg(feature = "sockets")]
mod nats_games;
#[cfg(feature = "sockets")]
mod nats_logins;
#[cfg(feature = "sockets")]
mod nats_privacy;
#[cfg(feature = "sockets")]
mod nats_rooms;
#[cfg(feature = "sockets")]
mod nats_server;
mod offline;
mod providers;
#[cfg(feature = "sockets")]
mod relay;
mod room_sizes;
mod rooms;
#[cfg(feature = "sockets")]
mod sockets;
mod stores;
#[cfg(feature = "sockets")]
mod waiting;
