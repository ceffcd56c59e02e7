//! The events that wait for the game. What a change to the session's records means is worked out
//! here, for the host that makes the change and for the clients that receive it.

use std::mem;

use super::event::Event;
use crate::{
    ids::{ObjectId, PlayerId, RequestId},
    membership::RosterChange,
    replica::{
        Backup, PlayClock, PlayerEntry, Replica, RequestError, SessionEdits, SessionState,
        Succession,
    },
};

#[derive(Default)]
pub(crate) struct EventQueue(Vec<Event>);

impl EventQueue {
    #[inline]
    pub(crate) fn push(&mut self, event: Event) {
        self.0.push(event);
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn reserve(&mut self, count: usize) {
        self.0.reserve(count);
    }

    pub(crate) fn take(&mut self) -> Vec<Event> {
        mem::take(&mut self.0)
    }

    pub(crate) fn request_failed(&mut self, request: RequestId, error: RequestError) {
        self.push(Event::RequestFailed { request, error });
    }

    pub(crate) fn level_changed(&mut self, session: &SessionState) {
        // A game that loaded the earlier level now would place its objects in the later one.
        self.0
            .retain(|earlier| !matches!(earlier, Event::LevelChanged { .. }));
        self.push(match session.level.get(&()) {
            Some(visit) => Event::LevelChanged {
                level: visit.path.clone(),
            },
            None => Event::LevelCleared,
        });
    }

    pub(crate) fn clock_changed(&mut self, old: PlayClock, session: &SessionState) {
        let is_paused = session.play_clock().is_paused();
        if is_paused != old.is_paused() {
            self.push(Event::PauseChanged { is_paused });
        }
    }

    pub(crate) fn roster_changed(&mut self, change: RosterChange) {
        self.push(match change {
            RosterChange::Joined(player) => Event::PlayerJoined { player },
            RosterChange::Restored(player) => Event::PlayerRestored { player },
            RosterChange::Left {
                player,
                reason,
                was_host,
            } => Event::PlayerLeft {
                player,
                reason,
                was_host,
            },
        });
    }

    pub(crate) fn owner_changed(
        &mut self,
        object: ObjectId,
        old: Option<PlayerId>,
        session: &SessionState,
    ) {
        let owner = session.owner(object);
        if owner != old {
            self.push(Event::OwnerChanged { object, owner });
        }
    }

    pub(crate) fn succession_changed(
        &mut self,
        old: Option<&Succession>,
        new: Option<&Succession>,
    ) {
        let [old, new] = [old, new].map(|succession| succession.and_then(|it| it.risk.as_ref()));
        match new {
            _ if new == old => {}
            Some(risk) => self.push(Event::SuccessionAtRisk {
                cut_off: risk.cut_off.clone(),
                is_behind: risk.is_behind,
            }),
            None => self.push(Event::SuccessionRiskOver),
        }
    }

    pub(crate) fn backup_changed(
        &mut self,
        heir: PlayerId,
        old: Option<Backup>,
        session: &SessionState,
    ) {
        match [old.as_ref(), session.backups.get(&heir)].map(|it| it.is_some_and(|it| it.is_late)) {
            [false, true] => self.push(Event::BackupLate { heir }),
            [true, false] => self.push(Event::BackupCaughtUp { heir }),
            _ => {}
        }
    }

    pub(crate) fn variable_changed(&mut self, name: &str) {
        self.push(Event::VariableChanged {
            name: name.to_owned(),
        });
    }

    /// All of the above, for the records that a frame has changed.
    pub(crate) fn records_changed(&mut self, edits: &SessionEdits, replica: &Replica) {
        let session = &replica.session;
        if !edits.level.is_empty() {
            self.level_changed(session);
        }
        for (&player, old) in &edits.players {
            if let Some(change) =
                RosterChange::between(player, old.as_ref(), session.players.get(&player))
            {
                self.roster_changed(change);
            }
            if old.as_ref().is_some_and(PlayerEntry::keeps_state) && !session.keeps_state_of(player)
            {
                self.push(Event::PlayerForgotten { player });
            }
        }
        for (&object, old) in &edits.owners {
            if replica.has_object(object) {
                self.owner_changed(object, old.map(|old| old.owner), session);
            }
        }
        for old in edits.clock.values() {
            self.clock_changed(old.unwrap_or_default(), session);
        }
        for old in edits.succession.values() {
            self.succession_changed(old.as_ref(), session.succession.get(&()));
        }
        for (&heir, &old) in &edits.backups {
            self.backup_changed(heir, old, session);
        }
        for name in edits.variables.keys() {
            self.variable_changed(name);
        }
    }
}
