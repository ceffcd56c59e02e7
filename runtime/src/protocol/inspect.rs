//! What the session may ask of a node.

use std::{collections::BTreeMap, time::Duration};

use super::{
    Migration, Phase, RarePath, Settings, Ticket,
    greeting::JoinSecret,
    local::Local,
    node::{Node, Role},
};
use crate::{
    ids::{Epoch, GameTime, PlayerId},
    replica::Replica,
};

/// A ticket names the host, this many in line, and the player who made it.
const TICKET_SUCCESSORS: usize = 3;

impl Node {
    pub(crate) fn me(&self) -> PlayerId {
        self.local.me
    }

    pub(crate) fn now(&self) -> GameTime {
        self.local.clock.now()
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.local.settings
    }

    pub(crate) fn replica(&self) -> &Replica {
        &self.local.replica
    }

    /// Only the host writes to its replica.
    pub(crate) fn replica_mut(&mut self) -> &mut Replica {
        &mut self.local.replica
    }

    pub(crate) fn is_host(&self) -> bool {
        matches!(self.role, Role::Hosting(_))
    }

    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.role, Role::Ended)
    }

    /// Whoever made the replica's tick.
    pub(crate) fn host(&self) -> Option<PlayerId> {
        self.local
            .replica
            .version()
            .map(|version| version.term.host)
    }

    pub(crate) fn highest_epoch(&self) -> Epoch {
        self.local.highest_epoch
    }

    pub(crate) fn round_trip(&self, player: PlayerId) -> Option<Duration> {
        self.local.links.peer(player)?.round_trip
    }

    /// On the host, how many ticks `player` has yet to acknowledge.
    pub(crate) fn lag(&self, player: PlayerId) -> Option<u64> {
        let Role::Hosting(host) = &self.role else {
            return None;
        };
        host.streams.lag(player, &self.local)
    }

    pub(crate) fn rare_paths(&self) -> &BTreeMap<RarePath, u64> {
        &self.local.rare_paths
    }

    pub(crate) fn migration(&self) -> Option<&Migration> {
        self.steering.current()
    }

    pub(crate) fn last_migration(&self) -> Option<&Migration> {
        self.steering.last()
    }

    pub(crate) fn phase(&self) -> Phase {
        match &self.role {
            Role::Ended => Phase::Ended,
            _ if self.join.is_some() => Phase::Joining,
            Role::Hosting(host) if host.handover.is_some() => Phase::HandingOver,
            Role::Leaving(_) => Phase::HandingOver,
            Role::Seeking(_) => match self.elected() {
                Some(player) if player == self.local.me => Phase::Elected,
                Some(_) => Phase::WaitingForHost,
                None => Phase::Electing,
            },
            Role::Following(_) if !self.wants_frames() => Phase::WaitingForHost,
            Role::Following(follow) if !follow.in_step => Phase::Reconnecting,
            _ => Phase::Playing,
        }
    }

    pub(crate) fn ticket(&self) -> Option<Ticket> {
        let Local {
            pass, replica, me, ..
        } = &self.local;
        let host = self
            .host()
            .filter(|_| !matches!(self.role, Role::Leaving(_) | Role::Ended))?;
        let mut players = vec![host];
        for &next in replica
            .session
            .next_hosts()
            .iter()
            .take(TICKET_SUCCESSORS)
            .chain([me])
        {
            if !players.contains(&next) {
                players.push(next);
            }
        }
        let contacts = players
            .into_iter()
            .filter_map(|player| self.local.contact_of(player));
        let JoinSecret { session, secret } = (*pass)?;
        Some(Ticket {
            session,
            secret,
            contacts: contacts.cloned().collect(),
        })
    }
}
