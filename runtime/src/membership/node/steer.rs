//! The game's say in who hosts, and what it sees of a migration.

use super::Node;
use crate::{
    ids::{Contact, PlayerId, Term},
    membership::{
        control::{ControlError, MigrationControl},
        event::{ProtocolEvent, Rollback},
        handover::Handover,
        migration::Phase,
        rare::RarePath,
        role::Role,
        status::History,
    },
    replica::Replica,
};

impl Node {
    pub(crate) fn phase(&self) -> Phase {
        match &self.role {
            Role::Ended => Phase::Ended,
            _ if self.join.is_some() => Phase::Joining,
            Role::Hosting(leader) if leader.handover.is_some() => Phase::HandingOver,
            Role::Leaving(_) => Phase::HandingOver,
            Role::Seeking(election) if election.is_stranded => Phase::Stranded,
            Role::Seeking(_) => match self.elected() {
                Some(player) if player == self.me => Phase::Elected,
                Some(_) => Phase::WaitingForHost,
                None => Phase::Electing,
            },
            Role::Following(_) if !self.wants_frames() => Phase::WaitingForHost,
            Role::Following(follower)
                if !follower.in_step || self.links.outage.excuses(follower.host) =>
            {
                Phase::Reconnecting
            }
            _ => Phase::Playing,
        }
    }

    /// Whether this player is stranded, or went while it had no host.
    pub(crate) fn is_hostless(&self) -> bool {
        self.ended_seeking || self.phase() == Phase::Stranded
    }

    pub(crate) fn migration(&self) -> &MigrationControl {
        &self.migration
    }

    pub(crate) fn migration_mut(&mut self) -> &mut MigrationControl {
        &mut self.migration
    }

    /// Who is set to host next, as far as this machine knows.
    fn elected(&self) -> Option<PlayerId> {
        match &self.role {
            Role::Seeking(election) if election.won_at.is_some() => Some(self.me),
            Role::Seeking(election) => election.named.or_else(|| {
                let backed = self.links.peer(election.backing)?;
                let status = backed.fresh_status(self.now().time, &self.settings)?;
                status.is_elected().then_some(election.backing)
            }),
            Role::Following(follower) => {
                Some(follower.host).filter(|&host| Some(host) != self.host)
            }
            _ => None,
        }
    }

    /// Tells the game who was elected and, if it asked, when that player hosts.
    pub(super) fn announce_progress(&mut self) {
        let elected = self.elected();
        self.announce_elected(elected);
        if let (Role::Following(_), Some(host)) = (&self.role, elected)
            && self.migration.handle_host_ready(host)
        {
            self.events.push_back(ProtocolEvent::HostReady(host));
        }
    }

    fn announce_elected(&mut self, elected: Option<PlayerId>) {
        if self
            .migration
            .handle_elected(elected, self.me, self.now().time)
        {
            self.events.extend(elected.map(ProtocolEvent::HostElected));
        }
    }

    pub(super) fn finish_migration(&mut self, term: Term, rollback: Rollback) {
        self.announce_elected(Some(term.host));
        self.migration.finish(term, rollback);
    }

    pub(crate) fn become_host(&mut self) -> Result<(), ControlError> {
        let is_elected = self.elected() == Some(self.me);
        self.migration.become_host(is_elected)
    }

    pub(crate) fn reconnect_to_host(&mut self) -> Result<(), ControlError> {
        let is_ready = matches!(self.role, Role::Following(_));
        self.migration.reconnect_to_host(is_ready)
    }

    pub(crate) fn handover(&self) -> Option<&Handover> {
        match &self.role {
            Role::Hosting(leader) => leader.handover.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn hand_over(
        &mut self,
        to: Option<PlayerId>,
        replica: &Replica,
    ) -> Result<(), ControlError> {
        let Role::Hosting(leader) = &mut self.role else {
            return Err(ControlError::NotHost);
        };
        let (session, me) = (&replica.session, self.me);
        if !session.current_rules().migrate {
            Err(ControlError::MigrationOff)
        } else if leader.handover.is_some() {
            Err(ControlError::AlreadyHandingOver)
        } else if to.is_some_and(|to| to == me || !session.is_present(to)) {
            Err(ControlError::NoSuchPlayer)
        } else if session.present().all(|(player, _)| player == me) {
            Err(ControlError::Alone)
        } else {
            leader.handover = Some(Handover::staying(to, replica.tick(), self.clock.now().time));
            Ok(())
        }
    }

    /// Goes on hosting, after a handover has [failed](Progress::Failed).
    pub(crate) fn abandon_handover(&mut self) {
        if let Role::Hosting(leader) = &mut self.role {
            leader.handover = None;
            self.rare.count(RarePath::HandoverAbandoned);
            self.events.push_back(ProtocolEvent::HandoverFailed);
        }
    }

    /// Has a stranded player host, in the next update.
    pub(crate) fn play_on(&mut self, replica: &Replica) -> Result<(), ControlError> {
        match &mut self.role {
            Role::Seeking(election) if election.is_stranded && replica.game().is_none() => {
                return Err(ControlError::OnlyAView);
            }
            Role::Seeking(election) if election.is_stranded => election.plays_on = true,
            _ => return Err(ControlError::NotStranded),
        }
        self.migration.run()
    }

    /// The host to yield to, if this one has lost a merge.
    pub(crate) fn poll_merge(&mut self, replica: &Replica) -> Option<PlayerId> {
        let (Role::Hosting(leader), peers, _) = self.split(&replica.session) else {
            return None;
        };
        leader
            .merge
            .poll_winner(peers, replica.version()?.term.epoch, || {
                History::of(replica)
            })
    }

    pub(crate) fn set_fit_to_host(&mut self, fit: bool) {
        self.fit_to_host = fit;
    }

    pub(crate) fn set_in_background(&mut self, is_in_background: bool) {
        self.is_in_background = is_in_background;
    }

    /// Takes word from outside that `host` has gone.
    pub(crate) fn report_host_lost(&mut self, host: PlayerId) {
        if let Role::Following(follower) = &mut self.role
            && follower.host == host
        {
            follower.doubt_until(self.clock.now().time + self.settings.host_timeout);
        }
    }

    /// Takes word of players who may be in this game, perhaps on the other side of a split.
    pub(crate) fn introduce(&mut self, contacts: impl IntoIterator<Item = Contact>) {
        for contact in contacts {
            self.links.introduce(contact, self.clock.now().time);
        }
        self.mesh.hurry();
    }
}
