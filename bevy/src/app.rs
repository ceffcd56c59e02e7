//! Saying which of an app's types sync.

use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::{component::Mutable, prelude::*};
use serde::{Serialize, de::DeserializeOwned};
use torchpass::{Game, Migratable, MigratableHooks};

use crate::{bridge::Syncable, mirror, registry::Registry, sealed::Sealed};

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

    /// Says how to load a saved value that no longer fits its type. See [`Game::convert`].
    fn convert_saved<Old, New>(
        &mut self,
        path: &str,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> &mut Self
    where
        Old: DeserializeOwned,
        New: Serialize + DeserializeOwned;
}

impl Sealed for App {}

impl SyncAppExt for App {
    fn sync_component<T: Syncable>(&mut self) -> &mut Self {
        Registry::add_component::<T>(self, Game::component::<T>);
        self
    }

    fn sync_resource<T: Syncable + Resource>(&mut self) -> &mut Self {
        Registry::add_resource::<T>(self);
        self
    }

    fn sync_player<T: Syncable>(&mut self) -> &mut Self {
        Registry::add_component::<T>(self, Game::player::<T>);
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

    fn convert_saved<Old, New>(
        &mut self,
        path: &str,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> &mut Self
    where
        Old: DeserializeOwned,
        New: Serialize + DeserializeOwned,
    {
        let (path, convert) = (path.to_owned(), Arc::new(convert));
        Registry::of(self).declare(move |game| {
            let convert = convert.clone();
            game.convert(&path, move |old| convert(old))
        });
        self
    }
}
