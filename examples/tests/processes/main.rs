//! Runs the example programs as real processes, with real sockets on 127.0.0.1.
//!
//! Nothing here asserts how long a step takes, but a machine must be quick enough for the
//! protocol's own timeouts.
#![cfg(unix)]

mod bad_input;
mod bot;
#[cfg(feature = "namespaces")]
mod homes;
mod interface;
#[cfg(feature = "namespaces")]
mod lan;
mod migration;
#[cfg(feature = "namespaces")]
mod network;
#[cfg(feature = "namespaces")]
mod partition;
mod programs;
