//! The derives, attributes and lints of torchpass. Use them through the `torchpass` crate.

mod derive;
mod errors;
mod keys;
mod paths;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Makes a struct's `#[sync]` fields, or a whole enum, the same on every machine.
///
/// The type must be `Default + Send + Sync`. A synced field is any type that is
/// `Serialize + Deserialize + Clone + PartialEq`. Other fields are never sent and never touched.
///
/// | On a field | Meaning |
/// |---|---|
/// | `#[sync]` | The host writes it, and everyone sees it. |
/// | `#[sync(owner)]` | The object's owner writes it too. |
/// | `#[sync(private)]` | Only the owner and the host see it. |
/// | `#[sync(hidden)]` | Only the host sees it. |
/// | `#[sync(on_change = f)]` | Calls the method `fn f(&mut self, cx: &mut Context, old: F)` after a change. |
/// | `#[sync(with = module)]` | It travels as a `W`, through `module::to_wire(&F) -> W` and `module::from_wire(W) -> F`. |
/// | `#[sync(rename = "name")]` | Its name on the wire and in saved games. |
/// | `#[sync(alias = "name")]` | An earlier name that saved games may use. There can be several. |
/// | `#[sync(refs)]` | Its type must implement `RewriteRefs`. Needed when the type is a generic parameter. |
/// | `#[local]` | It is not synced, on purpose. |
///
/// | On the type | Meaning |
/// |---|---|
/// | `#[migratable(hooks)]` | You implement `MigratableHooks` yourself. |
/// | `#[migratable(rename = "Name")]` | Its name on the wire and in saved games. |
/// | `#[migratable(alias = "Name")]` | An earlier name that saved games may use. |
/// | `#[migratable(crate = path)]` | Where torchpass is, if not at `::torchpass`. |
///
/// An enum is one value, and takes `#[sync(..)]` on the type.
#[proc_macro_derive(Migratable, attributes(migratable, sync, local, torchpass))]
pub fn derive_migratable(input: TokenStream) -> TokenStream {
    derive::migratable(&parse_macro_input!(input as DeriveInput)).into()
}

/// Lets torchpass reach the handles in a struct or an enum.
///
/// It rewrites every field whose type implements `RewriteRefs`, and leaves the others. On a type
/// that implements `Handle`, it rewrites the value itself. `#[migratable(crate = path)]` says where
/// torchpass is, if not at `::torchpass`.
#[proc_macro_derive(RewriteRefs, attributes(migratable))]
pub fn derive_rewrite_refs(input: TokenStream) -> TokenStream {
    derive::rewrite_refs(&parse_macro_input!(input as DeriveInput)).into()
}
