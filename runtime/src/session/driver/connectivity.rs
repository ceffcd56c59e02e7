//! What the game is told of its relay, and of a join that reached nobody.

use super::Driver;
use crate::{
    ids::{Contact, printable},
    net::{LinkPath, RelayStatus},
    session::event::Event,
};

impl Driver {
    /// How this player stands with its [relay](crate::Config::relays). `None` with no relays, and until
    /// the first try has had its answer.
    pub fn relay(&self) -> Option<&RelayStatus> {
        self.state.relay.as_ref()
    }

    pub(super) fn handle_relay(&mut self, status: RelayStatus) {
        let (now, links) = (self.node.now().time, self.node.links_mut());
        if let RelayStatus::Failed(error) = &status {
            tracing::warn!("{error}");
            let is_relayed =
                |&player: &_| self.lanes.transport().path(player) == Some(LinkPath::Relayed);
            let relayed = Vec::from_iter(links.linked_players().filter(is_relayed));
            links.outage.begin(relayed, now);
        } else {
            let has_moved = self
                .state
                .relay
                .as_ref()
                .is_some_and(|last| last.url() != status.url());
            links.outage.end(has_moved, now);
        }
        self.state.relay = Some(status.clone());
        self.state.events.push(Event::RelayChanged { status });
    }

    /// Says where a failed join looked for each of `dialled`.
    pub(super) fn report_unreached(&mut self, dialled: &[Contact]) {
        for contact in dialled {
            let (player, tried) = (
                contact.player(),
                self.lanes.transport().describe_dial(contact),
            );
            let tried = printable(tried.as_deref().unwrap_or("no answer"));
            tracing::warn!(%player, "not reached: {tried}");
            self.state.events.push(Event::Unreached { player, tried });
        }
    }
}
