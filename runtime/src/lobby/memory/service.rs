//! What the service in memory knows and does.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use crate::{
    ids::PlayerId,
    lobby::{
        Attributes, Capabilities, Departure, LobbyError, LobbyEvent, NewRoom, Room, RoomCode,
        Visibility, queue::EventQueue,
    },
};

const MAX_STALLED_REQUESTS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ClientId(u64);

pub(super) enum Request {
    Create(PlayerId, NewRoom),
    Join(PlayerId, RoomCode),
    SetAttributes(Attributes),
    SetMaxMembers(u32),
    SetMemberAttributes(Attributes),
    Promote(PlayerId),
    Refresh,
    Search(String, String),
}

#[derive(Clone)]
struct Presence {
    player: PlayerId,
    code: RoomCode,
    /// The lowest has been in its room longest.
    order: u64,
}

#[derive(Default)]
struct Client {
    presence: Option<Presence>,
    events: EventQueue,
    stalled: Vec<Request>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Health {
    Up,
    Stalled,
    Stopped,
}

pub(super) struct Service {
    pub(super) capabilities: Capabilities,
    health: Health,
    cut: BTreeSet<PlayerId>,
    rooms: BTreeMap<RoomCode, Room>,
    unlisted: BTreeSet<RoomCode>,
    clients: BTreeMap<ClientId, Client>,
    counter: u64,
}

fn unreachable() -> LobbyError {
    LobbyError::Unreachable("the test has cut it off".into())
}

impl Service {
    pub(super) fn new(capabilities: Capabilities) -> Self {
        Self {
            capabilities,
            health: Health::Up,
            cut: BTreeSet::new(),
            rooms: BTreeMap::new(),
            unlisted: BTreeSet::new(),
            clients: BTreeMap::new(),
            counter: 0,
        }
    }

