//! Reads the attributes into a [`Model`], and reports those that are malformed or misplaced.

use proc_macro2::{Ident, Span};
use syn::{
    Attribute, Data, DataEnum, DeriveInput, Expr, Lit, LitStr, Member, Meta, Path, ext::IdentExt,
    parse_quote, spanned::Spanned,
};

use super::model::{Field, FieldAccess, Model, Names, Role, Smoothing, Sync};
use crate::{
    errors::Errors,
    keys::{self, Key},
    paths,
};

const TYPE_KEYS: &[&str] = &["hooks", "rename", "alias", "crate"];
const FIELD_KEYS: &[&str] = &[
    "owner",
    "private",
    "hidden",
    "on_change",
    "with",
    "precision",
    "smooth",
    "predicted",
    "location",
    "rename",
    "alias",
    "refs",
];

pub(super) fn model<'a>(input: &'a DeriveInput, errors: &mut Errors) -> Model<'a> {
    let mut model = Model {
        input,
        krate: paths::default_crate(),
        names: named_after(&input.ident),
        hooks: false,
        fields: Vec::new(),
        supported: true,
    };
    for key in distinct_keys(&input.attrs, "migratable", errors) {
        type_key(&key, &mut model, errors);
    }
    let message = "`#[local]` goes on a field; an object that stays here is spawned as local";
    forbid(&input.attrs, "local", message, errors);
    match &input.data {
        Data::Struct(data) => {
            let message = "`#[sync]` goes on each field that is synced, not on the struct";
            forbid(&input.attrs, "sync", message, errors);
            let fields = data.fields.iter().zip(data.fields.members());
            model.fields = fields
                .map(|(it, member)| field(it, member, errors))
                .collect();
        }
        Data::Enum(data) => model.fields = vec![whole_enum(input, data, errors)],
        Data::Union(_) => {}
    }
    model
}

/// The runtime's path alone. Mistakes in the attribute are for `#[derive(Migratable)]` to report.
pub(super) fn crate_path(input: &DeriveInput) -> Path {
    let ignored = &mut Errors::default();
    let keys = distinct_keys(&input.attrs, "migratable", ignored);
    let key = keys.iter().find(|key| key.ident == "crate");
    key.and_then(|key| key.value("", ignored))
        .unwrap_or_else(paths::default_crate)
}

fn type_key(key: &Key, model: &mut Model<'_>, errors: &mut Errors) {
    match key.name().as_str() {
        "hooks" => {
            key.flag(errors);
            model.hooks = true;
        }
        "rename" | "alias" => name_key(key, &mut model.names, errors),
        "crate" => model.krate = paths::given_crate(key, errors),
        name if FIELD_KEYS.contains(&name) => {
            let message = format!("`{name}` is for a field: write `#[sync({name})]` there");
            errors.at(&key.ident, message);
        }
        // Taking the slip for the flag spares a second error about conflicting impls.
        _ => model.hooks |= key.unknown("migratable", TYPE_KEYS, errors) == Some("hooks"),
    }
}

fn field(field: &syn::Field, member: Member, errors: &mut Errors) -> Field {
    let message = "`#[migratable]` goes on the type; a field takes `#[sync(..)]`";
    forbid(&field.attrs, "migratable", message, errors);
    let is_synced = named(&field.attrs, "sync").next().is_some();
    let local = named(&field.attrs, "local").next();
    match local {
        Some(local) if is_synced => {
            let message = "a field is either `#[sync]` or `#[local]`: remove one";
            errors.at(local, message);
        }
        Some(local) if !matches!(local.meta, Meta::Path(_)) => {
            errors.at(local, "`#[local]` takes no keys: write it alone");
        }
        _ => {}
    }
    let names = match &member {
        Member::Named(ident) => named_after(ident),
        Member::Unnamed(index) => only_name(&index.index.to_string(), field.ty.span()),
    };
    let role = match local {
        _ if is_synced => Role::Synced(sync(&field.attrs, names, errors)),
        Some(_) => Role::Local,
        None => Role::Plain,
    };
    Field {
        member: Some(member),
        ty: field.ty.clone(),
        visibility: field.vis.clone(),
        role,
    }
}

