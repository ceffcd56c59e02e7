//! Whole games on a simulated network and clock, for tests.
//!
//! One seed decides everything, so a failure replays exactly. No socket is opened and no real time
//! passes.

mod network;

pub use network::{Conditions, Endpoint, Network, Packet, Traffic};
