//! The game's say in a migration, and the record of how it went.

use std::time::Duration;

use super::{
    EndReason, Migration, MigrationReason, ProtocolEvent,
    handover::Handover,
    local::Local,
    node::{Node, Role},
    status::Status,
};
use crate::ids::{Contact, LocalTime, PlayerId, Term, printable};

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
    /// The new host has yet to take over.
    #[error("the new host is not ready: wait for `Event::HostReady`")]
    HostNotReady,
}

pub(super) struct MigrationControl {
    current: Option<Migration>,
    last: Option<Migration>,
    began: LocalTime,
    /// When this machine last made or applied a tick.
    pub(super) last_tick_at: LocalTime,
    pub(super) may_host: bool,
    pub(super) may_follow: bool,
    /// Whether every remaining step is taken as soon as it can be.
    is_running: bool,
    waits_for_host: bool,
    announced_ready: Option<PlayerId>,
}

impl MigrationControl {
    pub(super) fn new(now: LocalTime) -> Self {
        Self {
            current: None,
            last: None,
            began: now,
            last_tick_at: now,
            may_host: false,
            may_follow: false,
            is_running: false,
            waits_for_host: false,
            announced_ready: None,
        }
    }

    pub(super) fn current(&self) -> Option<&Migration> {
        self.current.as_ref()
    }

    pub(super) fn last(&self) -> Option<&Migration> {
        self.last.as_ref()
    }

    pub(super) fn reason(&self) -> Option<MigrationReason> {
        self.current.as_ref().map(|migration| migration.reason)
    }

    /// Opens a migration, unless this loss is part of one that is under way.
    pub(super) fn begin(&mut self, reason: MigrationReason, previous: PlayerId, local: &Local) {
        // The game's word was for one host, and not for whoever comes after.
        (self.may_follow, self.announced_ready) = (self.is_running, None);
        if self.current.is_some() {
            return;
        }
        self.current = Some(Migration {
            reason,
            previous_host: previous,
            elected: None,
            is_local: false,
            epoch: None,
            pause: local.now - self.last_tick_at,
            ticks_lost: 0,
            hidden_state_lost: false,
        });
        self.began = local.now;
        (self.may_host, self.may_follow, self.waits_for_host) = (false, false, false);
        self.is_running = false;
        if !local.settings.manual {
            self.run();
        }
    }

    /// Takes each step of the migration as soon as it can be taken.
    fn run(&mut self) {
        (self.is_running, self.may_host, self.may_follow) = (true, true, true);
    }

    pub(super) fn is_overdue(&self, local: &Local) -> bool {
        let limit = MAX_MANUAL_WAIT.max(MAX_CLAIMS * local.settings.claim_timeout);
        self.current.is_some() && !self.is_running && local.waited(self.began) > limit
    }

    fn elect(&mut self, player: Option<PlayerId>, local: &mut Local) {
        let Some(migration) = &mut self.current else {
            return;
        };
        migration.pause = local.now - self.last_tick_at;
        if migration.elected != player {
            migration.elected = player;
            migration.is_local = player == Some(local.me);
            local.events.extend(player.map(ProtocolEvent::HostElected));
        }
    }

    /// The host came back, or the game ended.
    pub(super) fn cancel(&mut self) {
        self.current = None;
    }

