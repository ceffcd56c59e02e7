use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, Span};
use syn::{Path, parse_quote};

use crate::{errors::Errors, keys::Key};

/// Where generated code finds the runtime, unless `crate = path` says otherwise.
pub(crate) fn default_crate() -> Path {
    let name = match crate_name("torchpass") {
        Ok(FoundCrate::Name(name)) => name,
        // The runtime's doctests count as the crate itself, yet know it by name.
        Ok(FoundCrate::Itself) | Err(_) => "torchpass".into(),
    };
    let name = Ident::new(&name, Span::call_site());
    parse_quote!(::#name)
}

/// The value of a `crate = path` key.
pub(crate) fn given_crate(key: &Key, errors: &mut Errors) -> Path {
    key.value("path::to::torchpass", errors)
        .unwrap_or_else(default_crate)
}

/// A variable that the user's code can neither see nor shadow.
pub(crate) fn variable(name: &str) -> Ident {
    // Hygiene does not hide constants from patterns, hence the prefix.
    Ident::new(&format!("__{name}"), Span::mixed_site())
}
