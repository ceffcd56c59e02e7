//! What the members of a room store, and what they say to each other. All of it is sealed.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    ids::PlayerId,
    lobby::{Attributes, Departure, NewRoom, Visibility},
};

/// Twice the most players that a game can have.
pub(super) const MAX_MEMBERS: u32 = 512;
const DEPARTURES_KEPT: usize = 8;

/// One stay of a player in a room.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct MemberId {
    pub(super) player: PlayerId,
    /// Random, so that a crashed process is not confused with the one that takes its place.
    pub(super) nonce: u64,
}

/// A room. It changes only by compare-and-set, so its members agree on who is in it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct RoomRecord {
    pub(super) owner: PlayerId,
    /// The one who has been there longest first.
    pub(super) members: Vec<MemberId>,
    pub(super) max_members: u32,
    pub(super) is_listed: bool,
    pub(super) attributes: Attributes,
    /// The latest to go, the newest first, each with whether it said goodbye.
    departed: Vec<(PlayerId, bool)>,
}

impl RoomRecord {
    pub(super) fn new(owner: MemberId, room: &NewRoom) -> Self {
        Self {
            owner: owner.player,
            members: vec![owner],
            max_members: room.max_members.clamp(1, MAX_MEMBERS),
            is_listed: room.visibility == Visibility::Listed,
            attributes: room.attributes.clone(),
            departed: Vec::new(),
        }
    }

    pub(super) fn has_player(&self, player: PlayerId) -> bool {
        self.members.iter().any(|member| member.player == player)
    }

    pub(super) fn is_owned_by(&self, member: MemberId) -> bool {
        self.owner == member.player && self.members.contains(&member)
    }

    /// Says whether there was a place. A player who returns takes their old one.
    pub(super) fn admit(&mut self, new: MemberId) -> bool {
        let has_place = self.members.len() < self.max_members as usize;
        match self.members.iter_mut().find(|old| old.player == new.player) {
            Some(old) => *old = new,
            None if has_place => self.members.push(new),
            None => return false,
        }
        true
    }

    /// An owner who goes leaves the room to the member who has been there longest.
    pub(super) fn remove(&mut self, gone: MemberId, how: Departure) {
        self.members.retain(|&member| member != gone);
        self.departed.truncate(DEPARTURES_KEPT - 1);
        self.departed
            .insert(0, (gone.player, how == Departure::Left));
        if let Some(eldest) = self.members.first().filter(|_| self.owner == gone.player) {
            self.owner = eldest.player;
        }
    }

    pub(super) fn departure_of(&self, player: PlayerId) -> Departure {
        match self.departed.iter().find(|(gone, _)| *gone == player) {
            Some((_, true)) => Departure::Left,
            Some((_, false)) => Departure::Lost,
            None => Departure::Unknown,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Presence {
    Joining,
    Staying,
    Leaving,
}

/// A member's sign of life, which is sent to the room and never stored.
#[derive(Serialize, Deserialize)]
pub(super) struct Heartbeat {
    pub(super) from: MemberId,
    pub(super) presence: Presence,
    /// Since its sender began to enter. Only the sender reads this, in the echo.
    pub(super) sent: Duration,
    pub(super) attributes: Attributes,
}
