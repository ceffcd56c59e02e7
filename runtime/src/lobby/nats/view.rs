//! One room, as pieced together from its keys.
//!
//! Leases are judged by the server's timestamps alone. Time stands still while nothing arrives, so a
//! member whose own connection stalls does not take everyone else for dead.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use async_nats::jetstream::kv::{Entry, Operation};

use super::bucket::{MemberRecord, ROOM_KEY, RoomRecord};
use crate::{
    ids::PlayerId,
    lobby::{Attributes, Departure, Room, RoomCode},
};

const MAX_MEMBERS: usize = 512;

struct Member {
    since: u64,
    renewed: SystemTime,
    attributes: Attributes,
}

pub(super) struct View {
    lease: Duration,
    /// The time of the newest entry.
    now: SystemTime,
    /// `None` before the room's key has arrived, and once it is deleted.
    pub(super) record: Option<RoomRecord>,
    pub(super) revision: u64,
    /// `None` once the owner has said goodbye.
    renewed: Option<SystemTime>,
    members: BTreeMap<PlayerId, Member>,
    pub(super) departures: Vec<(PlayerId, Departure)>,
}

impl View {
    pub(super) fn new(lease: Duration) -> Self {
        Self {
            lease,
            now: SystemTime::UNIX_EPOCH,
            record: None,
            revision: 0,
            renewed: None,
            members: BTreeMap::new(),
            departures: Vec::new(),
        }
    }

    pub(super) fn apply(&mut self, entry: &Entry) {
        let written = entry.created.into();
        self.now = self.now.max(written);
        match entry.key.split_once('.') {
            Some((_, ROOM_KEY)) if entry.revision >= self.revision => {
                self.record = serde_json::from_slice(&entry.value).ok();
                (self.revision, self.renewed) = (entry.revision, Some(written));
            }
            Some((_, name)) => {
                if let Ok(id) = name.parse() {
                    self.apply_to_member(id, entry, written);
                }
            }
            None => {}
        }
        let (now, lease) = (self.now, self.lease);
        let lost = self
            .members
            .extract_if(.., |_, member| has_lapsed(member.renewed, now, lease));
        self.departures
            .extend(lost.map(|(id, _)| (id, Departure::Lost)));
    }

    fn apply_to_member(&mut self, id: PlayerId, entry: &Entry, renewed: SystemTime) {
        if entry.operation != Operation::Put {
            if self.members.remove(&id).is_some() {
                self.departures.push((id, Departure::Left));
            }
            if self.owner() == Some(id) {
                self.renewed = None;
            }
        } else if let Ok(MemberRecord { since, attributes }) = serde_json::from_slice(&entry.value)
            && (self.members.len() < MAX_MEMBERS || self.has_member(id))
        {
            let since = since.unwrap_or(entry.revision);
            self.members.insert(
                id,
                Member {
                    since,
                    renewed,
                    attributes,
                },
            );
        }
    }

    /// Takes in this player's own write, ahead of its echo.
    pub(super) fn wrote(&mut self, record: RoomRecord, revision: u64) {
        (self.record, self.revision, self.renewed) = (Some(record), revision, Some(self.now));
    }

    pub(super) fn owner(&self) -> Option<PlayerId> {
        self.record.as_ref().map(|record| record.owner)
    }

    pub(super) fn has_member(&self, id: PlayerId) -> bool {
        self.members.contains_key(&id)
    }

    pub(super) fn eldest(&self) -> Option<PlayerId> {
        let eldest = self.members.iter().min_by_key(|(_, member)| member.since);
        eldest.map(|(&id, _)| id)
    }

    pub(super) fn is_vacant(&self) -> bool {
        self.renewed
            .is_none_or(|renewed| has_lapsed(renewed, self.now, self.lease))
    }

    pub(super) fn room(&self, code: &RoomCode) -> Option<Room> {
        let record = self.record.as_ref()?;
        Some(Room {
            code: code.clone(),
            owner: Some(record.owner).filter(|&owner| self.has_member(owner)),
            members: self
                .members
                .iter()
                .map(|(&id, m)| (id, m.attributes.clone()))
                .collect(),
            max_members: None,
            attributes: record.attributes.clone(),
        })
    }
}

fn has_lapsed(renewed: SystemTime, now: SystemTime, lease: Duration) -> bool {
    now.duration_since(renewed).is_ok_and(|age| age > lease)
}
