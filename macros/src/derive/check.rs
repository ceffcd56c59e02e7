//! The rules about a type as a whole. rustc judges the fields' types.

use std::collections::HashSet;

use syn::{Data, LitStr};

use super::model::{FieldAccess, Model, Sync};
use crate::errors::Errors;

pub(super) fn all(model: &mut Model<'_>, errors: &mut Errors) {
    is_not_a_union(model, errors);
    borrows_nothing(model, errors);
    for (_, sync) in model.synced() {
        is_seen_by_whoever_needs_it(sync, errors);
    }
    names_are_distinct("this type", model.names.all(), errors);
    let field_names = model.synced().flat_map(|(_, sync)| sync.names.all());
    names_are_distinct("a synced field", field_names, errors);
}

fn is_not_a_union(model: &mut Model<'_>, errors: &mut Errors) {
    if let Data::Union(data) = &model.input.data {
        errors.at(data.union_token, "a union cannot be synced: use an enum");
        model.supported = false;
    }
}

fn borrows_nothing(model: &mut Model<'_>, errors: &mut Errors) {
    if let Some(parameter) = model.input.generics.lifetimes().next() {
        let message = "a `Migratable` type cannot borrow: own the data, \
                       or point to other state with `Ref<T>`";
        errors.at(&parameter.lifetime, message);
        model.supported = false;
    }
}

fn is_seen_by_whoever_needs_it(sync: &Sync, errors: &mut Errors) {
    match (sync.access, &sync.predicted, &sync.smooth) {
        (FieldAccess::Owner, Some(key), _) => errors.at(
            key,
            "a field cannot be both `owner` and `predicted`: keep one\n\
            `owner`: its owner writes it, and the host takes their word\n\
            `predicted`: an `#[input]` step writes it, and the host has the last word",
        ),
        (FieldAccess::Hidden, Some(key), _) => errors.at(
            key,
            "an owner cannot predict a `hidden` field: make it `private`, which they see",
        ),
        (FieldAccess::Hidden, _, Some(smooth)) => errors.at(
            &smooth.key,
            "no player draws a `hidden` field: remove `smooth`",
        ),
        _ => {}
    }
}

fn names_are_distinct<'a>(of: &str, names: impl Iterator<Item = &'a LitStr>, errors: &mut Errors) {
    let mut seen = HashSet::new();
    for literal in names {
        let name = literal.value();
        if name.is_empty() || name.contains(char::is_control) {
            let message = "a name needs some text, and no control codes";
            errors.at(literal, message);
        } else if let Some(name) = seen.replace(name) {
            let message = format!("`{name}` already names {of}: change a `rename` or an `alias`");
            errors.at(literal, message);
        }
    }
}
