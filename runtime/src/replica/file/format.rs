//! Which saved games this build takes.

/// The format that it writes, and the newest that it reads.
pub(super) const FORMAT: u32 = 2;
pub(super) const MAX_BODY_BYTES: usize = 256 << 20;
