//! The lobby thread's main loop.

use std::{future::pending, time::Duration};

use tokio::{sync::mpsc, time::timeout};

use super::{
    NatsConfig,
    bucket::Bucket,
    room_session::RoomSession,
    shared::{RoomSessionId, SharedLobbyState},
};
use crate::{
    ids::PlayerId,
    lobby::{Attributes, LobbyError, LobbyEvent, NewRoom, RoomCode},
};

const ANSWER_TIME: Duration = Duration::from_secs(5);
const LEAVE_TIME: Duration = Duration::from_secs(1);
/// A game that has not polled for this many leases is taken for hung, and must not hold its room.
const HUNG_LEASES: u32 = 6;

pub(super) enum LobbyRequest {
    Create(PlayerId, NewRoom),
    Join(PlayerId, RoomCode),
    Leave,
    Close,
    SetAttributes(Attributes),
    SetMemberAttributes(Attributes),
    Promote(PlayerId),
    Search(String, String),
}

pub(super) struct Worker {
    config: NatsConfig,
    shared: SharedLobbyState,
    bucket: Option<Bucket>,
    session_id: RoomSessionId,
    session: Option<RoomSession>,
}

async fn in_time<T>(request: impl Future<Output = Result<T, LobbyError>>) -> Result<T, LobbyError> {
    timeout(ANSWER_TIME, request)
        .await
        .map_err(|_| LobbyError::no_answer())?
}

impl Worker {
    pub(super) fn new(config: NatsConfig, shared: SharedLobbyState) -> Self {
        Self {
            config,
            shared,
            bucket: None,
            session_id: RoomSessionId::default(),
            session: None,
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
            };
            if let (Ok(()), Some(session)) = (&outcome, &mut self.session) {
                let last_seen = self.shared.last_seen();
                outcome =
                    if last_seen.is_some_and(|at| at.elapsed() > HUNG_LEASES * session.lease()) {
                        Err(LobbyError::Unreachable("the game stopped updating".into()))
                    } else {
                        in_time(session.keep()).await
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
        let is_wanted = self.shared.session_id() == session_id;
        match (request, &mut self.session) {
            (LobbyRequest::Create(me, room), _) if is_wanted => {
                let create = async {
                    RoomSession::create(self.bucket().await?, me, room.code, room.attributes).await
                };
                self.session = Some(in_time(create).await?);
            }
            (LobbyRequest::Join(me, code), _) if is_wanted => {
                let join = async { RoomSession::join(self.bucket().await?, me, code).await };
                self.session = Some(in_time(join).await?);
            }
            (LobbyRequest::Search(key, value), _) => {
                let found =
                    in_time(async { self.bucket().await?.search(&key, &value).await }).await;
                if found.is_err() {
                    self.bucket = None;
                }
                self.shared.push(session_id, LobbyEvent::Found(found));
            }
            (LobbyRequest::SetAttributes(new), Some(session)) => {
                in_time(session.set_attributes(new)).await?
            }
            (LobbyRequest::SetMemberAttributes(new), Some(session)) => {
                in_time(session.set_member_attributes(new)).await?
            }
            (LobbyRequest::Promote(member), Some(session)) => {
                in_time(session.promote(member)).await?
            }
            _ => {}
        }
        Ok(())
    }

    async fn bucket(&mut self) -> Result<Bucket, LobbyError> {
        if let Some(bucket) = &self.bucket {
            return Ok(bucket.clone());
        }
        Ok(self
            .bucket
            .insert(Bucket::open(&self.config).await?)
            .clone())
    }

    async fn leave(&mut self, closing: bool) {
        if let Some(session) = self.session.take() {
            let _ = timeout(LEAVE_TIME, session.leave(closing)).await;
        }
    }

    async fn put_out(&mut self, error: LobbyError) {
        if matches!(error, LobbyError::Unreachable(_)) {
            // A server that comes back may have lost the bucket, so the next request starts afresh.
            (self.session, self.bucket) = (None, None);
        }
        self.shared.push(self.session_id, LobbyEvent::Out(error));
        self.leave(false).await;
    }
}
