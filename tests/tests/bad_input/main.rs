//! Nothing that a peer sends can panic, hang or exhaust a machine.
//!
//! These tests tap, replay and alter real packets. Those that forge a message field by field are in
//! the runtime, under `protocol::tests`.

mod clients;
mod game;
mod hosts;
mod limits;
mod mutations;
mod strangers;
mod support;
mod trials;
