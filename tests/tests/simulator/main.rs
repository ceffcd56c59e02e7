//! The simulator itself, and the promises under its faults.

mod campaign;
mod cluster;
mod costs;
mod deadlines;
mod feel;
mod found;
mod links;
mod network;
#[path = "../../benches/rig/mod.rs"]
mod rig;
mod transports;
