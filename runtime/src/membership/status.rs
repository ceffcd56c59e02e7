//! The one message from which every player learns who hosts, who follows and who seeks.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    ids::{Epoch, GameTime, LocalTime, PlayerId, Version},
    replica::{Play, Replica, Succession},
};

/// No split is long enough for one side to have had this many more hosts.
const MAX_EPOCH_LEAD: u32 = 1 << 16;
/// No game reaches this in ticks or in microseconds, and sums of them cannot overflow.
const MAX_COUNT: u64 = 1 << 60;

pub(super) const MAX_UNREACHED: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Status {
    /// Rises with each status, so that a late one is known.
    pub(crate) number: u64,
    pub(crate) claim: Claim,
    /// The sender's replica.
    pub(crate) version: Option<Version>,
    pub(crate) holding: Holding,
    /// In that, or in its backup.
    pub(crate) holds_secrets: bool,
    /// From a host, what a merge goes by.
    pub(crate) history: Option<History>,
    /// To its host, the next hosts whom it cannot reach.
    pub(crate) unreached: Vec<PlayerId>,
    pub(crate) hears_you: bool,
    pub(crate) wants_link: bool,
    pub(crate) sent_at: LocalTime,
    /// The receiver's last `sent_at`, and how long ago it arrived.
    pub(crate) echo: Option<(LocalTime, Duration)>,
    pub(crate) clock: GameTime,
}

/// How much of the game a player has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Holding {
    Game,
    View { backup: Option<Version> },
}

impl Holding {
    pub(super) fn of(replica: &Replica) -> Self {
        if replica.is_view() {
            Self::View {
                backup: replica.game().and_then(Replica::version),
            }
        } else {
            Self::Game
        }
    }

    /// What a player would host from, given the `version` of its replica.
    pub(crate) fn game(self, version: Option<Version>) -> Option<Version> {
        match self {
            Self::Game => version,
            Self::View { backup } => backup,
        }
    }
}

/// What a game has been through. Of two that have parted, it shows which kept more.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct History {
    pub(crate) secret_losses: u32,
    pub(crate) dynasty: u32,
    pub(crate) play: Play,
}

impl History {
    pub(super) fn of(replica: &Replica) -> Self {
        let session = &replica.session;
        Self {
            secret_losses: session.current_rules().secret_losses,
            dynasty: session.current_rules().dynasty,
            play: replica.play(),
        }
    }
}

/// The part of a status that everyone hears at once when it changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub(crate) role: PeerRole,
    pub(crate) fit_to_host: bool,
    /// The last term that the sender stopped hosting.
    pub(crate) stepped_down: Option<SteppedDown>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum PeerRole {
    Joining,
    Hosting,
    Following(Subscription),
    Seeking {
        backing: Subscription,
        /// It has won, and waits for its game to take the role.
        elected: bool,
        /// It holds the whole game, and so may host.
        is_whole: bool,
        /// It won before, and its game did not act.
        passed_over: bool,
        /// Left out while it waits for a named successor, since there is nothing to choose.
        succession: Option<Succession>,
    },
    /// A goodbye, from a host that lingers until its last frame has arrived.
    Leaving,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Subscription {
    pub(crate) leader: PlayerId,
    /// Changes whenever frames may have been ignored, so that the host starts again from the
    /// sender's version.
    pub(crate) number: u32,
    pub(crate) wants_frames: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SteppedDown {
    pub(crate) epoch: Epoch,
    /// Whom it named, if a last frame is on its way. A status can overtake that.
    pub(crate) successor: Option<PlayerId>,
}

impl Status {
    /// What the sender would host from.
    pub(super) fn game(&self) -> Option<Version> {
        self.holding.game(self.version)
    }

    pub(crate) fn subscription(&self) -> Option<Subscription> {
        match self.claim.role {
            PeerRole::Following(subscription)
            | PeerRole::Seeking {
                backing: subscription,
                ..
            } => Some(subscription),
            _ => None,
        }
    }

    /// The number of the sender's subscription, if it asks `host` for frames.
    pub(super) fn subscription_to(&self, host: PlayerId) -> Option<u32> {
        let to = self.subscription()?;
        (to.leader == host && to.wants_frames).then_some(to.number)
    }

    pub(super) fn lists_too_many(&self) -> bool {
        self.unreached.len() > MAX_UNREACHED
            || matches!(
                &self.claim.role,
                PeerRole::Seeking { succession: Some(succession), .. } if succession.is_overlong()
            )
    }

    /// Whom the sender follows or backs.
    pub(crate) fn leader(&self) -> Option<PlayerId> {
        self.subscription().map(|subscription| subscription.leader)
    }

    pub(super) fn follows(&self, host: PlayerId) -> bool {
        matches!(self.claim.role, PeerRole::Following(to) if to.leader == host)
    }

    /// The sender's version, if it hosts.
    pub(crate) fn reign(&self) -> Option<Version> {
        self.version
            .filter(|_| self.claim.role == PeerRole::Hosting)
    }

    pub(crate) fn is_seeking(&self) -> bool {
        matches!(self.claim.role, PeerRole::Seeking { .. }) && self.version.is_some()
    }

    pub(crate) fn is_elected(&self) -> bool {
        matches!(self.claim.role, PeerRole::Seeking { elected: true, .. })
    }
}

/// Whether a real game could have brought a peer to `theirs` and `time`, with us at `ours`.
pub(crate) fn is_plausible(ours: Option<Version>, theirs: Version, time: GameTime) -> bool {
    let lead = |ours: Version| {
        theirs
            .term
            .epoch
            .get()
            .saturating_sub(ours.term.epoch.get())
    };
    ours.map_or(0, lead) <= MAX_EPOCH_LEAD && theirs.tick.get().max(time.0) <= MAX_COUNT
}
