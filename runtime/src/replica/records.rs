//! What the session state's maps hold.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde::{Deserialize, Deserializer, Serialize};

use super::catalog::{RpcIndex, TypeIndex};
use crate::{
    ids::{
        AssetPath, Contact, GameTime, InputNumber, ObjectId, PlayerId, ProcessId, RequestId, Tick,
        printable,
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
    /// The time that one input stands for.
    pub(crate) step: Duration,
    pub(crate) password: Option<PasswordKeys>,
    /// How often the game has gone on without its secrets.
    pub(crate) secret_losses: u32,
    /// The nonce of the last term that was not handed its role. A later term of one dynasty has all
    /// that an earlier one had.
    pub(crate) dynasty: u32,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct PasswordKeys {
    /// Made from the password and the game's secret, to check joiners by.
    pub(crate) password: [u8; 32],
    /// Random, for those who are in the game to know each other by, in one step and with no guesses to count.
    pub(crate) members: [u8; 32],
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
    /// If they came back to their state, an id made at that moment, which tells old objects from new.
    pub(crate) returned: Option<ObjectId>,
    pub(crate) fit_to_host: bool,
    pub(crate) permissions: BTreeSet<String>,
    pub(crate) address: Option<String>,
}

impl PlayerEntry {
    pub(crate) fn is_present(&self) -> bool {
        self.presence == Presence::Present
    }

    pub(crate) fn is_lost(&self) -> bool {
        matches!(
            self.presence,
            Presence::Away {
                reason: LeaveReason::Lost,
                ..
            }
        )
    }

    /// When the game was loaded, if this player has not been in it since.
    pub(crate) fn absent_since_load(&self) -> Option<GameTime> {
        match self.presence {
            Presence::Away { since, .. } if self.process == ProcessId::SAVED => Some(since),
            _ => None,
        }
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
    /// Those in the order who are joining, or whom the host has stopped hearing.
    pub(crate) quiet: Vec<PlayerId>,
    pub(crate) risk: Option<Risk>,
}

/// Why even the first in line would be a poor host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Risk {
    pub(crate) cut_off: Vec<PlayerId>,
    pub(crate) is_behind: bool,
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

/// How far the game has come with one player's input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cursor {
    /// The last that has run.
    pub(crate) input: InputNumber,
    pub(crate) step_lead: Lead,
    pub(crate) write_lead: Lead,
}

/// How long after its tick a player's move is drawn, in milliseconds. Their moves reach the host
/// unevenly, and this spaces them again as they were made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lead(u8);

impl Lead {
    pub(crate) fn new(time: Duration) -> Self {
        Self(time.as_millis().try_into().unwrap_or(u8::MAX))
    }

    pub(crate) fn time(self) -> Duration {
        Duration::from_millis(self.0.into())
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
    /// It waits for its owner, and is despawned if they are forgotten.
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

/// A level as the game left it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredLevel {
    pub(crate) visit: ObjectId,
    pub(crate) destroyed: Vec<ObjectId>,
    pub(crate) owners: Vec<(ObjectId, Ownership)>,
    pub(crate) rows: Vec<StoredRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredRow {
    pub(crate) ty: TypeIndex,
    pub(crate) object: ObjectId,
    pub(crate) fields: Packed,
}

/// One call of one RPC on one component.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Invocation {
    pub(crate) object: ObjectId,
    pub(crate) ty: TypeIndex,
    pub(crate) rpc: RpcIndex,
    pub(crate) args: Packed,
    /// For a call on a system: the object that a player must see to be sent it.
    pub(crate) about: Option<ObjectId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timer {
    pub(crate) due: GameTime,
    pub(crate) call: Invocation,
    /// For a player's call that a save caught on its way.
    pub(crate) sender: Option<PlayerId>,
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
    /// Its body is in `SecretState::private_bodies`.
    ToOne {
        origin: RequestId,
        recipient: PlayerId,
        kind: Errand,
    },
    /// Its place among the calls says which of them came before it.
    Removal(Removal),
}

/// What a call to one player is, which decides what becomes of it if it cannot be delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Errand {
    /// An `#[rpc(owner)]`. Its sender is told, and a save keeps it.
    ToOwner,
    /// The same, from a timer, which is set again.
    Timer,
    /// A call to chosen players, or word of a failure.
    Message,
}

/// A component has gone, and an emptied row would not say all that a client's game needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Removal {
    /// That of the term in which it went.
    pub(crate) nonce: u32,
    pub(crate) ty: TypeIndex,
    pub(crate) object: ObjectId,
    /// Its last public fields, if a hook or a call will see them.
    pub(crate) fields: Option<Packed>,
}

impl PendingCall {
    /// The request that it carries, or whose failure it reports.
    pub(crate) fn origin(&self) -> Option<RequestId> {
        match *self {
            Self::ToAll { origin, .. } | Self::ToOne { origin, .. } => Some(origin),
            Self::Removal(_) => None,
        }
    }

    /// Whose private body it has, unless it is for everyone.
    pub(crate) fn recipient(&self) -> Option<PlayerId> {
        match *self {
            Self::ToOne { recipient, .. } => Some(recipient),
            _ => None,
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
    /// It was sent to chosen players, and this one is not in the game. The others were sent it.
    #[error("a player whom it was for is away")]
    PlayerAway(PlayerId),
    /// The RPC says `from_host`, and the sender is not the host.
    #[error("only the host may call it")]
    NotHost,
    /// The arguments could not be encoded, or are over the limits.
    #[error("its arguments cannot be sent: {0}")]
    BadArguments(#[serde(deserialize_with = "printable_text")] String),
    /// Too many earlier calls are still waiting, so this was not sent.
    #[error("too many requests are waiting")]
    TooManyRequests,
    /// It may or may not have taken effect, and will not be sent again.
    #[error("no host confirmed it")]
    Unconfirmed,
}
