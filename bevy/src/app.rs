//! Saying which of an app's types sync.

use std::{any::type_name, sync::Arc};

use bevy_app::App;
use bevy_ecs::{
    component::Mutable, prelude::*, relationship::Relationship, schedule::SingleThreadedExecutor,
};
use bevy_state::{prelude::*, state::FreelyMutableState};
use serde::{Serialize, de::DeserializeOwned};
use torchpass::{Game, Input, Migratable, MigratableHooks};

use crate::{
    input::{InputStep, Predicted},
    messages::{self, Payload, ToHost, ToPlayers},
    mirror::{ForeignComponent, Related, Serde},
    registry::Registry,
    sealed::Sealed,
    storage::Syncable,
    synced_state::{self, Scope, SyncedState},
};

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

    /// Syncs another crate's component whole, through serde, with its entities mapped. For two types of
    /// the same name, use [`sync_as`](Self::sync_as).
    fn sync_serde<C>(&mut self) -> &mut Self
    where
        C: ForeignComponent + Serialize + DeserializeOwned + Clone + PartialEq;

    /// Syncs a component `C` as your own `T`, through a pair of conversions. It suits another
    /// crate's component, and an immutable one.
    ///
    /// The plugin keeps a `T` beside each `C`. Systems use the `C`, and hooks and RPCs the `T`.
    /// `to` copies a changed `C` into its `T`. `from` makes the `C` for a changed `T`, and is given
    /// the old one, if any, so that it can keep what does not sync.
    fn sync_as<C, T>(&mut self, to: fn(&C, &mut T), from: fn(&T, Option<&C>) -> C) -> &mut Self
    where
        C: ForeignComponent,
        T: Component<Mutability = Mutable> + Migratable + MigratableHooks;

    /// Syncs a relationship as `ChildOf` is, with the order of its target's collection. Elsewhere it is
    /// absent while its target is not synced.
    ///
    /// # Panics
    ///
    /// If it holds more than its target. Use [`sync_serde`](Self::sync_serde) for that.
    fn sync_relationship<R: Relationship>(&mut self) -> &mut Self;

    /// Has a state follow the host's, with its `DespawnOnExit` and `DespawnOnEnter`. Add the state
    /// itself as usual.
    ///
    /// Only the host sets it during a game. When that ends it goes back to the one that the app began
    /// in, unless the game has set another.
    fn sync_state<S>(&mut self) -> &mut Self
    where
        S: FreelyMutableState + Serialize + DeserializeOwned;

    /// Adds a kind of input, which each player [sets](crate::SessionCommandsExt::set_input) and the systems of
    /// [`InputStep`](crate::InputStep) take.
    fn add_input<I: Input>(&mut self) -> &mut Self;

    /// Lets any player [send](crate::SessionCommandsExt::send_to_host) an `M` to the host, where it comes
    /// as a [`FromPlayer<M>`](crate::FromPlayer): both a message and an event.
    fn add_message_to_host<M: Payload>(&mut self) -> &mut Self;

    /// Lets the host [send](crate::SessionCommandsExt::send_to_all) a message to players.
    fn add_message_to_players<M: Payload + Message>(&mut self) -> &mut Self;

    /// Lets the host [send](crate::SessionCommandsExt::send_to_all) an event to players. With views, an `EntityEvent` is
    /// sent only to those who see its target.
    fn add_event_to_players<E>(&mut self) -> &mut Self
    where
        E: Payload + for<'a> Event<Trigger<'a>: messages::Aim<E>>;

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
        C: ForeignComponent + Serialize + DeserializeOwned + Clone + PartialEq,
    {
        Registry::add_converted(self, Serde::<C>::set, Serde::get);
        self
    }

    fn sync_as<C: ForeignComponent, T: Syncable>(
        &mut self,
        to: fn(&C, &mut T),
        from: fn(&T, Option<&C>) -> C,
    ) -> &mut Self {
        Registry::add_converted(self, to, move |value, old| Some(from(value, old)));
        self
    }

    #[track_caller]
    fn sync_relationship<R: Relationship>(&mut self) -> &mut Self {
        assert!(
            size_of::<R>() == size_of::<Entity>(),
            "`{}` holds more than its target, which `sync_relationship` would lose: use `sync_serde`",
            type_name::<R>()
        );
        Registry::add_relationship::<R, Related<R>>(self);
        self
    }

    fn sync_state<S>(&mut self) -> &mut Self
    where
        S: FreelyMutableState + Serialize + DeserializeOwned,
    {
        Registry::add_resource::<SyncedState<S>>(self);
        Registry::add_converted::<DespawnOnExit<S>, Scope<DespawnOnExit<S>, S>>(
            self,
            |despawn, scope| scope.state = Some(despawn.0.clone()),
            |scope, _| scope.state.clone().map(DespawnOnExit),
        );
        Registry::add_converted::<DespawnOnEnter<S>, Scope<DespawnOnEnter<S>, S>>(
            self,
            |despawn, scope| scope.state = Some(despawn.0.clone()),
            |scope, _| scope.state.clone().map(DespawnOnEnter),
        );
        synced_state::add::<S>(self);
        self
    }

    fn add_input<I: Input>(&mut self) -> &mut Self {
        Registry::add_component::<Predicted>(self, Game::stepped::<Predicted>);
        Registry::of(self).add_input::<I>();
        // Steps are many and small, and must go the same way on two machines.
        self.edit_schedule(InputStep, |schedule| {
            _ = schedule.set_executor(SingleThreadedExecutor::new())
        })
    }

    fn add_message_to_host<M: Payload>(&mut self) -> &mut Self {
        Registry::add_resource::<ToHost<M>>(self);
        self.add_message::<messages::FromPlayer<M>>()
    }

    fn add_message_to_players<M: Payload + Message>(&mut self) -> &mut Self {
        Registry::add_resource::<ToPlayers<M>>(self);
        messages::write_on_arrival::<M>(self.world_mut());
        self.add_message::<M>()
    }

    fn add_event_to_players<E>(&mut self) -> &mut Self
    where
        E: Payload + for<'a> Event<Trigger<'a>: messages::Aim<E>>,
    {
        Registry::add_resource::<ToPlayers<E>>(self);
        messages::trigger_on_arrival::<E>(self.world_mut());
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
