//! A player who is not looking: a hidden tab, or an app that is out of sight.

use std::time::Duration;

use super::Driver;
use crate::{
    ids::LocalTime,
    platform::{Tab, TabState},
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

    pub(super) fn release_tab(&mut self) {
        self.tab = None;
    }

    pub(super) fn tab_state(&self) -> TabState {
        self.tab.as_ref().map_or(TabState::Visible, Tab::state)
    }
}

impl Driver {
    /// Says that the game is out of sight, where its system may slow or stop it. The player is then
    /// [unfit to host](Self::set_fit_to_host), and a host hands over as soon as someone is fit.
    ///
    /// A hidden browser tab is in the background without this.
    pub fn set_in_background(&mut self, is_in_background: bool) {
        self.background.is_declared = is_in_background;
    }

    pub(super) fn review_background(&mut self) {
        let (now, background) = (self.node.now().time, &mut self.background);
        let is_in_background =
            background.is_declared || background.tab_state() != TabState::Visible;
        self.node.set_in_background(is_in_background);
        if !is_in_background || !self.node.is_host() {
            background.next_handover = now;
        } else if now >= background.next_handover
            && let Some(successor) = self.state.replica.session.fit_successor()
            && self
                .node
                .hand_over(Some(successor), &self.state.replica)
                .is_ok()
        {
            background.next_handover = now + RETRY;
        }
    }
}
