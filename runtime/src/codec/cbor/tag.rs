/// The tag on a `Some` whose content would otherwise read as `None`. It spells "Some".
pub(super) const SOME: u64 = 0x536f_6d65;
