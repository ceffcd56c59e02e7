//! What `#[derive(Migratable)]` has been asked for.

use syn::{DeriveInput, Expr, Ident, LitStr, Member, Path, Type, Visibility};

pub(crate) struct Model<'a> {
    pub(crate) input: &'a DeriveInput,
    /// The path of the runtime crate.
    pub(crate) krate: Path,
    pub(crate) names: Names,
    /// Whether the user implements `MigratableHooks`.
    pub(crate) hooks: bool,
    /// Every field of a struct, synced or not. An enum has one: itself.
    pub(crate) fields: Vec<Field>,
    /// False for a type that can never be synced, which has been reported.
    pub(crate) supported: bool,
}

impl Model<'_> {
    pub(crate) fn synced(&self) -> impl Iterator<Item = (&Field, &Sync)> {
        self.fields.iter().filter_map(|field| match &field.role {
            Role::Synced(sync) => Some((field, &**sync)),
            Role::Plain | Role::Local => None,
        })
    }
}

/// The stable name of a type or a field, and its earlier ones.
pub(crate) struct Names {
    pub(crate) name: LitStr,
    pub(crate) aliases: Vec<LitStr>,
}

impl Names {
    pub(crate) fn all(&self) -> impl Iterator<Item = &LitStr> {
        [&self.name].into_iter().chain(&self.aliases)
    }
}

pub(crate) struct Field {
    /// `None` for an enum's whole value.
    pub(crate) member: Option<Member>,
    pub(crate) ty: Type,
    pub(crate) visibility: Visibility,
    pub(crate) role: Role,
}

pub(crate) enum Role {
    /// No attribute.
    Plain,
    /// `#[local]`.
    Local,
    /// `#[sync]`.
    Synced(Box<Sync>),
}

pub(crate) struct Sync {
    pub(crate) names: Names,
    pub(crate) access: FieldAccess,
    pub(crate) on_change: Option<Path>,
    pub(crate) with: Option<Path>,
    pub(crate) precision: Option<Expr>,
    pub(crate) refs: bool,
    pub(crate) location: bool,
    /// The key, where it was written.
    pub(crate) predicted: Option<Ident>,
    pub(crate) smooth: Option<Smoothing>,
}

pub(crate) struct Smoothing {
    pub(crate) key: Ident,
    /// `None` leaves it to the field's type.
    pub(crate) blend: Option<Expr>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum FieldAccess {
    Public,
    Owner,
    Private,
    Hidden,
}
