//! After a load, an absent player's objects wait a while, unless they are held for longer.

use std::{collections::BTreeSet, time::Duration};

use crate::{
    ids::{GameTime, PlayerId},
    replica::{Orphan, PlayerEntry, Presence, SessionState},
};

const GRACE: Duration = Duration::from_secs(5 * 60);

pub(super) struct LoadedOwners {
    due: Option<GameTime>,
}

impl LoadedOwners {
    pub(super) fn new(session: &SessionState) -> Self {
        Self {
            due: awaited(session).map(|(_, since)| since + GRACE).max(),
        }
    }

    /// Once, those who have not come in time.
    pub(super) fn poll_overdue(
        &mut self,
        session: &SessionState,
        now: GameTime,
    ) -> BTreeSet<PlayerId> {
        let owners = self
            .due
            .take_if(|due| *due <= now)
            .map(|_| awaited(session));
        owners
            .into_iter()
            .flatten()
            .map(|(player, _)| player)
            .collect()
    }
}

/// Whether `player` has been away since a load, and is still waited for.
pub(super) fn is_awaited(player: PlayerId, session: &SessionState, now: GameTime) -> bool {
    let loaded = session
        .players
        .get(&player)
        .and_then(PlayerEntry::absent_since_load);
    session.keeps_state_of(player) && loaded.is_some_and(|at| now < at + GRACE)
}

/// The absent players who still have an object that is not held for them, each with when they went.
fn awaited(session: &SessionState) -> impl Iterator<Item = (PlayerId, GameTime)> {
    let unheld = session
        .owners
        .iter()
        .filter(|(_, held)| held.orphan != Orphan::Hold);
    unheld.filter_map(
        |(_, held)| match session.players.get(&held.owner)?.presence {
            Presence::Away { since, .. } => Some((held.owner, since)),
            Presence::Present => None,
        },
    )
}
