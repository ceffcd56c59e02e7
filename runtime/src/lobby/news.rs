use super::{Announcement, Departure, LobbyError, Room, RoomCode};
use crate::ids::PlayerId;

/// What happened in a session's room, whatever its provider could or could not report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RoomEvent {
    /// This player is in the room, for the first time or after an outage.
    #[non_exhaustive]
    Entered {
        /// What others type to join.
        code: RoomCode,
    },
    /// This player is out of the room. The game goes on, and the session keeps trying.
    #[non_exhaustive]
    Unavailable {
        /// Why.
        error: LobbyError,
    },
    /// Someone entered the room. They are not in the game until the host admits them.
    #[non_exhaustive]
    MemberJoined {
        /// Who.
        member: PlayerId,
    },
    /// Someone left the room.
    #[non_exhaustive]
    MemberLeft {
        /// Who.
        member: PlayerId,
        /// How.
        reason: Departure,
        /// Whether they owned it.
        was_owner: bool,
    },
    /// The room has a new owner.
    #[non_exhaustive]
    OwnerChanged {
        /// The last owner that this player knew of.
        previous: Option<PlayerId>,
        /// The owner now.
        new: PlayerId,
        /// Whether that is this player.
        is_local: bool,
    },
    /// A host of this game made an announcement that is newer than any before.
    #[non_exhaustive]
    Announced {
        /// What it said.
        announcement: Announcement,
    },
}

/// The comings and goings between two views of a room. `told` holds the provider's reasons.
pub(super) fn member_changes(
    before: &Room,
    after: &Room,
    told: &[(PlayerId, Departure)],
) -> Vec<RoomEvent> {
    let left = before
        .members
        .keys()
        .filter(|id| !after.members.contains_key(id));
    let left = left.map(|&member| {
        let told = told.iter().rfind(|(id, _)| *id == member);
        RoomEvent::MemberLeft {
            member,
            reason: told.map_or(Departure::Unknown, |&(_, reason)| reason),
            was_owner: before.owner == Some(member),
        }
    });
    let joined = after
        .members
        .keys()
        .filter(|id| !before.members.contains_key(id));
    left.chain(joined.map(|&member| RoomEvent::MemberJoined { member }))
        .collect()
}
