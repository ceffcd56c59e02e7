//! Saving a game, and hosting from a saved one.

use std::mem;

use super::{Driver, side::Side};
use crate::{
    replica::{Audience, Snapshot, SnapshotError},
    rpc::CallOutbox,
    session::{
        client::Source,
        event::Event,
        saving::{load_snapshot, take_snapshot},
        state::State,
    },
    store::Store,
};

impl Driver {
    pub(super) fn save_whole(&mut self, store: &mut dyn Store) -> Result<Snapshot, SnapshotError> {
        let is_playing = self.is_in_game();
        let replica = &self.state.replica;
        if self.has_state() && !self.holds_own_tick() && !self.is_last_holder() {
            if replica.is_view() {
                return Err(SnapshotError::OnlyAView);
            } else if replica.has_secrets() {
                return Err(SnapshotError::Partial);
            } else if is_playing && replica.session.has_call_on_its_way() {
                return Err(SnapshotError::CallOnItsWay);
            }
        }
        self.save(store)
    }

    /// Saves as much as this machine holds.
    pub(super) fn save(&mut self, store: &mut dyn Store) -> Result<Snapshot, SnapshotError> {
        if !self.has_state() {
            return Err(SnapshotError::NoGame);
        }
        let (is_own, is_last_holder) = (self.holds_own_tick(), self.is_last_holder());
        match self.lend(store) {
            (Side::Host(host), mut shared) => {
                host.prepare_save(&mut shared);
                let calls = host.calls_on_their_way(&shared.state.replica.session);
                take_snapshot(
                    shared.state.now(shared.node),
                    Audience::Whole,
                    calls,
                    &shared,
                )
            }
            (Side::Client(_), shared) => {
                let State {
                    replica,
                    last_calls,
                    ..
                } = &*shared.state;
                let replica = replica.game().ok_or(SnapshotError::OnlyAView)?;
                let time = replica.session.play_clock().game_time(replica.time());
                if is_own {
                    take_snapshot(time, Audience::Whole, last_calls.clone(), &shared)
                } else if is_last_holder {
                    // The calls that it would send again if it hosted now.
                    let outbox = CallOutbox::new(shared.node.me());
                    take_snapshot(
                        time,
                        Audience::Whole,
                        outbox.on_their_way(&replica.session),
                        &shared,
                    )
                } else {
                    take_snapshot(time, Audience::Anyone, Vec::new(), &shared)
                }
            }
        }
    }

    /// A host whose term has just ended still has all that it had.
    fn holds_own_tick(&self) -> bool {
        self.state.replica.host() == Some(self.me()) && self.state.replica.holds_secrets()
    }

    /// An heir with no host may be the only machine that still has the whole game.
    fn is_last_holder(&self) -> bool {
        self.node.is_hostless() && self.state.replica.is_whole()
    }

    pub(super) fn host_saved(
        &mut self,
        snapshot: &Snapshot,
        store: &mut dyn Store,
    ) -> Result<(), SnapshotError> {
        let conversions = mem::take(&mut self.conversions);
        let loaded = load_snapshot(snapshot, &conversions, &self.lend(store).1)?;
        let skipped = loaded.skipped;
        if !skipped.is_empty() {
            tracing::warn!(?skipped, "the saved game has more than this build knows");
        }
        self.state.events.push(Event::Loaded { skipped });
        let epoch = loaded.replica.version().unwrap_or_default().term.epoch;
        self.node.continue_from(epoch, loaded.replica.time());
        self.state.replica = loaded.replica;

        // It is joined and then taken over, so that the hooks see what they would in a migration. A
        // spawn hook, for one, does not act as the host a second time.
        if let (Side::Client(client), mut shared) = self.lend(store) {
            client.make_live(loaded.changes, Source::SavedGame, &mut shared);
        }
        let (host, client, mut shared) = self.found(store);
        host.start_saved_game(client, snapshot.is_partial(), &mut shared);
        Ok(())
    }
}
