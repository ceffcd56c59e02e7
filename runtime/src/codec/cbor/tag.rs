/// The tag on a `Some` whose content would otherwise read as `None`. It spells "Some".
pub(super) const SOME: u64 = 0x536f_6d65;

/// In marked CBOR only: the array that follows is a set.
pub(super) const SET: u64 = 258;

/// In marked CBOR only: this tag and all above it are marks.
pub(super) const FIRST_MARK: u64 = 1 << 32;
