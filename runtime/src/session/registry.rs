//! The code that goes with each registered type, with the type erased.

use std::{
    any::{Any, TypeId, type_name},
    sync::Arc,
};

use foldhash::HashMap;

use super::{
    Context, Game, Methods, MigratableHooks, StartError,
    hooks::Hook,
    methods::{Declared, OnChange, Rpc, StartTask},
};
use crate::{
    engine::{DenseStore, Storage, new_storage},
    ids::{ObjectId, Ref},
    replica::{Catalog, FieldKey, Invocation, RpcInfo, TypeIndex},
    schema::{FieldAccess, Migratable, TypeInfo},
};

pub(super) type Borrower<'f> = &'f mut dyn FnMut(&mut dyn Any, &mut Context<'_>);

/// One type, before it has its place among the others.
pub(super) struct Registered {
    info: TypeInfo,
    code: TypeCode,
}

pub(super) struct TypeCode {
    id: TypeId,
    pub(super) name: Arc<str>,
    pub(super) is_system: bool,
    pub(super) is_player_state: bool,
    pub(super) has_hooks: bool,
    pub(super) owner_fields: Vec<FieldKey>,
    declared: Declared,
    new_storage: fn() -> Box<dyn Storage>,
    pub(super) new_default: fn() -> Box<dyn Any + Send>,
    /// Lends the component, and says whether it was there.
    pub(super) lend: fn(&mut Context<'_>, ObjectId, Borrower<'_>) -> bool,
    pub(super) run_hook: fn(&mut dyn Any, &mut Context<'_>, &Hook<'_>),
}

impl Registered {
    pub(super) fn of<T: Migratable + MigratableHooks>() -> Self {
        let info = TypeInfo::of::<T>();
        let code = TypeCode {
            id: TypeId::of::<T>(),
            name: info.name.as_str().into(),
            is_system: false,
            is_player_state: false,
            has_hooks: T::__HAS_HOOKS,
            owner_fields: Vec::new(),
            declared: Methods::<T>::collect(&info),
            new_storage: new_storage::<T>,
            new_default: || Box::<T>::default(),
            lend: |cx, object, borrower| {
                cx.with(Ref::<T>::new(object), |value, cx| borrower(value, cx))
                    .is_some()
            },
            run_hook: |value, cx, hook| hook.run(downcast::<T>(value), cx),
        };
        Self { info, code }
    }
}

pub(super) fn downcast<T: 'static>(value: &mut dyn Any) -> &mut T {
    value
        .downcast_mut()
        .expect("a type's code is given values of that type")
}

impl TypeCode {
    pub(super) fn rpcs(&self) -> &[Rpc] {
        &self.declared.rpcs
    }

    pub(super) fn host_tasks(&self) -> &[StartTask] {
        &self.declared.host_tasks
    }
}

pub(super) struct Registry {
    pub(super) catalog: Arc<Catalog>,
    types: Vec<TypeCode>,
    indices: HashMap<TypeId, TypeIndex>,
}

impl Registry {
    pub(super) fn new(game: &Game) -> Result<Self, StartError> {
        let built = game.types.iter().map(|registration| {
            let mut built = (registration.build)();
            built.code.is_system = registration.is_system;
            built.code.is_player_state = registration.is_player_state;
            for field in &mut built.info.fields {
                if registration.is_owner_written && field.access == FieldAccess::Public {
                    field.access = FieldAccess::Owner;
                }
            }
            built
        });
        let mut built: Vec<Registered> = built.collect();
        built.sort_by(|a, b| a.info.name.cmp(&b.info.name));
        if let Some([twin, _]) = built
            .array_windows()
            .find(|[a, b]| a.info.name == b.info.name)
        {
            return Err(StartError::DuplicateName {
                name: twin.info.name.clone(),
            });
        }

        let (described, mut types): (Vec<_>, Vec<TypeCode>) = (built.into_iter())
            .map(|Registered { info, code }| {
                let describe = |rpc: &Rpc| RpcInfo {
                    name: rpc.spec.name,
                    shape: rpc.shape,
                };
                ((info, code.rpcs().iter().map(describe).collect()), code)
            })
            .unzip();
        let catalog = Arc::new(Catalog::new(&game.name, &game.version, described));
        for key in catalog.all_fields() {
            if catalog.field(key).access == FieldAccess::Owner {
                types[key.ty.index()].owner_fields.push(key);
            }
        }
        let indices = types
            .iter()
            .map(|code| code.id)
            .zip(catalog.type_indices())
            .collect();
        Ok(Self {
            catalog,
            types,
            indices,
        })
    }

    pub(super) fn new_store(&self) -> DenseStore {
        DenseStore::new(self.types.iter().map(|code| (code.new_storage)()))
    }

    pub(super) fn types(&self) -> impl Iterator<Item = (TypeIndex, &TypeCode)> {
        self.catalog.type_indices().zip(&self.types)
    }

    pub(super) fn code(&self, ty: TypeIndex) -> &TypeCode {
        &self.types[ty.index()]
    }

    pub(super) fn find(&self, id: TypeId) -> Option<TypeIndex> {
        self.indices.get(&id).copied()
    }

    #[track_caller]
    pub(super) fn index_of<T: 'static>(&self) -> TypeIndex {
        let Some(ty) = self.find(TypeId::of::<T>()) else {
            let name = type_name::<T>();
            panic!("`{name}` is not registered: add `.component::<{name}>()` to the `Game`")
        };
        ty
    }

    pub(super) fn on_change(&self, key: FieldKey) -> Option<&OnChange> {
        self.code(key.ty).declared.on_change.get(&key.index())
    }

    /// For a call that may have come from a peer.
    pub(super) fn rpc(&self, call: &Invocation) -> Option<&Rpc> {
        self.types.get(call.ty.index())?.rpcs().get(call.rpc.0)
    }
}
