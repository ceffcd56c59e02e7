//! The lints: `#[check]`, and what `#[methods]` and the derive do for them.
//!
//! `items` finds the functions. `flow` and `expr` walk a body, with `gate` to read its conditions
//! and `scope` to track its variables. `state` and `work` are the rules. They `ask` the compiler
//! about types through dead code, whose tokens are in `probe`.

mod ask;
mod code;
mod expr;
mod fields;
mod flow;
mod gate;
mod items;
mod probe;
mod scope;
mod state;
mod syntax;
mod work;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Item, ItemImpl, Path, Stmt, visit_mut::VisitMut};

use crate::{errors::Errors, grouping::Ungroup, keys, manifest::Manifest, paths};
use code::Allowed;
use gate::{Gate, Side};
use work::Restarted;

pub(crate) use fields::fields;
pub(crate) use items::{Role, is_ours};

/// What lasts through the check of one item.
struct Checker {
    /// The path of the runtime's lint module.
    lint: TokenStream,
    errors: Errors,
    restarted: Restarted,
}

impl Checker {
    fn new(krate: &Path) -> Self {
        Self {
            lint: quote!(#krate::__private::lint),
            errors: Errors::default(),
            restarted: Restarted::default(),
        }
    }
}

/// What the crate's manifest allows, and an item to emit so that a change to it is noticed.
fn crate_settings(errors: &mut Errors) -> (Allowed, Option<TokenStream>) {
    let manifest = Manifest::read();
    let wanted = manifest.lints.map_err(|it| errors.at(quote!(), it));
    let allowed = match wanted {
        Ok(true) => Allowed::default(),
        Ok(false) | Err(()) => Allowed::ALL,
    };
    (allowed, manifest.track())
}

pub(crate) fn check(keys: TokenStream, tokens: TokenStream) -> TokenStream {
    // rustc explains a syntax error better, and an editor still has the code to work with.
    let Ok(mut item) = syn::parse2::<Item>(tokens.clone()) else {
        return tokens;
    };
    Ungroup.visit_item_mut(&mut item);
    let mut errors = Errors::default();
    let (krate, side) = check_keys(keys, &mut errors);
    let (allowed, mut tracker) = crate_settings(&mut errors);
    let mut checker = Checker::new(&krate);
    checker.item(&mut item, side, allowed);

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
    let found = checker.errors;
    quote!(#item #tracker #errors #found)
}

fn check_keys(list: TokenStream, errors: &mut Errors) -> (Path, Side) {
    let (mut krate, mut side) = (paths::default_crate(), Side::Any);
    for key in keys::distinct(keys::split(list, errors), errors) {
        match key.name().as_str() {
            "host" => {
                key.flag(errors);
                side = Side::Host(Gate::DECLARED);
            }
            "crate" => krate = paths::given_crate(&key, errors),
            _ => drop(key.unknown("torchpass::check", &["host", "crate"], errors)),
        }
    }
    (krate, side)
}

/// Checks a `#[methods]` block, whose items have these roles. Returns what to emit beside it.
pub(crate) fn check_methods(block: &mut ItemImpl, roles: &[Role], krate: &Path) -> TokenStream {
    let mut checker = Checker::new(krate);
    let (allowed, tracker) = crate_settings(&mut checker.errors);
    checker.impl_block(block, &Side::Any, allowed, roles);
    let errors = checker.errors;
    quote!(#tracker #errors)
}
