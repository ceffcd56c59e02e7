//! The calls with which a game reads and writes its room, or stands in for one.

use super::Driver;
use crate::{
    ids::{Contact, PlayerId},
    lobby::{Announcement, Room, RoomCode},
    session::{
        room::{AttributeError, RoomKeeper},
        start_error::StartError,
    },
};

impl Driver {
    pub(super) fn join_room(&mut self, code: &RoomCode) -> Result<(), StartError> {
        self.room.join(code).ok_or(StartError::Setting {
            setting: "lobby",
            range: "set, to join by room code",
        })
    }

    /// The game's room, with its code. `None` without a lobby, and during an outage.
    pub fn room(&self) -> Option<&Room> {
        self.room.room()
    }

    /// On the host, sets an attribute of the room, such as its map. It survives migrations and
    /// outages, and a [`Browser`](crate::Browser) shows it. An empty value removes it. It is one
    /// line of text: line breaks, tabs and other control codes are replaced with U+FFFD.
    ///
    /// # Errors
    ///
    /// If this is not the host, or the attribute is over a limit.
    pub fn set_room_attribute(&mut self, key: &str, value: &str) -> Result<(), AttributeError> {
        if !self.is_host() {
            return Err(AttributeError::NotHost);
        }
        RoomKeeper::set_room_attribute(key, value, &mut self.state.replica.session)
    }

    /// Sets an attribute of this player as a member of the room. An empty value removes it.
    ///
    /// # Errors
    ///
    /// If the attribute is over a limit.
    pub fn set_member_attribute(&mut self, key: &str, value: &str) -> Result<(), AttributeError> {
        self.room.set_member_attribute(key, value)
    }

    /// Says that a service has made a player the room's owner, for a test or a game that runs its
    /// lobby itself. A host that cannot promote hands over to that player.
    pub fn report_owner(&mut self, owner: PlayerId) {
        self.room.handle_owner(owner, self.node.me());
    }

    /// Takes an announcement as if it had come from the room.
    pub fn report_announcement(&mut self, announcement: &Announcement) {
        self.room
            .handle_announcement(announcement, &mut self.node, &self.state.replica);
    }

    /// Names players who may be in this game, perhaps on the other side of a split. A host, a joiner
    /// or a player who has lost its host tries them for ten seconds.
    pub fn report_peers(&mut self, peers: impl IntoIterator<Item = Contact>) {
        self.node.introduce(peers);
    }
}
