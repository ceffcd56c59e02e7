//! What the session state's maps hold.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde::{Deserialize, Deserializer, Serialize};

use super::catalog::{RpcIndex, TypeIndex};
use crate::{
    ids::{
        AssetPath, Contact, GameTime, ObjectId, PlayerId, ProcessId, RequestId, Tick, printable,
    },
    schema::Packed,
};

fn printable_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    String::deserialize(deserializer).map(|text| printable(&text))
}

/// What the first host decided, and every later host keeps to.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub(crate) migrate: bool,
    pub(crate) max_players: u32,
    pub(crate) rejoin_window: Duration,
    /// A key made from the password and the game's secret.
    pub(crate) password: Option<[u8; 32]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlayerEntry {
    pub(crate) contact: Contact,
    pub(crate) process: ProcessId,
    /// The run of the program that `process` took this entry from, which may not take it back.
    pub(crate) replaced: Option<ProcessId>,
    pub(crate) presence: Presence,
    /// Rises with each join, so the lowest has been connected longest.
    pub(crate) order: u64,
    /// Calls from before this tick are not for this player.
    pub(crate) joined: Tick,
    pub(crate) fit_to_host: bool,
    pub(crate) permissions: BTreeSet<String>,
    pub(crate) address: Option<String>,
}

impl PlayerEntry {
    pub(crate) fn is_present(&self) -> bool {
        self.presence == Presence::Present
    }

    pub(crate) fn keeps_state(&self) -> bool {
        matches!(
            self.presence,
            Presence::Present
                | Presence::Away {
                    state_kept: true,
                    ..
                }
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Presence {
    Present,
    Away {
        since: GameTime,
        reason: LeaveReason,
        was_host: bool,
        /// Whether the player's state still waits for them.
        state_kept: bool,
    },
}

/// Why a player left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum LeaveReason {
    /// They chose to.
    #[error("left")]
    Left,
    /// They crashed, froze or lost their connection.
    #[error("lost their connection")]
    Lost,
    /// The host kicked them, for this reason.
    #[error("kicked: {0}")]
    Kicked(#[serde(deserialize_with = "printable_text")] String),
    /// The host banned them, for this reason.
    #[error("banned: {0}")]
    Banned(#[serde(deserialize_with = "printable_text")] String),
    /// They sent what no working copy of the game sends.
    #[error("dropped for breaking the protocol: {0}")]
    Misbehaved(#[serde(deserialize_with = "printable_text")] String),
}

impl LeaveReason {
    /// Whether the host put them out.
    pub(crate) fn is_expulsion(&self) -> bool {
        !matches!(self, Self::Left | Self::Lost)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Succession {
    pub(crate) order: Vec<PlayerId>,
    /// How many at the front are sent hidden state.
    pub(crate) heir_count: usize,
}

impl Succession {
    pub(crate) fn heirs(&self) -> &[PlayerId] {
        &self.order[..self.heir_count.min(self.order.len())]
    }
}

/// The game's room on a lobby service, so that any player can find it or make it again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Listing {
    pub(crate) code: Option<String>,
    pub(crate) is_listed: bool,
    pub(crate) attributes: BTreeMap<String, String>,
}

/// The last of a player's requests that the game has taken.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LastProcessed {
    pub(crate) process: ProcessId,
    pub(crate) number: u64,
}

impl LastProcessed {
    /// The number, which starts again with each run of the player's program.
    pub(crate) fn of(&self, process: ProcessId) -> u64 {
        if self.process == process {
            self.number
        } else {
            0
        }
    }
}

/// What becomes of an object when its owner leaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Orphan {
    /// It is despawned.
    #[default]
    Despawn,
    /// It goes to whoever hosts then.
    ToHost,
    /// It goes to the longest connected player other than the host, or to the host if it is alone.
    ToAnotherPlayer,
    /// It stays, with no owner.
    Unowned,
    /// It waits for its owner, and is despawned if they do not rejoin in time.
    Hold,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ownership {
    pub(crate) owner: PlayerId,
    pub(crate) orphan: Orphan,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LevelVisit {
    pub(crate) path: AssetPath,
    /// Scopes the ids of placed objects, so that each visit starts afresh.
    pub(crate) visit: ObjectId,
}

/// One call of one RPC on one component.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Invocation {
    pub(crate) object: ObjectId,
    pub(crate) ty: TypeIndex,
    pub(crate) rpc: RpcIndex,
    pub(crate) args: Packed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timer {
    pub(crate) due: GameTime,
    pub(crate) call: Invocation,
}

/// Calls are delivered in the order of their ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct CallId {
    pub(crate) enqueued: Tick,
    pub(crate) number: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum PendingCall {
    ToAll {
        origin: RequestId,
        call: Invocation,
    },
    /// Its body is in `SessionState::private_bodies`.
    ToOne {
        origin: RequestId,
        recipient: PlayerId,
    },
}

impl PendingCall {
    /// The request that it carries, or whose failure it reports.
    pub(crate) fn origin(&self) -> RequestId {
        let (Self::ToAll { origin, .. } | Self::ToOne { origin, .. }) = self;
        *origin
    }

    /// Whose private body it has, unless it is for everyone.
    pub(crate) fn recipient(&self) -> Option<PlayerId> {
        match *self {
            Self::ToAll { .. } => None,
            Self::ToOne { recipient, .. } => Some(recipient),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum CallBody {
    Call(Invocation),
    Failure(RequestId, RequestError),
}

/// Why a call had no effect, or may have had none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum RequestError {
    /// The RPC's body returned this error.
    #[error("{0}")]
    Rejected(#[serde(deserialize_with = "printable_text")] String),
    /// The component was gone.
    #[error("its target is gone")]
    NoTarget,
    /// The object is another player's, and the RPC does not say `anyone`.
    #[error("only the object's owner and the host may call it")]
    NotOwner,
    /// The sender lacks this permission.
    #[error("it needs the permission `{0}`")]
    NotPermitted(#[serde(deserialize_with = "printable_text")] String),
    /// It is an `#[rpc(owner)]`, and the owner is away.
    #[error("the object's owner is away")]
    OwnerAway,
    /// The arguments could not be encoded, or are over the limits.
    #[error("its arguments cannot be sent: {0}")]
    BadArguments(#[serde(deserialize_with = "printable_text")] String),
    /// Too much was sent in the last ten seconds, so this was not.
    #[error("too many requests are waiting")]
    TooManyRequests,
    /// It may or may not have taken effect, and will not be sent again.
    #[error("no host confirmed it")]
    Unconfirmed,
}
