//! One player's time in one room, from asking for it to leaving.

use std::time::{Duration, Instant};

use super::{
    announcer::Announcer,
    beacon::{Beacon, MAX_MEMBERS, Presence, RoomKey, fit_a_member, fit_a_room},
    directory::Directory,
    members::Members,
    ownership::Ownership,
    page::SenderId,
    timing::{JOIN_TIME, OWNER_LEASE, ROLL_CALL},
};
use crate::{
    ids::{PlayerId, random_bytes},
    lobby::{Attributes, LobbyError, LobbyEvent, NewRoom, Room, RoomCode, Visibility},
};

/// How long a joiner waits for the rest of a beacon. The session itself waits 10 s.
const ASSEMBLY_TIME: Duration = Duration::from_secs(9);

enum Phase {
    /// It opens the room at this time, unless it hears of one with the same code.
    Opening(Instant),
    /// Since this time.
    Joining(Instant),
    /// The room as it was last reported.
    In(Room),
}

pub(super) struct Stay {
    key: RoomKey,
    player: PlayerId,
    sender: SenderId,
    phase: Phase,
    /// A joiner learns it from the others, and says nothing until then.
    visibility: Option<Visibility>,
    attributes: Attributes,
    members: Members,
    ownership: Ownership,
    is_edited: bool,
    said: Option<Beacon>,
    pub(super) announcer: Announcer,
}

impl Stay {
    pub(super) fn join(player: PlayerId, code: RoomCode, now: Instant) -> Self {
        let (key, sender) = (
            RoomKey::new(code),
            SenderId(u64::from_le_bytes(random_bytes())),
        );
        Self {
            announcer: Announcer::new(key.name(), sender),
            key,
            player,
            sender,
            phase: Phase::Joining(now),
            visibility: None,
            attributes: Attributes::new(),
            members: Members::default(),
            ownership: Ownership::new(sender),
            is_edited: false,
            said: None,
        }
    }

    pub(super) fn open(player: PlayerId, room: NewRoom, now: Instant) -> Result<Self, LobbyError> {
        if !fit_a_room(&room.attributes) {
            let cause = "the room has too many attributes, or one that is too long";
            return Err(LobbyError::Setup(cause.into()));
        }
        let mut stay = Self::join(
            player,
            room.code_or(u128::from_le_bytes(random_bytes())),
            now,
        );
        // A random code is taken about once in a billion for each room, which is not worth a wait.
        stay.phase = Phase::Opening(room.code.map_or(now, |_| now + ROLL_CALL));
        stay.visibility = Some(room.visibility);
        stay.ownership.give_to(stay.sender);
        stay.set_attributes(room.attributes);
        stay.set_max_members(room.max_members);
        Ok(stay)
    }

    pub(super) fn room_name(&self) -> &str {
        self.key.name()
    }

    pub(super) fn set_attributes(&mut self, attributes: Attributes) {
        if let Some(state) = self.ownership.edit().filter(|_| fit_a_room(&attributes)) {
            (state.attributes, self.is_edited) = (attributes, true);
        }
    }

    pub(super) fn set_max_members(&mut self, members: u32) {
        if let Some(state) = self.ownership.edit() {
            (state.max_members, self.is_edited) = (members.min(MAX_MEMBERS), true);
        }
    }

    pub(super) fn set_member_attributes(&mut self, attributes: Attributes) {
        if fit_a_member(&attributes) {
            (self.attributes, self.is_edited) = (attributes, true);
        }
    }

    pub(super) fn promote(&mut self, player: PlayerId) {
        let others = self.members.live(Presence::In);
        let stays = others.filter(|(_, beacon)| beacon.player == player);
        let own = (player == self.player).then_some(self.sender);
        let may = self.ownership.is_mine() || self.owner().is_none();
        if let Some(heir) = own.or(stays.last().map(|(id, _)| id))
            && may
            && matches!(self.phase, Phase::In(_))
        {
            self.ownership.give_to(heir);
            self.is_edited = true;
        }
    }

