//! Moves bytes between players.

mod identity;
mod options;
#[cfg(feature = "quic")]
mod quic;
mod transport;

pub use identity::{Identity, IdentityError};
pub use options::{NetError, Relays};
pub use transport::{Transport, TransportEvent};

pub(crate) use options::NetOptions;

/// Starts the built-in transport.
#[cfg(feature = "quic")]
pub(crate) fn open(options: NetOptions) -> Result<Box<dyn Transport>, NetError> {
    Ok(Box::new(quic::QuicTransport::open(options)?))
}

/// Reports that there is no built-in transport.
#[cfg(not(feature = "quic"))]
pub(crate) fn open(_: NetOptions) -> Result<Box<dyn Transport>, NetError> {
    Err(NetError::NoTransport)
}

/// Bytes from the operating system, fit for secrets.
pub(crate) fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system supplies random bytes");
    bytes
}
