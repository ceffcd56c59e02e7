//! Finding the host, from a ticket.

use std::time::Duration;

use super::{EndReason, local::Local, merge::strongest};
use crate::ids::{Contact, Epoch, LocalTime, PlayerId};

/// However much is heard from the game, a join ends after this.
const MAX_JOIN: Duration = Duration::from_secs(120);

/// Lasts until the first snapshot, through any change of host.
pub(super) struct Join {
    started: LocalTime,
    last_answer: LocalTime,
    /// The ticket's players who may still be in its game.
    leads: Vec<Contact>,
    met_another_game: bool,
}

impl Join {
    pub(super) fn new(now: LocalTime) -> Self {
        Self {
            started: now,
            last_answer: now,
            leads: Vec::new(),
            met_another_game: false,
        }
    }

    pub(super) fn set_leads(&mut self, leads: Vec<Contact>, now: LocalTime) {
        self.leads = leads;
        self.last_answer = now;
    }

    pub(super) fn leads(&self) -> &[Contact] {
        &self.leads
    }

    pub(super) fn drop_lead(&mut self, player: PlayerId) {
        self.leads.retain(|lead| lead.player() != player);
        self.met_another_game = true;
    }

    pub(super) fn find_host(local: &Local) -> Option<(PlayerId, Epoch)> {
        strongest(local, |_, _| true).map(|side| (side.host, side.epoch))
    }

    pub(super) fn failure(&mut self, local: &Local) -> Option<EndReason> {
        let in_touch = local.links.peers().any(|(_, peer)| {
            let is_member = peer
                .status
                .as_ref()
                .is_some_and(|status| status.version.is_some());
            is_member && local.now - peer.heard < local.settings.host_timeout
        });
        if in_touch || local.pass.is_none() {
            self.last_answer = local.now;
        }
        let gave_up = local.waited(self.last_answer) > local.settings.join_timeout;
        if self.met_another_game && (gave_up || !in_touch && self.leads.is_empty()) {
            Some(EndReason::TicketExpired)
        } else if gave_up {
            Some(EndReason::Unreachable)
        } else {
            (local.now - self.started > MAX_JOIN).then_some(EndReason::JoinTimedOut)
        }
    }
}
