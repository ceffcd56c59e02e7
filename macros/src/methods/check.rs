//! The rules about signatures. rustc judges the types in them.

use syn::{
    ReturnType, Signature, Type,
    visit::{self, Visit},
};

use super::parse::{parameters, travelling};
use crate::errors::Errors;

/// The longest tuple that serde knows.
const MAX_ARGUMENTS: usize = 16;

pub(super) fn rpc(signature: &Signature, errors: &mut Errors) {
    is_a_plain_function("an RPC", signature, errors);
    if let Some(keyword) = signature.asyncness {
        let message = "an RPC runs at once, so it cannot be `async`: \
                       set synced state here, and wait for it in a `#[host_task]`";
        errors.at(keyword, message);
    }
    starts_with_self_and_context(signature, errors);
    for parameter in travelling(signature) {
        is_owned(&parameter.ty, errors);
        if let Some(cfg) = parameter.attrs.iter().find(|it| it.path().is_ident("cfg")) {
            let message = "every build must agree on an RPC's arguments: remove this `#[cfg]`";
            errors.at(cfg, message);
        }
    }
    if let Some(extra) = travelling(signature).nth(MAX_ARGUMENTS) {
        let message = format!("an RPC has at most {MAX_ARGUMENTS} arguments: put some in a struct");
        errors.at(extra, message);
    }
}

pub(super) fn host_task(signature: &Signature, errors: &mut Errors) {
    is_a_plain_function("a host task", signature, errors);
    let name = &signature.ident;
    let usage = format!("write `async fn {name}(task: HostTask<Self>)`");
    if signature.asyncness.is_none() {
        errors.at(
            signature.fn_token,
            format!("a host task is `async`: {usage}"),
        );
    }
    if let Some(receiver) = signature.receiver() {
        let message = format!(
            "a host task cannot hold `self` while it waits: {usage}, \
             and reach the value with `task.with(|this, cx| ..).await`"
        );
        errors.at(receiver, message);
    } else if let Some(extra) = parameters(signature).nth(1) {
        let message = format!(
            "a host task takes no arguments, since the next host could not repeat them: \
             {usage}, and keep them in synced fields"
        );
        errors.at(extra, message);
    } else if parameters(signature).next().is_none() {
        errors.at(name, format!("a host task needs its handle: {usage}"));
    }
    if let Some(ty) = result(signature) {
        let message =
            "nobody would get a host task's result: return nothing, and deal with it here";
        errors.at(ty, message);
    }
}

pub(super) fn step(signature: &Signature, errors: &mut Errors) {
    is_a_plain_function("a step", signature, errors);
    let name = &signature.ident;
    let usage =
        format!("write `fn {name}(&mut self, cx: &mut Context, keys: &Keys, dt: Duration)`");
    if let Some(keyword) = signature.asyncness {
        errors.at(
            keyword,
            "a step runs at once, so it cannot be `async`: count steps in a predicted field",
        );
    }
    let taken = Vec::from_iter(parameters(signature));
    match (signature.receiver(), &taken[..]) {
        (None, _) => errors.at(name, format!("a step moves a value: {usage}")),
        (Some(receiver), _) if !matches!(*receiver.ty, Type::Reference(_)) => {
            errors.at(receiver, format!("a step borrows its value: {usage}"))
        }
        (_, [context, ..]) if !(is_context(&context.ty) && is_reference(&context.ty)) => errors.at(
            context,
            format!("a step takes the context after `self`: {usage}"),
        ),
        (_, [_, input, _]) if !matches!(&*input.ty, Type::Reference(it) if it.mutability.is_none()) =>
        {
            errors.at(
                &input.ty,
                format!("a step only looks at its input: {usage}"),
            );
        }
        (_, [_, _, _]) => {}
        (_, [_, _, _, extra, ..]) => {
            errors.at(extra, format!("a step takes nothing more: {usage}"))
        }
        _ => errors.at(
            name,
            format!("a step takes the context, an input and its length: {usage}"),
        ),
    }
    if let Some(ty) = result(signature) {
        errors.at(
            ty,
            "nobody would get a step's result: return nothing, and deal with it here",
        );
    }
}

/// What it returns, unless that is nothing.
fn result(signature: &Signature) -> Option<&Type> {
    match &signature.output {
        ReturnType::Type(_, ty) if !matches!(&**ty, Type::Tuple(unit) if unit.elems.is_empty()) => {
            Some(ty)
        }
        _ => None,
    }
}

fn is_a_plain_function(what: &str, signature: &Signature, errors: &mut Errors) {
    if let Some(keyword) = signature.unsafety {
        errors.at(keyword, format!("{what} cannot be `unsafe`: remove this"));
    }
    let generics = &signature.generics;
    if !generics.params.is_empty() {
        errors.at(generics, format!("{what} cannot be generic: name one type"));
    }
}

fn starts_with_self_and_context(signature: &Signature, errors: &mut Errors) {
    let name = &signature.ident;
    let usage = format!("write `fn {name}(&mut self, cx: &mut Context, ..)`");
    match signature.receiver() {
        Some(receiver) if matches!(*receiver.ty, Type::Reference(_)) => {}
        Some(receiver) => errors.at(receiver, format!("an RPC borrows its value: {usage}")),
        None => return errors.at(name, format!("an RPC is sent to a value: {usage}")),
    }
    let message = format!("an RPC takes the context after `self`: {usage}");
    match parameters(signature).next() {
        Some(first) if is_context(&first.ty) && is_reference(&first.ty) => {}
        Some(first) => errors.at(first, message),
        None => errors.at(name, message),
    }
}

/// Whether the type seems meant for the context. Any `&mut` may be an alias of it.
pub(super) fn is_context(ty: &Type) -> bool {
    match ty {
        Type::Group(inner) => is_context(&inner.elem),
        Type::Reference(it) => it.mutability.is_some() || is_context(&it.elem),
        Type::Path(it) => it
            .path
            .segments
            .last()
            .is_some_and(|it| it.ident == "Context"),
        _ => false,
    }
}

fn is_reference(ty: &Type) -> bool {
    match ty {
        Type::Group(inner) => is_reference(&inner.elem),
        other => matches!(other, Type::Reference(_)),
    }
}

fn is_owned(ty: &Type, errors: &mut Errors) {
    struct Search<'a>(&'a mut Errors);
    impl Visit<'_> for Search<'_> {
        fn visit_type(&mut self, ty: &Type) {
            match ty {
                Type::Reference(_) => self.0.at(
                    ty,
                    "an RPC's arguments travel, so they cannot borrow: \
                     use an owned type such as `String` or `Vec<T>`, or a `Ref<T>`",
                ),
                Type::ImplTrait(_) => self.0.at(ty, "an RPC cannot be generic: name one type"),
                _ => visit::visit_type(self, ty),
            }
        }
    }
    Search(errors).visit_type(ty);
}
