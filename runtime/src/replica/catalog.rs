//! The types of a game, numbered by name so that the order of registration never matters.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    ids::printable,
    schema::{FieldAccess, FieldInfo, TypeInfo},
};

/// A registered type's place among the game's types, sorted by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TypeIndex(u32);

impl TypeIndex {
    pub(crate) fn at(index: usize) -> Self {
        Self(u32::try_from(index).expect("a game has fewer than 2^32 types"))
    }

    /// The place, from zero.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct FieldKey {
    pub(crate) ty: TypeIndex,
    field: usize,
}

impl FieldKey {
    /// The field's place in its type.
    pub(crate) fn index(self) -> usize {
        self.field
    }
}

/// An RPC's place among its type's, sorted by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RpcIndex(pub(crate) usize);

pub(crate) struct RpcInfo {
    pub(crate) name: &'static str,
    pub(crate) aliases: &'static [&'static str],
    /// Their names.
    pub(crate) arguments: &'static [&'static str],
    /// Covers its arguments and where it runs.
    pub(crate) shape: u64,
    pub(crate) is_unreliable: bool,
}

pub(crate) struct Catalog {
    types: Vec<TypeInfo>,
    rpcs: Vec<Vec<RpcInfo>>,
    /// Whether any field has one.
    pub(crate) has_precision: bool,
    manifest: Manifest,
    fingerprint: [u8; 32],
}

impl Catalog {
    /// `types`, and the RPCs of each, are sorted by name. `inputs` are the shapes of those, by name.
    pub(crate) fn new(
        game: &str,
        version: &str,
        types: Vec<(TypeInfo, Vec<RpcInfo>)>,
        inputs: BTreeMap<String, u64>,
    ) -> Self {
        let members = |info: &TypeInfo, rpcs: &[RpcInfo]| {
            let fields = (info.fields.iter())
                .map(|field| (field.name.clone(), (Some(field.access), field.shape)));
            let rpcs = rpcs
                .iter()
                .map(|rpc| (format!("{}()", rpc.name), (None, rpc.shape)));
            fields.chain(rpcs).collect()
        };
        let manifest = Manifest {
            game: game.to_owned(),
            version: version.to_owned(),
            inputs,
            types: (types.iter())
                .map(|(ty, rpcs)| (ty.name.clone(), members(ty, rpcs)))
                .collect(),
        };
        let bytes = postcard::to_stdvec(&manifest).expect("a manifest is plain data");
        let (types, rpcs): (Vec<TypeInfo>, _) = types.into_iter().unzip();
        Self {
            has_precision: types
                .iter()
                .flat_map(|ty| &ty.fields)
                .any(|it| it.is_on_grid),
            types,
            rpcs,
            manifest,
            fingerprint: blake3::hash(&bytes).into(),
        }
    }

    pub(crate) fn types(&self) -> &[TypeInfo] {
        &self.types
    }

    pub(crate) fn type_indices(&self) -> impl Iterator<Item = TypeIndex> + use<> {
        (0..self.types.len()).map(TypeIndex::at)
    }

    pub(crate) fn type_info(&self, ty: TypeIndex) -> &TypeInfo {
        &self.types[ty.index()]
    }

    pub(crate) fn fields(&self, ty: TypeIndex) -> impl Iterator<Item = FieldKey> + use<> {
        (0..self.type_info(ty).fields.len()).map(move |field| FieldKey { ty, field })
    }

    pub(crate) fn all_fields(&self) -> impl Iterator<Item = FieldKey> {
        self.type_indices().flat_map(|ty| self.fields(ty))
    }

    pub(crate) fn field(&self, key: FieldKey) -> &FieldInfo {
        &self.type_info(key.ty).fields[key.field]
    }

    /// For a key that came from a peer.
    pub(crate) fn try_field(&self, key: FieldKey) -> Option<&FieldInfo> {
        self.types.get(key.ty.index())?.fields.get(key.field)
    }

    /// `Type.field`, for messages.
    pub(crate) fn field_path(&self, key: FieldKey) -> String {
        format!("{}.{}", self.type_info(key.ty).name, self.field(key).name)
    }

    pub(crate) fn rpcs(&self, ty: TypeIndex) -> &[RpcInfo] {
        self.rpcs.get(ty.index()).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn is_unreliable(&self, ty: TypeIndex, rpc: RpcIndex) -> bool {
        self.rpcs(ty)
            .get(rpc.0)
            .is_some_and(|rpc| rpc.is_unreliable)
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub(crate) fn fingerprint(&self) -> [u8; 32] {
        self.fingerprint
    }
}

/// Everything that two builds must agree on to play together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) game: String,
    pub(crate) version: String,
    types: BTreeMap<String, BTreeMap<String, (Option<FieldAccess>, u64)>>,
    inputs: BTreeMap<String, u64>,
}

/// The first way in which another build differs from ours.
pub(crate) enum Mismatch {
    Game(String),
    Version(String),
    Schema(String),
}

impl Manifest {
    pub(crate) fn mismatch(&self, theirs: &Self) -> Mismatch {
        if self.game != theirs.game {
            return Mismatch::Game(printable(&theirs.game));
        }
        if self.version != theirs.version {
            return Mismatch::Version(printable(&theirs.version));
        }
        if self.types == theirs.types {
            let explain =
                |name: &str, _: &u64, _: &u64| format!("`{name}` is declared differently");
            return Mismatch::Schema(printable(&first_difference(
                "",
                &self.inputs,
                &theirs.inputs,
                explain,
            )));
        }
        let text = first_difference("", &self.types, &theirs.types, |name, ours, theirs| {
            first_difference(&format!("{name}."), ours, theirs, |path, _, _| {
                format!("`{path}` is declared differently")
            })
        });
        Mismatch::Schema(printable(&text))
    }
}

fn first_difference<V: PartialEq>(
    prefix: &str,
    ours: &BTreeMap<String, V>,
    theirs: &BTreeMap<String, V>,
    explain: impl Fn(&str, &V, &V) -> String,
) -> String {
    let mut names = ours.keys().chain(theirs.keys());
    let Some(name) = names.find(|name| ours.get(*name) != theirs.get(*name)) else {
        return "the builds differ".to_owned();
    };
    let path = format!("{prefix}{name}");
    match (ours.get(name), theirs.get(name)) {
        (Some(ours), Some(theirs)) => explain(&path, ours, theirs),
        (Some(_), None) => format!("`{path}` is only in this build"),
        (None, _) => format!("`{path}` is missing from this build"),
    }
}
