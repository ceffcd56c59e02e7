//! Inserts components that are known only at run time in one step, so that their hooks and observers
//! see them all.
//!
//! Bevy's own ways to do that are `unsafe`. But a component's *required* components are chosen when it
//! is registered, and are made by closures. So each set of types gets a marker, a `Carrier`, which
//! requires them, and each closure takes its value from a [`Chute`].

use std::{
    any::{Any, TypeId},
    cell::{Cell, RefCell},
    sync::Arc,
};

use bevy_ecs::{
    component::{
        ComponentCloneBehavior, ComponentId, Immutable, RequiredComponentsRegistrator, StorageType,
    },
    lifecycle::ComponentHook,
    prelude::*,
};
use foldhash::HashMap;
use thread_local::ThreadLocal;

/// Holds one value of a type, from when it is packed until Bevy asks for it.
pub(crate) struct Chute<C: Component> {
    number: usize,
    /// A parcel is packed and delivered on one thread, so it needs no lock.
    value: Arc<ThreadLocal<Cell<Option<C>>>>,
}

impl<C: Component> Chute<C> {
    fn share(&self) -> Self {
        Self {
            number: self.number,
            value: self.value.clone(),
        }
    }

    #[inline]
    fn replace(&self, value: Option<C>) -> Option<C> {
        self.value.get_or_default().replace(value)
    }

    #[inline]
    fn take(&self) -> C {
        self.replace(None)
            .expect("a carrier is inserted only with its parcel")
    }
}

trait AnyChute: Any + Send + Sync {
    fn require(&self, required: &mut RequiredComponentsRegistrator<'_, '_>);
    fn insert_alone(&self, world: &mut World, entity: Entity);
    fn count_required(&self, world: &World) -> usize;
}

impl<C: Component> AnyChute for Chute<C> {
    fn require(&self, required: &mut RequiredComponentsRegistrator<'_, '_>) {
        let chute = self.share();
        required.register_required(move || chute.take());
    }

    fn insert_alone(&self, world: &mut World, entity: Entity) {
        let value = self.take();
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.insert(value);
        }
    }

    fn count_required(&self, world: &World) -> usize {
        let required = world.get_required_components::<C>();
        required.map_or(0, |it| it.iter_ids().count())
    }
}

/// The components that one entity is about to get. It lasts as long as the world, as its carriers do.
#[derive(Resource, Default)]
pub(crate) struct Parcel {
    chutes: Vec<Arc<dyn AnyChute>>,
    numbers: HashMap<TypeId, usize>,
    packed: Vec<usize>,
    /// For each set of chutes, its place in `CARRIERS`.
    carriers: HashMap<Vec<usize>, usize>,
}

impl Parcel {
    pub(crate) fn chute<C: Component>(world: &mut World) -> Chute<C> {
        let Self {
            chutes, numbers, ..
        } = world.get_resource_or_init::<Self>().into_inner();
        let number = *numbers.entry(TypeId::of::<C>()).or_insert_with(|| {
            let (number, value) = (chutes.len(), Arc::default());
            chutes.push(Arc::new(Chute::<C> { number, value }));
            number
        });
        let chute: &dyn Any = &*chutes[number];
        chute
            .downcast_ref()
            .map(Chute::share)
            .expect("chutes are numbered by their types")
    }

    /// Adds a component that the entity does not have.
    #[inline]
    pub(crate) fn pack<C: Component>(&mut self, chute: &Chute<C>, value: C) {
        if chute.replace(Some(value)).is_none() {
            self.packed.push(chute.number);
        }
    }

    /// The same for a value that may be absent, or of a type that the entity `has`.
    #[inline]
    pub(crate) fn pack_new<C: Component>(
        &mut self,
        chute: &Chute<C>,
        value: Option<C>,
        has: impl Fn(TypeId) -> bool,
    ) {
        if let Some(value) = value.filter(|_| !has(TypeId::of::<C>())) {
            self.pack(chute, value);
        }
    }

    /// Inserts what has been packed. The entity must be there.
    pub(crate) fn deliver(&mut self, world: &mut World, entity: Entity) {
        match self.carrier() {
            Some(insert) => insert(&mut world.entity_mut(entity)),
            None => {
                // Or Bevy would add defaults for those that the others require.
                let chutes = &self.chutes;
                self.packed
                    .sort_by_key(|&it| chutes[it].count_required(world));
                for &number in &self.packed {
                    chutes[number].insert_alone(world, entity);
                }
            }
        }
        self.packed.clear();
    }

    fn carrier(&mut self) -> Option<InsertCarrier> {
        let all = CARRIERS.as_flattened();
        if self.packed.len() < 2 {
            return None;
        } else if let Some(&known) = self.carriers.get(&self.packed) {
            return Some(all[known]);
        }
        let next = *all.get(self.carriers.len())?;
        self.carriers
            .insert(self.packed.clone(), self.carriers.len());
        if self.carriers.len() == all.len() {
            tracing::warn!(
                "{} different sets of components have arrived: any other set is inserted one by one",
                all.len()
            );
        }
        NEXT_SET.set(Vec::from_iter(
            self.packed.iter().map(|&it| self.chutes[it].clone()),
        ));
        Some(next)
    }
}

thread_local! {
    // Registration is given nothing but the type, so what it is to require is left here for it.
    static NEXT_SET: RefCell<Vec<Arc<dyn AnyChute>>> = const { RefCell::new(Vec::new()) };
}

struct Carrier<const ROW: u8, const COLUMN: u8>;

impl<const ROW: u8, const COLUMN: u8> Component for Carrier<ROW, COLUMN> {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Immutable;

    // So that whatever a hook or an observer writes to the new components has a later tick than they.
    fn on_add() -> Option<ComponentHook> {
        Some(|mut world, _| _ = world.as_unsafe_world_cell().increment_change_tick())
    }

    fn register_required_components(_: ComponentId, required: &mut RequiredComponentsRegistrator) {
        for chute in NEXT_SET.take() {
            chute.require(required);
        }
    }

    fn clone_behavior() -> ComponentCloneBehavior {
        ComponentCloneBehavior::Ignore
    }
}

type InsertCarrier = fn(&mut EntityWorldMut<'_>);

macro_rules! carriers {
    ($($row:literal)* by $columns:tt) => { [$(carriers!($row: $columns)),*] };
    ($row:literal: [$($column:literal)*]) => {
        [$(|entity| _ = entity.insert(Carrier::<$row, $column>)),*]
    };
}

static CARRIERS: [[InsertCarrier; 16]; 16] =
    carriers!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 by [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]);
