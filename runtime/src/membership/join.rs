//! Finding the host, from a ticket.

use std::time::Duration;

use super::{event::Exit, links::Links, local_clock::Now, message::Refusal, settings::Settings};
use crate::ids::{Contact, LocalTime, PlayerId};

/// However much is heard from the game, a join ends once none of its world has come for this long.
const MAX_JOIN: Duration = Duration::from_secs(120);

/// Lasts until the first snapshot, through any change of host.
pub(super) struct Join {
    last_progress: LocalTime,
    last_answer: LocalTime,
    /// The ticket's players who may still be in its game.
    leads: Vec<Contact>,
    met_another_game: bool,
}

impl Join {
    pub(super) fn new(now: LocalTime) -> Self {
        Self {
            last_progress: now,
            last_answer: now,
            leads: Vec::new(),
            met_another_game: false,
        }
    }

    pub(super) fn set_leads(&mut self, leads: Vec<Contact>, now: LocalTime) {
        self.leads = leads;
        self.last_answer = now;
    }

    pub(super) fn handle_progress(&mut self, now: LocalTime) {
        self.last_progress = now;
    }

    pub(super) fn leads(&self) -> &[Contact] {
        &self.leads
    }

    pub(super) fn drop_lead(&mut self, player: PlayerId) {
        self.leads.retain(|lead| lead.player() != player);
        self.met_another_game = true;
    }

    pub(super) fn poll_failure(
        &mut self,
        has_ticket: bool,
        links: &Links,
        now: Now,
        settings: &Settings,
    ) -> Option<Exit> {
        let in_touch = links.peers().any(|(_, peer)| {
            let is_member = peer
                .status
                .as_ref()
                .is_some_and(|status| status.version.is_some());
            is_member && now.time - peer.heard < settings.host_timeout
        });
        if in_touch || !has_ticket {
            self.last_answer = now.time;
        }
        let gave_up = now.waited(self.last_answer) > settings.join_timeout;
        if self.met_another_game && (gave_up || !in_touch && self.leads.is_empty()) {
            Some(Exit::Refused(Refusal::OtherSession))
        } else if gave_up {
            Some(Exit::Unreachable(self.leads.clone()))
        } else {
            (now.time - self.last_progress > MAX_JOIN).then_some(Exit::JoinTimedOut)
        }
    }
}
