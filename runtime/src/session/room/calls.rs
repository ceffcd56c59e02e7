//! The calls with which a game reads and writes its room, or stands in for one.

use super::{Arrival, AttributeError, attributes};
use crate::{
    ids::{Contact, PlayerId},
    lobby::{Announcement, Room, RoomCode},
    session::{Config, Driver, Game, Session, StartError},
};

impl Session {
    /// Starts to join the game in a room of [`Config::lobby`]. It ends as [`join`](Self::join)
    /// does, and may also end in [`EndReason::Lobby`](crate::EndReason::Lobby).
    ///
    /// # Errors
    ///
    /// If `config` has no lobby, and as for [`host`](Self::host).
    pub fn join_room(game: Game, code: &RoomCode, config: Config) -> Result<Self, StartError> {
        let mut session = Self::new(&game, config)?;
        session.start_joining_room(code)?;
        Ok(session)
    }
}

impl Driver {
    /// Starts to join the game in a room, for an engine that keeps the live structs itself.
    #[doc(hidden)]
    pub fn start_joining_room(&mut self, code: &RoomCode) -> Result<(), StartError> {
        let membership = self.room.membership.as_mut().ok_or(StartError::Setting {
            setting: "lobby",
            range: "set, to join by room code",
        })?;
        membership.aim_at(code);
        self.room.arrival = Some(Arrival::default());
        Ok(())
    }

    /// The game's room, with its code. `None` without a lobby, and during an outage.
    pub fn room(&self) -> Option<&Room> {
        self.room.membership.as_ref()?.room()
    }

    /// On the host, sets an attribute of the room, such as its map. It survives migrations and
    /// outages, and a [`Browser`](super::Browser) shows it. An empty value removes it.
    ///
    /// # Errors
    ///
    /// If this is not the host, or the attribute is over a limit.
    pub fn set_room_attribute(&mut self, key: &str, value: &str) -> Result<(), AttributeError> {
        if !self.is_host() {
            return Err(AttributeError::NotHost);
        }
        let map = &mut self.core.node.replica_mut().session.listing;
        let mut listing = map.get(&()).cloned().unwrap_or_default();
        attributes::set(&mut listing.attributes, key, value)?;
        map.set((), listing);
        Ok(())
    }

    /// Sets an attribute of this player as a member of the room. An empty value removes it.
    ///
    /// # Errors
    ///
    /// If the attribute is over a limit.
    pub fn set_member_attribute(&mut self, key: &str, value: &str) -> Result<(), AttributeError> {
        attributes::set(&mut self.room.member_attributes, key, value)
    }

    /// Says that a service has made a player the room's owner, for a test or a game that runs its
    /// lobby itself. A host that cannot promote hands over to that player.
    pub fn report_owner(&mut self, owner: PlayerId) {
        let event = self.room.owner.change(owner, self.core.node.me());
        self.room.events.extend(event);
    }

    /// Takes an announcement as if it had come from the room.
    pub fn report_announcement(&mut self, announcement: &Announcement) {
        self.room.hear(announcement, &mut self.core.node);
    }

    /// Names players who may be in this game, perhaps on the other side of a split. A host, a joiner
    /// or a player who has lost its host tries them for ten seconds.
    pub fn report_peers(&mut self, peers: impl IntoIterator<Item = Contact>) {
        self.core.node.introduce(peers);
    }
}
