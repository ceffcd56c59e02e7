//! A lobby on a NATS server with JetStream.
//!
//! A room is one sealed record in a key-value bucket, which its owner renews and the bucket forgets
//! otherwise. The server sends each write to the members, whose heartbeats are plain messages. A listed
//! room also has a listing, in a second bucket. This file is the game's end; the [`worker`] thread does
//! the talking.

mod bucket;
mod channel;
mod config;
mod denials;
mod listings;
mod records;
mod room_session;
mod shared;
mod tls;
mod view;
mod worker;

use std::{fmt, sync::mpsc, thread, time::Duration};

use tokio::sync::mpsc as async_mpsc;

pub use self::config::NatsConfig;
use self::{
    shared::{RoomSessionId, SharedLobbyState},
    worker::{LobbyRequest, Worker},
};
use super::{Attributes, Capabilities, Lobby, LobbyError, LobbyEvent, NewRoom, RoomCode};
use crate::ids::PlayerId;

const MAX_QUEUED_REQUESTS: usize = 256;

/// How long a drop waits for the server to hear that this player has left.
const GOODBYE_TIME: Duration = Duration::from_millis(500);

/// A [`Lobby`] on a NATS server or cluster with JetStream, with every [capability](Capabilities).
///
/// It runs on a thread of its own, and connects when it is first used.
pub struct NatsLobby {
    /// `None` while dropping, which is what stops the thread.
    requests: Option<async_mpsc::Sender<(RoomSessionId, LobbyRequest)>>,
    shared: SharedLobbyState,
    stopped: mpsc::Receiver<()>,
}

impl NatsLobby {
    /// Starts the lobby's thread. It does not wait for the server.
    ///
    /// # Errors
    ///
    /// [`LobbyError::Setup`] if the configuration is invalid.
    pub fn new(config: NatsConfig) -> Result<Self, LobbyError> {
        config.check()?;
        let (requests, requests_in) = async_mpsc::channel(MAX_QUEUED_REQUESTS);
        let (stopping, stopped) = mpsc::channel();
        let shared = SharedLobbyState::default();
        let worker = Worker::new(config, shared.clone());

        let no_thread = |error| LobbyError::Setup(format!("cannot start its thread: {error}"));
        let run = move || {
            // Without a runtime nothing is answered, which the session reports in time.
            if let Ok(runtime) = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
            {
                runtime.block_on(worker.run(requests_in));
                let _ = stopping.send(());
            }
        };
        thread::Builder::new()
            .name("torchpass-nats".into())
            .spawn(run)
            .map_err(no_thread)?;
        Ok(Self {
            requests: Some(requests),
            shared,
            stopped,
        })
    }

    fn ask(&self, request: LobbyRequest) {
        if let Some(requests) = &self.requests {
            let _ = requests.try_send((self.shared.session_id(), request));
        }
    }

    fn end_session(&self, request: LobbyRequest) {
        self.shared.end_session();
        self.ask(request);
    }
}

impl Lobby for NatsLobby {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            max_members: records::MAX_MEMBERS,
            ..Capabilities::ALL
        }
    }

    fn create(&mut self, me: PlayerId, room: &NewRoom) {
        self.end_session(LobbyRequest::Create(me, room.clone()));
    }

    fn join(&mut self, me: PlayerId, code: &RoomCode) {
        self.end_session(LobbyRequest::Join(me, code.clone()));
    }

    fn leave(&mut self) {
        self.end_session(LobbyRequest::Leave);
    }

    fn close(&mut self) {
        self.end_session(LobbyRequest::Close);
    }

    fn set_attributes(&mut self, attributes: &Attributes) {
        self.ask(LobbyRequest::SetAttributes(attributes.clone()));
    }

    fn set_max_members(&mut self, members: u32) {
        self.ask(LobbyRequest::SetMaxMembers(members));
    }

    fn set_member_attributes(&mut self, attributes: &Attributes) {
        self.ask(LobbyRequest::SetMemberAttributes(attributes.clone()));
    }

    fn promote(&mut self, member: PlayerId) {
        self.ask(LobbyRequest::Promote(member));
    }

    fn search(&mut self, key: &str, value: &str) {
        self.ask(LobbyRequest::Search(key.into(), value.into()));
    }

    fn poll(&mut self) -> Option<LobbyEvent> {
        self.shared.pop()
    }
}

impl Drop for NatsLobby {
    fn drop(&mut self) {
        self.requests = None;
        let _ = self.stopped.recv_timeout(GOODBYE_TIME);
    }
}

impl fmt::Debug for NatsLobby {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NatsLobby").finish_non_exhaustive()
    }
}
