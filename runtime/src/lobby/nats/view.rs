//! One room, as a member knows it from its record and its heartbeats.
//!
//! Leases are judged as of the sending of our own last heartbeat that has come back. Time stands still
//! while none does, so a member whose connection stalls does not take everyone else for dead.

use std::{collections::BTreeMap, mem, time::Duration};

use tokio::time::Instant;

use super::{
    channel::{Incoming, Stored},
    records::{Heartbeat, MAX_MEMBERS, MemberId, Presence, RoomRecord},
};
use crate::{
    ids::PlayerId,
    lobby::{Attributes, Departure, LobbyEvent, Room, RoomCode},
};

struct Member {
    id: MemberId,
    heard: Instant,
    is_leaving: bool,
    attributes: Attributes,
}

pub(super) struct View {
    me: MemberId,
    lease: Duration,
    started: Instant,
    /// The `sent` of our last heartbeat that has come back.
    echoed: Option<Duration>,
    stored: Stored,
    stored_at: Instant,
    members: BTreeMap<PlayerId, Member>,
    /// Those who were heard to ask for a place while this player did.
    joining: Vec<MemberId>,
    departures: Vec<(PlayerId, Departure)>,
    has_newcomer: bool,
    has_changed: bool,
}

impl View {
    pub(super) fn new(me: MemberId, lease: Duration) -> Self {
        Self {
            me,
            lease,
            started: Instant::now(),
            echoed: None,
            stored: Stored::default(),
            stored_at: Instant::now(),
            members: BTreeMap::new(),
            joining: Vec::new(),
            departures: Vec::new(),
            has_newcomer: false,
            has_changed: false,
        }
    }

    pub(super) fn handle(&mut self, incoming: Incoming) {
        match incoming {
            Incoming::Stored(stored) if stored.revision > self.revision() => self.replace(stored),
            Incoming::Heartbeat(heartbeat) => self.handle_heartbeat(heartbeat),
            Incoming::Stored(_) | Incoming::Unreadable => {}
        }
    }

    /// Takes the server's own answer, which is right even if a restart has set its revisions back.
    pub(super) fn replace(&mut self, stored: Stored) {
        let (now, was_in) = (Instant::now(), self.is_in());
        let mut before = mem::take(&mut self.members);
        if let Some(record) = &stored.record {
            for &id in &record.members {
                let known = before.remove(&id.player).filter(|member| member.id == id);
                self.has_newcomer |= known.is_none();
                let member = known.unwrap_or_else(|| Member {
                    id,
                    heard: now,
                    is_leaving: false,
                    attributes: Attributes::new(),
                });
                self.members.insert(id.player, member);
            }
            self.joining.retain(|id| !record.has_player(id.player));
            let gone = before.into_keys().filter(|_| was_in);
            self.departures
                .extend(gone.map(|player| (player, record.departure_of(player))));
        }
        self.has_changed |= stored.record != self.stored.record;
        (self.stored, self.stored_at) = (stored, now);
    }

    fn handle_heartbeat(&mut self, heartbeat: Heartbeat) {
        let Heartbeat {
            from,
            presence,
            sent,
            attributes,
        } = heartbeat;
        if from == self.me && sent <= self.age() {
            self.echoed = self.echoed.max(Some(sent));
        }
        self.joining.retain(|&id| id != from);
        let is_in = self.is_in();
        match self.members.get_mut(&from.player) {
            Some(member) if member.id == from => {
                member.heard = Instant::now();
                member.is_leaving |= presence == Presence::Leaving;
                self.has_changed |= member.attributes != attributes;
                member.attributes = attributes;
            }
            None if presence == Presence::Joining
                && !is_in
                && self.joining.len() < MAX_MEMBERS as usize =>
            {
                self.joining.push(from);
            }
            _ => {}
        }
    }

    pub(super) fn age(&self) -> Duration {
        self.started.elapsed()
    }

    pub(super) fn has_echo(&self) -> bool {
        self.echoed.is_some()
    }

    /// Whether not even our own heartbeats are coming back.
    pub(super) fn is_cut_off(&self) -> bool {
        self.now().elapsed() > self.lease
    }

    /// Whether the owner's renewals have stopped. Nothing is sent when a record expires.
    pub(super) fn is_stale(&self) -> bool {
        self.stored_at.elapsed() > self.lease
    }

    pub(super) fn record(&self) -> Option<&RoomRecord> {
        self.stored.record.as_ref()
    }

    pub(super) fn revision(&self) -> u64 {
        self.stored.revision
    }

    pub(super) fn is_in(&self) -> bool {
        self.members
            .get(&self.me.player)
            .is_some_and(|member| member.id == self.me)
    }

    pub(super) fn joining(&self) -> &[MemberId] {
        &self.joining
    }

    fn now(&self) -> Instant {
        self.started + self.echoed.unwrap_or_default()
    }

    fn has_lapsed(&self, member: &Member) -> bool {
        self.now().saturating_duration_since(member.heard) > self.lease
    }

    pub(super) fn has_lapsed_member(&self) -> bool {
        self.members.values().any(|member| self.has_lapsed(member))
    }

    /// Whether this player owns the room, or has been there longest and the owner is gone.
    pub(super) fn is_mine_to_keep(&self) -> bool {
        let is_here = |player: &PlayerId| {
            self.members
                .get(player)
                .is_some_and(|member| !member.is_leaving && !self.has_lapsed(member))
        };
        self.record().is_some_and(|record| {
            let by_age = record.members.iter().map(|member| member.player);
            [record.owner].into_iter().chain(by_age).find(is_here) == Some(self.me.player)
        })
    }

    /// The record without those who are leaving or have lapsed. Every write starts from this, so that
    /// members who leave together need not each win a write.
    pub(super) fn pruned(&self) -> Option<RoomRecord> {
        let mut record = self.record()?.clone();
        for member in self.members.values().filter(|member| member.id != self.me) {
            if member.is_leaving {
                record.remove(member.id, Departure::Left);
            } else if self.has_lapsed(member) {
                record.remove(member.id, Departure::Lost);
            }
        }
        Some(record)
    }

    pub(super) fn take_has_newcomer(&mut self) -> bool {
        mem::take(&mut self.has_newcomer)
    }

    /// What has changed since the last call.
    pub(super) fn take_events(&mut self, code: &RoomCode) -> Vec<LobbyEvent> {
        let is_news = mem::take(&mut self.has_changed) && self.is_in();
        let departures = mem::take(&mut self.departures).into_iter();
        let Some(record) = self.record().filter(|_| is_news) else {
            return Vec::new();
        };
        let members = self.members.iter();
        let room = Room {
            code: code.clone(),
            owner: Some(record.owner),
            members: members
                .map(|(&id, member)| (id, member.attributes.clone()))
                .collect(),
            max_members: Some(record.max_members),
            attributes: record.attributes.clone(),
        };
        let departures = departures.map(|(id, how)| LobbyEvent::MemberLeft(id, how));
        departures.chain([LobbyEvent::Room(room)]).collect()
    }
}
