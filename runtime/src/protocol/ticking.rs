//! The steps of a host's tick, in the order in which the session takes them.

use std::time::Duration;

use super::{
    EndReason, Inbound, MigrationReason, ProtocolEvent, RarePath, RosterChange,
    follow::Loss,
    handover::{Linger, Progress},
    host::Host,
    local::Local,
    message::Handoff,
    node::{Node, Role},
    roster::Roster,
    status::SteppedDown,
};
use crate::{
    ids::{PlayerId, RequestId, Version},
    replica::{CallBody, LeaveReason, PendingCall},
};

/// The game is never told of a longer step than this or one tick, however long it was paused.
const MAX_STEP: Duration = Duration::from_millis(250);

impl Node {
    fn hosting(&mut self) -> Option<(&mut Host, &mut Local)> {
        match &mut self.role {
            Role::Hosting(host) => Some((host, &mut self.local)),
            _ => None,
        }
    }

    /// The time since the last tick, if this player hosts and another is due.
    pub(crate) fn begin_tick(&mut self) -> Option<Duration> {
        let (host, local) = self.hosting()?;
        if !host.take_turn(local) {
            return None;
        }
        let step = local.clock.now() - local.replica.time();
        Some(step.min(MAX_STEP.max(local.settings.tick_interval())))
    }

    pub(crate) fn seat_self(&mut self) -> Option<RosterChange> {
        let (host, local) = self.hosting()?;
        Some(
            host.roster
                .entry(local.contact.clone(), local.process, local),
        )
    }

    pub(crate) fn next_arrival(&mut self) -> Option<RosterChange> {
        let (host, local) = self.hosting()?;
        let change = host.roster.next_arrival(local)?;
        host.follow_up(&change, local);
        Some(change)
    }

    /// Queues this host's own requests behind everyone else's. Says whether there were any.
    pub(crate) fn queue_own_requests(&mut self) -> bool {
        let Role::Hosting(host) = &mut self.role else {
            return false;
        };
        self.requests.review(&mut self.local);
        self.requests.rewind_if_stuck(&mut self.local);
        let Some(batch) = self.requests.next_batch(&self.local) else {
            return false;
        };
        host.inbox
            .push_requests(self.local.me, self.local.process, batch);
        true
    }

    pub(crate) fn next_inbound(&mut self) -> Option<Inbound> {
        let (host, local) = self.hosting()?;
        host.inbox.next(&host.outbox, local)
    }

    pub(crate) fn next_departure(&mut self) -> Option<RosterChange> {
        let (host, local) = self.hosting()?;
        let Some(change) = host.roster.next_departure(local) else {
            return host
                .is_review_due(local.now)
                .then(|| Roster::next_expiry(local))?;
        };
        host.follow_up(&change, local);
        Some(change)
    }

    pub(crate) fn unseat_previous_host(
        &mut self,
        previous: PlayerId,
        reason: LeaveReason,
    ) -> Option<RosterChange> {
        let (host, local) = self.hosting()?;
        let change = host.roster.unseat(previous, reason, true, local)?;
        host.follow_up(&change, local);
        Some(change)
    }

    /// Puts a player out at the next chance, which is never in the middle of a hook.
    pub(crate) fn expel(&mut self, player: PlayerId, reason: LeaveReason) {
        if let Some((host, local)) = self.hosting()
            && local.replica.session.is_present(player)
        {
            host.roster.expel(player, reason);
        }
    }

    pub(crate) fn has_expulsions(&self) -> bool {
        matches!(&self.role, Role::Hosting(host) if host.roster.has_expulsions())
    }

    pub(crate) fn enqueue(&mut self, pending: PendingCall, body: Option<CallBody>) {
        if let Some((host, local)) = self.hosting() {
            host.outbox.enqueue(pending, body, local);
        }
    }

    /// Says whether the letter that `origin` led to is new to this machine.
    pub(crate) fn note_delivery(&mut self, origin: RequestId) -> bool {
        self.delivered.insert(origin, self.local.now)
    }

    /// The same, for word that `request` failed. One made by an earlier run of this player's
    /// program is no news to this run.
    pub(crate) fn note_failure(&mut self, request: RequestId) -> bool {
        request.is_of(self.local.process) && self.failures_heard.insert(request, self.local.now)
    }

    /// Reads the acknowledgements, and says whether this tick is the term's last.
    pub(crate) fn is_last_tick(&mut self) -> bool {
        let Some((host, local)) = self.hosting() else {
            return false;
        };
        host.streams.refresh(local);
        host.handoff = None;
        let Some(handover) = &host.handover else {
            return false;
        };
        match handover.progress(local, &host.streams) {
            Progress::Preparing => {}
            Progress::Ready(handoff) => host.handoff = Some(handoff),
            Progress::NobodyToTakeOver if handover.host_stays => {
                host.handover = None;
                host.roster.has_changed = true;
                local.count(RarePath::HandoverAbandoned);
                local.events.push_back(ProtocolEvent::HandoverFailed);
            }
            Progress::NobodyToTakeOver => host.leaves_unsucceeded = true,
        }
        host.handoff.is_some()
    }

    /// Seals the tick and sends it. This is the only moment at which a host stops hosting, so its
    /// replica is always a whole tick when it does.
    pub(crate) fn end_tick(&mut self) -> Option<Version> {
        self.steering.last_tick_at = self.local.now;
        let (host, local) = self.hosting()?;
        host.review(local);
        let version = local.replica.seal(local.clock.now());
        if let Err(error) = host.streams.send(version, host.handoff, local) {
            self.end(EndReason::BadState(error.to_string()));
        } else if let Some(handoff) = host.handoff {
            self.step_down(version, Some(handoff), handoff.successor);
        } else if host.leaves_unsucceeded {
            self.end(EndReason::Left);
        } else if let Some(winner) = host.merge.winner(local, host.term.epoch) {
            local.count(RarePath::MergeLost);
            if host
                .handover
                .as_ref()
                .is_some_and(|handover| !handover.host_stays)
            {
                self.end(EndReason::Left);
            } else {
                self.step_down(version, None, winner);
            }
        }
        Some(version)
    }

    fn step_down(&mut self, last: Version, handoff: Option<Handoff>, next: PlayerId) {
        self.stepped_down = Some(SteppedDown {
            epoch: last.term.epoch,
            handed_over: handoff.is_some(),
        });
        self.local.events.push_back(ProtocolEvent::Demoted);
        if handoff.is_some_and(|handoff| !handoff.host_stays) {
            tracing::info!(new = %next, epoch = %last.term.epoch, "handed over and leaving");
            return self.set_role(Role::Leaving(Linger {
                since: self.local.now,
                last,
            }));
        }
        let reason = handoff.map_or(MigrationReason::Merged, |_| MigrationReason::HandedOver);
        self.lose_host(
            self.local.me,
            Loss {
                reason,
                named: Some(next),
            },
            handoff,
        );
    }
}
