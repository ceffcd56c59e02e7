//! A player who is not looking: a hidden tab, or an app that is out of sight.

use std::time::Duration;

use crate::{
    ids::LocalTime,
    membership::Node,
    platform::{Tab, TabState},
    replica::Replica,
};

/// From the start of one try at handing over to the next.
const RETRY: Duration = Duration::from_secs(10);

pub(super) struct Background {
    /// `None` offline, where nobody waits for this player, and once the game has ended.
    tab: Option<Tab>,
    is_declared: bool,
    next_handover: LocalTime,
}

impl Background {
    pub(super) fn new(is_online: bool) -> Self {
        Self {
            tab: is_online.then(Tab::keep_running),
            is_declared: false,
            next_handover: LocalTime::default(),
        }
    }

    pub(super) fn declare(&mut self, is_in_background: bool) {
        self.is_declared = is_in_background;
    }

    pub(super) fn release_tab(&mut self) {
        self.tab = None;
    }

    pub(super) fn tab_state(&self) -> TabState {
        self.tab.as_ref().map_or(TabState::Visible, Tab::state)
    }

    /// Has a player who is not looking rank last, and hand over if it hosts.
    pub(super) fn review(&mut self, node: &mut Node, replica: &Replica) {
        let now = node.now().time;
        let is_in_background = self.is_declared || self.tab_state() != TabState::Visible;
        node.set_in_background(is_in_background);
        if !is_in_background || !node.is_host() {
            self.next_handover = now;
        } else if now >= self.next_handover
            && let Some(successor) = replica.session.fit_successor()
            && node.hand_over(Some(successor), replica).is_ok()
        {
            self.next_handover = now + RETRY;
        }
    }
}
