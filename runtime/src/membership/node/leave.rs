//! Leaving without losing the game.
//!
//! A host hands over. A client stays until a host has dismissed it, since a last frame that names it
//! may be on its way. If it comes to host meanwhile, it hands over in turn. So the whole game is
//! always with someone who is still there.

use std::time::Duration;

use super::Node;
use crate::{
    membership::{
        event::Exit,
        handover::{Handover, MAX_TRANSFER, Unsent, Urgency},
        message::Message,
        migration::Phase,
        peers::SubscriptionId,
        role::{Leaver, Role},
    },
    replica::Replica,
};

/// What a leaver allows for an election and a round trip, beyond the timeouts that come first.
const LEEWAY: Duration = Duration::from_secs(1);

impl Node {
    /// Call it in each update, until the game has ended.
    pub(crate) fn leave(&mut self, urgency: Urgency, work: Unsent, replica: &Replica) {
        let now = self.now();
        match &mut self.role {
            Role::Hosting(leader) if replica.session.current_rules().migrate => {
                let begun = leader.handover.take();
                leader.handover = Some(Handover::leaving(begun, urgency, replica.tick(), now.time));
            }
            Role::Leaving(_) => {}
            Role::Following(_) | Role::Seeking(_) if self.join.is_none() => {
                let leaver = self.leaving.get_or_insert(Leaver::new(now.time));
                if work == Unsent::Uploading && now.time - leaver.since < MAX_TRANSFER {
                    leaver.last_upload = now.time;
                }
                let since = leaver.last_upload;
                // Outside a migration there is nothing to consent to.
                let _ = self.migration.run();
                if now.waited(since) >= self.leaving_patience(work, replica) {
                    self.exit(Exit::Left);
                }
            }
            _ => self.exit(Exit::Left),
        }
    }

    /// Whether [`leave`](Self::leave) has begun its work.
    pub(crate) fn is_leaving(&self) -> bool {
        self.leaving.is_some() || self.phase() == Phase::HandingOver
    }

    fn leaving_patience(&self, work: Unsent, replica: &Replica) -> Duration {
        let (peers, settings) = (self.peers(&replica.session), &self.settings);
        if let Role::Seeking(election) = &self.role {
            let is_there = |player| {
                player != self.me && player != election.lost_host && !peers.has_left(player)
            };
            let host_stays = election.handoff.is_some_and(|handoff| handoff.host_stays);
            if election.is_stranded
                || !(host_stays || replica.session.present().any(|(it, _)| is_there(it)))
            {
                return Duration::ZERO;
            }
        }
        if work != Unsent::Nothing || self.is_needed(replica) {
            settings.host_timeout + settings.minority_grace + 3 * LEEWAY
        } else {
            settings.host_timeout + LEEWAY
        }
    }

    /// Whether this machine holds secrets or objects that another player lacks.
    pub(crate) fn is_needed(&self, replica: &Replica) -> bool {
        let mut others = self.peers(&replica.session).live();
        let has_more = |game: &Replica| {
            replica.is_view()
                || game.session.filter().is_some()
                || game.holds_secrets() && game.has_secrets()
        };
        replica.game().is_some_and(has_more)
            && others.any(|(_, status)| status.version.is_some() && !status.holds_secrets)
    }

    fn upstream_id(&self) -> Option<SubscriptionId> {
        let (_, subscription) = self.upstream().and(self.frame_source())?;
        Some(subscription)
    }

    /// Whether the host has been told, so that nothing more should be sent to it.
    pub(crate) fn has_asked_to_leave(&self) -> bool {
        self.leaving
            .as_ref()
            .is_some_and(|it| it.told.is_some() && it.told == self.upstream_id())
    }

    /// Asks the host for a dismissal. Call it once all else has been sent.
    pub(crate) fn ask_to_leave(&mut self) {
        let (since, told) = (self.now().time, self.upstream_id());
        if let Some(to) = self.upstream() {
            self.leaving.get_or_insert(Leaver::new(since)).told = told;
            self.links.tell(to.leader, &Message::Leaving);
        }
    }
}
