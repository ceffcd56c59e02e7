//! `#[derive(RewriteRefs)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::{Data, DeriveInput, Field, Fields, Path, parse_quote};

use super::parse;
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
    // The linker can gather only types that have no parameters.
    let submit = input.generics.params.is_empty().then(|| {
        let private = quote!(#krate::__private);
        quote!(#private::inventory::submit!(#private::Probe::<#ident>::HANDLE_TYPE);)
    });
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

            #submit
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
    let values: Vec<_> = (0..fields.len())
        .map(|index| variable(&format!("field_{index}")))
        .collect();
    let rewrites = fields.iter().zip(&values).map(|(field, value)| {
        let ty = &field.ty;
        let rewrite = quote!((#krate::__private::Probe::<#ty>::REWRITE)(#value, #refs););
        if is_skipped(field) {
            // Counted, it would make up for a handle elsewhere that only serde finds.
            quote!(if !#refs.__is_counting() { #rewrite })
        } else {
            rewrite
        }
    });
    quote! {
        #path { #(#members: #values),* } => { #(#rewrites)* }
    }
}

/// Whether serde never writes the field.
fn is_skipped(field: &Field) -> bool {
    let attributes = field.attrs.iter().filter(|it| it.path().is_ident("serde"));
    let lists = attributes.filter_map(|it| it.meta.require_list().ok());
    lists.flat_map(|list| list.tokens.clone()).any(
        |token| matches!(token, TokenTree::Ident(key) if key == "skip" || key == "skip_serializing"),
    )
}
