//! Emits the impls. They only list the fields: the logic is in the runtime.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Generics, LitStr, Path, Type, parse_quote, spanned::Spanned};

use super::{
    model::{Field, Model, Smoothing, Sync},
    seen, types,
};
use crate::{methods::hook_up, paths::variable};

pub(super) fn all(model: &Model<'_>) -> TokenStream {
    let Model { input, krate, .. } = model;
    let ident = &input.ident;
    let generics = bounded_generics(model);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let synced: Vec<_> = model.synced().filter(|_| model.supported).collect();

    let names = names(model);
    let data = data(&synced, krate);
    let declare = declare(&synced, krate);
    let smooth = seen::all(model, &synced, &generics);
    let has_hooks = model.hooks;
    let hooks = (!has_hooks).then(|| {
        quote! {
            #[automatically_derived]
            impl #parameters #krate::__private::forgot_the_attribute_migratable_hooks
                for #ident #arguments #bounds {}
        }
    });
    let looks_for_methods = hook_up::marker(&parse_quote!(#ident #arguments), &generics, krate);

    quote! {
        const _: () = {
            #[allow(unused_imports)]
            use #krate::__private::{AddWithoutRefs as _, NoEntries as _, NothingToRewrite as _};

            #[automatically_derived]
            impl #parameters #krate::Migratable for #ident #arguments #bounds {
                const __HAS_HOOKS: bool = #has_hooks;
                #names
                #data
                #declare
            }

            #hooks
            #looks_for_methods
            #smooth
        };
    }
}

/// A generic type is `Migratable` for those arguments with which its fields can be synced.
fn bounded_generics(model: &Model<'_>) -> Generics {
    let Model { input, krate, .. } = model;
    let mut generics = input.generics.clone();
    if model.supported && generics.params.is_empty() {
        return generics;
    }
    let bounds = &mut generics.make_where_clause().predicates;
    // The binder keeps rustc from judging the bound here, after a mistake that has been reported.
    bounds.push(parse_quote! {
        for<'__any> Self:
            ::core::default::Default + ::core::marker::Send + ::core::marker::Sync + 'static
    });
    for parameter in input.generics.type_params().map(|it| &it.ident) {
        bounds.push(parse_quote!(#parameter: 'static));
    }
    for (Field { ty, .. }, sync) in model.synced() {
        if !types::is_generic(ty, &input.generics) {
            continue;
        }
        match &sync.smooth {
            Some(Smoothing { blend: None, .. }) => bounds.push(
                parse_quote!(#ty: #krate::Blend + ::core::clone::Clone + ::core::cmp::PartialEq),
            ),
            Some(_) => {
                bounds.push(parse_quote!(#ty: ::core::clone::Clone + ::core::cmp::PartialEq))
            }
            None => {}
        }
        bounds.push(match (&sync.with, sync.refs) {
            (Some(_), _) => parse_quote!(#ty: ::core::marker::Send),
            (None, false) => parse_quote!(#ty: #krate::__private::Synced),
            (None, true) => parse_quote!(#ty: #krate::__private::Synced + #krate::RewriteRefs),
        });
    }
    generics
}

fn names(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let private = quote!(#krate::__private);
    let full = |name: &LitStr| {
        if model.input.generics.params.is_empty() {
            quote!(#private::Name::Borrowed(#name))
        } else {
            quote!(#private::generic_name::<Self>(#name))
        }
    };
    let name = full(&model.names.name);
    let aliases = model.names.aliases.iter().map(full);
    let aliases = (!model.names.aliases.is_empty()).then(|| {
        quote! {
            fn aliases() -> #private::Vec<#private::Name> {
                ::core::convert::From::from([#(#aliases),*])
            }
        }
    });
    quote! {
        fn stable_name() -> #private::Name {
            #name
        }

        #aliases
    }
}

fn data(synced: &[(&Field, &Sync)], krate: &Path) -> TokenStream {
    let private = quote!(#krate::__private);
    let [fields, writer, reader, refs] = ["fields", "writer", "reader", "refs"].map(variable);
    let add = synced
        .iter()
        .map(|(field, sync)| add_field(field, sync, &fields, krate));
    quote! {
        const __FIELDS: ::core::option::Option<#private::FieldList> =
            ::core::option::Option::Some(|#fields| { #(#add)* });

        fn write_snapshot(&self, #writer: &mut #krate::SnapshotWriter) {
            #private::write_fields(self, #writer);
        }

        fn read_snapshot(&mut self, #reader: &mut #krate::SnapshotReader<'_>) {
            #private::read_fields(self, #reader);
        }

        fn rewrite_refs(&mut self, #refs: &mut #krate::RefRewriter<'_>) {
            #private::rewrite_fields(self, #refs);
        }
    }
}

fn add_field(field: &Field, sync: &Sync, fields: &Ident, krate: &Path) -> TokenStream {
    let private = quote!(#krate::__private);
    let ty = &field.ty;
    let value = variable("value");
    let (get, get_mut) = match &field.member {
        Some(member) => (
            quote!(|#value| &#private::cast::<Self>(#value).#member),
            quote!(|#value| &mut #private::cast_mut::<Self>(#value).#member),
        ),
        None => (quote!(#private::cast), quote!(#private::cast_mut)),
    };
    let place = variable("place");
    let refine = match &sync.with {
        Some(module) => conversion(module, ty, &place),
        None => quote!(#place.by_entry()),
    };
    // rustc reports a type that cannot be synced at these two names.
    let blame = sync.with.as_ref().map_or(ty.span(), Spanned::span);
    let add = Ident::new(if sync.refs { "add_with_refs" } else { "add" }, blame);
    let blamed = Ident::new("torchpass_field", blame);
    let (is_predicted, is_location) = (sync.predicted.is_some(), sync.location);
    let (name, aliases) = (&sync.names.name, &sync.names.aliases);
    let access = format_ident!("{}", format!("{:?}", sync.access));
    let precision = match &sync.precision {
        Some(value) => quote_spanned! {value.span()=>
            ::core::option::Option::Some(::core::convert::Into::<::core::primitive::f64>::into(#value))
        },
        None => quote!(::core::option::Option::None),
    };
    quote! {
        let #place = #private::field::<#ty>(#get, #get_mut);
        let #blamed = #refine;
        #blamed.#add(
            &#private::FieldSpec {
                name: #name,
                aliases: &[#(#aliases),*],
                access: #private::FieldAccess::#access,
                precision: #precision,
                is_predicted: #is_predicted,
                is_location: #is_location,
            },
            #fields,
        );
    }
}

/// The annotations make rustc show a wrong signature beside the right one.
fn conversion(module: &Path, ty: &Type, place: &Ident) -> TokenStream {
    let [to, from] = ["to_wire", "from_wire"].map(variable);
    let to_wire = quote_spanned!(module.span()=> #module::to_wire);
    let from_wire = quote_spanned!(module.span()=> #module::from_wire);
    quote!({
        let #to: fn(&#ty) -> _ = #to_wire;
        let #from: fn(_) -> #ty = #from_wire;
        #place.with(#to, #from)
    })
}

fn declare(synced: &[(&Field, &Sync)], krate: &Path) -> TokenStream {
    let [methods, run] = ["methods", "run"].map(variable);
    let on_change = synced.iter().filter_map(|(Field { ty, .. }, sync)| {
        let hook = sync.on_change.as_ref()?;
        let hook = match hook.get_ident() {
            Some(method) => quote_spanned!(method.span()=> Self::#method),
            None => quote!(#hook),
        };
        let name = &sync.names.name;
        Some(quote! {
            let #run: fn(&mut Self, &mut #krate::Context<'_>, #ty) = #hook;
            #krate::__private::Methods::<Self>::of(#methods).on_change(#name, #run);
        })
    });
    let smooth = synced.iter().any(|(_, sync)| sync.smooth.is_some()).then(|| {
    quote!(#krate::__private::Methods::<Self>::of(#methods).smooth(<Self as #krate::Smooth>::__smooth_fields);)
});
    hook_up::declare(&quote!(#(#on_change)* #smooth), krate)
}
