//! `#[derive(RewriteRefs)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Fields, Path, parse_quote};

use super::{parse, types};
use crate::{errors::Errors, paths::variable};

pub(crate) fn rewrite_refs(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let krate = parse::crate_path(input);
    let cases = cases(input, &mut errors);

    let mut generics = input.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(parse_quote!(Self: 'static));
    for parameter in input.generics.type_params().map(|it| &it.ident) {
        bounds.push(parse_quote!(#parameter: #krate::RewriteRefs));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let ident = &input.ident;
    let refs = variable("refs");
    let rewrites = cases.iter().map(|(path, it)| rewrite(path, it, &krate));
    let reachable = cases
        .iter()
        .flat_map(|(_, fields)| fields.iter())
        .filter_map(|field| types::assert_handles_are_reachable(&field.ty, input, &krate));
    quote! {
        #errors

        const _: () = {
            #[allow(unused_imports)]
            use #krate::__private::{NotAHandle as _, NothingToRewrite as _};

            #[automatically_derived]
            impl #parameters #krate::RewriteRefs for #ident #arguments #bounds {
                #[allow(unreachable_patterns)]
                fn rewrite_refs(&mut self, #refs: &mut #krate::RefRewriter<'_>) {
                    if !#krate::__private::Probe::<Self>::rewrite_handle(self, #refs) {
                        match self {
                            #(#rewrites)*
                            _ => {}
                        }
                    }
                }
            }

            #(#reachable)*
        };
    }
}

/// The pattern's path and the fields of a struct, or of each variant.
fn cases<'a>(input: &'a DeriveInput, errors: &mut Errors) -> Vec<(TokenStream, &'a Fields)> {
    if let Some(parameter) = input.generics.lifetimes().next() {
        let message = "a type that holds handles cannot borrow: own the data";
        errors.at(&parameter.lifetime, message);
        return Vec::new();
    }
    match &input.data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            let variants = data.variants.iter().map(|it| (&it.ident, &it.fields));
            variants
                .map(|(name, fields)| (quote!(Self::#name), fields))
                .collect()
        }
        Data::Union(data) => {
            let message = "the handles in a union cannot be found: use an enum";
            errors.at(data.union_token, message);
            Vec::new()
        }
    }
}

fn rewrite(path: &TokenStream, fields: &Fields, krate: &Path) -> TokenStream {
    let refs = variable("refs");
    let members = fields.members();
    let types = fields.iter().map(|field| &field.ty);
    let values: Vec<_> = (0..fields.len())
        .map(|index| variable(&format!("field_{index}")))
        .collect();
    quote! {
        #path { #(#members: #values),* } => {
            #((#krate::__private::Probe::<#types>::REWRITE)(#values, #refs);)*
        }
    }
}
