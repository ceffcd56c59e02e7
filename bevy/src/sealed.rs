/// Keeps other crates from implementing our extension traits, so that they can grow.
pub trait Sealed {}
