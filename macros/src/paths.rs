use proc_macro2::{Ident, Span};
use syn::{Path, parse_quote};

/// Where generated code finds the runtime, unless `crate = path` says otherwise.
pub(crate) fn default_crate() -> Path {
    parse_quote!(::torchpass)
}

/// A variable that the user's code can neither see nor shadow.
pub(crate) fn variable(name: &str) -> Ident {
    // Hygiene does not hide constants from patterns, hence the prefix.
    Ident::new(&format!("__{name}"), Span::mixed_site())
}
