//! What the derive does for the lints: it says which apply to each field, and checks TP002 and TP008.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, Generics};
use torchpass_lints::{Allowed, Lint, Pass, marks};

use super::{crate_settings, neighbours};
use crate::{
    derive::{
        model::{Field, Model, Role},
        types::{is_generic, is_primitive},
    },
    errors::Errors,
};

pub(crate) fn fields(model: &Model<'_>, errors: &mut Errors) -> TokenStream {
    let Model { input, krate, .. } = model;
    let mut mistakes = Vec::new();
    let on_type = Allowed::default().and_read(&input.attrs, &mut mistakes);
    let lint = quote!(#krate::__private::lint);
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let ident = &input.ident;

    let (mut marks, mut probes) = (Vec::new(), Vec::new());
    if let Data::Struct(data) = &input.data {
        for (field, (written, member)) in model
            .fields
            .iter()
            .zip(data.fields.iter().zip(data.fields.members()))
        {
            let allowed = on_type.and_read(&written.attrs, &mut mistakes);
            for &code in lints_for(field, &input.generics)
                .iter()
                .filter(|&&it| !allowed.contains(it))
            {
                match code {
                    Lint::PlainPlayer => {
                        probes.push(marks::plain_player(&lint, ident, &member, &field.ty))
                    }
                    _ => marks.push(marks::watched(&lint, &member, code)),
                }
            }
        }
    }
    // After a mistake, `hooks` may be only our guess.
    if errors.count() == 0 && asks_about_hooks(model) && !on_type.contains(Lint::UncheckedHooks) {
        probes.push(marks::unchecked_hooks(&lint, ident));
    }
    errors.extend(mistakes);

    // The marks stay in a crate that turns the lints off, since another may check code that uses it.
    let own_probes = (!probes.is_empty()).then(|| {
        let (on_crate, tracker) = crate_settings(errors);
        probes.retain(|_| on_crate != Allowed::ALL);
        quote! {
            #[automatically_derived]
            impl #parameters #lint::ProbeFields for #ident #arguments #bounds {
                fn probe() {
                    #tracker
                    #(#probes)*
                }
            }
        }
    });
    quote! {
        #(
            #[automatically_derived]
            impl #parameters #lint::Has<#marks> for #ident #arguments #bounds {}
        )*
        #own_probes
    }
}

/// `cargo torchpass` checks all hooks. A generic type's may have bounds that the derive cannot know.
fn asks_about_hooks(model: &Model<'_>) -> bool {
    model.hooks
        && model.input.generics.params.is_empty()
        && Pass::current().is_none()
        && !neighbours::checks_each_hook(&model.input.ident)
}

fn lints_for(field: &Field, generics: &Generics) -> &'static [Lint] {
    use Lint::{PlainField, PlainPlayer, PlainTimer, StepWrite, WriteAfterAwait};
    match &field.role {
        Role::Local => &[],
        Role::Synced(sync) if sync.predicted.is_some() => &[WriteAfterAwait],
        Role::Synced(_) => &[WriteAfterAwait, StepWrite],
        Role::Plain if is_primitive(&field.ty) => &[PlainField, StepWrite],
        // Where it is used, its type may be too unsettled to search.
        Role::Plain if is_generic(&field.ty, generics) => &[PlainField, StepWrite, PlainPlayer],
        Role::Plain => &[PlainField, StepWrite, PlainPlayer, PlainTimer],
    }
}
