//! Following a host, and noticing that it has gone.

use std::time::Duration;

use super::{
    handover::Handoff, links::Links, local_clock::Now, migration::MigrationReason, peers::Peers,
    settings::Settings, status::Status,
};
use crate::{
    ids::{Epoch, LocalTime, PlayerId, ProcessId},
    replica::LeaveReason,
};

/// A living host is never silent for this many heartbeats, however busy its game.
const DOUBTFUL_HEARTBEATS: u32 = 3;

pub(super) struct Follower {
    pub(super) host: PlayerId,
    epoch: Epoch,
    /// Whether a frame has been applied since this began.
    pub(super) in_step: bool,
    process: Option<ProcessId>,
    last_heard: LocalTime,
    /// The last sign that the host's game loop runs.
    last_active: LocalTime,
    /// Until then, a short silence confirms word from outside that it has gone.
    doubted_until: LocalTime,
}

/// How a host was lost.
#[derive(Clone, Copy)]
pub(super) struct Loss {
    pub(super) host: PlayerId,
    pub(super) reason: MigrationReason,
    /// Whom it went to follow.
    pub(super) named: Option<PlayerId>,
    /// Set if its last frame arrived.
    pub(super) handoff: Option<Handoff>,
}

impl Loss {
    pub(super) fn of(host: PlayerId, reason: MigrationReason) -> Self {
        Self {
            host,
            reason,
            named: None,
            handoff: None,
        }
    }

    pub(super) fn by_handoff(host: PlayerId, handoff: Handoff) -> Self {
        let reason = if handoff.host_stays {
            MigrationReason::HandedOver
        } else {
            MigrationReason::HostLeft
        };
        Self {
            host,
            reason,
            named: Some(handoff.successor),
            handoff: Some(handoff),
        }
    }
}

impl Follower {
    pub(super) fn new(host: PlayerId, epoch: Epoch, links: &Links, now: LocalTime) -> Self {
        Self {
            host,
            epoch,
            in_step: false,
            process: links.peer(host).map(|peer| peer.process),
            last_heard: now,
            last_active: now,
            doubted_until: LocalTime::default(),
        }
    }

    pub(super) fn doubt_until(&mut self, time: LocalTime) {
        self.doubted_until = time;
    }

    pub(super) fn handle_frame(&mut self, epoch: Epoch, now: LocalTime) {
        self.epoch = self.epoch.max(epoch);
        self.in_step = true;
        self.last_active = now;
    }

    /// More of a frame has come.
    pub(super) fn handle_progress(&mut self, now: LocalTime) {
        self.last_active = now;
    }

    /// How long the host may be silent.
    fn patience(&self, now: Now, settings: &Settings) -> Duration {
        if now.time < self.doubted_until {
            DOUBTFUL_HEARTBEATS * settings.heartbeat()
        } else {
            settings.host_timeout
        }
    }

    /// When the host is lost, unless it is heard first.
    pub(super) fn poll_timeout(&self, now: Now, settings: &Settings) -> LocalTime {
        now.time
            + self
                .patience(now, settings)
                .saturating_sub(now.waited(self.last_heard))
    }

    /// A later host to whom the role has been handed down, if this one's goodbye was lost.
    fn heard_successor(&self, peers: Peers<'_>) -> Option<PlayerId> {
        if peers.now.waited(self.last_heard) < peers.settings.host_timeout / 2 {
            return None;
        }
        let dynasty = peers.session.current_rules().dynasty;
        let (player, _) = peers.live().find(|&(player, status)| {
            player != self.host
                && status
                    .reign()
                    .is_some_and(|reign| reign.term.epoch > self.epoch)
                && status.history.is_some_and(|it| it.dynasty == dynasty)
        })?;
        Some(player)
    }

    pub(super) fn poll_loss(&mut self, peers: Peers<'_>) -> Option<Loss> {
        let lost = |reason| Some(Loss::of(self.host, reason));
        match self
            .process
            .and_then(|process| peers.links.departure(self.host, process))
        {
            // A host that lingers has a last frame on its way.
            Some(_) if peers.links.peer(self.host).is_some() => {}
            Some(LeaveReason::Left) => {
                let named = peers
                    .links
                    .successor_of(self.host, self.epoch)
                    .map(|(next, _)| next)
                    .filter(|&next| next != peers.me);
                return Some(Loss {
                    named,
                    ..Loss::of(self.host, MigrationReason::HostLeft)
                });
            }
            Some(_) => return lost(MigrationReason::HostLost),
            None => {}
        }
        if let Some(peer) = peers.links.peer(self.host) {
            if Some(peer.process) != self.process {
                return lost(MigrationReason::HostLost);
            }
            if let Some(status) = &peer.status
                && status.reign().is_none()
                && let Some(stepped_down) =
                    status.claim.stepped_down.filter(|r| r.epoch >= self.epoch)
            {
                // A large one may be slower than the successor's first.
                let is_outrun = |next| {
                    let reign = peers.answering(next).and_then(Status::reign);
                    reign.is_some_and(|it| it.term.epoch > self.epoch)
                };
                let awaits_last_frame = stepped_down
                    .successor
                    .is_some_and(|next| next == peers.me || self.in_step && !is_outrun(next))
                    && peers.now.waited(self.last_active) < peers.settings.host_timeout;
                let reason = match status.leader() {
                    None => MigrationReason::HostLeft,
                    Some(_) if stepped_down.successor.is_some() => MigrationReason::HandedOver,
                    Some(_) => MigrationReason::Merged,
                };
                let named = status
                    .leader()
                    .or(stepped_down.successor)
                    .filter(|&next| next != peers.me && next != self.host);
                return (!awaits_last_frame).then_some(Loss {
                    named,
                    ..Loss::of(self.host, reason)
                });
            }
            if peer.status.is_some() {
                self.last_active = self.last_active.max(peer.status_at);
            }
        }
        self.last_heard = self
            .last_heard
            .max(peers.last_heard(self.host).unwrap_or_default());
        if peers.links.outage.excuses(self.host) && peers.live().all(|(_, it)| it.reign().is_none())
        {
            (self.last_heard, self.last_active) = (peers.now.time, peers.now.time);
        }
        let patience = self.patience(peers.now, peers.settings);
        if let Some(next) = self.heard_successor(peers) {
            Some(Loss {
                named: Some(next),
                ..Loss::of(self.host, MigrationReason::HostLost)
            })
        } else if peers.now.waited(self.last_heard) >= patience {
            lost(MigrationReason::HostLost)
        } else if peers.now.waited(self.last_active) >= peers.settings.stall_timeout.max(patience) {
            lost(MigrationReason::HostStalled)
        } else {
            None
        }
    }
}
