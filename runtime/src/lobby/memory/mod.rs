//! A lobby service in memory, for tests.

mod service;

use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use self::service::{ClientId, Request, Service};
use super::{Attributes, Capabilities, Lobby, LobbyEvent, NewRoom, Room, RoomCode};
use crate::ids::PlayerId;

/// A lobby service in memory, with the capabilities and the outages that a test asks for.
///
/// It has no threads and no clock, so the same calls give the same results. Clones are handles to
/// the same service.
#[derive(Clone)]
pub struct MemoryService(Arc<Mutex<Service>>);

impl MemoryService {
    /// A service with no rooms.
    pub fn new(capabilities: Capabilities) -> Self {
        Self(Arc::new(Mutex::new(Service::new(capabilities))))
    }

    // A failed test still drops its lobbies, and must not panic a second time.
    fn service(&self) -> MutexGuard<'_, Service> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A connection for one player.
    pub fn lobby(&self) -> MemoryLobby {
        MemoryLobby {
            id: self.service().connect(),
            service: self.clone(),
        }
    }

    /// Every room, as it is now.
    pub fn rooms(&self) -> Vec<Room> {
        self.service().rooms().cloned().collect()
    }

    /// Makes a member the owner of its room, as the service's own choice.
    pub fn elect(&self, member: PlayerId) {
        self.service().elect(member);
    }

    /// Cuts a player off: its room loses it, and it cannot enter one. Use this for a crash too.
    pub fn cut(&self, player: PlayerId) {
        self.service().cut(player);
    }

    /// Kills the service: every room is forgotten, and every request fails.
    pub fn stop(&self) {
        self.service().stop();
    }

    /// Makes the service slow: requests wait, unanswered.
    pub fn stall(&self) {
        self.service().stall();
    }

    /// Ends every cut, stop and stall.
    pub fn heal(&self) {
        self.service().heal();
    }
}

impl fmt::Debug for MemoryService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MemoryService").field(&self.rooms()).finish()
    }
}

/// One player's connection to a [`MemoryService`].
#[derive(Debug)]
pub struct MemoryLobby {
    service: MemoryService,
    id: ClientId,
}

impl MemoryLobby {
    fn ask(&self, request: Request) {
        self.service.service().ask(self.id, request);
    }
}

impl Lobby for MemoryLobby {
    fn capabilities(&self) -> Capabilities {
        self.service.service().capabilities
    }

    fn create(&mut self, me: PlayerId, room: &NewRoom) {
        self.leave();
        self.ask(Request::Create(me, room.clone()));
    }

    fn join(&mut self, me: PlayerId, code: &RoomCode) {
        self.leave();
        self.ask(Request::Join(me, code.clone()));
    }

    fn leave(&mut self) {
        self.service.service().leave(self.id, false);
    }

    fn close(&mut self) {
        self.service.service().leave(self.id, true);
    }

    fn set_attributes(&mut self, attributes: &Attributes) {
        self.ask(Request::SetAttributes(attributes.clone()));
    }

    fn set_max_members(&mut self, members: u32) {
        self.ask(Request::SetMaxMembers(members));
    }

    fn set_member_attributes(&mut self, attributes: &Attributes) {
        self.ask(Request::SetMemberAttributes(attributes.clone()));
    }

    fn promote(&mut self, member: PlayerId) {
        self.ask(Request::Promote(member));
    }

    fn refresh(&mut self) {
        self.ask(Request::Refresh);
    }

    fn search(&mut self, key: &str, value: &str) {
        self.ask(Request::Search(key.into(), value.into()));
    }

    fn poll(&mut self) -> Option<LobbyEvent> {
        self.service.service().poll(self.id)
    }
}

impl Drop for MemoryLobby {
    fn drop(&mut self) {
        self.service.service().disconnect(self.id);
    }
}
