//! Identities, lobbies and relays.

mod identity;
