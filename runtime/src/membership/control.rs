//! The game's say in a migration, and the record of how it went.

use std::{mem, time::Duration};

use super::{
    event::Rollback,
    local_clock::Now,
    migration::{Migration, MigrationReason},
    settings::Settings,
};
use crate::ids::{LocalTime, PlayerId, Term};

/// Only a game in manual mode can keep a migration waiting: for this long, or for as long as it
/// takes to pass over a few players.
const MAX_MANUAL_WAIT: Duration = Duration::from_secs(60);
const MAX_CLAIMS: u32 = 3;

/// A call that steers the session came at the wrong time, and changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ControlError {
    /// Only the host can do that.
    #[error("this player is not the host")]
    NotHost,
    /// `Config::migrate` is off.
    #[error("migration is turned off for this game")]
    MigrationOff,
    /// A handover has already begun.
    #[error("a handover is already under way")]
    AlreadyHandingOver,
    /// That player is not in the game, or is the host.
    #[error("that player is not one of the others in the game")]
    NoSuchPlayer,
    /// Nobody else is in the game.
    #[error("there is nobody to hand over to")]
    Alone,
    /// No migration is under way.
    #[error("no migration is under way")]
    NotMigrating,
    /// Another player was elected, or this one was passed over.
    #[error("this player is not the one elected")]
    NotElected,
    /// This player is not waiting for the others.
    #[error("this player is not stranded")]
    NotStranded,
    /// This machine holds only its player's [view](crate::View), so the rest of the world would be lost.
    #[error("this machine holds only a view of the world, and cannot host it")]
    OnlyAView,
    /// The new host has yet to take over.
    #[error("the new host is not ready: wait for `Event::HostReady`")]
    HostNotReady,
}

pub(crate) struct MigrationControl {
    current: Option<Migration>,
    last: Option<Migration>,
    began: LocalTime,
    /// When this machine last made or applied a tick.
    last_tick_at: LocalTime,
    consent: Consent,
    waits_for_host: bool,
    announced_ready: Option<PlayerId>,
}

/// Which steps of a migration the game has allowed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Consent {
    Steps {
        host: bool,
        follow: bool,
    },
    /// Every step is taken as soon as it can be.
    All,
}

impl MigrationControl {
    pub(super) fn new(now: LocalTime) -> Self {
        Self {
            current: None,
            last: None,
            began: now,
            last_tick_at: now,
            consent: Consent::All,
            waits_for_host: false,
            announced_ready: None,
        }
    }

    pub(crate) fn current(&self) -> Option<&Migration> {
        self.current.as_ref()
    }

    pub(crate) fn last(&self) -> Option<&Migration> {
        self.last.as_ref()
    }

    pub(super) fn may_host(&self) -> bool {
        !matches!(self.consent, Consent::Steps { host: false, .. })
    }

    pub(super) fn may_follow(&self) -> bool {
        self.current.is_none() || !matches!(self.consent, Consent::Steps { follow: false, .. })
    }

    /// Opens a migration, unless this loss is part of one that is under way.
    pub(super) fn begin(
        &mut self,
        reason: MigrationReason,
        previous: PlayerId,
        now: LocalTime,
        is_manual: bool,
    ) {
        // The game's word was for one host, and not for whoever comes after.
        self.announced_ready = None;
        if let Consent::Steps { follow, .. } = &mut self.consent {
            *follow = false;
        }
        if self.current.is_some() {
            return;
        }
        self.current = Some(Migration {
            reason,
            previous_host: previous,
            elected: None,
            is_local: false,
            epoch: None,
            pause: now - self.last_tick_at,
            ticks_lost: 0,
            hidden_state_lost: false,
        });
        (self.began, self.waits_for_host) = (now, false);
        self.consent = if is_manual {
            Consent::Steps {
                host: false,
                follow: false,
            }
        } else {
            Consent::All
        };
    }

    pub(crate) fn check_migrating(&self) -> Result<(), ControlError> {
        self.current().map(drop).ok_or(ControlError::NotMigrating)
    }

    pub(super) fn become_host(&mut self, is_elected: bool) -> Result<(), ControlError> {
        self.check_migrating()?;
        if !is_elected {
            return Err(ControlError::NotElected);
        }
        if let Consent::Steps { host, .. } = &mut self.consent {
            *host = true;
        }
        Ok(())
    }

    pub(crate) fn wait_for_host(&mut self) -> Result<(), ControlError> {
        self.check_migrating()?;
        self.waits_for_host = true;
        Ok(())
    }

    pub(super) fn reconnect_to_host(&mut self, is_ready: bool) -> Result<(), ControlError> {
        self.check_migrating()?;
        if !is_ready {
            return Err(ControlError::HostNotReady);
        }
        if let Consent::Steps { follow, .. } = &mut self.consent {
            *follow = true;
        }
        Ok(())
    }

    pub(crate) fn run(&mut self) -> Result<(), ControlError> {
        self.check_migrating()?;
        self.consent = Consent::All;
        Ok(())
    }

    pub(super) fn is_overdue(&self, now: Now, settings: &Settings) -> bool {
        let limit = MAX_MANUAL_WAIT.max(MAX_CLAIMS * settings.claim_timeout);
        self.current.is_some() && self.consent != Consent::All && now.waited(self.began) > limit
    }

    /// Time spent stranded or downloading is not the game's delay.
    pub(super) fn excuse_delay(&mut self, now: LocalTime) {
        self.began = now;
    }

    pub(super) fn handle_tick(&mut self, now: LocalTime) {
        self.last_tick_at = now;
    }

    /// Says whether that is news.
    pub(super) fn handle_elected(
        &mut self,
        player: Option<PlayerId>,
        me: PlayerId,
        now: LocalTime,
    ) -> bool {
        let Some(migration) = &mut self.current else {
            return false;
        };
        migration.pause = now - self.last_tick_at;
        migration.is_local = player == Some(me);
        mem::replace(&mut migration.elected, player) != player
    }

    /// Says whether the game has been waiting to hear that.
    pub(super) fn handle_host_ready(&mut self, host: PlayerId) -> bool {
        self.current.is_some()
            && self.waits_for_host
            && self.announced_ready.replace(host) != Some(host)
    }

    /// The host came back, or the game ended.
    pub(super) fn cancel(&mut self) {
        self.current = None;
    }

    pub(super) fn finish(&mut self, term: Term, rollback: Rollback) {
        let Some(mut migration) = self.current.take() else {
            return;
        };
        let Rollback {
            ticks_lost,
            secrets_lost,
        } = rollback;
        migration.epoch = Some(term.epoch);
        migration.ticks_lost = ticks_lost;
        migration.hidden_state_lost = secrets_lost;
        tracing::info!(
            previous = %migration.previous_host,
            new = %term.host,
            epoch = %term.epoch,
            reason = ?migration.reason,
            pause = ?migration.pause,
            ticks_lost,
            hidden_state_lost = secrets_lost,
            "{}",
            if migration.is_local { "became the host" } else { "the host changed" },
        );
        self.last = Some(migration);
    }
}