    /// Follows the network and the clock. An error ends the stay.
    pub(super) fn update(
        &mut self,
        directory: &Directory,
        now: Instant,
    ) -> Result<Vec<LobbyEvent>, LobbyError> {
        let has_news = self.members.update(directory, &self.key, self.sender, now);
        let is_edited = std::mem::take(&mut self.is_edited);
        let is_in = match self.phase {
            Phase::In(_) if !has_news && !is_edited => return Ok(Vec::new()),
            Phase::Opening(_) if self.is_occupied() => {
                return Err(LobbyError::CodeTaken(self.key.code.clone()));
            }
            Phase::Opening(at) if now < at => return Ok(Vec::new()),
            Phase::Joining(since) => {
                self.follow()?;
                self.may_enter(directory, since, now)?
            }
            Phase::Opening(_) | Phase::In(_) => {
                self.follow()?;
                true
            }
        };
        self.ownership.admit(self.player, &self.members);

        let beacon = self.beacon(if is_in {
            Presence::In
        } else {
            Presence::Asking
        });
        if let Some(visibility) = self.visibility
            && self.said.as_ref() != Some(&beacon)
        {
            let message = self.key.write(self.sender, &beacon, visibility);
            self.announcer.say(message, beacon.beat());
            self.said = Some(beacon);
        }
        Ok(if is_in { self.report() } else { Vec::new() })
    }

    /// What is left to announce, if anyone has been told of this stay.
    pub(super) fn end(mut self, closing: bool) -> Option<Announcer> {
        let closes = closing && self.ownership.is_mine();
        let beacon = self.beacon(if closes {
            Presence::Closed
        } else {
            Presence::Left
        });
        let visibility = self.said.and(self.visibility)?;
        let message = self.key.write(self.sender, &beacon, visibility);
        self.announcer.say_last(message);
        Some(self.announcer)
    }

    fn follow(&mut self) -> Result<(), LobbyError> {
        self.visibility = self.visibility.or(self.members.visibility());
        self.ownership.follow(&self.members);
        let owner = self.ownership.claim().owner;
        let mut beacons = self.members.all();
        if beacons.any(|(id, beacon)| id == owner && beacon.presence == Presence::Closed) {
            return Err(LobbyError::Closed);
        }
        Ok(())
    }

    fn may_enter(
        &self,
        directory: &Directory,
        since: Instant,
        now: Instant,
    ) -> Result<bool, LobbyError> {
        let waited = now - since;
        if self.is_occupied() {
            let state = self.ownership.state();
            if state.is_some_and(|state| state.refused.contains(&self.sender)) {
                return Err(LobbyError::Full);
            }
            // The host has the last word on who plays, so an owner's silence keeps nobody out.
            let patience = self.owner().map_or(ROLL_CALL, |_| JOIN_TIME);
            let is_admitted = state.is_some_and(|state| state.admitted.contains(&self.player));
            return Ok(is_admitted || waited >= patience);
        }
        let is_arriving = directory.senders().any(|(_, sender)| {
            let is_recent = now - sender.heard < OWNER_LEASE;
            sender.room == self.key.name() && sender.message.is_none() && is_recent
        });
        match is_arriving {
            true if waited >= ASSEMBLY_TIME => Err(LobbyError::Unreachable(
                "the local network loses too many packets".into(),
            )),
            false if waited >= JOIN_TIME => Err(LobbyError::UnknownCode(self.key.code.clone())),
            _ => Ok(false),
        }
    }

    fn is_occupied(&self) -> bool {
        self.members.live(Presence::In).next().is_some()
    }

    fn owner(&self) -> Option<PlayerId> {
        let owner = self.ownership.claim().owner;
        let other = self.members.live(Presence::In).find(|(id, _)| *id == owner);
        let own = self.ownership.is_mine().then_some(self.player);
        own.or(other.map(|(_, beacon)| beacon.player))
    }

    fn beacon(&self, presence: Presence) -> Beacon {
        Beacon {
            player: self.player,
            presence,
            claim: self.ownership.claim(),
            attributes: self.attributes.clone(),
            room: self.ownership.published().cloned(),
        }
    }

    fn report(&mut self) -> Vec<LobbyEvent> {
        let mut room = Room::new(self.key.code.clone());
        room.owner = self.owner();
        for (_, beacon) in self.members.live(Presence::In) {
            room.members
                .insert(beacon.player, beacon.attributes.clone());
        }
        room.members.insert(self.player, self.attributes.clone());
        if let Some(state) = self.ownership.state() {
            room.attributes = state.attributes.clone();
            room.max_members = Some(state.max_members);
        }

        let mut events = Vec::new();
        match std::mem::replace(&mut self.phase, Phase::In(room.clone())) {
            Phase::In(before) if before == room => return events,
            Phase::In(before) => {
                let gone = before.members.into_keys();
                let gone = gone.filter(|id| !room.members.contains_key(id));
                events
                    .extend(gone.map(|id| LobbyEvent::MemberLeft(id, self.members.departure(id))));
            }
            _ => {}
        }
        events.push(LobbyEvent::Room(room));
        events
    }
}
