//! Starting a game and acting in it, from ordinary systems.

use std::any::type_name;

use bevy_ecs::prelude::*;
use torchpass::{
    Call, Config, Context, Input, Migratable, Orphan, PlayerId, Ref, Snapshot, SnapshotError,
    Ticket, engine::Start, lobby::RoomCode,
};

use crate::{
    bridge::{self, Reading},
    components::SyncId,
    context::ContextExt,
    messages::{self, Payload},
    queue::{QueuedCall, QueuedCommands},
    removals::Removals,
    sealed::Sealed,
    session::Session,
};

/// Commands for the session. They run in order, in the plugin's next [step](crate::SessionSystems).
///
/// Starting a game leaves the one under way. A failure triggers [`StartFailed`](crate::StartFailed).
pub trait SessionCommandsExt: Sealed {
    /// Starts a new game as its host, with the synced resources and marked entities as they are.
    fn host_game(&mut self, config: Config);

    /// Hosts a game that was saved with [`capture_game`](SessionWorldExt::capture_game).
    fn host_saved_game(&mut self, snapshot: Snapshot, config: Config);

    /// Starts to join a game.
    fn join_game(&mut self, ticket: Ticket, config: Config);

    /// Starts to join a game by its room's code. It needs [`Config::lobby`].
    fn join_room(&mut self, code: RoomCode, config: Config);

    /// Sends an RPC to a synced resource.
    fn send_rpc<T: Resource + Migratable>(&mut self, call: Call<T>);

    /// Sends a message that was [registered](crate::SyncAppExt::add_message_to_host) for the host, from
    /// any player. It takes effect exactly once, whatever happens to the host.
    fn send_to_host<M: Payload>(&mut self, message: M);

    /// Sends a [message](crate::SyncAppExt::add_message_to_players) or an
    /// [event](crate::SyncAppExt::add_event_to_players) to every player, the host's own included. It is
    /// part of the tick, and is kept or lost with that. Host only.
    fn send_to_all<M: Payload>(&mut self, message: M);

    /// The same, to these players alone.
    fn send_to_players<M: Payload>(
        &mut self,
        players: impl IntoIterator<Item = PlayerId>,
        message: M,
    );

    /// Says what this player is doing. Call it in every frame, on every machine: outside a game it does nothing.
    /// See [`Context::set_input`].
    fn set_input<I: Input>(&mut self, input: I);

    /// Runs `f` with the [`Context`]: for levels, timers, variables, kicks and the rest. Outside a
    /// game it is dropped, with a warning.
    fn with_context(&mut self, f: impl FnOnce(&mut Context<'_>) + Send + 'static);
}

fn start(commands: &mut Commands<'_, '_>, start: Start, config: Config) {
    commands.queue(|world: &mut World| QueuedCommands::of(world).start(start, config));
}

fn send_from_host<M: Payload>(
    commands: &mut Commands<'_, '_>,
    to: Option<Vec<PlayerId>>,
    message: M,
) {
    commands.queue(|world: &mut World| {
        let job = messages::to_players(world, to, message);
        QueuedCommands::of(world).call(QueuedCall::Host(type_name::<M>(), job));
    });
}

impl Sealed for Commands<'_, '_> {}

impl SessionCommandsExt for Commands<'_, '_> {
    fn host_game(&mut self, config: Config) {
        start(self, Start::Host, config);
    }

    fn host_saved_game(&mut self, snapshot: Snapshot, config: Config) {
        start(self, Start::HostSaved(snapshot), config);
    }

    fn join_game(&mut self, ticket: Ticket, config: Config) {
        start(self, Start::Join(ticket), config);
    }

    fn join_room(&mut self, code: RoomCode, config: Config) {
        start(self, Start::JoinRoom(code), config);
    }

    fn send_rpc<T: Resource + Migratable>(&mut self, call: Call<T>) {
        self.with_context(|cx| {
            cx.send(Ref::system(), call);
        });
    }

    fn send_to_host<M: Payload>(&mut self, message: M) {
        self.queue(|world: &mut World| {
            let job = messages::to_host(world, message);
            QueuedCommands::of(world).call(QueuedCall::Player(job));
        });
    }

    fn send_to_all<M: Payload>(&mut self, message: M) {
        send_from_host(self, None, message);
    }

    fn send_to_players<M: Payload>(
        &mut self,
        players: impl IntoIterator<Item = PlayerId>,
        message: M,
    ) {
        send_from_host(self, Some(Vec::from_iter(players)), message);
    }

