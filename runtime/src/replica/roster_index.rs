//! The players by presence, so that the absent cost a tick nothing.

use std::collections::BTreeSet;

use super::records::{LeaveReason, PlayerEntry, Presence};
use crate::ids::{GameTime, PlayerId};

/// Absent players, each with when they went.
pub(crate) type Absentees = BTreeSet<(GameTime, PlayerId)>;

#[derive(Default)]
pub(crate) struct RosterIndex {
    pub(super) present: BTreeSet<PlayerId>,
    /// Those whose state waits for them.
    pub(crate) kept: Absentees,
    /// Those of whom only the entry is left.
    pub(crate) forgotten: Absentees,
    /// Those of both kinds who said no goodbye, and so may be playing on elsewhere.
    pub(crate) lost: Absentees,
}

impl RosterIndex {
    pub(super) fn replace(
        &mut self,
        player: PlayerId,
        old: Option<&PlayerEntry>,
        new: Option<&PlayerEntry>,
    ) {
        self.present.remove(&player);
        if let Some(&Presence::Away { since, .. }) = old.map(|old| &old.presence) {
            for absentees in [&mut self.kept, &mut self.forgotten, &mut self.lost] {
                absentees.remove(&(since, player));
            }
        }
        match new.map(|new| &new.presence) {
            None => {}
            Some(Presence::Present) => drop(self.present.insert(player)),
            Some(&Presence::Away {
                since,
                ref reason,
                state_kept,
                ..
            }) => {
                let kind = if state_kept {
                    &mut self.kept
                } else {
                    &mut self.forgotten
                };
                kind.insert((since, player));
                if !matches!(reason, LeaveReason::Left | LeaveReason::Misbehaved(_)) {
                    self.lost.insert((since, player));
                }
            }
        }
    }
}
