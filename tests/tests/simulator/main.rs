//! The simulator itself, and the promises under its faults.

mod network;
