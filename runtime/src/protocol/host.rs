//! One term of hosting: its pace, and the parts that it is made of.

use std::time::Duration;

use super::{
    calls::CallOutbox,
    handover::Handover,
    inbox::Inbox,
    local::Local,
    merge::Merge,
    message::{Handoff, Takeover},
    replication::FrameSender,
    roster::{Roster, RosterChange},
    succession::rank,
};
use crate::{
    ids::{LocalTime, Term},
    replica::{LeaveReason, Succession},
};

const REVIEW_INTERVAL: Duration = Duration::from_millis(250);
const PING_INTERVAL: Duration = Duration::from_secs(1);
/// For this long after a takeover, a player who has just come over is not kept waiting for a tick.
const EAGER_FOR: Duration = Duration::from_secs(1);

pub(super) struct Host {
    pub(super) term: Term,
    pub(super) roster: Roster,
    pub(super) streams: FrameSender,
    pub(super) inbox: Inbox,
    pub(super) outbox: CallOutbox,
    pub(super) merge: Merge,
    pub(super) handover: Option<Handover>,
    /// Set once the open tick is known to be the term's last.
    pub(super) handoff: Option<Handoff>,
    /// Set once this host is leaving with nobody to take over.
    pub(super) leaves_unsucceeded: bool,
    began: LocalTime,
    next_tick: LocalTime,
    next_review: LocalTime,
    next_pings: LocalTime,
}

impl Host {
    pub(super) fn new(term: Term, takeover: Option<Takeover>, now: LocalTime) -> Self {
        Self {
            term,
            roster: Roster::default(),
            streams: FrameSender::new(takeover),
            inbox: Inbox::default(),
            outbox: CallOutbox::default(),
            merge: Merge::default(),
            handover: None,
            handoff: None,
            leaves_unsucceeded: false,
            began: now,
            next_tick: now,
            next_review: now,
            next_pings: now,
        }
    }

    /// Says whether a tick is due, and if so books the next.
    pub(super) fn take_turn(&mut self, local: &Local) -> bool {
        let interval = local.settings.tick_interval();
        // The slack keeps a game that runs at the tick rate from missing ticks to jitter.
        if local.now + interval / 8 >= self.next_tick {
            // Ticks that were missed are not made up.
            self.next_tick = (self.next_tick + interval).max(local.now + interval / 2);
            return true;
        }
        self.handover
            .as_ref()
            .is_some_and(|handover| handover.is_urgent)
            || local.now - self.began < EAGER_FOR && self.streams.is_anyone_waiting(local)
    }

    /// Tidies up after a run of a player's program that has left or been replaced.
    pub(super) fn follow_up(&mut self, change: &RosterChange, local: &mut Local) {
        if let RosterChange::Left { player, .. } | RosterChange::Restored(player) = *change {
            let acknowledged = self.streams.acknowledged(player);
            self.outbox.recall(player, acknowledged, local);
        }
        if let RosterChange::Left { player, .. } = *change {
            self.streams.forget(player);
            self.inbox.forget(player);
        }
    }

    pub(super) fn is_review_due(&self, now: LocalTime) -> bool {
        now >= self.next_review
    }

    /// Brings the ledger's account of the players up to date, before a tick is sealed.
    pub(super) fn review(&mut self, local: &mut Local) {
        if let Some(slow) = self.outbox.trim(local, &self.streams) {
            self.roster.expel(slow, LeaveReason::Lost);
        }
        let has_changed = std::mem::take(&mut self.roster.has_changed);
        if !(has_changed || self.handover.is_some() || self.is_review_due(local.now)) {
            return;
        }
        self.next_review = local.now + REVIEW_INTERVAL;
        if local.now >= self.next_pings {
            self.next_pings = local.now + PING_INTERVAL;
            Roster::publish_pings(local);
        }
        if let Some(stuck) = self.streams.find_stuck(local) {
            self.roster.expel(stuck, LeaveReason::Lost);
        }
        Roster::refresh_seats(local);
        let succession = self.succession(local);
        local.replica.session.succession.set((), succession);
    }

    fn succession(&self, local: &Local) -> Succession {
        let mut order = rank(local, &self.streams);
        if let Some(handover) = &self.handover {
            return handover.succession(order, self.handoff.map(|to| to.successor), local);
        }
        order.retain(|&player| player != local.me);
        // With migration off nobody will need the secrets, so nobody is sent them.
        let migrates = local.replica.session.current_rules().migrate;
        Succession {
            order,
            heir_count: if migrates { local.settings.heirs } else { 0 },
        }
    }
}
