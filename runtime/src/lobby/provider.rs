use super::{Attributes, LobbyError, NewRoom, Room, RoomCode};
use crate::ids::PlayerId;

/// One player's connection to a service that keeps rooms, such as Steam's or Epic's lobbies.
///
/// The session polls it, so no method may block: each starts a request, and [`poll`](Self::poll)
/// tells the outcome. A player is in one room at most. A change that is not allowed, or that gets
/// lost, needs no report: the session compares the room with what it wants, and asks again.
///
/// The service may choose rooms' codes and the next owner. Where it has ids of its own for players,
/// the provider translates: `me` is the same player in every call.
///
/// Dropping it without [`leave`](Self::leave) is a crash, which the service must notice in time.
/// Dropping it after may wait a moment for the service to hear.
///
/// [`check_conformance`](super::check_conformance) tests an implementation.
pub trait Lobby: Send + 'static {
    /// What the service can do. This never changes.
    fn capabilities(&self) -> Capabilities;

    /// Leaves any room, and opens a new one with `me` as its owner. The answer is
    /// [`LobbyEvent::Room`] or [`LobbyEvent::Out`].
    ///
    /// If a room has the code that is asked for, fail with [`LobbyError::CodeTaken`], or pick another.
    fn create(&mut self, me: PlayerId, room: &NewRoom);

    /// Leaves any room, and enters another. The answer is [`LobbyEvent::Room`] or
    /// [`LobbyEvent::Out`], with [`LobbyError::Full`] if there is no place. A player whom the room
    /// still counts, after a crash, takes their old place.
    fn join(&mut self, me: PlayerId, code: &RoomCode);

    /// Leaves the room, or stops entering it. Nothing more is reported from it. A room that is left
    /// empty closes.
    fn leave(&mut self);

    /// Leaves, and closes the room for everyone if this player owns it. Without
    /// [`Capabilities::close`], it only leaves.
    fn close(&mut self);

    /// Replaces the room's attributes, if this player owns it. Needs [`Capabilities::attributes`].
    fn set_attributes(&mut self, attributes: &Attributes) {
        let _ = attributes;
    }

    /// Changes how many members the room holds, if this player owns it, and puts nobody out. Needs
    /// [`Capabilities::attributes`], and is called only if [`Room::max_members`] is reported.
    fn set_max_members(&mut self, members: u32) {
        let _ = members;
    }

    /// Replaces this member's own attributes. Needs [`Capabilities::attributes`].
    ///
    /// Where a member's data can be read by key but not listed, as on Steam, keep a list of the keys
    /// under one more key.
    fn set_member_attributes(&mut self, attributes: &Attributes) {
        let _ = attributes;
    }

    /// Makes `member` the owner, if this player owns the room or nobody does. Needs
    /// [`Capabilities::promote`].
    fn promote(&mut self, member: PlayerId) {
        let _ = member;
    }

    /// Removes any host address that the service keeps apart from the attributes, such as Steam's
    /// game server. Called on a member that has just become the owner.
    fn clear_host_address(&mut self) {}

    /// Asks for a [`LobbyEvent::Room`]. Called about once a second, and only without
    /// [`Capabilities::events`].
    fn refresh(&mut self) {}

    /// Looks for listed rooms whose attribute `key` is `value`. The answer is [`LobbyEvent::Found`],
    /// with an error if the service stays silent. It may leave out full rooms, and stop at a limit.
    ///
    /// The key is always `torchpass.game`, so a provider need index no other.
    fn search(&mut self, key: &str, value: &str);

    /// The next thing that happened, if any.
    fn poll(&mut self) -> Option<LobbyEvent>;
}

/// What a service can do. The session makes up for what it cannot.
///
/// Start from [`ALL`](Self::ALL) or [`NONE`](Self::NONE), and set the fields that differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// When the owner goes, the service picks another. Without this, the room has no owner until a
    /// member is promoted, or closes if none can be.
    pub native_election: bool,
    /// The owner can be changed with [`Lobby::promote`].
    pub promote: bool,
    /// Members have attributes, and a room's attributes and size can change. Without this, a room
    /// keeps those that it was created with.
    pub attributes: bool,
    /// Changes are reported as they happen. Without this, only after [`Lobby::refresh`].
    pub events: bool,
    /// The owner can close a room that still has members. Steam's cannot.
    pub close: bool,
    /// The most members that a room can hold, such as 250 on Steam and 64 on Epic. At least 4.
    pub max_members: u32,
}

impl Capabilities {
    /// All of the above, with rooms of any size.
    pub const ALL: Self = Self {
        native_election: true,
        promote: true,
        attributes: true,
        events: true,
        close: true,
        max_members: u32::MAX,
    };

    /// Rooms that can be created, found, joined, left and closed, and no more.
    pub const NONE: Self = Self {
        native_election: false,
        promote: false,
        attributes: false,
        events: false,
        ..Self::ALL
    };
}

/// What a [`Lobby`] reports. The session works out the rest, as [`RoomEvent`](super::RoomEvent)s.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LobbyEvent {
    /// This player is in the room, which now looks like this. Steps between may be skipped.
    Room(Room),
    /// Why a member is missing from the next [`Room`](Self::Room), if the service says.
    MemberLeft(PlayerId, Departure),
    /// This player could not enter the room, or is no longer in it.
    Out(LobbyError),
    /// The answer to [`Lobby::search`]. These rooms need not list their members.
    Found(Result<Vec<Room>, LobbyError>),
}

/// How a member came to leave a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Departure {
    /// They chose to.
    Left,
    /// The service lost touch with them.
    Lost,
    /// The service put them out.
    Removed,
    /// The service did not say.
    Unknown,
}
