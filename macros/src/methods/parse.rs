//! Reads `#[rpc]`, `#[host_task]` and `#[input]`.

use std::collections::HashSet;

use quote::format_ident;
use syn::{
    Attribute, FnArg, ImplItem, ItemImpl, LitStr, Meta, Pat, PatType, Signature, ext::IdentExt,
};
use torchpass_lints::{is_declaration, is_ours};

use super::{
    check,
    model::{Argument, Declared, Rpc, Target},
};
use crate::{
    errors::Errors,
    keys::{self, Key},
};

const KEYS: &[&str] = &[
    "host",
    "owner",
    "all",
    "anyone",
    "from_host",
    "permission",
    "unreliable",
    "alias",
];

/// Removes our attributes from the block's items, and says what each item is.
pub(super) fn take_declarations(block: &mut ItemImpl, errors: &mut Errors) -> Vec<Declared> {
    let in_trait_impl = block.trait_.is_some();
    let mut names = HashSet::new();
    let declare = |item: &mut ImplItem| {
        let (attributes, signature) = match item {
            ImplItem::Fn(method) => (&mut method.attrs, Some(&method.sig)),
            ImplItem::Const(constant) => (&mut constant.attrs, None),
            ImplItem::Type(alias) => (&mut alias.attrs, None),
            ImplItem::Macro(call) => (&mut call.attrs, None),
            _ => return Declared::Ordinary,
        };
        let ours: Vec<_> = attributes.extract_if(.., |it| is_declaration(it)).collect();
        let Some((attribute, extra)) = ours.split_first() else {
            return Declared::Ordinary;
        };
        // On its own, `#[check]` would not know where this method runs.
        attributes.retain(|it| !is_ours(it, "check"));
        for extra in extra {
            errors.at(
                extra,
                "a method is one RPC, one host task or one step: remove this attribute",
            );
        }
        let always_built = !attributes.iter().any(|it| it.path().is_ident("cfg"));
        match signature {
            Some(Signature { ident, .. }) if always_built && !names.insert(ident.clone()) => {
                errors.at(
                    ident,
                    format!("this block has a `{ident}` already: rename one"),
                );
                return Declared::Duplicate;
            }
            None => errors.at(attribute, "this attribute goes on a method"),
            Some(_) if in_trait_impl => errors.at(
                attribute,
                "RPCs, host tasks and steps cannot be in a trait's impl: \
                 move this method to a plain `impl` block with `#[torchpass::methods]`",
            ),
            Some(signature) if is_ours(attribute, "rpc") => {
                return rpc(attribute, signature, errors);
            }
            Some(signature) if is_ours(attribute, "input") => {
                return step(attribute, signature, errors);
            }
            Some(signature) => return host_task(attribute, signature, errors),
        }
        Declared::Broken
    };
    block.items.iter_mut().map(declare).collect()
}

fn host_task(attribute: &Attribute, signature: &Signature, errors: &mut Errors) -> Declared {
    let before = errors.count();
    if !matches!(attribute.meta, Meta::Path(_)) {
        errors.at(attribute, "`#[host_task]` takes no keys: write it alone");
    }
    check::host_task(signature, errors);
    if errors.count() == before {
        Declared::HostTask
    } else {
        Declared::Broken
    }
}

fn step(attribute: &Attribute, signature: &Signature, errors: &mut Errors) -> Declared {
    let before = errors.count();
    if !matches!(attribute.meta, Meta::Path(_)) {
        errors.at(attribute, "`#[input]` takes no keys: write it alone");
    }
    check::step(signature, errors);
    if errors.count() == before {
        Declared::Step
    } else if signature.asyncness.is_some() {
        Declared::AsyncStep
    } else {
        Declared::Broken
    }
}

fn rpc(attribute: &Attribute, signature: &Signature, errors: &mut Errors) -> Declared {
    let before = errors.count();
    let (mut target, mut callers, mut permission, mut aliases) = (None, None, None, Vec::new());
    let mut unreliable = false;
    for key in keys::distinct(keys::of_attribute(attribute, errors), errors) {
        match key.name().as_str() {
            "host" => aim(&key, Target::Host, &mut target, errors),
            "owner" => aim(&key, Target::Owner, &mut target, errors),
            "all" => aim(&key, Target::All, &mut target, errors),
            "anyone" | "from_host" => allow(&key, &mut callers, errors),
            "alias" => aliases.extend(key.value::<LitStr>("\"old_name\"", errors)),
            "permission" => permission = permission_name(&key, errors),
            "unreliable" => {
                key.flag(errors);
                unreliable = true;
            }
            _ => drop(key.unknown("rpc", KEYS, errors)),
        }
    }
    if target.is_none() && errors.count() == before {
        let message = "say where this RPC runs: `#[rpc(host)]`, `#[rpc(owner)]` or `#[rpc(all)]`";
        errors.at(attribute, message);
    }
    check::rpc(signature, errors);

    let arguments = arguments(signature);
    match target {
        Some(target) if errors.count() == before => Declared::Rpc(Rpc {
            target,
            anyone: callers.as_deref() == Some("anyone"),
            from_host: callers.as_deref() == Some("from_host"),
            unreliable,
            aliases,
            permission,
            arguments,
        }),
        _ => Declared::BrokenRpc(arguments),
    }
}

fn aim(key: &Key, wanted: Target, target: &mut Option<Target>, errors: &mut Errors) {
    key.flag(errors);
    if let Some(first) = target.replace(wanted) {
        let first = format!("{first:?}").to_lowercase();
        let message = format!(
            "an RPC cannot be both `{first}` and `{}`: keep one",
            key.ident
        );
        errors.at(&key.ident, message);
    }
}

fn allow(key: &Key, callers: &mut Option<String>, errors: &mut Errors) {
    key.flag(errors);
    if callers.replace(key.name()).is_some() {
        errors.at(
            &key.ident,
            "an RPC cannot be both for `anyone` and `from_host`: keep one",
        );
    }
}

fn permission_name(key: &Key, errors: &mut Errors) -> Option<LitStr> {
    let name: LitStr = key.value("\"name\"", errors)?;
    if name.value().is_empty() {
        errors.at(&name, "a permission needs a name");
    }
    Some(name)
}

/// The parameters other than `self`.
pub(super) fn parameters(signature: &Signature) -> impl Iterator<Item = &PatType> {
    signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(parameter) => Some(parameter),
        FnArg::Receiver(_) => None,
    })
}

/// The parameters of an RPC that travel: all but `self` and the context.
pub(super) fn travelling(signature: &Signature) -> impl Iterator<Item = &PatType> {
    let context = parameters(signature).position(|it| check::is_context(&it.ty));
    let numbered = parameters(signature).enumerate();
    numbered.filter_map(move |(index, it)| (Some(index) != context).then_some(it))
}

pub(super) fn arguments(signature: &Signature) -> Vec<Argument> {
    let argument = |(index, parameter): (usize, &PatType)| Argument {
        name: match &*parameter.pat {
            // A sender uses even those arguments that the body ignores.
            Pat::Ident(it) if !it.ident.to_string().starts_with('_') => it.ident.clone(),
            _ => format_ident!("argument_{}", index + 1),
        },
        saved_name: match &*parameter.pat {
            Pat::Ident(it) => it
                .ident
                .unraw()
                .to_string()
                .trim_start_matches('_')
                .to_owned(),
            _ => format!("argument_{}", index + 1),
        },
        ty: (*parameter.ty).clone(),
    };
    travelling(signature).enumerate().map(argument).collect()
}
