//! A lobby on the local network, with no server.
//!
//! Each member publishes a [`beacon`] over mDNS, in as many [`page`]s as it takes, and repeats it as
//! a sign of life. The owner's beacon holds the room. Everyone works out the same room from the
//! beacons that they hear. [`peer`] is that protocol, and the [`worker`] thread runs it.

mod announcer;
mod beacon;
mod directory;
mod mailbox;
mod mdns;
mod members;
mod ownership;
mod page;
mod peer;
mod search;
mod stay;
#[cfg(test)]
mod tests;
mod timing;
mod worker;

use std::{
    fmt,
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
    time::Instant,
};

use self::{beacon::MAX_MEMBERS, mailbox::Mailbox, mdns::Mdns, peer::Request, worker::lock};
use super::{Attributes, Capabilities, Lobby, LobbyError, LobbyEvent, NewRoom, RoomCode};
use crate::ids::PlayerId;

/// A [`Lobby`] on the local network, through mDNS over IPv4. It needs no server.
///
/// Anyone on the network can read and join a listed room. An unlisted one is sealed with its code.
/// It runs on two threads of its own. Dropping it stops them, which takes about a quarter of a second
/// if it has only just left a room.
pub struct LanLobby {
    mailbox: Arc<Mutex<Mailbox>>,
    /// `None` while dropping.
    worker: Option<JoinHandle<()>>,
}

impl LanLobby {
    /// Opens the mDNS socket, on every interface. On a machine with no network that is loopback, and
    /// other interfaces are taken up as they appear. It announces nothing until it is first used.
    ///
    /// # Errors
    ///
    /// [`LobbyError::Setup`] if another program keeps UDP port 5353 to itself, or if no interface can
    /// use multicast.
    pub fn new() -> Result<Self, LobbyError> {
        let mdns = Mdns::start()?;
        let mailbox = Arc::<Mutex<Mailbox>>::default();
        let shared = Arc::clone(&mailbox);
        let worker = thread::Builder::new()
            .name("torchpass-lan".into())
            .spawn(move || worker::run(mdns, &shared))
            .map_err(|error| LobbyError::Setup(format!("cannot start its thread: {error}")))?;
        Ok(Self {
            mailbox,
            worker: Some(worker),
        })
    }

    fn ask(&self, request: Request) {
        lock(&self.mailbox).ask(request, Instant::now());
    }
}

impl Lobby for LanLobby {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            // The players elect a host anyway, and it takes the ownerless room.
            native_election: false,
            max_members: MAX_MEMBERS,
            ..Capabilities::ALL
        }
    }

    fn create(&mut self, me: PlayerId, room: &NewRoom) {
        self.ask(Request::Create(me, room.clone()));
    }

    fn join(&mut self, me: PlayerId, code: &RoomCode) {
        self.ask(Request::Join(me, code.clone()));
    }

    fn leave(&mut self) {
        self.ask(Request::Leave);
    }

    fn close(&mut self) {
        self.ask(Request::Close);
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

    fn search(&mut self, key: &str, value: &str) {
        self.ask(Request::Search(key.into(), value.into()));
    }

    fn poll(&mut self) -> Option<LobbyEvent> {
        lock(&self.mailbox).next_event(Instant::now())
    }
}

impl Drop for LanLobby {
    fn drop(&mut self) {
        lock(&self.mailbox).set_dropped();
        // Each of its waits has a limit. If it panicked, that has been printed.
        let _ = self.worker.take().map(JoinHandle::join);
    }
}

impl fmt::Debug for LanLobby {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LanLobby").finish_non_exhaustive()
    }
}
