//! Saving a game, and hosting from a saved one.

use super::{Driver, side::Side};
use crate::{
    codec::{CodecError, Limits},
    engine::Store,
    replica::{Audience, Replica, Snapshot, SnapshotError, Timer},
    schema::Handles,
    session::{dispatch::Dispatcher, event::Event},
};

/// The seam for an engine that keeps the live structs itself.
#[doc(hidden)]
impl Driver {
    /// See [`Session::capture`](crate::Session::capture).
    pub fn capture_store(&mut self, store: &mut dyn Store) -> Result<Snapshot, SnapshotError> {
        if !self.has_state() {
            return Err(SnapshotError::NoGame);
        }
        let time = match self.lend(store) {
            (Side::Host(host), mut shared) => {
                host.before_capture(&mut shared);
                host.capture(&mut shared);
                shared.node.game_time()
            }
            (Side::Client(_), shared) => shared.state.replica.time(),
        };
        let replica = &self.state.replica;
        // A host whose game has just ended still has its secrets.
        let is_whole = replica.host() == Some(self.me()) && replica.holds_secrets();
        let audience = if is_whole {
            Audience::Whole
        } else {
            Audience::Anyone
        };
        replica.snapshot(time, self.node.highest_epoch(), audience)
    }

    /// See [`Session::host_saved`](crate::Session::host_saved).
    pub fn start_hosting_saved(
        &mut self,
        snapshot: &Snapshot,
        store: &mut dyn Store,
    ) -> Result<(), SnapshotError> {
        let loaded = snapshot.load(self.types.catalog(), &self.node.settings().limits)?;
        check_timers(&loaded.replica, &self.code, &self.node.settings().limits)?;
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
            client.make_live(loaded.changes, false, &mut shared);
        }
        let (host, client, mut shared) = self.found(store);
        host.start_saved_game(client, snapshot.lacks_hidden_state(), &mut shared);
        Ok(())
    }
}

/// Refuses now a timer that would fail when it fires.
fn check_timers(
    replica: &Replica,
    code: &Dispatcher,
    limits: &Limits,
) -> Result<(), SnapshotError> {
    for (_, Timer { call, .. }) in replica.session.timers.iter() {
        let Some(rpc) = code.rpc(call) else {
            continue;
        };
        rpc.check(&call.args, &Handles::default(), limits)
            .map_err(|error| {
                let cause = CodecError::new(error).in_field(&format!("{}()", rpc.spec.name));
                SnapshotError::bad_value(&replica.catalog().type_info(call.ty).name, cause)
            })?;
    }
    Ok(())
}
