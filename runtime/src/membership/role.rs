//! The roles that a player moves between.

use super::{
    election::ElectionRound,
    follower::Follower,
    handover::{Handover, Linger},
    merge::Merge,
    peers::SubscriptionId,
    status::{PeerRole, Subscription},
};
use crate::{
    ids::{LocalTime, PlayerId, Term},
    replica::Replica,
};

pub(super) enum Role {
    Joining,
    Following(Follower),
    Seeking(ElectionRound),
    Hosting(Leader),
    Leaving(Linger),
    Ended,
}

/// A host, and the two ways in which its term can end.
pub(super) struct Leader {
    pub(super) handover: Option<Handover>,
    pub(super) merge: Merge,
}

/// A client that waits to be dismissed, through any change of role.
pub(super) struct Leaver {
    pub(super) since: LocalTime,
    /// Its patience starts when nothing large is on its way any more.
    pub(super) last_upload: LocalTime,
    /// The subscription under which it has told its host.
    pub(super) told: Option<SubscriptionId>,
}

impl Leaver {
    pub(super) fn new(now: LocalTime) -> Self {
        Self {
            since: now,
            last_upload: now,
            told: None,
        }
    }
}

impl Role {
    /// `ended_term` was handed over to this one.
    pub(super) fn hosting(ended_term: Option<Term>) -> Self {
        Self::Hosting(Leader {
            handover: None,
            merge: Merge::after(ended_term),
        })
    }

    /// Whom this player follows or backs.
    pub(super) fn leader(&self) -> Option<PlayerId> {
        match self {
            Self::Following(follower) => Some(follower.host),
            Self::Seeking(election) => Some(election.backing),
            _ => None,
        }
    }

    pub(super) fn follows(&self, player: PlayerId) -> bool {
        matches!(self, Self::Following(follower) if follower.host == player)
    }

    /// What the others are told of it.
    pub(super) fn announce(
        &self,
        subscribe: impl Fn(PlayerId) -> Subscription,
        replica: &Replica,
    ) -> PeerRole {
        match self {
            Self::Joining => PeerRole::Joining,
            Self::Hosting(_) => PeerRole::Hosting,
            Self::Following(follower) => PeerRole::Following(subscribe(follower.host)),
            Self::Seeking(election) => {
                let succession = replica.session.succession.get(&());
                PeerRole::Seeking {
                    backing: subscribe(election.backing),
                    elected: election.won_at.is_some(),
                    is_whole: election.is_whole,
                    passed_over: election.passed_over,
                    succession: succession.filter(|_| election.named.is_none()).cloned(),
                }
            }
            Self::Leaving(_) | Self::Ended => PeerRole::Leaving,
        }
    }
}