    pub(super) fn finish(
        &mut self,
        term: Term,
        ticks_lost: u64,
        secrets_lost: bool,
        local: &mut Local,
    ) {
        self.elect(Some(term.host), local);
        let Some(mut migration) = self.current.take() else {
            return;
        };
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

impl Node {
    /// Who is set to host next, as far as this machine knows.
    pub(super) fn elected(&self) -> Option<PlayerId> {
        match &self.role {
            Role::Seeking(election) if election.won_at.is_some() => Some(self.local.me),
            Role::Seeking(election) => election.named.or_else(|| {
                let backed = self.local.answering(election.backing);
                backed
                    .is_some_and(Status::is_elected)
                    .then_some(election.backing)
            }),
            Role::Following(follow) => Some(follow.host).filter(|&host| Some(host) != self.host()),
            _ => None,
        }
    }

    /// Tells the game who was elected and, if it asked, when that player hosts.
    pub(super) fn announce_progress(&mut self) {
        if self.steering.current.is_none() {
            return;
        }
        let elected = self.elected();
        self.steering.elect(elected, &mut self.local);
        if let (Role::Following(_), Some(host)) = (&self.role, elected)
            && self.steering.waits_for_host
            && self.steering.announced_ready.replace(host) != Some(host)
        {
            self.local.events.push_back(ProtocolEvent::HostReady(host));
        }
    }

    fn check_migrating(&self) -> Result<(), ControlError> {
        self.steering
            .current
            .as_ref()
            .map(drop)
            .ok_or(ControlError::NotMigrating)
    }

    pub(crate) fn become_host(&mut self) -> Result<(), ControlError> {
        self.check_migrating()?;
        if self.elected() != Some(self.local.me) {
            return Err(ControlError::NotElected);
        }
        self.steering.may_host = true;
        Ok(())
    }

    pub(crate) fn wait_for_host(&mut self) -> Result<(), ControlError> {
        self.check_migrating()?;
        self.steering.waits_for_host = true;
        Ok(())
    }

    pub(crate) fn reconnect_to_host(&mut self) -> Result<(), ControlError> {
        self.check_migrating()?;
        if !matches!(self.role, Role::Following(_)) {
            return Err(ControlError::HostNotReady);
        }
        self.steering.may_follow = true;
        Ok(())
    }

    pub(crate) fn run_migration(&mut self) -> Result<(), ControlError> {
        self.check_migrating()?;
        self.steering.run();
        Ok(())
    }

    pub(crate) fn abort_migration(&mut self, reason: &str) -> Result<(), ControlError> {
        self.check_migrating()?;
        self.end(EndReason::Aborted(printable(reason)));
        Ok(())
    }

    pub(crate) fn hand_over(&mut self, to: Option<PlayerId>) -> Result<(), ControlError> {
        let Role::Hosting(host) = &mut self.role else {
            return Err(ControlError::NotHost);
        };
        let (session, me) = (&self.local.replica.session, self.local.me);
        if !session.current_rules().migrate {
            Err(ControlError::MigrationOff)
        } else if host.handover.is_some() {
            Err(ControlError::AlreadyHandingOver)
        } else if to.is_some_and(|to| to == me || !session.is_present(to)) {
            Err(ControlError::NoSuchPlayer)
        } else if session.present().all(|(player, _)| player == me) {
            Err(ControlError::Alone)
        } else {
            host.handover = Some(Handover::new(to, true, &self.local));
            Ok(())
        }
    }

    /// Starts to leave. If it is `urgent`, a host's next tick is its last and nothing is awaited.
    pub(crate) fn leave(&mut self, urgent: bool) {
        let migrates = self.local.replica.session.current_rules().migrate;
        match &mut self.role {
            Role::Hosting(host) if migrates => {
                let mut handover = match host.handover.take() {
                    Some(leaving) if !leaving.host_stays => leaving,
                    other => Handover::new(other.and_then(|it| it.wanted), false, &self.local),
                };
                handover.is_urgent |= urgent;
                host.handover = Some(handover);
            }
            Role::Leaving(_) if !urgent => {}
            _ => self.end(EndReason::Left),
        }
    }

    pub(crate) fn set_fit_to_host(&mut self, fit: bool) {
        self.local.fit_to_host = fit;
    }

    /// Takes word from outside that `host` has gone.
    pub(crate) fn report_host_lost(&mut self, host: PlayerId) {
        if let Role::Following(follow) = &mut self.role
            && follow.host == host
        {
            follow.doubt(&self.local);
        }
    }

    /// Takes word of players who may be in this game, perhaps on the other side of a split.
    pub(crate) fn introduce(&mut self, contacts: impl IntoIterator<Item = Contact>) {
        for contact in contacts {
            self.local.links.introduce(contact, self.local.now);
        }
        self.upkeep.hurry();
    }
}
