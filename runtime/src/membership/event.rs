//! What a node and its session tell each other.

use serde::{Deserialize, Serialize};

use super::message::Refusal;
use crate::{
    ids::{Contact, GameTime, PlayerId, Term, Version},
    replica::LeaveReason,
};

/// What the session should act on, before the node is given more news.
pub(crate) enum ProtocolEvent {
    Promoted(Promotion),
    Demoted,
    HostElected(PlayerId),
    HostReady(PlayerId),
    HandoverFailed,
    /// This player is leaving, and its last frame may have reached nobody.
    Unsucceeded,
    Stranded {
        is_whole: bool,
        can_play_on: bool,
    },

    /// There is a new link to the host, so what was sent on the old one may be lost.
    Relinked,
    /// This player broke the protocol, so nothing that it has sent should run.
    Dropped(PlayerId),
    Ended(Exit),
}

/// This player has been elected, and hosts from now on.
pub(crate) struct Promotion {
    pub(crate) term: Term,
    pub(crate) takeover: Takeover,
    /// Why the previous host leaves the roster, unless it stays.
    pub(crate) departure: Option<LeaveReason>,
    /// The previous host.
    pub(crate) previous: PlayerId,
    /// Whether its last frame named this player.
    pub(crate) was_named: bool,
}

/// How a term began.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Takeover {
    pub(crate) parent: Version,
    pub(crate) secrets_lost: bool,
}

/// Why a node took itself out of the game.
pub(crate) enum Exit {
    Left,
    HostLeft,
    HostLost,
    NoHost,
    StateLost,
    /// With those who were dialled.
    Unreachable(Vec<Contact>),
    JoinTimedOut,
    Refused(Refusal),
}

/// The replica has moved to a host's tick.
#[derive(Clone, Copy)]
pub(crate) struct AppliedTick {
    pub(crate) term: Term,
    pub(crate) time: GameTime,
    /// Whether it starts a term or is a snapshot.
    pub(crate) is_fresh_start: bool,
    /// Set if another host made the tick before.
    pub(crate) rollback: Option<Rollback>,
}

/// What a change of host cost.
#[derive(Clone, Copy)]
pub(crate) struct Rollback {
    pub(crate) ticks_lost: u64,
    pub(crate) secrets_lost: bool,
}
