//! The others in this player's room: what each last said, and whether it is still there.

use std::{collections::BTreeMap, time::Instant};

use super::{
    beacon::{Beacon, MAX_MEMBERS, Presence, RoomKey},
    directory::Directory,
    page::SenderId,
    timing::OWNER_LEASE,
};
use crate::{
    ids::PlayerId,
    lobby::{Departure, Visibility},
};

/// A full room, and as many again who ask for a place or have just gone.
const MAX_KNOWN: usize = 2 * MAX_MEMBERS as usize;

struct Member {
    beacon: Beacon,
    heard: Instant,
    is_live: bool,
}

#[derive(Default)]
pub(super) struct Members {
    /// Only those that were live at some time since this player came. Whoever had gone by then may
    /// have been in an earlier room with the same code.
    known: BTreeMap<SenderId, Member>,
    /// The version that was last read of each sender, sound or not.
    read: BTreeMap<SenderId, u32>,
    /// How the first of them wrote its beacon.
    visibility: Option<Visibility>,
}

impl Members {
    /// Catches up with the directory, and says whether anything changed.
    pub(super) fn update(
        &mut self,
        directory: &Directory,
        key: &RoomKey,
        me: SenderId,
        now: Instant,
    ) -> bool {
        let mut has_changed = false;
        let mut read = BTreeMap::new();
        for (id, sender) in directory.senders() {
            let is_fellow = id != me && sender.room == key.name();
            let Some(message) = sender.message.as_ref().filter(|_| is_fellow) else {
                continue;
            };
            match self.known.get_mut(&id) {
                Some(member) => member.heard = sender.heard,
                None if now - sender.heard >= OWNER_LEASE => continue,
                None => {}
            }
            read.insert(id, message.version);
            if self.read.get(&id) == Some(&message.version) {
                continue;
            }
            let Some((beacon, visibility)) = key.read(id, &message.bytes) else {
                continue;
            };
            if self.known.contains_key(&id) || !beacon.has_left() {
                self.visibility.get_or_insert(visibility);
                has_changed |= self.insert(id, beacon, sender.heard);
            }
        }
        self.read = read;

        self.known.retain(|id, member| {
            let is_remembered = self.read.contains_key(id);
            let is_live = is_remembered
                && !member.beacon.has_left()
                && now - member.heard < member.beacon.lease();
            has_changed |= std::mem::replace(&mut member.is_live, is_live) != is_live;
            is_remembered
        });
        has_changed
    }

    fn insert(&mut self, id: SenderId, beacon: Beacon, heard: Instant) -> bool {
        if self.known.len() >= MAX_KNOWN && !self.known.contains_key(&id) {
            self.known.retain(|_, member| member.is_live);
            if self.known.len() >= MAX_KNOWN {
                return false;
            }
        }
        let member = Member {
            beacon,
            heard,
            is_live: true,
        };
        self.known.insert(id, member);
        true
    }

    pub(super) fn visibility(&self) -> Option<Visibility> {
        self.visibility
    }

    /// Those who have gone too.
    pub(super) fn all(&self) -> impl Iterator<Item = (SenderId, &Beacon)> {
        self.known.iter().map(|(&id, member)| (id, &member.beacon))
    }

    /// The most recently heard comes last, so it prevails over a player's crashed self.
    pub(super) fn live(&self, presence: Presence) -> impl Iterator<Item = (SenderId, &Beacon)> {
        let mut live: Vec<_> = self.known.iter().collect();
        live.retain(|(_, member)| member.is_live && member.beacon.presence == presence);
        live.sort_by_key(|(_, member)| member.heard);
        live.into_iter().map(|(&id, member)| (id, &member.beacon))
    }

    pub(super) fn departure(&self, player: PlayerId) -> Departure {
        let stays = self.known.values().filter(|it| it.beacon.player == player);
        match stays.max_by_key(|member| member.heard) {
            Some(member) if member.beacon.has_left() => Departure::Left,
            _ => Departure::Lost,
        }
    }
}
