//! What generated code calls. Not part of the API: any release may change it.

pub use std::vec::Vec;

#[cfg(feature = "slotmap-1")]
pub use slotmap;

pub use crate::schema::{
    AddWithoutRefs, FieldList, FieldSpec, Handles, NoEntries, NotAHandle, NothingToRewrite, Probe,
    Synced, Visibility, cast, cast_mut, field, generic_name, read_fields, rewrite_fields,
    write_fields,
};

/// A type's stable name.
pub type Name = std::borrow::Cow<'static, str>;
