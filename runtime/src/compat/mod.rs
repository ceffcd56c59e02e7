//! Our traits for other crates' types, which the orphan rule keeps games from writing.

#[cfg(feature = "bevy-0-19")]
mod bevy;
#[cfg(feature = "slotmap-1")]
mod slotmap;
