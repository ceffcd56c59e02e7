//! Following a host, and noticing that it has gone.

use super::{MigrationReason, local::Local};
use crate::{
    ids::{Epoch, LocalTime, PlayerId, ProcessId},
    replica::LeaveReason,
};

/// A living host is never silent for this many heartbeats, however busy its game.
const DOUBTFUL_HEARTBEATS: u32 = 3;

pub(super) struct Follower {
    pub(super) host: PlayerId,
    pub(super) epoch: Epoch,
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
pub(super) struct Loss {
    pub(super) reason: MigrationReason,
    /// Whom it went to follow.
    pub(super) named: Option<PlayerId>,
}

impl Follower {
    pub(super) fn new(host: PlayerId, epoch: Epoch, local: &Local) -> Self {
        Self {
            host,
            epoch,
            in_step: false,
            process: local.links.peer(host).map(|peer| peer.process),
            last_heard: local.now,
            last_active: local.now,
            doubted_until: LocalTime::default(),
        }
    }

    pub(super) fn doubt(&mut self, local: &Local) {
        self.doubted_until = local.now + local.settings.host_timeout;
    }

    pub(super) fn note_frame(&mut self, epoch: Epoch, now: LocalTime) {
        self.epoch = self.epoch.max(epoch);
        self.in_step = true;
        self.last_active = now;
    }

    pub(super) fn loss(&mut self, local: &Local) -> Option<Loss> {
        let lost = |reason| {
            Some(Loss {
                reason,
                named: None,
            })
        };
        match self
            .process
            .and_then(|process| local.links.departure(self.host, process))
        {
            // A host that lingers has a last frame on its way.
            Some(_) if local.links.peer(self.host).is_some() => {}
            Some(LeaveReason::Left) => return lost(MigrationReason::HostLeft),
            Some(_) => return lost(MigrationReason::HostLost),
            None => {}
        }
        if let Some(peer) = local.links.peer(self.host) {
            if Some(peer.process) != self.process {
                return lost(MigrationReason::HostLost);
            }
            if let Some(status) = &peer.status
                && status.reign().is_none()
                && let Some(stepped_down) =
                    status.claim.stepped_down.filter(|r| r.epoch >= self.epoch)
            {
                let awaits_last_frame = stepped_down.handed_over
                    && self.in_step
                    && local.waited(self.last_active) < local.settings.host_timeout;
                let reason = match status.leader() {
                    None => MigrationReason::HostLeft,
                    Some(_) if stepped_down.handed_over => MigrationReason::HandedOver,
                    Some(_) => MigrationReason::Merged,
                };
                let named = status
                    .leader()
                    .filter(|&next| next != local.me && next != self.host);
                return (!awaits_last_frame).then_some(Loss { reason, named });
            }
            if peer.status.is_some() {
                self.last_active = self.last_active.max(peer.status_at);
            }
        }
        self.last_heard = self
            .last_heard
            .max(local.last_heard(self.host).unwrap_or_default());
        let patience = if local.now < self.doubted_until {
            DOUBTFUL_HEARTBEATS * local.settings.heartbeat()
        } else {
            local.settings.host_timeout
        };
        if local.waited(self.last_heard) >= patience {
            lost(MigrationReason::HostLost)
        } else if local.waited(self.last_active) >= local.settings.stall_timeout.max(patience) {
            lost(MigrationReason::HostStalled)
        } else {
            None
        }
    }
}
