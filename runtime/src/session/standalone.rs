use std::{
    fmt,
    ops::{Deref, DerefMut},
};

use super::{
    config::Config,
    context::Context,
    driver::{Driver, Runner, Start},
    event::Event,
    game::Game,
    start_error::StartError,
};
use crate::{
    ids::Ref,
    lobby::RoomCode,
    membership::Ticket,
    replica::{Snapshot, SnapshotError},
    schema::Migratable,
    store::{DenseStore, Store},
};

/// One player's place in a game, with the game's synced structs.
///
/// Call [`update`](Self::update) each frame, and reach state through [`cx`](Self::cx). Nothing
/// blocks, and all game code runs on the thread that calls. The methods that watch and steer the
/// session, such as [`ticket`](Driver::ticket) and [`leave`](Driver::leave), are its [`Driver`]'s.
///
/// Dropping a session leaves the game. It blocks until the others have what they need of this
/// machine, which takes a round trip, or 2 s if they do not answer. A browser cannot block, so there it sends its
/// last messages and awaits no answer.
pub struct Session {
    runner: Runner,
    store: DenseStore,
}

impl Session {
    fn start(game: &Game, config: Config, start: Start) -> Result<Self, StartError> {
        let runner = Runner::new(game, config, start)?;
        let mut session = Self {
            store: runner.types().new_store(),
            runner,
        };
        session.runner.start(&mut session.store)?;
        Ok(session)
    }

    /// Starts a new game as its host. `on_session_start` has run by the time this returns.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, two types share a name, or the network cannot be opened.
    pub fn host(game: Game, config: Config) -> Result<Self, StartError> {
        Self::start(&game, config, Start::Host)
    }

    /// Starts to join a game. It ends in [`Event::Joined`], or in [`Event::Ended`] with the reason.
    ///
    /// # Errors
    ///
    /// If `config` is [offline](Config::offline), and as for [`host`](Self::host).
    pub fn join(game: Game, ticket: &Ticket, config: Config) -> Result<Self, StartError> {
        Self::start(&game, config, Start::Join(ticket.clone()))
    }

    /// Starts to join the game in a room of [`Config::lobby`]. It ends as [`join`](Self::join)
    /// does, and may also end in [`EndReason::Lobby`](crate::EndReason::Lobby).
    ///
    /// # Errors
    ///
    /// If `config` has no lobby, and as for [`join`](Self::join).
    pub fn join_room(game: Game, code: &RoomCode, config: Config) -> Result<Self, StartError> {
        Self::start(&game, config, Start::JoinRoom(code.clone()))
    }

    /// Takes a snapshot of the whole game, to [save](Snapshot::save).
    ///
    /// The host runs `on_before_capture` first, and includes all that it has written since the last
    /// tick. A client saves the last tick that it has.
    ///
    /// # Errors
    ///
    /// If this player has no state yet, or the snapshot would not load. On a client, also if it would
    /// not be whole: the game has hidden state, or a call is on its way to an owner. An heir that is
    /// stranded, or has left with no host, can save it all.
    pub fn capture(&mut self) -> Result<Snapshot, SnapshotError> {
        self.runner.capture(&mut self.store)
    }

    /// Like [`capture`](Self::capture), but a client leaves out what only the host can save. Keep such
    /// a snapshot apart from whole ones.
    ///
    /// # Errors
    ///
    /// If this player has no state yet, or the snapshot would not load.
    pub fn capture_partial(&mut self) -> Result<Snapshot, SnapshotError> {
        self.runner.capture_partial(&mut self.store)
    }

    /// Hosts a saved game as a new session, with a new ticket.
    ///
    /// `on_spawn` and then `on_after_restore` have run by the time this returns. The first update
    /// gives an [`Event::Loaded`], which lists what this build had no place for. The game's other
    /// players are away, and their state waits for them.
    ///
    /// # Errors
    ///
    /// As for [`host`](Self::host), and if another game made the snapshot or a value in it does not
    /// fit its type. None of the game's hooks has run then.
    pub fn host_saved(game: Game, snapshot: &Snapshot, config: Config) -> Result<Self, StartError> {
        Self::start(&game, config, Start::HostSaved(snapshot.clone()))
    }

    /// Takes in what has arrived, runs hooks, RPCs and tasks, makes a tick if this is the host and
    /// one is due, and returns what happened. Call it at least as often as the tick rate.
    pub fn update(&mut self) -> Vec<Event> {
        self.runner.update(&mut self.store)
    }

    /// Every `T` that was added, written or removed since the last call, by anyone and for any reason,
    /// to copy into an engine's own world. The first call gives all that there are.
    ///
    /// Each comes once, in the order of their ids, and [`Context::get`] is `None` for one that is gone.
    /// The list may also hold some that are as they were, such as one that was only borrowed mutably. One
    /// that came and went between two calls is left out, so a game may stop asking at any time.
    ///
    /// # Panics
    ///
    /// If `T` is not registered.
    #[track_caller]
    pub fn take_changed<T: Migratable>(&mut self) -> Vec<Ref<T>> {
        let ty = self.runner.types().index_of::<T>();
        let changed = self.store.take_changed(ty);
        changed.into_iter().map(Ref::new).collect()
    }

    pub(crate) fn store(&self) -> &dyn Store {
        &self.store
    }

    /// The game's state. `None` until the first snapshot, and after a hook has panicked.
    ///
    /// Once the game has ended it holds the last state, for a results screen or a save.
    pub fn cx(&mut self) -> Option<Context<'_>> {
        self.runner.context(&mut self.store)
    }
}

impl Deref for Session {
    type Target = Driver;

    fn deref(&self) -> &Driver {
        &self.runner
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut Driver {
        &mut self.runner
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.runner.finish(&mut self.store);
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Session").field(&self.runner).finish()
    }
}
