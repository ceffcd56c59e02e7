//! Makes a snapshot, and makes sure that one loads.

use std::time::Duration;

use super::{dispatch::Dispatcher, event::Event, state::Shared};
use crate::{
    codec::{CodecError, Limits},
    ids::{GameTime, RequestId},
    replica::{Audience, Conversions, Invocation, Loaded, Replica, Snapshot, SnapshotError, Timer},
    schema::Handles,
};

/// Saves what `audience` sees of the replica. The `calls` that are on their way are sent again after
/// a load. It is loaded once here, so that a player learns of trouble while the game is still there.
pub(super) fn take_snapshot(
    time: GameTime,
    audience: Audience,
    calls: Vec<(RequestId, Invocation)>,
    shared: &Shared<'_>,
) -> Result<Snapshot, SnapshotError> {
    // Timers fire in the order in which they are due.
    let count = calls.len() as u64;
    let timers = (0..count).rev().zip(calls).map(|(ahead, (request, call))| {
        let due = GameTime::default()
            + time
                .as_duration()
                .saturating_sub(Duration::from_micros(ahead));
        (
            request.timer(),
            Timer {
                due,
                call,
                sender: request.player(),
            },
        )
    });
    let game = shared
        .state
        .replica
        .game()
        .ok_or(SnapshotError::OnlyAView)?;
    let snapshot = game.snapshot(
        time,
        shared.node.highest_epoch(),
        audience,
        timers.collect(),
    )?;
    load_snapshot(&snapshot, &Conversions::default(), shared)?;
    Ok(snapshot)
}

pub(super) fn load_snapshot(
    snapshot: &Snapshot,
    conversions: &Conversions,
    shared: &Shared<'_>,
) -> Result<Loaded, SnapshotError> {
    let limits = &shared.node.settings().limits;
    let loaded = snapshot.load(shared.types.catalog(), conversions, limits)?;
    check_timers(&loaded.replica, shared.code, limits)?;
    Ok(loaded)
}

/// Refuses now a timer that would fail when it fires.
fn check_timers(
    replica: &Replica,
    code: &Dispatcher,
    limits: &Limits,
) -> Result<(), SnapshotError> {
    let session = &replica.session;
    for Timer { call, .. } in session
        .timers
        .iter()
        .filter_map(|(&id, _)| session.timer(id))
    {
        let Some(rpc) = code.rpc(&call) else {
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

/// Hands the game what may be the only copy of its play.
pub(super) fn report_dropped_play(calls: Vec<(RequestId, Invocation)>, shared: &mut Shared<'_>) {
    match take_snapshot(
        shared.state.now(shared.node),
        Audience::Whole,
        calls,
        shared,
    ) {
        Ok(snapshot) => shared.state.events.push(Event::PlayDropped { snapshot }),
        Err(error) => tracing::error!("the play that was dropped cannot be saved: {error}"),
    }
}
