//! What a game declares about a field.

use serde::{Deserialize, Serialize};

/// Who writes a field and who sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FieldAccess {
    /// The host writes it, and everyone sees it.
    Public,
    /// The owner writes it too.
    Owner,
    /// Only the owner and the host see it.
    Private,
    /// Only the host sees it.
    Hidden,
}

/// A field's names and visibility.
#[derive(Clone, Copy, Debug)]
pub struct FieldSpec {
    /// Its stable name.
    pub name: &'static str,
    /// Its earlier names.
    pub aliases: &'static [&'static str],
    /// Who writes it and who sees it.
    pub access: FieldAccess,
    /// Its floats travel as whole multiples of this.
    pub precision: Option<f64>,
    /// Whether its owner's steps write it ahead of the host.
    pub is_predicted: bool,
    /// Whether it says where its object is, for views.
    pub is_location: bool,
}
