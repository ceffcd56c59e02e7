//! What the derive does for the lints: it says which apply to each field, and checks TP002.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, Generics};

use super::{
    code::{Allowed, Lint},
    crate_settings, probe,
};
use crate::{
    derive::{
        model::{Field, Model, Role},
        types::{is_generic, is_primitive},
    },
    errors::Errors,
};

pub(crate) fn fields(model: &Model<'_>, errors: &mut Errors) -> Option<TokenStream> {
    let Model { input, krate, .. } = model;
    let on_type = Allowed::default().and_read(&input.attrs, errors);
    let Data::Struct(data) = &input.data else {
        return None;
    };
    let lint = quote!(#krate::__private::lint);
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let ident = &input.ident;

    let (mut marks, mut players) = (Vec::new(), Vec::new());
    let members = data.fields.iter().zip(data.fields.members());
    for (field, (written, member)) in model.fields.iter().zip(members) {
        let allowed = on_type.and_read(&written.attrs, errors);
        for &code in lints_for(field, &input.generics)
            .iter()
            .filter(|&&it| !allowed.contains(it))
        {
            if code == Lint::PlainPlayer {
                players.push(probe::plain_player(&lint, &member, &field.ty));
            } else {
                marks.push(probe::watched(&lint, &member, code));
            }
        }
    }

    // The marks stay in a crate that turns the lints off, since another may check code that uses it.
    let own_probes = (!players.is_empty()).then(|| {
        let (on_crate, tracker) = crate_settings(errors);
        players.retain(|_| !on_crate.contains(Lint::PlainPlayer));
        quote! {
            #[automatically_derived]
            impl #parameters #lint::ProbeFields for #ident #arguments #bounds {
                fn probe() {
                    #tracker
                    #(#players)*
                }
            }
        }
    });
    Some(quote! {
        #(
            #[automatically_derived]
            impl #parameters #lint::Has<#marks> for #ident #arguments #bounds {}
        )*
        #own_probes
    })
}

fn lints_for(field: &Field, generics: &Generics) -> &'static [Lint] {
    match field.role {
        Role::Local => &[],
        Role::Synced(_) => &[Lint::WriteAfterAwait],
        Role::Plain if is_primitive(&field.ty) => &[Lint::PlainField],
        // Where it is used, its type may be too unsettled to search.
        Role::Plain if is_generic(&field.ty, generics) => &[Lint::PlainField, Lint::PlainPlayer],
        Role::Plain => &[Lint::PlainField, Lint::PlainPlayer, Lint::PlainTimer],
    }
}
