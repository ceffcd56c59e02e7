//! The synced types of an app.

use std::any::TypeId;

use bevy_app::App;
use bevy_ecs::{component::Mutable, prelude::*};
use bevy_transform::components::Transform;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, map::Entry};
use serde::{Serialize, de::DeserializeOwned};
use torchpass::{Game, Migratable, MigratableHooks};

use crate::{
    bridge::{self, ComponentShelf, ResourceShelf, Shelf},
    mirror::{self, Mirror},
};

/// Keeps other crates from implementing our extension traits, so that they can grow.
pub trait Sealed {}

/// A component that the plugin can sync as it is. Derive `Component`, `Migratable` and `Default`.
pub trait Syncable: Component<Mutability = Mutable> + Migratable + MigratableHooks {}

impl<T: Component<Mutability = Mutable> + Migratable + MigratableHooks> Syncable for T {}

/// Registers the types that sync. Every machine registers the same ones, in any order.
pub trait SyncAppExt: Sealed {
    /// Syncs a component, on the entities that are [`Synced`](crate::Synced).
    fn sync_component<T>(&mut self) -> &mut Self
    where
        T: Component<Mutability = Mutable> + Migratable + MigratableHooks;

    /// Syncs a resource, which torchpass calls a system. It is inserted now if it is missing, and
    /// goes back to its default when a game ends.
    fn sync_resource<T>(&mut self) -> &mut Self
    where
        T: Resource<Mutability = Mutable> + Migratable + MigratableHooks;

    /// Syncs a component that every player has. Each player gets an entity for these, which they
    /// own, and which waits for them if they drop out.
    fn sync_player<T>(&mut self) -> &mut Self
    where
        T: Component<Mutability = Mutable> + Migratable + MigratableHooks;

    /// Syncs another crate's component whole, through serde. An `Entity` in it is not rewritten:
    /// for that, or for two types of the same name, use [`sync_as`](Self::sync_as).
    fn sync_serde<C>(&mut self) -> &mut Self
    where
        C: Component + Serialize + DeserializeOwned + Clone + PartialEq;

    /// Syncs a component `C` as your own `T`, through a pair of conversions. It suits another
    /// crate's component, and an immutable one such as a relationship.
    ///
    /// The plugin keeps a `T` beside each `C`. Systems use the `C`, and hooks and RPCs the `T`.
    /// `to` copies a changed `C` into its `T`. `from` makes the `C` for a changed `T`, and is given
    /// the old one, if any, so that it can keep what does not sync.
    fn sync_as<C, T>(&mut self, to: fn(&C, &mut T), from: fn(&T, Option<&C>) -> C) -> &mut Self
    where
        C: Component,
        T: Component<Mutability = Mutable> + Migratable + MigratableHooks;
}

impl Sealed for App {}

impl SyncAppExt for App {
    fn sync_component<T: Syncable>(&mut self) -> &mut Self {
        add_component::<T>(self, Game::component::<T>);
        self
    }

    fn sync_resource<T: Syncable + Resource>(&mut self) -> &mut Self {
        self.init_resource::<T>();
        Registry::of(self).add::<T>(Game::system::<T>, |_, _| {
            Box::new(ResourceShelf::<T>::default())
        });
        self
    }

    fn sync_player<T: Syncable>(&mut self) -> &mut Self {
        add_component::<T>(self, Game::player::<T>);
        self
    }

    fn sync_serde<C>(&mut self) -> &mut Self
    where
        C: Component + Serialize + DeserializeOwned + Clone + PartialEq,
    {
        mirror::sync_serde::<C>(self);
        self
    }

    fn sync_as<C: Component, T: Syncable>(
        &mut self,
        to: fn(&C, &mut T),
        from: fn(&T, Option<&C>) -> C,
    ) -> &mut Self {
        mirror::sync_converted(self, to, move |value, old| Some(from(value, old)));
        self
    }
}

fn add_component<T: Syncable>(app: &mut App, declare: fn(Game) -> Game) {
    let new_shelf: NewShelf = |world, mirror| Box::new(ComponentShelf::<T>::new(world, mirror));
    if Registry::of(app).add::<T>(declare, new_shelf) {
        app.add_observer(bridge::note_removal::<T>);
    }
}

type NewShelf = fn(&mut World, Option<Box<dyn Mirror>>) -> Box<dyn Shelf>;
type NewMirror = Box<dyn Fn(&mut World) -> Box<dyn Mirror> + Send + Sync>;

struct Registered {
    new_shelf: NewShelf,
    new_mirror: Option<NewMirror>,
}

/// It may be made before the plugin is added, by another plugin that registers types.
#[derive(Resource, Default)]
pub(crate) struct Registry {
    game: Option<Game>,
    declarations: Vec<fn(Game) -> Game>,
    types: IndexMap<TypeId, Registered, RandomState>,
}

impl Registry {
    pub(crate) fn of(app: &mut App) -> &mut Self {
        app.world_mut().get_resource_or_init::<Self>().into_inner()
    }

    pub(crate) fn set_game(&mut self, game: Game) {
        self.game = Some(game);
    }

    /// Says whether the type is new.
    fn add<T: Syncable>(&mut self, declare: fn(Game) -> Game, new_shelf: NewShelf) -> bool {
        self.declarations.push(declare);
        let Entry::Vacant(entry) = self.types.entry(TypeId::of::<T>()) else {
            return false;
        };
        entry.insert(Registered {
            new_shelf,
            new_mirror: None,
        });
        true
    }

    /// Syncs `T`, as the stand-in for a component that cannot be synced itself.
    pub(crate) fn add_mirror<T: Syncable>(
        app: &mut App,
        new_mirror: impl Fn(&mut World) -> Box<dyn Mirror> + Send + Sync + 'static,
    ) {
        app.sync_component::<T>();
        Self::of(app).types[&TypeId::of::<T>()].new_mirror = Some(Box::new(new_mirror));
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

    /// An empty shelf for each type, in the order in which they are put on a new entity. The
    /// game's own come last, since its observers are likely to read the others.
    pub(crate) fn new_shelves(&self, world: &mut World) -> Vec<(TypeId, Box<dyn Shelf>)> {
        let mut types = Vec::from_iter(&self.types);
        types.sort_by_cached_key(|&(&id, ty)| {
            (
                id != TypeId::of::<Transform>(),
                ty.new_mirror.is_none(),
                self.count_required(id, world),
            )
        });
        let new_shelf = |(&id, ty): (&TypeId, &Registered)| {
            let mirror = ty.new_mirror.as_ref().map(|new_mirror| new_mirror(world));
            (id, (ty.new_shelf)(world, mirror))
        };
        types.into_iter().map(new_shelf).collect()
    }

    /// How many of the game's synced types this one requires, which is more than any of those do.
    /// They go on first, or Bevy would add their defaults.
    fn count_required(&self, id: TypeId, world: &World) -> usize {
        let components = world.components();
        let info = components
            .get_valid_id(id)
            .and_then(|it| components.get_info(it));
        let required = info
            .into_iter()
            .flat_map(|it| it.required_components().iter_ids());
        required
            .filter_map(|it| components.get_info(it)?.type_id())
            .filter(|it| *it != TypeId::of::<Transform>() && self.types.contains_key(it))
            .count()
    }
}
