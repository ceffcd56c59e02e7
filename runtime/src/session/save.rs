//! Saving a game, and hosting from a saved one.

use super::{Config, Context, Driver, Event, Game, Session, StartError};
use crate::{
    codec::CodecError,
    engine::Store,
    replica::{Changes, Replica, Snapshot, SnapshotError},
};

impl Session {
    /// Takes a snapshot of the whole game, to [save](Snapshot::save).
    ///
    /// The host runs `on_before_capture` first, and includes all that it has written since the last
    /// tick. A client saves the last tick that it has, without hidden and private fields.
    ///
    /// # Errors
    ///
    /// If this player has no state yet, or a value cannot be encoded.
    pub fn capture(&mut self) -> Result<Snapshot, SnapshotError> {
        self.driver.capture_store(&mut self.world)
    }

    /// Hosts a saved game as a new session, with a new ticket.
    ///
    /// `on_spawn` and then `on_after_restore` have run by the time this returns. The first update
    /// gives an [`Event::Loaded`], which lists what this build had no place for. The game's other
    /// players are away, and have [`Config::rejoin_window`] to come back to their state.
    ///
    /// # Errors
    ///
    /// As for [`host`](Self::host), and if another game made the snapshot or a value in it does not
    /// fit its type. None of the game's hooks has run then.
    pub fn host_saved(game: Game, snapshot: &Snapshot, config: Config) -> Result<Self, StartError> {
        let mut session = Self::new(&game, config)?;
        session
            .driver
            .start_hosting_saved(snapshot, &mut session.world)?;
        Ok(session)
    }
}

/// The seam for an engine that keeps the live structs itself.
#[doc(hidden)]
impl Driver {
    /// See [`Session::capture`].
    pub fn capture_store(&mut self, store: &mut dyn Store) -> Result<Snapshot, SnapshotError> {
        let mut cx = self.context(store).ok_or(SnapshotError::NoGame)?;
        let is_host = cx.is_host();
        if is_host {
            cx.before_capture();
            cx.capture_all();
        }
        let time = if is_host {
            cx.now()
        } else {
            cx.replica().time()
        };
        // A host whose game has just ended still has its secrets.
        let with_secrets = cx.host() == cx.me() && cx.replica().holds_secrets();
        let epoch = cx.core.node.highest_epoch();
        cx.replica().snapshot(time, epoch, with_secrets)
    }

    /// See [`Session::host_saved`].
    pub fn start_hosting_saved(
        &mut self,
        snapshot: &Snapshot,
        store: &mut dyn Store,
    ) -> Result<(), SnapshotError> {
        let loaded = snapshot.load(&self.registry.catalog, &self.core.node.settings().limits)?;
        let mut cx = self.enter(store);
        cx.check_timers(&loaded.replica)?;
        if !loaded.skipped.is_empty() {
            tracing::warn!(skipped = ?loaded.skipped, "the saved game has more than this build knows");
        }
        cx.emit(Event::Loaded {
            skipped: loaded.skipped,
        });
        cx.core.node.adopt(loaded.replica);
        cx.resume_session(loaded.changes, snapshot.lacks_hidden_state());
        self.room.found(&mut self.core.node);
        Ok(())
    }
}

impl Context<'_> {
    /// Refuses now a timer that would fail when it fires.
    fn check_timers(&mut self, replica: &Replica) -> Result<(), SnapshotError> {
        for (_, timer) in replica.session.timers.iter() {
            let Some(rpc) = self.registry.rpc(&timer.call) else {
                continue;
            };
            (rpc.run)(None, self, &timer.call.args).map_err(|error| {
                let name = &self.registry.code(timer.call.ty).name;
                let cause = CodecError::new(error).in_field(&format!("{}()", rpc.spec.name));
                SnapshotError::bad_value(name, cause)
            })?;
        }
        Ok(())
    }

    /// Joins the saved game and then takes over, so that the hooks see what they would in a
    /// migration. A spawn hook, for one, does not act as the host a second time.
    fn resume_session(&mut self, rows: Changes, secrets_lost: bool) {
        self.restore_tick(rows, false);
        self.core.node.found(self.replica().time());
        self.take_up_state(secrets_lost);

        let seated = self.core.node.seat_self();
        self.add_systems();
        let players = self.session().players.iter().map(|(&player, _)| player);
        for player in players.collect::<Vec<_>>() {
            self.add_player_state(player);
        }
        if let Some(level) = self.level().cloned() {
            self.emit(Event::LevelChanged { level });
        }
        self.resume_hosting();
        self.follow_roster(seated);
    }
}
