use std::{any::TypeId, fmt};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    dispatch::{Dispatcher, TypeCode},
    hooks::MigratableHooks,
    methods::{Methods, Rpc},
    objects::{TypeEntry, Types},
    start_error::StartError,
};
use crate::{
    input::{Input, InputKind},
    replica::{Catalog, Conversions, RpcInfo},
    schema::{FieldAccess, HiddenHandle, Migratable, Precisions, TypeInfo, is_registered},
    smoothing::{Smooth, SmoothField},
    store::new_storage,
};

/// A game's name, version and synced types. Players whose games differ cannot play together.
///
/// The order of registration does not matter: types go by name.
#[derive(Clone)]
#[must_use]
pub struct Game {
    pub(super) name: String,
    pub(super) version: String,
    types: Vec<Registration>,
    inputs: Vec<InputKind>,
    pub(super) conversions: Conversions,
}

#[derive(Clone)]
struct Registration {
    id: TypeId,
    describe: fn(&Self) -> Described,
    is_system: bool,
    is_player_state: bool,
    is_owner_written: bool,
    is_predicted: bool,
    is_stepped: bool,
    smooth_fields: Option<fn() -> Vec<SmoothField>>,
    precisions: Precisions,
}

/// One type, before it has its place among the others.
struct Described {
    info: TypeInfo,
    rpcs: Vec<RpcInfo>,
    entry: TypeEntry,
    code: TypeCode,
    inputs: Vec<InputKind>,
}

impl Described {
    fn check_precisions(&self, given: &Precisions) -> Result<(), StartError> {
        let fields = &self.info.fields;
        let declared = fields
            .iter()
            .filter_map(|it| Some((&it.name, it.precision?)));
        for (name, precision) in declared.chain(given.iter().map(|(name, &it)| (name, it))) {
            let why = match fields.iter().find(|field| field.name == *name) {
                None => "there is no such synced field",
                Some(_) if !(precision.is_normal() && precision > 0.0) => {
                    "it must be a number above zero"
                }
                Some(field) if !field.is_on_grid => {
                    "its type must be made of up to 16 `f32`s, or of up to 16 `f64`s, and nothing else"
                }
                Some(_) => continue,
            };
            let path = format!("{}.{name}", self.info.name);
            return Err(StartError::Precision { path, why });
        }
        Ok(())
    }

    fn check_locations(&self) -> Result<(), StartError> {
        match self
            .info
            .fields
            .iter()
            .find(|it| it.is_location && !it.can_locate)
        {
            Some(field) => Err(StartError::Location {
                path: format!("{}.{}", self.info.name, field.name),
            }),
            None => Ok(()),
        }
    }

    /// Whether `path` names one of its fields, or an argument of one of its RPCs.
    fn has_path(&self, path: &str) -> bool {
        let rest = path
            .strip_prefix(&self.info.name)
            .and_then(|rest| rest.strip_prefix('.'));
        rest.is_some_and(|rest| match rest.split_once('.') {
            Some((name, argument))
                if self
                    .rpcs
                    .iter()
                    .any(|rpc| rpc.name == name && rpc.arguments.contains(&argument)) =>
            {
                true
            }
            _ => self.info.field_name(rest) == Some(rest),
        })
    }
}

impl Registration {
    fn describe<T: Migratable + MigratableHooks>(&self) -> Described {
        let mut info = TypeInfo::of::<T>(&self.precisions);
        let has_predicted_fields = info.fields.iter().any(|field| field.is_predicted);
        for field in &mut info.fields {
            if self.is_owner_written && field.access == FieldAccess::Public {
                field.access = FieldAccess::Owner;
            }
            field.is_predicted |= self.is_predicted && field.access == FieldAccess::Public;
            let marks = u64::from(field.is_predicted) | u64::from(field.is_location) << 1;
            field.shape = field.shape.wrapping_add(marks);
        }
        let declared = Methods::<T>::collect(&info);
        let smooth_fields = declared.smooth_fields.or(self.smooth_fields);
        for smooth in smooth_fields.into_iter().flat_map(|list| list()) {
            info.fields
                .iter_mut()
                .for_each(|field| field.is_smooth |= field.name == smooth.name);
        }
        for rpc in &declared.rpcs {
            info.note_unreached(rpc.spec.name, rpc.unreached.iter().copied());
        }
        let describe = |rpc: &Rpc| RpcInfo {
            name: rpc.spec.name,
            aliases: rpc.spec.aliases,
            arguments: rpc.spec.arguments,
            shape: rpc.shape,
            is_unreliable: rpc.spec.unreliable,
        };
        Described {
            rpcs: declared.rpcs.iter().map(describe).collect(),
            entry: TypeEntry {
                id: self.id,
                name: info.name.as_str().into(),
                is_system: self.is_system,
                is_player_state: self.is_player_state,
                has_hooks: T::__HAS_HOOKS,
                has_host_tasks: !declared.host_tasks.is_empty(),
                is_stepped: self.is_stepped || has_predicted_fields || !declared.steps.is_empty(),
                smooth_fields,
                watched: declared.on_change.keys().copied().collect(),
                new_storage: new_storage::<T>,
                new_default: || Box::<T>::default(),
            },
            inputs: declared
                .steps
                .iter()
                .map(|(kind, _)| kind.clone())
                .collect(),
            code: TypeCode::of::<T>(declared),
            info,
        }
    }
}

