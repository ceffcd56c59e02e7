//! What is known of each registered type, apart from its code.

use std::{
    any::{Any, TypeId},
    collections::BTreeSet,
    sync::Arc,
};

use foldhash::HashMap;

use crate::{
    replica::{Catalog, FieldKey, TypeIndex},
    schema::FieldAccess,
    store::{DenseStore, Storage},
};

pub(crate) struct TypeEntry {
    pub(crate) id: TypeId,
    pub(crate) name: Arc<str>,
    pub(crate) is_system: bool,
    pub(crate) is_player_state: bool,
    pub(crate) has_hooks: bool,
    pub(crate) has_host_tasks: bool,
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
    indices: HashMap<TypeId, TypeIndex>,
}

impl Types {
    /// Takes the entries in the catalog's order.
    pub(crate) fn new(catalog: Catalog, entries: Vec<TypeEntry>) -> Self {
        let is_owned = |&key: &FieldKey| catalog.field(key).access == FieldAccess::Owner;
        let owner_fields = |ty| catalog.fields(ty).filter(is_owned).collect();
        let ids = entries.iter().map(|entry| entry.id);
        Self {
            owner_fields: catalog.type_indices().map(owner_fields).collect(),
            indices: ids.zip(catalog.type_indices()).collect(),
            catalog: Arc::new(catalog),
            entries,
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

pub(crate) fn downcast<T: 'static>(value: &mut dyn Any) -> &mut T {
    value
        .downcast_mut()
        .expect("a type's code is given values of that type")
}