    fn count(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    fn client(&mut self, id: ClientId) -> &mut Client {
        self.clients
            .get_mut(&id)
            .expect("a client lasts as long as its lobby")
    }

    /// The clients whose presence passes `test`, the longest in its room first.
    fn present(&self, test: impl Fn(&Presence) -> bool) -> Vec<(ClientId, Presence)> {
        let present = self
            .clients
            .iter()
            .filter_map(|(&id, client)| Some((id, client.presence.as_ref()?)));
        let mut present: Vec<_> = present
            .filter(|(_, s)| test(s))
            .map(|(id, s)| (id, s.clone()))
            .collect();
        present.sort_by_key(|(_, presence)| presence.order);
        present
    }

    pub(super) fn rooms(&self) -> impl Iterator<Item = &Room> {
        self.rooms.values()
    }

    pub(super) fn connect(&mut self) -> ClientId {
        let id = ClientId(self.count());
        self.clients.insert(id, Client::default());
        id
    }

    pub(super) fn disconnect(&mut self, id: ClientId) {
        self.unseat(id, Departure::Lost);
        self.clients.remove(&id);
    }

    pub(super) fn poll(&mut self, id: ClientId) -> Option<LobbyEvent> {
        self.client(id).events.pop()
    }

    pub(super) fn leave(&mut self, id: ClientId, closing: bool) {
        let presence = self.client(id).presence.clone();
        let closing = closing && self.capabilities.close;
        match presence
            .filter(|presence| closing && self.rooms[&presence.code].owner == Some(presence.player))
        {
            Some(presence) => self.close(&presence.code, &LobbyError::Closed),
            None => self.unseat(id, Departure::Left),
        }
        let client = self.client(id);
        client.events.forget_room();
        client
            .stalled
            .retain(|request| matches!(request, Request::Search(..)));
    }

    pub(super) fn elect(&mut self, member: PlayerId) {
        for (_, presence) in self.present(|presence| presence.player == member) {
            self.change(&presence.code, |room| room.owner = Some(member));
        }
    }

    pub(super) fn cut(&mut self, player: PlayerId) {
        self.cut.insert(player);
        for (id, _) in self.present(|presence| presence.player == player) {
            self.unseat(id, Departure::Lost);
            self.client(id).events.push(LobbyEvent::Out(unreachable()));
        }
    }

    pub(super) fn stop(&mut self) {
        self.health = Health::Stopped;
        for code in self.rooms.keys().cloned().collect::<Vec<_>>() {
            self.close(&code, &unreachable());
        }
    }

    pub(super) fn stall(&mut self) {
        self.health = Health::Stalled;
    }

    pub(super) fn heal(&mut self) {
        self.health = Health::Up;
        self.cut.clear();
        for id in self.clients.keys().copied().collect::<Vec<_>>() {
            for request in mem::take(&mut self.client(id).stalled) {
                self.ask(id, request);
            }
        }
    }

    pub(super) fn ask(&mut self, id: ClientId, request: Request) {
        if self.health == Health::Stalled {
            let stalled = &mut self.client(id).stalled;
            stalled.push(request);
            stalled.truncate(MAX_STALLED_REQUESTS);
            return;
        }
        let stopped = self.health == Health::Stopped;
        let answer = match request {
            Request::Create(me, ..) | Request::Join(me, _) if stopped || self.cut.contains(&me) => {
                Some(LobbyEvent::Out(unreachable()))
            }
            Request::Search(..) if stopped => Some(LobbyEvent::Found(Err(unreachable()))),
            Request::Create(me, room) => Some(self.create(id, me, room)),
            Request::Join(me, code) => Some(self.join(id, me, code)),
            Request::Search(key, value) => {
                let found = self
                    .rooms()
                    .filter(|room| !self.unlisted.contains(&room.code))
                    .filter(|room| room.attributes.get(&key) == Some(&value));
                Some(LobbyEvent::Found(Ok(found.cloned().collect())))
            }
            request => self.serve_member(id, request),
        };
        if let Some(answer) = answer {
            self.client(id).events.push(answer);
        }
    }

    fn serve_member(&mut self, id: ClientId, request: Request) -> Option<LobbyEvent> {
        let Presence { player, code, .. } = self.client(id).presence.clone()?;
        let (can, room) = (self.capabilities, &self.rooms[&code]);
        let owns = room.owner == Some(player);
        match request {
            Request::Refresh => return Some(LobbyEvent::Room(room.clone())),
            Request::SetAttributes(attributes) if can.attributes && owns => {
                self.change(&code, |room| room.attributes = attributes);
            }
            Request::SetMaxMembers(members) if can.attributes && owns => {
                self.change(&code, |room| {
                    room.max_members = Some(members.min(can.max_members))
                });
            }
            Request::SetMemberAttributes(attributes) if can.attributes => {
                self.change(&code, |room| drop(room.members.insert(player, attributes)));
            }
            Request::Promote(member)
                if can.promote
                    && (owns || room.owner.is_none())
                    && room.members.contains_key(&member) =>
            {
                self.change(&code, |room| room.owner = Some(member));
            }
            _ => {}
        }
        None
    }

    fn create(&mut self, id: ClientId, me: PlayerId, new: NewRoom) -> LobbyEvent {
        // An odd factor scatters the codes without repeating one.
        let bits = u128::from(self.count()).wrapping_mul(0xf39c_c060_5ced_c835_7f4a_7c15_9e37_79b1);
        let code = new.code_or(bits);
        if self.rooms.contains_key(&code) {
            return LobbyEvent::Out(LobbyError::CodeTaken(code));
        }
        if new.visibility == Visibility::Unlisted {
            self.unlisted.insert(code.clone());
        }
        let room = Room {
            owner: Some(me),
            max_members: Some(new.max_members.min(self.capabilities.max_members).max(1)),
            attributes: new.attributes,
            ..Room::new(code.clone())
        };
        self.rooms.insert(code.clone(), room);
        self.join(id, me, code)
    }

    fn join(&mut self, id: ClientId, player: PlayerId, code: RoomCode) -> LobbyEvent {
        let Some(room) = self.rooms.get(&code) else {
            return LobbyEvent::Out(LobbyError::UnknownCode(code));
        };
        let others = room
            .members
            .keys()
            .filter(|&&member| member != player)
            .count();
        if room.max_members.is_some_and(|most| others >= most as usize) {
            return LobbyEvent::Out(LobbyError::Full);
        }
        // A player who has restarted takes over their old place.
        for (earlier, _) in
            self.present(|presence| presence.player == player && presence.code == code)
        {
            let earlier = self.client(earlier);
            earlier.presence = None;
            earlier.events.push(LobbyEvent::Out(LobbyError::Closed));
        }
        self.change(&code, |room| {
            drop(room.members.insert(player, Attributes::new()))
        });
        let (room, order) = (self.rooms[&code].clone(), self.count());
        self.client(id).presence = Some(Presence {
            player,
            code,
            order,
        });
        LobbyEvent::Room(room)
    }

    fn unseat(&mut self, id: ClientId, how: Departure) {
        let Some(Presence { player, code, .. }) = self.client(id).presence.take() else {
            return;
        };
        let can = self.capabilities;
        let was_owner = self.rooms[&code].owner == Some(player);
        let eldest = self
            .present(|presence| presence.code == code)
            .first()
            .map(|(_, presence)| presence.player);
        if eldest.is_none() || (was_owner && !can.native_election && !can.promote) {
            return self.close(&code, &LobbyError::Closed);
        }
        self.tell(&code, &LobbyEvent::MemberLeft(player, how));
        self.change(&code, |room| {
            room.members.remove(&player);
            if was_owner {
                room.owner = eldest.filter(|_| can.native_election);
            }
        });
    }

    fn close(&mut self, code: &RoomCode, why: &LobbyError) {
        self.rooms.remove(code);
        self.unlisted.remove(code);
        for (id, _) in self.present(|presence| presence.code == *code) {
            let client = self.client(id);
            client.presence = None;
            client.events.push(LobbyEvent::Out(why.clone()));
        }
    }

    fn change(&mut self, code: &RoomCode, edit: impl FnOnce(&mut Room)) {
        let room = self.rooms.get_mut(code).expect("a member's room exists");
        edit(room);
        let event = LobbyEvent::Room(room.clone());
        self.tell(code, &event);
    }

    fn tell(&mut self, code: &RoomCode, event: &LobbyEvent) {
        if self.capabilities.events {
            for (id, _) in self.present(|presence| presence.code == *code) {
                self.client(id).events.push(event.clone());
            }
        }
    }
}