    fn set_input<I: Input>(&mut self, input: I) {
        self.queue(|world: &mut World| {
            if world
                .get_resource::<Session>()
                .is_some_and(Session::is_in_game)
            {
                QueuedCommands::of(world)
                    .call(QueuedCall::Player(Box::new(|cx| cx.set_input(input))));
            }
        });
    }

    fn with_context(&mut self, f: impl FnOnce(&mut Context<'_>) + Send + 'static) {
        let call = QueuedCall::Player(Box::new(f));
        self.queue(|world: &mut World| QueuedCommands::of(world).call(call));
    }
}

/// Commands for a synced entity. They work on one that was spawned a moment ago.
pub trait SessionEntityCommandsExt: Sealed {
    /// Sends an RPC to the entity's `T`. If it fails, this machine gets a
    /// [`SessionEvent::RequestFailed`](crate::SessionEvent::RequestFailed). To tell which call
    /// that is about, use [`Context::send`] instead, which returns its id.
    fn send_rpc<T: Migratable>(&mut self, call: Call<T>) -> &mut Self;

    /// Gives the entity to a player, or to nobody, and says what becomes of it when that player
    /// leaves. Host only.
    fn set_owner(&mut self, owner: impl Into<Option<PlayerId>>, orphan: Orphan) -> &mut Self;

    /// Says that what has just been written to its `Transform` or its smooth fields is a jump. See
    /// [`Context::teleport`].
    fn teleport(&mut self) -> &mut Self;
}

impl Sealed for EntityCommands<'_> {}

impl SessionEntityCommandsExt for EntityCommands<'_> {
    fn send_rpc<T: Migratable>(&mut self, call: Call<T>) -> &mut Self {
        let entity = self.id();
        self.commands().queue(move |world: &mut World| {
            if world.get::<SyncId>(entity).is_none()
                && let Some(mut removals) = world.get_resource_mut::<Removals>()
            {
                removals.addressed.insert(entity);
            }
        });
        self.commands().with_context(move |cx| {
            cx.send(cx.reference(entity), call);
        });
        self
    }

    fn set_owner(&mut self, owner: impl Into<Option<PlayerId>>, orphan: Orphan) -> &mut Self {
        let (entity, owner) = (self.id(), owner.into());
        self.commands().with_context(move |cx| {
            let object = cx.reference::<()>(entity);
            if object.is_null() {
                tracing::warn!("{entity} cannot have an owner: it is not `Synced`");
            }
            cx.set_owner(object, owner, orphan);
        });
        self
    }

    fn teleport(&mut self) -> &mut Self {
        let entity = self.id();
        self.commands()
            .with_context(move |cx| cx.teleport(cx.reference::<()>(entity)));
        self
    }
}

/// The session at once, for exclusive systems and tests.
///
/// While the plugin is adding or removing components, and so in what their observers queue, these
/// find no game. [`SessionCommandsExt::with_context`] works there.
pub trait SessionWorldExt: Sealed {
    /// Runs `f` with the [`Context`]. `None` outside a game.
    fn with_context<R>(&mut self, f: impl FnOnce(&mut Context<'_>) -> R) -> Option<R>;

    /// Takes a snapshot of the whole game, to [save](Snapshot::save). See
    /// [`Session::capture`](torchpass::Session::capture).
    ///
    /// # Errors
    ///
    /// If this player is in no game, or the snapshot would not load. On a client, also if it would
    /// not be whole.
    fn capture_game(&mut self) -> Result<Snapshot, SnapshotError>;

    /// The same, but a client leaves out what only the host can save. See
    /// [`Session::capture_partial`](torchpass::Session::capture_partial).
    ///
    /// # Errors
    ///
    /// If this player is in no game, or the snapshot would not load.
    fn capture_partial_game(&mut self) -> Result<Snapshot, SnapshotError>;
}

impl Sealed for World {}

impl SessionWorldExt for World {
    fn with_context<R>(&mut self, f: impl FnOnce(&mut Context<'_>) -> R) -> Option<R> {
        bridge::run(self, Reading::Everything, |runner, store, _| {
            runner.context(store).map(|mut cx| f(&mut cx))
        })?
    }

    fn capture_game(&mut self) -> Result<Snapshot, SnapshotError> {
        let captured = bridge::run(self, Reading::Outgoing, |runner, store, _| {
            runner.capture(store)
        });
        captured.unwrap_or(Err(SnapshotError::NoGame))
    }

    fn capture_partial_game(&mut self) -> Result<Snapshot, SnapshotError> {
        let captured = bridge::run(self, Reading::Outgoing, |runner, store, _| {
            runner.capture_partial(store)
        });
        captured.unwrap_or(Err(SnapshotError::NoGame))
    }
}
