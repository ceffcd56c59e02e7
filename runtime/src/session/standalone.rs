use std::{
    fmt,
    ops::{Deref, DerefMut},
};

use super::{Config, Context, Driver, Event, Game, StartError};
use crate::{engine::DenseStore, protocol::Ticket};

/// One player's place in a game, with the game's synced structs.
///
/// Call [`update`](Self::update) each frame, and reach state through [`cx`](Self::cx). Nothing
/// blocks, and all game code runs on the thread that calls. The methods that watch and steer the
/// session, such as [`ticket`](Driver::ticket) and [`leave`](Driver::leave), are its [`Driver`]'s.
///
/// Dropping a session leaves the game. A host hands over first, and waits a bounded time for its
/// last frame to get out.
pub struct Session {
    pub(super) driver: Driver,
    pub(super) world: DenseStore,
}

impl Session {
    pub(super) fn new(game: &Game, config: Config) -> Result<Self, StartError> {
        let driver = Driver::new(game, config)?;
        Ok(Self {
            world: driver.registry.new_store(),
            driver,
        })
    }

    /// Starts a new game as its host. `on_session_start` has run by the time this returns.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, two types share a name, or the network cannot be opened.
    pub fn host(game: Game, config: Config) -> Result<Self, StartError> {
        let mut session = Self::new(&game, config)?;
        session.driver.start_hosting(&mut session.world);
        Ok(session)
    }

    /// Starts to join a game. It ends in [`Event::Joined`], or in [`Event::Ended`] with the reason.
    ///
    /// # Errors
    ///
    /// As for [`host`](Self::host).
    pub fn join(game: Game, ticket: &Ticket, config: Config) -> Result<Self, StartError> {
        let mut session = Self::new(&game, config)?;
        session.driver.start_joining(ticket);
        Ok(session)
    }

    /// Takes in what has arrived, runs hooks, RPCs and tasks, makes a tick if this is the host and
    /// one is due, and returns what happened. Call it at least as often as the tick rate.
    pub fn update(&mut self) -> Vec<Event> {
        self.driver.drive(&mut self.world)
    }

    /// The game's state. `None` until the first snapshot, and after a hook has panicked.
    ///
    /// Once the game has ended it holds the last state, for a results screen or a save.
    pub fn cx(&mut self) -> Option<Context<'_>> {
        self.driver.context(&mut self.world)
    }
}

impl Deref for Session {
    type Target = Driver;

    fn deref(&self) -> &Driver {
        &self.driver
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut Driver {
        &mut self.driver
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.driver.finish(&mut self.world);
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Session").field(&self.driver).finish()
    }
}
