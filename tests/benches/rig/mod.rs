//! What the benchmarks share: the workload, the way to measure it, and torchpass playing it.

#![allow(
    dead_code,
    unused_imports,
    reason = "each benchmark uses its own part of this"
)]

pub mod links;
mod measure;
mod sessions;
pub mod shooter;
pub mod simulated;
mod wire;
mod workload;

pub use measure::*;
pub use sessions::*;
pub use wire::Wire;
pub use workload::*;
