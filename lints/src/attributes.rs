//! Reads our attributes, by their names alone: the crate may go by another.

use quote::ToTokens;
use syn::{Attribute, Meta, parse_quote};

use crate::syntax::idents;

/// The variable in which `cargo torchpass` tells the macros the name of its [`Pass`].
pub const PASS_VARIABLE: &str = "TORCHPASS_PASS";

/// `cargo torchpass` has the compiler check a crate twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    /// As it was written, for the compiler's own messages. The macros add no probes.
    Plain,
    /// A copy with probes, for ours. The macros add theirs to what the command could not see.
    Shadow,
}

impl Pass {
    /// The value of [`PASS_VARIABLE`].
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Shadow => "shadow",
        }
    }

    /// The pass that this compiler is part of, or `None` in an ordinary build.
    pub fn current() -> Option<Self> {
        let name = std::env::var(PASS_VARIABLE).ok()?;
        [Self::Plain, Self::Shadow]
            .into_iter()
            .find(|pass| pass.name() == name)
    }
}

/// Whether this is our attribute macro `name`.
pub fn is_ours(attribute: &Attribute, name: &str) -> bool {
    let last = attribute.path().segments.last();
    last.is_some_and(|last| last.ident == name)
}

/// Whether this makes a method an RPC, a host task or a step.
pub fn is_declaration(attribute: &Attribute) -> bool {
    ["rpc", "host_task", "input"]
        .iter()
        .any(|name| is_ours(attribute, name))
}

pub(crate) fn find<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|it| is_ours(it, name))
}

/// Whether the attribute `name` is there, with `key` in its parentheses.
pub(crate) fn has_key(attributes: &[Attribute], name: &str, key: &str) -> bool {
    let mut named = attributes.iter().filter(|it| is_ours(it, name));
    named.any(|it| match &it.meta {
        Meta::List(list) => idents(list.tokens.clone()).iter().any(|word| word == key),
        _ => false,
    })
}

/// Whether a macro will check this item when the compiler gets to it.
pub(crate) fn runs_lints(attributes: &[Attribute]) -> bool {
    // `#[methods]` removes a `#[check]` from what it declares.
    find(attributes, "check")
        .or(find(attributes, "methods"))
        .is_some()
        && !attributes.iter().any(is_declaration)
}

/// Whether the item is built only for tests.
pub(crate) fn is_for_tests(attributes: &[Attribute]) -> bool {
    let has = |key| has_key(attributes, "cfg", key);
    find(attributes, "test").is_some() || (has("test") && !has("not") && !has("any"))
}

/// Whether a macro that we do not know is given this function, and so may call it.
pub(crate) fn is_exported(attributes: &[Attribute]) -> bool {
    const INERT: &[&str] = &[
        "allow",
        "cfg",
        "cfg_attr",
        "check",
        "cold",
        "deny",
        "deprecated",
        "doc",
        "expect",
        "inline",
        "instrument",
        "must_use",
        "skip",
        "torchpass",
        "track_caller",
        "warn",
    ];
    attributes
        .iter()
        .any(|it| !INERT.iter().any(|name| is_ours(it, name)))
}

/// Tells the macros that `cargo torchpass` has dealt with a function. It goes inside the body.
pub(crate) fn probed() -> Attribute {
    parse_quote!(#![doc = "probed by cargo-torchpass"])
}

pub(crate) fn is_probed(attributes: &[Attribute]) -> bool {
    let text = |attribute: &Attribute| attribute.meta.to_token_stream().to_string();
    let mut inner = attributes
        .iter()
        .filter(|it| matches!(it.style, syn::AttrStyle::Inner(_)));
    inner.any(|it| text(it) == text(&probed()))
}
