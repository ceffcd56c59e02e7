//! The simulator itself, and the promises under its faults.

mod campaign;
mod cluster;
mod found;
mod network;
