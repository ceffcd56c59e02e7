//! The synced types of an app.

use std::any::TypeId;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, map::Entry};
use torchpass::Game;

use crate::{
    bridge::{self, ComponentStorage, ResourceStorage, Storage, Syncable},
    mirror::Mirror,
};

type Declaration = Box<dyn Fn(Game) -> Game + Send + Sync>;
type NewStorage = fn(&mut World, Option<Box<dyn Mirror>>) -> Box<dyn Storage>;
type NewMirror = Box<dyn Fn(&mut World) -> Box<dyn Mirror> + Send + Sync>;

struct Registered {
    new_storage: NewStorage,
    new_mirror: Option<NewMirror>,
}

/// It may be made before the plugin is added, by another plugin that registers types.
#[derive(Resource, Default)]
pub(crate) struct Registry {
    game: Option<Game>,
    declarations: Vec<Declaration>,
    types: IndexMap<TypeId, Registered, RandomState>,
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

    /// Says whether the type is new.
    fn add<T: Syncable>(&mut self, declare: fn(Game) -> Game, new_storage: NewStorage) -> bool {
        self.declare(declare);
        let Entry::Vacant(entry) = self.types.entry(TypeId::of::<T>()) else {
            return false;
        };
        entry.insert(Registered {
            new_storage,
            new_mirror: None,
        });
        true
    }

    pub(crate) fn add_component<T: Syncable>(app: &mut App, declare: fn(Game) -> Game) {
        let new_storage: NewStorage =
            |world, mirror| Box::new(ComponentStorage::<T>::new(world, mirror));
        if Self::of(app).add::<T>(declare, new_storage) {
            app.add_observer(bridge::note_removal::<T>);
        }
    }

    pub(crate) fn add_resource<T: Syncable + Resource>(app: &mut App) {
        app.init_resource::<T>();
        let new_storage: NewStorage = |_, _| Box::new(ResourceStorage::<T>::default());
        Self::of(app).add::<T>(Game::system::<T>, new_storage);
    }

    /// Syncs `T`, as the stand-in for a component that cannot be synced itself.
    pub(crate) fn add_mirror<T: Syncable>(
        app: &mut App,
        new_mirror: impl Fn(&mut World) -> Box<dyn Mirror> + Send + Sync + 'static,
    ) {
        Self::add_component::<T>(app, Game::component::<T>);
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

    /// An empty storage for each type, in the order in which they are put on a new entity. The
    /// game's own come last, since its observers are likely to read the others.
    pub(crate) fn new_storages(&self, world: &mut World) -> Vec<(TypeId, Box<dyn Storage>)> {
        let mut types = Vec::from_iter(&self.types);
        types.sort_by_cached_key(|&(&id, ty)| {
            (
                id != TypeId::of::<Transform>(),
                ty.new_mirror.is_none(),
                self.count_required(id, world),
            )
        });
        let new_storage = |(&id, ty): (&TypeId, &Registered)| {
            let mirror = ty.new_mirror.as_ref().map(|new_mirror| new_mirror(world));
            (id, (ty.new_storage)(world, mirror))
        };
        types.into_iter().map(new_storage).collect()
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
