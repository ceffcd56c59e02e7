//! Runs the rules of `torchpass_lints` for `#[check]`, `#[methods]` and the derive.

mod fields;
mod neighbours;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Item, ItemImpl, Path, Stmt, visit_mut::VisitMut};
use torchpass_lints::{Allowed, Crate, CrateId, Extent, Pass, Program, marks};

use crate::{errors::Errors, grouping::Ungroup, keys, manifest::Manifest, paths};

pub(crate) use fields::fields;

/// What the whole crate allows, and an item to emit so that a change to its manifest is noticed.
fn crate_settings(errors: &mut Errors) -> (Allowed, Option<TokenStream>) {
    let manifest = Manifest::read();
    let wanted = manifest.lints.map_err(|it| errors.at(quote!(), it));
    let allowed = match wanted {
        Ok(true) if Pass::current() != Some(Pass::Plain) => Allowed::default(),
        _ => Allowed::ALL,
    };
    (allowed, manifest.track())
}

/// Adds probes to an item. Returns it, and what to emit beside it.
fn probe(
    item: Item,
    krate: &Path,
    is_host_only: bool,
    allowed: Allowed,
    errors: &mut Errors,
) -> (Item, TokenStream) {
    let mut sight = [Crate {
        items: vec![item],
        dependencies: Vec::new(),
        is_test: false,
        is_host_only,
        allowed,
    }];
    let mut program = Program::survey(&mut sight, Extent::Item);
    program.consult(neighbours::program);
    let [Crate { items, .. }] = &mut sight;
    let mut mistakes = program.probe(CrateId(0), items, krate, |_| {});
    let mut item = items.remove(0);

    let marks = marks::finish(&mut item, &quote!(#krate::__private::lint), &mut mistakes);
    errors.extend(mistakes);
    (item, marks)
}

pub(crate) fn check(keys: TokenStream, tokens: TokenStream) -> TokenStream {
    // rustc explains a syntax error better, and an editor still has the code to work with.
    let Ok(mut item) = syn::parse2::<Item>(tokens.clone()) else {
        return tokens;
    };
    Ungroup.visit_item_mut(&mut item);
    let mut errors = Errors::default();
    let (krate, is_host_only) = check_keys(keys, &mut errors);
    let (allowed, mut tracker) = crate_settings(&mut errors);
    let (mut item, marks) = probe(item, &krate, is_host_only, allowed, &mut errors);

    match &mut item {
        // A method cannot have an unnamed constant beside it.
        Item::Fn(function) => {
            let tracker = tracker.take().map(|it| Stmt::Item(Item::Verbatim(it)));
            function.block.stmts.splice(..0, tracker);
        }
        Item::Impl(_) | Item::Trait(_) => {}
        Item::Mod(module) if module.content.is_some() => {}
        _ => {
            tracker = None;
            let message = "`#[torchpass::check]` goes on a function with a body, an `impl`, \
                           a trait or an inline module";
            errors.at(quote!(), message);
        }
    }
    quote!(#item #marks #tracker #errors)
}

/// The runtime's path, and whether all of the item is host-only.
fn check_keys(list: TokenStream, errors: &mut Errors) -> (Path, bool) {
    let (mut krate, mut is_host_only) = (paths::default_crate(), false);
    for key in keys::distinct(keys::split(list, errors), errors) {
        match key.name().as_str() {
            "host" => {
                key.flag(errors);
                is_host_only = true;
            }
            "crate" => krate = paths::given_crate(&key, errors),
            _ => drop(key.unknown("torchpass::check", &["host", "crate"], errors)),
        }
    }
    (krate, is_host_only)
}

/// Checks a `#[methods]` block that still has its declarations. Returns it, and what to emit beside it.
pub(crate) fn check_methods(
    block: ItemImpl,
    krate: &Path,
    errors: &mut Errors,
) -> (ItemImpl, TokenStream) {
    let (allowed, tracker) = crate_settings(errors);
    match probe(block.into(), krate, false, allowed, errors) {
        (Item::Impl(block), marks) => (block, quote!(#marks #tracker)),
        _ => unreachable!("probes do not change the kind of an item"),
    }
}
