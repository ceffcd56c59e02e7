//! `#[derive(Migratable)]`, `#[derive(Input)]` and `#[derive(RewriteRefs)]`.

mod check;
mod expand;
mod input;
pub(crate) mod model;
mod parse;
mod rewrite;
mod seen;
pub(crate) mod types;

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::{errors::Errors, lint};

pub(crate) use input::input;
pub(crate) use rewrite::rewrite_refs;

/// Emits an impl even after a mistake, so that the type's users do not fail as well.
pub(crate) fn migratable(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let mut model = parse::model(input, &mut errors);
    check::all(&mut model, &mut errors);
    let expansion = expand::all(&model);
    let lints = lint::fields(&model, &mut errors);
    quote!(#errors #expansion #lints)
}
