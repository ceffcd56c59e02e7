//! While this machine's relay is down, the silence of those whom it reached through that says nothing
//! about them. So nobody takes over and nobody loses their seat, and play goes on when it is back.

use std::{collections::BTreeMap, time::Duration};

use crate::ids::{LocalTime, PlayerId};

/// After this the relay is taken to be gone for good.
const MAX_OUTAGE: Duration = Duration::from_secs(60);
/// The others find the relay again in their own time: iroh waits up to 32 s between tries.
const MAX_RETURN: Duration = Duration::from_secs(35);
/// iroh sends nothing through another relay until it has given up on the dead one, which takes up to 92 s.
const MAX_MOVE: Duration = Duration::from_secs(105);
/// Whoever is heard this long after it began has a way through, and is not just read late.
const IN_FLIGHT: Duration = Duration::from_secs(1);

struct Excuse {
    since: LocalTime,
    until: LocalTime,
}

#[derive(Default)]
pub(crate) struct RelayOutage(BTreeMap<PlayerId, Excuse>);

impl RelayOutage {
    pub(crate) fn begin(&mut self, relayed: impl IntoIterator<Item = PlayerId>, now: LocalTime) {
        let excuse = || Excuse {
            since: now,
            until: now + MAX_OUTAGE,
        };
        self.0
            .extend(relayed.into_iter().map(|player| (player, excuse())));
    }

    /// `has_moved` if this machine is now on another relay than the one that failed.
    pub(crate) fn end(&mut self, has_moved: bool, now: LocalTime) {
        for excuse in self.0.values_mut() {
            excuse.until = now + if has_moved { MAX_MOVE } else { MAX_RETURN };
        }
    }

    pub(crate) fn excuses(&self, player: PlayerId) -> bool {
        self.0.contains_key(&player)
    }

    /// Ends the excuses of those who are back, or have had their time.
    pub(super) fn review(&mut self, heard: impl Fn(PlayerId) -> Option<LocalTime>, now: LocalTime) {
        self.0
            .retain(|&player, it| now < it.until && heard(player) < Some(it.since + IN_FLIGHT));
    }
}
