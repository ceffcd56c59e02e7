//! `#[methods]`, and the `#[rpc]`, `#[host_task]` and `#[input]` inside it.

mod check;
mod expand;
pub(crate) mod hook_up;
mod model;
mod parse;
mod sender;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ImplItemFn, Item, ItemImpl, Path, visit_mut::VisitMut};
use torchpass_lints::is_ours;

use crate::{errors::Errors, grouping::Ungroup, keys, lint, paths};

/// Emits usable code even after a mistake, so that one mistake gives one message.
pub(crate) fn methods(keys: TokenStream, tokens: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let krate = crate_path(keys, &mut errors);
    let mut block = match syn::parse2(tokens.clone()) {
        Ok(Item::Impl(block)) => block,
        Ok(_) => {
            let message = "`#[torchpass::methods]` goes on an `impl` block; \
                           to run the lints on anything else, use `#[torchpass::check]`";
            errors.at(quote!(), message);
            return quote!(#tokens #errors);
        }
        // rustc explains a syntax error better.
        Err(_) => return tokens,
    };
    Ungroup.visit_item_impl_mut(&mut block);
    block.attrs.retain(|it| !is_ours(it, "check"));

    let (mut block, lints) = lint::check_methods(block, &krate, &mut errors);
    let declared = parse::take_declarations(&mut block, &mut errors);
    let hooked_up = is_impl_migratable(&block).then(|| hook_up::by_hand(&mut block, &krate));
    let registration = expand::all(&mut block, &declared, &krate);
    quote!(#block #registration #hooked_up #lints #errors)
}

/// One of those as a macro of its own, which means that no `#[methods]` removed it.
pub(crate) fn stray(attribute: &str, tokens: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let message = format!(
        "`#[{attribute}]` only works inside a methods block: \
         put `#[torchpass::methods]` on the `impl`"
    );
    errors.at(quote!(), message);
    let stand_in = match syn::parse2::<ImplItemFn>(tokens.clone()) {
        Ok(mut method) if attribute == "rpc" && method.sig.receiver().is_some() => {
            let arguments = parse::arguments(&method.sig);
            let sender = sender::stand_in(&mut method, &arguments, &paths::default_crate());
            quote!(#sender #method)
        }
        _ => quote!(#[allow(dead_code)] #tokens),
    };
    quote!(#stand_in #errors)
}

fn crate_path(list: TokenStream, errors: &mut Errors) -> Path {
    let mut krate = paths::default_crate();
    for key in keys::distinct(keys::split(list, errors), errors) {
        if key.ident == "crate" {
            krate = paths::given_crate(&key, errors);
        } else {
            key.unknown("torchpass::methods", &["crate"], errors);
        }
    }
    krate
}

fn is_impl_migratable(block: &ItemImpl) -> bool {
    let name = block.trait_.as_ref().and_then(|it| it.1.segments.last());
    name.is_some_and(|name| name.ident == "Migratable")
}
