//! The synced types of an app.

use std::any::{TypeId, type_name};

use bevy_app::App;
use bevy_ecs::{
    component::ComponentId, prelude::*, relationship::Relationship, world::DeferredWorld,
};
use bevy_transform::components::Transform;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use torchpass::{Game, Input};

use crate::{
    components::SyncId,
    input::StepResource,
    mirror::{Converted, ForeignComponent, Link, Mirror, Relationships},
    removals::{Removal, Removals},
    session::Session,
    storage::{Anchor, AnchorStorage, ComponentStorage, ResourceStorage, Storage, Syncable},
};

type Declaration = Box<dyn Fn(Game) -> Game + Send + Sync>;
type NewStorage = Box<dyn Fn(&mut World) -> Box<dyn Storage> + Send + Sync>;

/// It may be made before the plugin is added, by another plugin that registers types.
#[derive(Resource, Default)]
pub(crate) struct Registry {
    game: Option<Game>,
    declarations: Vec<Declaration>,
    types: IndexMap<TypeId, NewStorage, RandomState>,
    components: Vec<ComponentId>,
    inputs: Vec<StepResource>,
}

impl Registry {
    pub(crate) fn of(app: &mut App) -> &mut Self {
        app.world_mut().get_resource_or_init::<Self>().into_inner()
    }

    pub(crate) fn set_game(&mut self, game: Game) {
        self.game = Some(game);
    }

    pub(crate) fn declare(&mut self, declare: impl Fn(Game) -> Game + Send + Sync + 'static) {
        self.declarations.push(Box::new(declare));
    }

    pub(crate) fn add_input<I: Input>(&mut self) {
        self.declare(Game::input::<I>);
        self.inputs.push(StepResource::of::<I>());
    }

    pub(crate) fn inputs(&self) -> &[StepResource] {
        &self.inputs
    }

    pub(crate) fn add_anchor(app: &mut App) {
        let registry = Self::of(app);
        registry.declare(Game::component::<Anchor>);
        let new_storage: NewStorage = Box::new(|_| Box::<AnchorStorage>::default());
        registry.types.insert(TypeId::of::<Anchor>(), new_storage);
    }

    pub(crate) fn add_resource<T: Syncable + Resource>(app: &mut App) {
        let registry = Self::of(app.init_resource::<T>());
        registry.declare(Game::system::<T>);
        let new_storage: NewStorage = Box::new(|_| Box::<ResourceStorage<T>>::default());
        registry
            .types
            .entry(TypeId::of::<T>())
            .or_insert(new_storage);
    }

    pub(crate) fn add_component<T: Syncable>(app: &mut App, declare: fn(Game) -> Game) {
        Self::of(app).declare(declare);
        if !Self::of(app).types.contains_key(&TypeId::of::<T>()) {
            let is_games_own = TypeId::of::<T>() != TypeId::of::<Transform>();
            Self::add_storage::<T, T>(app, move |world| {
                ComponentStorage::new(world, type_name::<T>(), is_games_own, None)
            });
        }
    }

    /// Syncs `C` as `T`. Where `from` gives `None`, the entity has no `C`.
    pub(crate) fn add_converted<C: ForeignComponent, T: Syncable>(
        app: &mut App,
        to: fn(&C, &mut T),
        from: impl Fn(&T, Option<&C>) -> Option<C> + Copy + Send + Sync + 'static,
    ) {
        Self::add_mirror::<C, T>(app, move |world| Box::new(Converted::new(world, to, from)));
    }

    pub(crate) fn add_relationship<R: Relationship, L: Link + Syncable>(app: &mut App) {
        Self::add_mirror::<R, L>(app, |world| Box::new(Relationships::<R, L>::new(world)));
    }

    fn add_mirror<C: Component, T: Syncable>(
        app: &mut App,
        new_mirror: impl Fn(&mut World) -> Box<dyn Mirror<T>> + Send + Sync + 'static,
    ) {
        Self::of(app).declare(Game::component::<T>);
        let original = app
            .add_observer(remove_mirror::<C, T>)
            .world_mut()
            .register_component::<C>();
        Self::of(app).components.push(original);
        Self::add_storage::<C, T>(app, move |world| {
            let mirror = new_mirror(world);
            ComponentStorage::new(world, type_name::<C>(), false, Some(mirror))
        });
    }

    fn add_storage<C: Component, T: Syncable>(
        app: &mut App,
        new: impl Fn(&mut World) -> ComponentStorage<T> + Send + Sync + 'static,
    ) {
        let new: NewStorage = Box::new(move |world| Box::new(new(world)));
        if Self::of(app).types.insert(TypeId::of::<T>(), new).is_none() {
            let id = app
                .add_observer(note_removal::<C, T>)
                .world_mut()
                .register_component::<T>();
            Self::of(app).components.push(id);
        }
    }

    pub(crate) fn game(&self) -> Game {
        let game = self
            .game
            .clone()
            .expect("the plugin that starts games has named this one");
        self.declarations
            .iter()
            .fold(game, |game, declare| declare(game))
    }

    /// The synced components, mirrors and their originals alike.
    pub(crate) fn components(&self) -> impl Iterator<Item = ComponentId> {
        self.components.iter().copied()
    }

    /// An empty storage for each type.
    pub(crate) fn new_storages(&self, world: &mut World) -> Vec<(TypeId, Box<dyn Storage>)> {
        self.types
            .iter()
            .map(|(&id, new)| (id, new(world)))
            .collect()
    }
}

/// `T` is synced, and is the mirror of `C` if that is another type.
fn note_removal<C: Component, T: Component>(removal: On<Remove, T>, mut world: DeferredWorld) {
    let (entity, remaining) = (removal.entity, removal.trigger().new_archetype);
    let Some(removals) = world
        .get_resource::<Removals>()
        .filter(|it| !it.is_own::<T>(entity))
    else {
        return;
    };
    let is_short_lived = remaining.is_none() && removals.addressed.contains(&entity);
    let (true, Some(live)) = (
        is_short_lived || world.get::<SyncId>(entity).is_some(),
        world.get::<T>(entity),
    ) else {
        return;
    };
    let component = TypeId::of::<T>();
    let value = world.get_resource::<Session>().and_then(|session| {
        session.ask(|runner| runner.last_value(runner.type_index(component)?, live))
    });
    // The loss of its markers says all there is to say of a despawn.
    if remaining.is_some() || value.is_some() {
        let original = world.component_id::<C>();
        world.resource_mut::<Removals>().components.push(Removal {
            entity,
            component,
            value,
            is_stray: remaining
                .zip(original)
                .is_some_and(|(it, id)| it.contains(id)),
        });
    }
}

fn remove_mirror<C: Component, T: Component>(removal: On<Remove, C>, mut world: DeferredWorld) {
    let entity = removal.entity;
    let is_own = world
        .get_resource::<Removals>()
        .is_some_and(|it| it.is_own::<C>(entity));
    if removal.trigger().new_archetype.is_some() && !is_own && world.get::<T>(entity).is_some() {
        world.commands().entity(entity).try_remove::<T>();
    }
}
