//! Which players went on past this host's takeover, and what each says that it has to undo.

use std::collections::BTreeMap;

use crate::{
    ids::{LocalTime, PlayerId, Version},
    membership::Settings,
    replica::Divergence,
};

/// A seeker gathers them before it has won, so that its first frames can be the repairs.
#[derive(Default)]
pub(crate) struct Repairs {
    reports: BTreeMap<PlayerId, Divergence>,
    /// Each with its version, and when it was asked for its report.
    ahead: BTreeMap<PlayerId, (Version, Option<LocalTime>)>,
}

pub(super) enum Plan {
    /// The player needs no repair, or has not said in time what of.
    Usual,
    Ask,
    Wait,
    Repair(Divergence),
}

impl Repairs {
    pub(crate) fn keep_reports_of(&mut self, is_present: impl Fn(PlayerId) -> bool) {
        self.reports.retain(|&player, _| is_present(player));
    }

    pub(crate) fn handle_report(&mut self, player: PlayerId, report: Divergence) {
        self.reports.insert(player, report);
    }

    /// A player has subscribed from `theirs`. This term took over at `parent`.
    pub(super) fn handle_subscription(
        &mut self,
        player: PlayerId,
        theirs: Option<Version>,
        parent: Option<Version>,
    ) {
        match theirs.zip(parent) {
            Some((theirs, parent)) if theirs.term == parent.term && theirs.tick > parent.tick => {
                self.ahead.insert(player, (theirs, None));
            }
            _ => self.forget(player),
        }
    }

    pub(super) fn forget(&mut self, player: PlayerId) {
        self.reports.remove(&player);
        self.ahead.remove(&player);
    }

    pub(super) fn plan(
        &mut self,
        player: PlayerId,
        parent: Option<Version>,
        now: LocalTime,
        settings: &Settings,
    ) -> Plan {
        let (Some((theirs, asked_at)), Some(parent)) = (self.ahead.get_mut(&player), parent) else {
            return Plan::Usual;
        };
        let report = self.reports.remove(&player);
        let plan = match (
            report.filter(|it| it.covers(*theirs, parent.tick)),
            *asked_at,
        ) {
            (Some(report), _) => Plan::Repair(report),
            (None, Some(at)) if now - at >= settings.host_timeout => Plan::Usual,
            (None, Some(_)) => return Plan::Wait,
            (None, None) => {
                *asked_at = Some(now);
                return Plan::Ask;
            }
        };
        self.ahead.remove(&player);
        plan
    }
}