fn whole_enum(input: &DeriveInput, data: &DataEnum, errors: &mut Errors) -> Field {
    let message = "an enum is synced as one value: remove this, or move it to the enum itself";
    for variant in &data.variants {
        let fields = variant.fields.iter().map(|field| &field.attrs);
        for attributes in [&variant.attrs].into_iter().chain(fields) {
            forbid(attributes, "sync", message, errors);
            forbid(attributes, "migratable", message, errors);
            let message =
                "an enum is synced as one value: use `#[serde(skip)]` to leave a part out";
            forbid(attributes, "local", message, errors);
        }
    }
    let ident = &input.ident;
    let (_, arguments, _) = input.generics.split_for_impl();
    let names = only_name("value", ident.span());
    Field {
        member: None,
        ty: parse_quote!(#ident #arguments),
        visibility: input.vis.clone(),
        role: Role::Synced(sync(&input.attrs, names, errors)),
    }
}

fn sync(attributes: &[Attribute], names: Names, errors: &mut Errors) -> Box<Sync> {
    let mut sync = Box::new(Sync {
        names,
        access: FieldAccess::Public,
        on_change: None,
        with: None,
        precision: None,
        refs: false,
        location: false,
        predicted: None,
        smooth: None,
    });
    for key in distinct_keys(attributes, "sync", errors) {
        match key.name().as_str() {
            "owner" => restrict(&key, FieldAccess::Owner, &mut sync, errors),
            "private" => restrict(&key, FieldAccess::Private, &mut sync, errors),
            "hidden" => restrict(&key, FieldAccess::Hidden, &mut sync, errors),
            "on_change" => sync.on_change = key.value("method_name", errors),
            "with" => sync.with = key.value("module_name", errors),
            "precision" => sync.precision = precision(&key, errors),
            "predicted" => {
                key.flag(errors);
                sync.predicted = Some(key.ident);
            }
            "smooth" => sync.smooth = Some(smoothing(&key, errors)),
            "rename" | "alias" => name_key(&key, &mut sync.names, errors),
            "location" => {
                key.flag(errors);
                sync.location = true;
            }
            "refs" => {
                key.flag(errors);
                sync.refs = true;
            }
            name if TYPE_KEYS.contains(&name) => {
                let message = format!("`{name}` is for the type: move it to `#[migratable(..)]`");
                errors.at(&key.ident, message);
            }
            _ => drop(key.unknown("sync", FIELD_KEYS, errors)),
        }
    }
    sync
}

/// After a mistake it still has a function, so that its type is not asked for one as well.
fn smoothing(key: &Key, errors: &mut Errors) -> Smoothing {
    let given = || {
        key.value::<Path>("blend_fn", errors)
            .map_or_else(|| parse_quote!(|_, to, _| to), |path| parse_quote!(#path))
    };
    Smoothing {
        blend: key.has_value().then(given),
        key: key.ident.clone(),
    }
}

/// A constant is checked when the game starts.
fn precision(key: &Key, errors: &mut Errors) -> Option<Expr> {
    let value = key.value("0.01", errors)?;
    let is_above_zero = |digits: &str| digits.parse().is_ok_and(|number: f64| number > 0.0);
    let may_be_right = match &value {
        Expr::Lit(it) => match &it.lit {
            Lit::Float(number) => is_above_zero(number.base10_digits()),
            Lit::Int(number) => is_above_zero(number.base10_digits()),
            _ => false,
        },
        Expr::Unary(_) => false,
        _ => true,
    };
    if !may_be_right {
        errors.at(&value, "a precision is a number above zero, such as `0.01`");
    }
    may_be_right.then_some(value)
}

fn restrict(key: &Key, access: FieldAccess, sync: &mut Sync, errors: &mut Errors) {
    key.flag(errors);
    if let FieldAccess::Public = sync.access {
        sync.access = access;
        return;
    }
    let first = format!("{:?}", sync.access).to_lowercase();
    let message = format!(
        "a field cannot be both `{first}` and `{}`: keep one\n\
         `owner`: its owner may write it, and everyone sees it\n\
         `private`: only its owner and the host see it\n\
         `hidden`: only the host sees it",
        key.ident
    );
    errors.at(&key.ident, message);
}

fn name_key(key: &Key, names: &mut Names, errors: &mut Errors) {
    match key.value("\"name\"", errors) {
        Some(name) if key.ident == "rename" => names.name = name,
        alias => names.aliases.extend(alias),
    }
}

fn named_after(ident: &Ident) -> Names {
    only_name(&ident.unraw().to_string(), ident.span())
}

fn only_name(name: &str, span: Span) -> Names {
    Names {
        name: LitStr::new(name, span),
        aliases: Vec::new(),
    }
}

fn named<'a>(attributes: &'a [Attribute], name: &str) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(move |it| it.path().is_ident(name))
}

fn forbid(attributes: &[Attribute], name: &str, message: &str, errors: &mut Errors) {
    for attribute in named(attributes, name) {
        errors.at(attribute, message);
    }
}

/// The keys of every attribute of this name.
fn distinct_keys(attributes: &[Attribute], name: &str, errors: &mut Errors) -> Vec<Key> {
    let all = named(attributes, name).flat_map(|it| keys::of_attribute(it, errors));
    keys::distinct(all.collect(), errors)
}
