//! Moves bytes between players.

mod identity;
#[cfg(feature = "quic")]
mod keyring;
mod options;
#[cfg(feature = "quic")]
mod quic;
mod random;
mod transport;

pub use identity::{Identity, IdentityError};
pub use options::{NetError, Relays};
pub use transport::{Transport, TransportEvent};

pub(crate) use options::{KeySource, NetOptions};
pub(crate) use random::random_bytes;

/// Starts the built-in transport.
#[cfg(feature = "quic")]
pub(crate) fn open(key: KeySource, options: NetOptions) -> Result<Box<dyn Transport>, NetError> {
    let (identity, claim) = match key {
        KeySource::Given(identity) => (identity, None),
        KeySource::Kept { game, players } => keyring::claim_key(&game, &players)
            .map(|(identity, claim)| (identity, Some(claim)))
            .map_err(|error| NetError::DefaultIdentity(error.to_string()))?,
    };
    Ok(Box::new(quic::QuicTransport::open(
        identity, claim, options,
    )?))
}

/// Reports that there is no built-in transport.
#[cfg(not(feature = "quic"))]
pub(crate) fn open(_: KeySource, _: NetOptions) -> Result<Box<dyn Transport>, NetError> {
    Err(NetError::NoTransport)
}
