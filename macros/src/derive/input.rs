//! `#[derive(Input)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Attribute, Data, DeriveInput, Member, Meta, Type, parse_quote};

use super::parse::crate_path;
use crate::{errors::Errors, paths::variable};

struct Field<'a> {
    member: Member,
    ty: &'a Type,
    is_latched: bool,
}

/// Emits an impl even after a mistake, so that the type's users do not fail as well.
pub(crate) fn input(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let fields = parse(input, &mut errors);
    let expansion = expand(input, fields);
    quote!(#errors #expansion)
}

fn latches(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|it| it.path().is_ident("latch"))
}

/// `None` for an enum, which is one value.
fn parse<'a>(input: &'a DeriveInput, errors: &mut Errors) -> Option<Vec<Field<'a>>> {
    for latch in latches(&input.attrs) {
        errors.at(
            latch,
            "`#[latch]` goes on each field that should wait for a step, not on the type",
        );
    }
    let data = match &input.data {
        Data::Struct(data) => data,
        Data::Enum(data) => {
            let inner = data.variants.iter().flat_map(|it| {
                it.fields
                    .iter()
                    .map(|field| &field.attrs)
                    .chain([&it.attrs])
            });
            for latch in inner.flat_map(|attributes| latches(attributes)) {
                errors.at(
                    latch,
                    "`#[latch]` goes on a struct's field: put this enum in one, as an `Option`",
                );
            }
            return None;
        }
        Data::Union(data) => {
            errors.at(data.union_token, "a union cannot be an input: use a struct");
            return None;
        }
    };
    let fields = data
        .fields
        .iter()
        .zip(data.fields.members())
        .map(|(field, member)| {
            for latch in latches(&field.attrs).filter(|it| !matches!(it.meta, Meta::Path(_))) {
                errors.at(latch, "`#[latch]` takes no keys: write it alone");
            }
            Field {
                member,
                ty: &field.ty,
                is_latched: latches(&field.attrs).next().is_some(),
            }
        });
    Some(fields.collect())
}

fn expand(input: &DeriveInput, fields: Option<Vec<Field<'_>>>) -> TokenStream {
    let (ident, krate) = (&input.ident, crate_path(input));
    let [other, wanted] = ["other", "wanted"].map(variable);
    let mut generics = input.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    let is_whole = fields.is_none();
    let mut fields = fields.unwrap_or_default();
    // The last bit is shared by all the fields that are left, so those that need their own come first.
    fields.sort_by_key(|field| !field.is_latched);

    let (mut changes, mut copies, mut latched) = (Vec::new(), Vec::new(), 0);
    for (
        place,
        Field {
            member,
            ty,
            is_latched,
        },
    ) in fields.iter().enumerate()
    {
        let bit = 1_u64 << place.min(63);
        changes.push(quote!(if self.#member == #other.#member { 0 } else { #bit }));
        // The binders keep rustc from reporting again what the other derives have.
        bounds.push(parse_quote!(for<'__any> #ty: ::core::cmp::PartialEq + ::core::clone::Clone));
        if *is_latched {
            latched |= bit;
            copies.push(quote!(if #wanted & #bit != 0 { self.#member = ::core::clone::Clone::clone(&#other.#member); }));
        }
    }
    changes.push(if is_whole {
        quote!(::core::convert::From::from(self != #other))
    } else {
        quote!(0)
    });
    let assumed = quote!(#krate::__private::Synced + ::core::default::Default);
    bounds.push(parse_quote!(for<'__any> Self: #assumed));
    let check = input.generics.params.is_empty().then(|| quote_spanned!(ident.span()=> const _: () = #krate::__private::assert_input::<#ident>();));

    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #krate::Input for #ident #arguments #bounds {
            const __LATCHED: u64 = #latched;

            #[allow(clippy::float_cmp)]
            fn __changes(&self, #other: &Self) -> u64 {
                #((#changes))|*
            }

            fn __copy(&mut self, #other: &Self, #wanted: u64) {
                #(#copies)*
            }
        }
        #check
    }
}