impl Game {
    /// A game with no types yet.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            types: Vec::new(),
            inputs: Vec::new(),
            conversions: Conversions::default(),
        }
    }

    /// Registers a singleton, such as the game mode. It starts as its default, and is reached by
    /// [`Ref::system`](crate::Ref::system).
    pub fn system<T: Migratable + MigratableHooks>(mut self) -> Self {
        self.register::<T>().is_system = true;
        self
    }

    /// Registers state that every player has. It starts as its default when they join, and is
    /// reached by [`Ref::player`](crate::Ref::player).
    pub fn player<T: Migratable + MigratableHooks>(mut self) -> Self {
        self.register::<T>().is_player_state = true;
        self
    }

    /// Registers a component, which the host can spawn, place, or add to any object.
    pub fn component<T: Migratable + MigratableHooks>(mut self) -> Self {
        self.register::<T>();
        self
    }

    /// Says how to load a saved value that no longer fits its type, such as an array that has grown.
    ///
    /// `path` is `Type.field`, or `Type.rpc.argument` for a timer, with today's names.
    /// `convert` is used only if the value is no `New`, and is an `Old`. Call this once for each old type.
    pub fn convert<Old, New>(
        mut self,
        path: &str,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self
    where
        Old: DeserializeOwned,
        New: Serialize + DeserializeOwned,
    {
        self.conversions.add(path.to_owned(), convert);
        self
    }

    /// Gives a field a `#[sync(precision = ..)]`, in a type that the game cannot annotate. `field` is its
    /// stable name. The type is registered as a component, unless it is already.
    pub fn precision<T: Migratable + MigratableHooks>(
        mut self,
        field: &str,
        precision: f64,
    ) -> Self {
        self.register::<T>()
            .precisions
            .insert(field.to_owned(), precision);
        self
    }

    /// Makes `#[sync(owner)]` of every public field, in a type that the game cannot annotate. The type
    /// is registered as a component, unless it is already.
    pub fn owner_written<T: Migratable + MigratableHooks>(mut self) -> Self {
        self.register::<T>().is_owner_written = true;
        self
    }

    /// Keeps the history that [`seen`](crate::Context::seen) needs, for a type that is smoothed only on
    /// request, as Bevy's `Transform` is. The type is registered as a component, unless it is already.
    pub fn smooth<T: Smooth + MigratableHooks>(mut self) -> Self {
        self.register::<T>().smooth_fields = Some(T::__smooth_fields);
        self
    }

    /// Makes `#[sync(predicted)]` of every public field of a type that the game cannot annotate, on the
    /// objects that another of their components has stepped. The type is registered as a component, unless it is already.
    pub fn predicted<T: Migratable + MigratableHooks>(mut self) -> Self {
        self.register::<T>().is_predicted = true;
        self
    }

    /// For an engine that [runs steps](crate::engine::Runner::begin_step) of its own: registers a component
    /// that has its object stepped, as one with an `#[input]` method does.
    pub fn stepped<T: Migratable + MigratableHooks>(mut self) -> Self {
        self.register::<T>().is_stepped = true;
        self
    }

    /// For the same: registers a kind of input that no `#[input]` method takes.
    pub fn input<I: Input>(mut self) -> Self {
        self.inputs.push(InputKind::of::<I>());
        self
    }

    /// Each kind once, by name.
    fn input_kinds(&self, all: &[Described]) -> Result<Vec<InputKind>, StartError> {
        let declared = all.iter().flat_map(|it| &it.inputs);
        let mut kinds = Vec::from_iter(self.inputs.iter().chain(declared).cloned());
        kinds.sort_by(|a, b| (&a.name, a.id).cmp(&(&b.name, b.id)));
        kinds.dedup_by_key(|kind| kind.id);
        match kinds.array_windows().find(|[a, b]| a.name == b.name) {
            Some([twin, _]) => Err(StartError::DuplicateInput {
                name: twin.name.clone(),
            }),
            None => Ok(kinds),
        }
    }

    /// Numbers the types by name.
    pub(super) fn build(&self) -> Result<(Types, Dispatcher), StartError> {
        let mut all: Vec<Described> = self.types.iter().map(|it| (it.describe)(it)).collect();
        for (described, registration) in all.iter().zip(&self.types) {
            described.check_precisions(&registration.precisions)?;
            described.check_locations()?;
            if let Some(HiddenHandle { handle, path }) = described.info.hidden_handle(is_registered)
            {
                return Err(StartError::HiddenHandle { path, handle });
            }
        }
        all.sort_by(|a, b| a.info.name.cmp(&b.info.name));
        if let Some([twin, _]) = all
            .array_windows()
            .find(|[a, b]| a.info.name == b.info.name)
        {
            return Err(StartError::DuplicateName {
                name: twin.info.name.clone(),
            });
        }
        let is_known = |path: &&str| all.iter().any(|it| it.has_path(path));
        if let Some(path) = self.conversions.paths().find(|path| !is_known(path)) {
            return Err(StartError::UnknownConversion {
                path: path.to_owned(),
            });
        }
        let inputs = self.input_kinds(&all)?;
        let shapes = inputs.iter().map(|it| (it.name.clone(), (it.shape)()));
        let parts = all
            .into_iter()
            .map(|it| ((it.info, it.rpcs), it.entry, it.code));
        let (described, entries, code) = parts.collect();
        let catalog = Catalog::new(&self.name, &self.version, described, shapes.collect());
        Ok((Types::new(catalog, entries, inputs), Dispatcher::new(code)))
    }

    fn register<T: Migratable + MigratableHooks>(&mut self) -> &mut Registration {
        let id = TypeId::of::<T>();
        let index = self
            .types
            .iter()
            .position(|known| known.id == id)
            .unwrap_or_else(|| {
                self.types.push(Registration {
                    id,
                    describe: Registration::describe::<T>,
                    is_system: false,
                    is_player_state: false,
                    is_owner_written: false,
                    is_predicted: false,
                    is_stepped: false,
                    smooth_fields: None,
                    precisions: Precisions::new(),
                });
                self.types.len() - 1
            });
        &mut self.types[index]
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game")
            .field("name", &self.name)
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}
