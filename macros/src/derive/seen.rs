//! Emits `Smooth`, and the struct of a type's smooth fields.

use proc_macro2::{Literal, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Generics, Member, spanned::Spanned};

use super::model::{Field, Model, Smoothing, Sync};
use crate::paths::variable;

/// `generics` are those of the `Migratable` impl.
pub(super) fn all(
    model: &Model<'_>,
    synced: &[(&Field, &Sync)],
    generics: &Generics,
) -> Option<TokenStream> {
    let smooth = Vec::from_iter(
        synced
            .iter()
            .filter_map(|&(field, sync)| Some((field, sync, sync.smooth.as_ref()?))),
    );
    let (first, ..) = smooth.first()?;
    let (ident, krate) = (&model.input.ident, &model.krate);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let sampler = variable("sampler");
    let listed = smooth
        .iter()
        .map(|(field, sync, smoothing)| list(field, sync, smoothing, model));
    let (definition, seen, value) = match first.member {
        Some(_) => {
            let fields = Vec::from_iter(smooth.iter().map(|&(field, ..)| field));
            let (definition, value) = seen_struct(model, &fields, generics, &quote!(#sampler));
            (definition, quote!(__Seen #arguments), value)
        }
        None => (quote!(), quote!(Self), quote!(#sampler.field(0)?)),
    };
    Some(quote! {
        #definition

        #[automatically_derived]
        impl #parameters #krate::Smooth for #ident #arguments #bounds {
            type Seen = #seen;

            fn __smooth_fields() -> #krate::__private::Vec<#krate::__private::SmoothField> {
                ::core::convert::From::from([#(#listed),*])
            }

            fn __seen(#sampler: &#krate::__private::Sampler<'_>) -> ::core::option::Option<Self::Seen> {
                ::core::option::Option::Some(#value)
            }
        }
    })
}

fn list(field: &Field, sync: &Sync, smoothing: &Smoothing, model: &Model<'_>) -> TokenStream {
    let (krate, ty, name) = (&model.krate, &field.ty, &sync.names.name);
    let [value, blend] = ["value", "blend"].map(variable);
    let get = match &field.member {
        Some(member) => quote!(|#value| &#krate::__private::cast::<Self>(#value).#member),
        None => quote!(#krate::__private::cast),
    };
    // The annotation makes rustc show a wrong signature beside the right one.
    let function = match &smoothing.blend {
        Some(given) => quote!(#given),
        None => quote_spanned!(ty.span()=> <#ty as #krate::Blend>::blend),
    };
    quote!({
        let #blend: fn(#ty, #ty, f32) -> #ty = #function;
        #krate::__private::SmoothField::new::<#ty>(#name, #get, #blend)
    })
}

/// Its definition, and an expression that fills it in. A tuple's fields keep their numbers.
fn seen_struct(
    model: &Model<'_>,
    smooth: &[&Field],
    generics: &Generics,
    sampler: &TokenStream,
) -> (TokenStream, TokenStream) {
    let (visibility, ident) = (&model.input.vis, &model.input.ident);
    let (parameters, arguments, _) = generics.split_for_impl();
    let bounds = &model.input.generics.where_clause;
    let is_tuple = matches!(smooth[0].member, Some(Member::Unnamed(_)));
    let (mut declared, mut members, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for field in &model.fields {
        let Field {
            member,
            ty,
            visibility,
            ..
        } = field;
        let label = (!is_tuple).then(|| quote!(#member:));
        match smooth
            .iter()
            .position(|it| it.member == field.member)
            .map(Literal::usize_unsuffixed)
        {
            Some(place) => {
                declared.push(quote!(#visibility #label #ty));
                values.push(quote!(#sampler.field(#place)?));
            }
            None if is_tuple => {
                declared.push(quote!(()));
                values.push(quote!(()));
            }
            None => continue,
        }
        members.push(member);
    }

    let marker = quote!(::core::marker::PhantomData<fn() -> #ident #arguments>);
    let (body, last) = match is_tuple {
        true => (
            quote!((#(#declared,)* #marker) #bounds;),
            Member::from(members.len()),
        ),
        false => (
            quote!(#bounds { #(#declared,)* __of: #marker }),
            syn::parse_quote!(__of),
        ),
    };

    let types = smooth.iter().map(|it| &it.ty);
    let own_bounds = bounds.iter().flat_map(|clause| &clause.predicates);
    let definition = quote! {
        #[allow(dead_code, missing_docs, unnameable_types)]
        #visibility struct __Seen #parameters #body

        #[automatically_derived]
        impl #parameters ::core::clone::Clone for __Seen #arguments
        where #(#own_bounds,)* #(for<'__any> #types: ::core::clone::Clone,)*
        {
            fn clone(&self) -> Self {
                Self { #(#members: ::core::clone::Clone::clone(&self.#members),)* #last: ::core::marker::PhantomData }
            }
        }
    };
    (
        definition,
        quote!(__Seen { #(#members: #values,)* #last: ::core::marker::PhantomData }),
    )
}
