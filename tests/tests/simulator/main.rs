//! The simulator itself, and the promises under its faults.

mod cluster;
mod network;
