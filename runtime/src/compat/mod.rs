//! Our traits for other crates' types, which the orphan rule keeps games from writing.

#[cfg(feature = "bevy-0-19")]
mod bevy;
#[cfg(feature = "bevy-0-19")]
mod bevy_lints;
#[cfg(any(feature = "glam-0-32", feature = "glam-0-33", feature = "glam-0-34"))]
mod glam;
#[cfg(feature = "slotmap-1")]
mod slotmap;
