//! The lobby thread's main loop.

use std::{future::pending, time::Duration};

use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until, timeout},
};

use super::{
    NatsConfig,
    bucket::Connection,
    denials::Denials,
    listings,
    room_session::RoomSession,
    shared::{RoomSessionId, SharedLobbyState},
};
use crate::{
    ids::{PlayerId, random_bytes},
    lobby::{Attributes, LobbyError, LobbyEvent, NewRoom, RoomCode},
};

const ANSWER_TIME: Duration = Duration::from_secs(5);
/// A search is dozens of requests, and a game may ask for one in every frame.
const SEARCH_INTERVAL: Duration = Duration::from_secs(1);
/// A crowd that leaves together takes several writes, and the last of them must still unlist the room.
const LEAVE_TIME: Duration = Duration::from_secs(4);
/// A game that has not polled for this many leases is taken for hung, and must not hold its room.
const HUNG_LEASES: u32 = 6;
/// Times to try a random code, each of which is taken about once in a billion for each room.
const CODE_TRIES: usize = 4;

pub(super) enum LobbyRequest {
    Create(PlayerId, NewRoom),
    Join(PlayerId, RoomCode),
    Leave,
    Close,
    SetAttributes(Attributes),
    SetMaxMembers(u32),
    SetMemberAttributes(Attributes),
    Promote(PlayerId),
    Search(String, String),
}

pub(super) struct Worker {
    config: NatsConfig,
    shared: SharedLobbyState,
    connection: Option<Connection>,
    denials: Denials,
    session_id: RoomSessionId,
    session: Option<RoomSession>,
    /// The search that waits for `search_at`.
    search: Option<(String, String)>,
    search_at: Instant,
}

/// Waits for a request until the server refuses a subject, or time is up.
async fn in_time<T>(
    denials: &Denials,
    request: impl Future<Output = Result<T, LobbyError>>,
) -> Result<T, LobbyError> {
    let denial = denials.next();
    tokio::select! {
        biased;
        denial = denial => Err(denial),
        answer = timeout(ANSWER_TIME, request) => answer.map_err(|_| LobbyError::no_answer())?,
    }
}

impl Worker {
    pub(super) fn new(config: NatsConfig, shared: SharedLobbyState) -> Self {
        Self {
            config,
            shared,
            connection: None,
            denials: Denials::default(),
            session_id: RoomSessionId::default(),
            session: None,
            search: None,
            search_at: Instant::now(),
        }
    }

    pub(super) async fn run(mut self, mut requests: mpsc::Receiver<(RoomSessionId, LobbyRequest)>) {
        loop {
            let change = async {
                match &mut self.session {
                    Some(session) => session.wait().await,
                    None => pending().await,
                }
            };
            let mut outcome = tokio::select! {
                            request = requests.recv() => match request {
                                Some((session_id, request)) => self.obey(session_id, request).await,
                                None => return,
                            },
                            outcome = change => outcome,
            () = sleep_until(self.search_at), if self.search.is_some() => { self.search().await; Ok(()) }
                        };
            if let (Ok(()), Some(session)) = (&outcome, &mut self.session) {
                let last_seen = self.shared.last_seen();
                outcome =
                    if last_seen.is_some_and(|at| at.elapsed() > HUNG_LEASES * session.lease()) {
                        Err(LobbyError::Unreachable("the game stopped updating".into()))
                    } else {
                        in_time(&self.denials, session.keep()).await
                    };
                for event in session.take_events() {
                    self.shared.push(self.session_id, event);
                }
            }
            if let Err(error) = outcome {
                self.put_out(error).await;
            }
        }
    }

    async fn obey(
        &mut self,
        session_id: RoomSessionId,
        request: LobbyRequest,
    ) -> Result<(), LobbyError> {
        if session_id != self.session_id {
            self.leave(matches!(request, LobbyRequest::Close)).await;
            self.session_id = session_id;
        }
        if let LobbyRequest::Search(key, value) = request {
            self.search = Some((key, value));
            return Ok(());
        }
        let is_wanted = self.shared.session_id() == session_id;
        let denials = self.denials.clone();
        in_time(&denials, self.serve(request, is_wanted)).await
    }

    async fn serve(&mut self, request: LobbyRequest, is_wanted: bool) -> Result<(), LobbyError> {
        match (request, &mut self.session) {
            (LobbyRequest::Create(me, room), _) if is_wanted => self.create(me, &room).await,
            (LobbyRequest::Join(me, code), _) if is_wanted => {
                self.open(me, code).await?.join().await
            }
            (LobbyRequest::SetAttributes(new), Some(session)) => session.set_attributes(new).await,
            (LobbyRequest::SetMaxMembers(new), Some(session)) => session.set_max_members(new).await,
            (LobbyRequest::SetMemberAttributes(new), Some(session)) => {
                session.set_member_attributes(new).await
            }
            (LobbyRequest::Promote(member), Some(session)) => session.promote(member).await,
            _ => Ok(()),
        }
    }

    async fn create(&mut self, me: PlayerId, room: &NewRoom) -> Result<(), LobbyError> {
        let mut tries = 0;
        loop {
            tries += 1;
            let code = room.code_or(u128::from_le_bytes(random_bytes()));
            match self.open(me, code).await?.create(room).await {
                Err(LobbyError::CodeTaken(_)) if room.code.is_none() && tries < CODE_TRIES => {}
                outcome => return outcome,
            }
        }
    }

    /// The session is kept before it stores anything, so that a failure halfway ends in a leave.
    async fn open(&mut self, me: PlayerId, code: RoomCode) -> Result<&mut RoomSession, LobbyError> {
        let session = RoomSession::open(self.connection().await?, me, code).await?;
        Ok(self.session.insert(session))
    }

    async fn search(&mut self) {
        let Some((key, value)) = self.search.take() else {
            return;
        };
        self.search_at = Instant::now() + SEARCH_INTERVAL;
        let denials = self.denials.clone();
        let search =
            async { listings::search(&self.connection().await?.listings, &key, &value).await };
        let found = in_time(&denials, search).await;
        if found.is_err() {
            self.connection = None;
        }
        self.shared.push(self.session_id, LobbyEvent::Found(found));
    }

    async fn connection(&mut self) -> Result<&Connection, LobbyError> {
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(&self.config, &self.denials).await?,
        };
        Ok(self.connection.insert(connection))
    }

    async fn leave(&mut self, closing: bool) {
        if let Some(session) = self.session.take() {
            let _ = timeout(LEAVE_TIME, session.leave(closing)).await;
        }
    }

    async fn put_out(&mut self, error: LobbyError) {
        match error {
            // A server that comes back may have lost the buckets, so the next request starts afresh.
            // The member keeps its place for a lease, in case it is back by then.
            LobbyError::Unreachable(_) => (self.session, self.connection) = (None, None),
            // Its permissions may be mended by the next login.
            LobbyError::NotAllowed(_) => self.connection = None,
            _ => {}
        }
        self.shared.push(self.session_id, LobbyEvent::Out(error));
        self.leave(false).await;
    }
}
