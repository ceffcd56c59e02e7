//! Moves bytes between players.

mod identity;
mod keyring;
mod lane;
mod offline;
mod options;
#[cfg(feature = "quic")]
mod quic;

mod status;
mod transport;

pub use identity::{Identity, IdentityError};
pub use options::{NetError, Relays};
pub use status::{LinkPath, RelayError, RelayStatus};
pub use transport::{Transport, TransportCapabilities, TransportEvent};

pub(crate) use keyring::KeySource;
pub(crate) use lane::{Inflow, Lanes, Slice};
pub(crate) use offline::OfflineTransport;
pub(crate) use options::NetOptions;

/// Starts the built-in transport.
#[cfg(feature = "quic")]
pub(crate) fn open(key: KeySource, options: NetOptions) -> Result<Box<dyn Transport>, NetError> {
    let (identity, claim) = key.claim()?;
    Ok(Box::new(quic::QuicTransport::open(
        identity, claim, options,
    )?))
}

/// Reports that there is no built-in transport.
#[cfg(not(feature = "quic"))]
pub(crate) fn open(_: KeySource, _: NetOptions) -> Result<Box<dyn Transport>, NetError> {
    Err(NetError::NoTransport)
}
