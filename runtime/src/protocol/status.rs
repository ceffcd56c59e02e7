//! The one message from which every player learns who hosts, who follows and who seeks.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    ids::{Epoch, GameTime, LocalTime, PlayerId, Version},
    replica::Succession,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Status {
    /// Rises with each status, so that a late one is known.
    pub(super) number: u64,
    pub(super) claim: Claim,
    /// The sender's replica. From a follower it is also the acknowledgement of a frame.
    pub(super) version: Option<Version>,
    pub(super) holds_secrets: bool,
    pub(super) hears_you: bool,
    pub(super) wants_link: bool,
    pub(super) sent_at: LocalTime,
    /// The receiver's last `sent_at`, and how long ago it arrived.
    pub(super) echo: Option<(LocalTime, Duration)>,
    pub(super) clock: GameTime,
    /// From a host, the last of the receiver's owner writes that it has taken.
    pub(super) writes_taken: u64,
}

/// The part of a status that everyone hears at once when it changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Claim {
    pub(super) role: PeerRole,
    pub(super) fit_to_host: bool,
    /// The last term that the sender stopped hosting.
    pub(super) stepped_down: Option<SteppedDown>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum PeerRole {
    Joining,
    Hosting,
    Following(Subscription),
    Seeking {
        backing: Subscription,
        /// It has won, and waits for its game to take the role.
        elected: bool,
        /// It won before, and its game did not act.
        passed_over: bool,
        /// Left out while it waits for a named successor, since there is nothing to choose.
        succession: Option<Succession>,
    },
    /// A goodbye, from a host that lingers until its last frame has arrived.
    Leaving,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Subscription {
    pub(super) leader: PlayerId,
    /// Changes whenever frames may have been ignored, so that the host starts again from the
    /// sender's version.
    pub(super) number: u32,
    pub(super) wants_frames: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SteppedDown {
    pub(super) epoch: Epoch,
    /// Whether a last frame is on its way. A status can overtake it.
    pub(super) handed_over: bool,
}

impl Status {
    pub(super) fn subscription(&self) -> Option<Subscription> {
        match self.claim.role {
            PeerRole::Following(subscription)
            | PeerRole::Seeking {
                backing: subscription,
                ..
            } => Some(subscription),
            _ => None,
        }
    }

    /// Whom the sender follows or backs.
    pub(super) fn leader(&self) -> Option<PlayerId> {
        self.subscription().map(|subscription| subscription.leader)
    }

    /// The sender's version, if it hosts.
    pub(super) fn reign(&self) -> Option<Version> {
        self.version
            .filter(|_| self.claim.role == PeerRole::Hosting)
    }

    pub(super) fn is_seeking(&self) -> bool {
        matches!(self.claim.role, PeerRole::Seeking { .. }) && self.version.is_some()
    }

    pub(super) fn is_elected(&self) -> bool {
        matches!(self.claim.role, PeerRole::Seeking { elected: true, .. })
    }
}
