//! What is known of each registered type, apart from its code.

use std::{
    any::{Any, TypeId},
    collections::BTreeSet,
    sync::Arc,
};

use foldhash::HashMap;

use crate::{
    input::InputKind,
    replica::{Catalog, FieldKey, TypeIndex},
    schema::FieldAccess,
    smoothing::{History, SmoothField},
    store::{DenseStore, Storage},
};

pub(crate) struct TypeEntry {
    pub(crate) id: TypeId,
    pub(crate) name: Arc<str>,
    pub(crate) is_system: bool,
    pub(crate) is_player_state: bool,
    pub(crate) has_hooks: bool,
    pub(crate) has_host_tasks: bool,
    /// Whether an object that has one, and an owner, is moved by that player's steps.
    pub(crate) is_stepped: bool,
    pub(crate) smooth_fields: Option<fn() -> Vec<SmoothField>>,
    /// The places of the fields that have an `on_change`.
    pub(crate) watched: BTreeSet<usize>,
    pub(crate) new_storage: fn() -> Box<dyn Storage>,
    pub(crate) new_default: fn() -> Box<dyn Any + Send + Sync>,
}

pub(crate) struct Types {
    catalog: Arc<Catalog>,
    entries: Vec<TypeEntry>,
    /// By type.
    owner_fields: Vec<Vec<FieldKey>>,
    predicted_fields: Vec<Vec<FieldKey>>,
    stepped: Vec<TypeIndex>,
    inputs: Vec<InputKind>,
    /// Those that are both `smooth` and `owner`.
    smooth_owner_fields: Vec<FieldKey>,
    indices: HashMap<TypeId, TypeIndex>,
}

impl Types {
    /// Takes the entries in the catalog's order.
    pub(crate) fn new(catalog: Catalog, entries: Vec<TypeEntry>, inputs: Vec<InputKind>) -> Self {
        // With no input there are no steps, and nothing to predict.
        let is_predicted = |&key: &FieldKey| catalog.field(key).is_predicted && !inputs.is_empty();
        let predicted_fields = |ty| catalog.fields(ty).filter(is_predicted).collect();
        let is_stepped = |ty: &TypeIndex| entries[ty.index()].is_stepped && !inputs.is_empty();
        let is_owned = |&key: &FieldKey| catalog.field(key).access == FieldAccess::Owner;
        let owner_fields = |ty| catalog.fields(ty).filter(is_owned).collect();
        let ids = entries.iter().map(|entry| entry.id);
        Self {
            owner_fields: catalog.type_indices().map(owner_fields).collect(),
            predicted_fields: catalog.type_indices().map(predicted_fields).collect(),
            stepped: catalog.type_indices().filter(is_stepped).collect(),
            smooth_owner_fields: smooth_fields(&catalog, &entries)
                .map(|(key, _)| key)
                .filter(is_owned)
                .collect(),
            indices: ids.zip(catalog.type_indices()).collect(),
            catalog: Arc::new(catalog),
            entries,
            inputs,
        }
    }

    pub(crate) fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub(crate) fn new_store(&self) -> DenseStore {
        DenseStore::new(self.entries.iter().map(|entry| (entry.new_storage)()))
    }

    pub(crate) fn indices(&self) -> impl Iterator<Item = TypeIndex> + use<> {
        self.catalog.type_indices()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (TypeIndex, &TypeEntry)> {
        self.indices().zip(&self.entries)
    }

    #[inline]
    pub(crate) fn get(&self, ty: TypeIndex) -> &TypeEntry {
        &self.entries[ty.index()]
    }

    pub(crate) fn owner_fields(&self, ty: TypeIndex) -> &[FieldKey] {
        &self.owner_fields[ty.index()]
    }

    pub(crate) fn predicted_fields(&self, ty: TypeIndex) -> &[FieldKey] {
        &self.predicted_fields[ty.index()]
    }

    pub(crate) fn stepped(&self) -> &[TypeIndex] {
        &self.stepped
    }

    pub(crate) fn inputs(&self) -> &[InputKind] {
        &self.inputs
    }

    pub(crate) fn find_input(&self, id: TypeId) -> Option<usize> {
        self.inputs.iter().position(|kind| kind.id == id)
    }

    pub(crate) fn smooth_owner_fields(&self) -> &[FieldKey] {
        &self.smooth_owner_fields
    }

    pub(crate) fn new_history(&self) -> History {
        let mut history = History::default();
        smooth_fields(&self.catalog, &self.entries)
            .for_each(|(key, field)| history.add(key, field));
        history
    }

    pub(crate) fn is_watched(&self, key: FieldKey) -> bool {
        self.get(key.ty).watched.contains(&key.index())
    }

    pub(crate) fn find(&self, id: TypeId) -> Option<TypeIndex> {
        self.indices.get(&id).copied()
    }

    #[track_caller]
    pub(crate) fn index_of<T: 'static>(&self) -> TypeIndex {
        let Some(ty) = self.find(TypeId::of::<T>()) else {
            let name = std::any::type_name::<T>();
            panic!("`{name}` is not registered: add `.component::<{name}>()` to the `Game`")
        };
        ty
    }
}

fn smooth_fields(
    catalog: &Catalog,
    entries: &[TypeEntry],
) -> impl Iterator<Item = (FieldKey, SmoothField)> {
    catalog
        .type_indices()
        .zip(entries)
        .flat_map(move |(ty, entry)| {
            entry
                .smooth_fields
                .into_iter()
                .flat_map(|list| list())
                .map(move |field| {
                    let key = catalog
                        .fields(ty)
                        .find(|&key| catalog.field(key).name == field.name);
                    (key.expect("a smooth field is synced"), field)
                })
        })
}

pub(crate) fn downcast<T: 'static>(value: &mut dyn Any) -> &mut T {
    value
        .downcast_mut()
        .expect("a type's code is given values of that type")
}
