//! Emits an RPC's sender: the function that takes over its name, its visibility and its docs.

use std::mem;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Attribute, ImplItemFn, Path, Visibility, ext::IdentExt, parse_quote};

use super::model::Argument;
use crate::paths::variable;

/// The sender of the RPC that is registered as `name`.
pub(super) fn working(
    rpc: &mut ImplItemFn,
    name: &str,
    arguments: &[Argument],
    krate: &Path,
) -> TokenStream {
    let private = quote!(#krate::__private);
    let header = take_header(rpc, arguments, krate);
    let values = arguments.iter().map(|it| &it.name);
    let types = arguments.iter().map(|it| &it.ty);
    let rewrite = rewrite(arguments, krate);
    quote! {
        #header {
            #[allow(unused_imports)]
            use #private::{CannotSend as _, NothingToRewrite as _};
            (#private::Sender::<Self, (#(#types,)*)>::CALL)(#name, (#(#values,)*), #rewrite)
        }
    }
}

/// A sender for an RPC with a mistake, so that its callers do not fail as well.
pub(super) fn stand_in(rpc: &mut ImplItemFn, arguments: &[Argument], krate: &Path) -> TokenStream {
    let header = take_header(rpc, arguments, krate);
    quote! {
        #[allow(unused)]
        #header {
            ::core::unreachable!()
        }
    }
}

/// Hides the RPC's body under another name, and returns the sender up to its own body.
fn take_header(rpc: &mut ImplItemFn, arguments: &[Argument], krate: &Path) -> TokenStream {
    let is_one_of = |it: &Attribute, names: &[&str]| names.iter().any(|n| it.path().is_ident(n));
    let for_callers = |it: &mut Attribute| is_one_of(it, &["doc", "deprecated", "must_use"]);
    let mut attributes: Vec<_> = rpc.attrs.extract_if(.., for_callers).collect();
    let for_both = rpc
        .attrs
        .iter()
        .filter(|it| is_one_of(it, &["cfg", "allow"]));
    attributes.extend(for_both.cloned());
    for attribute in &mut attributes {
        attribute.style = syn::AttrStyle::Outer;
    }
    // The signature is not the author's choice.
    rpc.attrs.push(parse_quote! {
        #[allow(clippy::needless_pass_by_ref_mut, clippy::needless_pass_by_value, clippy::unused_self)]
    });

    let visibility = mem::replace(&mut rpc.vis, Visibility::Inherited);
    let hidden = format_ident!("__rpc_{}", rpc.sig.ident.unraw());
    let name = mem::replace(&mut rpc.sig.ident, hidden);
    let (keyword, generics) = (rpc.sig.fn_token, &rpc.sig.generics);
    let parameters = arguments
        .iter()
        .map(|Argument { name, ty, .. }| quote!(#name: #ty));
    let output = quote_spanned!(name.span()=> -> #krate::Call<Self>);
    quote!(#(#attributes)* #visibility #keyword #name #generics(#(#parameters),*) #output)
}

/// A variable for each argument.
pub(super) fn numbered(arguments: &[Argument]) -> Vec<Ident> {
    let name = |index| variable(&format!("argument_{index}"));
    (0..arguments.len()).map(name).collect()
}

/// A closure that rewrites the handles in each argument that has some.
pub(super) fn rewrite(arguments: &[Argument], krate: &Path) -> TokenStream {
    let (values, refs) = (numbered(arguments), variable("refs"));
    let types = arguments.iter().map(|it| &it.ty);
    quote! {
        |(#(#values,)*), #refs| {
            #((#krate::__private::Probe::<#types>::REWRITE)(#values, #refs);)*
        }
    }
}
