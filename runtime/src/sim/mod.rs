//! Whole games on a simulated network and clock, for tests.
//!
//! One seed decides everything, so a failure replays exactly. No socket is opened and no real time
//! passes. A [`Cluster`] runs sessions for you. An engine that updates its own sits on a bare
//! [`Network`].

mod agreement;
mod cluster;
mod conformance;
mod inspect;
mod machine;
mod network;
mod running;

pub use cluster::Cluster;
pub use conformance::{ConformanceError, check_transport};
pub use network::{BadLink, Conditions, Endpoint, Network, Packet, Traffic};
