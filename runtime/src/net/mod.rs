//! Moves bytes between players.

mod transport;

pub use transport::{Delivery, Transport, TransportEvent};
