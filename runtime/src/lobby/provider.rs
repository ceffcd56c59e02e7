use super::{Attributes, LobbyError, Room, RoomCode};
use crate::ids::PlayerId;

/// One player's connection to a service that keeps rooms, such as Steam's or Epic's lobbies.
///
/// The session polls it, so no method may block: each starts a request, and [`poll`](Self::poll)
/// tells the outcome. A player is in one room at most. A change that is not allowed, or that gets
/// lost, needs no report: the session compares the room with what it wants, and asks again.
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
    /// `code` asks for the name that the room had before an outage. If a room has it, fail with
    /// [`LobbyError::CodeTaken`]. A service that cannot be given a name picks a new one.
    fn create(&mut self, me: PlayerId, code: Option<&RoomCode>, attributes: &Attributes);

    /// Leaves any room, and enters another. The answer is [`LobbyEvent::Room`] or
    /// [`LobbyEvent::Out`].
    fn join(&mut self, me: PlayerId, code: &RoomCode);

    /// Leaves the room, or stops entering it. Nothing more is reported from it. A room that is left
    /// empty closes.
    fn leave(&mut self);

    /// Leaves, and closes the room for everyone if this player owns it.
    fn close(&mut self);

    /// Replaces the room's attributes, if this player owns it. Needs [`Capabilities::attributes`].
    fn set_attributes(&mut self, attributes: &Attributes) {
        let _ = attributes;
    }

    /// Replaces this member's own attributes. Needs [`Capabilities::attributes`].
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

    /// Looks for rooms whose attribute `key` is `value`. The answer is [`LobbyEvent::Found`], with
    /// an error if the service stays silent.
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
    /// Members have attributes, and a room's can change. Without this, a room keeps those that it
    /// was created with.
    pub attributes: bool,
    /// Changes are reported as they happen. Without this, only after [`Lobby::refresh`].
    pub events: bool,
}

impl Capabilities {
    /// The four above.
    pub const ALL: Self = Self {
        native_election: true,
        promote: true,
        attributes: true,
        events: true,
    };

    /// Rooms that can be created, found, joined and left, and no more.
    pub const NONE: Self = Self {
        native_election: false,
        promote: false,
        attributes: false,
        events: false,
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
