//! The derives, attributes and lints of torchpass. Use them through the `torchpass` crate.

mod derive;
mod errors;
mod grouping;
mod keys;
mod lint;
mod manifest;
mod methods;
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
/// | `#[sync(precision = 0.01)]` | Sends its floats as whole multiples of that, in far fewer bits. |
/// | `#[sync(smooth)]` | It is drawn between ticks, through `cx.seen`. Its type must implement `Blend`. |
/// | `#[sync(smooth = f)]` | The same, through `fn f(from: F, to: F, t: f32) -> F`. |
/// | `#[sync(predicted)]` | Its owner's `#[input]` steps write it ahead of the host. |
/// | `#[sync(on_change = f)]` | Calls the method `fn f(&mut self, cx: &mut Context, old: F)` after a change. |
/// | `#[sync(with = module)]` | It travels as a `W`, through `module::to_wire(&F) -> W` and `module::from_wire(W) -> F`. |
/// | `#[sync(rename = "name")]` | Its name on the wire and in saved games. |
/// | `#[sync(alias = "name")]` | An earlier name that saved games may use. There can be several. |
/// | `#[sync(refs)]` | Its type must implement `RewriteRefs`. Makes a generic parameter use it, in place of serde. |
/// | `#[local]` | It is not synced, on purpose. |
///
/// | On the type | Meaning |
/// |---|---|
/// | `#[migratable(hooks)]` | You implement `MigratableHooks` yourself, under `#[torchpass::check]`. |
/// | `#[migratable(rename = "Name")]` | Its name on the wire and in saved games. |
/// | `#[migratable(alias = "Name")]` | An earlier name that saved games may use. |
/// | `#[migratable(crate = path)]` | Where torchpass is, if it is not a direct dependency. |
///
/// An enum is one value, and takes `#[sync(..)]` on the type.
///
/// A session learns each field's shape by deserializing made-up values as it starts. A hand-written
/// `Deserialize` may refuse them, but must not panic, just as with bytes from another player.
#[proc_macro_derive(Migratable, attributes(migratable, sync, local, torchpass))]
pub fn derive_migratable(input: TokenStream) -> TokenStream {
    derive::migratable(&parse_macro_input!(input as DeriveInput)).into()
}

/// Makes a type the input that a player gives in each frame, for `#[input]` methods to take.
///
/// It must also be `Serialize + Deserialize + Clone + PartialEq + Default`, and its default must mean doing
/// nothing. A field marked `#[latch]` is for a tap: a value other than the default waits for the next step,
/// and acts in that one alone. `#[migratable(crate = path)]` says where torchpass is, if it is not a direct
/// dependency.
#[proc_macro_derive(Input, attributes(latch, migratable))]
pub fn derive_input(input: TokenStream) -> TokenStream {
    derive::input(&parse_macro_input!(input as DeriveInput)).into()
}

/// Makes a `Handle` known to torchpass, or gives it a direct way to the handles in a struct or an enum.
///
/// It rewrites every field whose type implements `RewriteRefs`, and leaves the others to serde. On a
/// type that implements `Handle`, it rewrites the value itself. `#[migratable(crate = path)]` says
/// where torchpass is, if it is not a direct dependency.
#[proc_macro_derive(RewriteRefs, attributes(migratable))]
pub fn derive_rewrite_refs(input: TokenStream) -> TokenStream {
    derive::rewrite_refs(&parse_macro_input!(input as DeriveInput)).into()
}

/// Declares a type's RPCs, host tasks and steps, and runs the lints on the block.
///
/// A type has one block with those, and any number without.
///
/// | On a method | Meaning |
/// |---|---|
/// | `#[rpc(host)]` | It runs on the host. |
/// | `#[rpc(owner)]` | It runs on the machine of the object's owner. |
/// | `#[rpc(all)]` | It runs on every machine. |
/// | `#[rpc(.., anyone)]` | Any player may send it to an object that another owns. |
/// | `#[rpc(.., unreliable)]` | For effects: it runs promptly or not at all. |
/// | `#[rpc(.., permission = "name")]` | Its sender needs this permission. |
/// | `#[host_task]` | It runs on whoever hosts, and starts again from the top on the next host. |
/// | `#[input]` | A step: it runs once for each input of the object's owner, on their machine and on the host. |
///
/// An RPC is written `fn claim(&mut self, cx: &mut Context, prize: u32)`, and may return a
/// `Result<(), E>` whose error is shown to the sender. It becomes `fn claim(prize: u32) -> Call<Self>`,
/// which makes the message for `cx.send`. A task is written `async fn run(task: HostTask<Self>)`.
/// A step is written `fn walk(&mut self, cx: &mut Context, keys: &Keys, dt: Duration)`.
///
/// If the type's `impl Migratable` is written by hand, put this attribute on that block too.
/// `#[torchpass::methods(crate = path)]` says where torchpass is, if it is not a direct dependency.
#[proc_macro_attribute]
pub fn methods(keys: TokenStream, item: TokenStream) -> TokenStream {
    methods::methods(keys.into(), item.into()).into()
}

/// Marks an RPC, inside a [`#[methods]`](macro@methods) block.
#[proc_macro_attribute]
pub fn rpc(_: TokenStream, item: TokenStream) -> TokenStream {
    methods::stray("rpc", item.into()).into()
}

/// Marks a host task, inside a [`#[methods]`](macro@methods) block.
#[proc_macro_attribute]
pub fn host_task(_: TokenStream, item: TokenStream) -> TokenStream {
    methods::stray("host_task", item.into()).into()
}

/// Marks a step, inside a [`#[methods]`](macro@methods) block.
#[proc_macro_attribute]
pub fn input(_: TokenStream, item: TokenStream) -> TokenStream {
    methods::stray("input", item.into()).into()
}

/// Warns of what a function, an `impl` or an inline module would lose when the host changes.
///
/// The manual's page on lints has each of them, from TP001 to TP014, and `cargo torchpass explain` prints it.
/// That command's `check` needs no attribute.
///
/// Host-only code is code under `is_host()` or `!is_proxy(..)`, an `#[rpc(host)]` or a `#[host_task]`, a hook
/// that runs only on the host, a private helper that only such code calls, and all of an item marked
/// `#[torchpass::check(host)]`.
///
/// `#[torchpass(allow(TP001))]` allows a lint on a statement, a field or an item. The line
/// `metadata.torchpass.lints = false` under `[package]` in a crate's `Cargo.toml` turns them all off.
/// `#[torchpass::check(crate = path)]` says where torchpass is, if it is not a direct dependency.
#[proc_macro_attribute]
pub fn check(keys: TokenStream, item: TokenStream) -> TokenStream {
    lint::check(keys.into(), item.into()).into()
}
