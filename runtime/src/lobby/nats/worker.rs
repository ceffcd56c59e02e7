//! The lobby thread's main loop.

use std::{future::pending, time::Duration};

use tokio::{sync::mpsc, time::timeout};

use super::{
    NatsConfig,
    bucket::Bucket,
    mailbox::{Mailbox, StayNumber},
    stay::Stay,
};
use crate::{
    ids::PlayerId,
    lobby::{Attributes, LobbyError, LobbyEvent, RoomCode},
};

const ANSWER_TIME: Duration = Duration::from_secs(5);
const LEAVE_TIME: Duration = Duration::from_secs(1);
/// A game that has not polled for this many leases is taken for hung, and must not hold its room.
const HUNG_LEASES: u32 = 6;

pub(super) enum Command {
    Create(PlayerId, Option<RoomCode>, Attributes),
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
    mailbox: Mailbox,
    bucket: Option<Bucket>,
    number: StayNumber,
    stay: Option<Stay>,
}

async fn in_time<T>(request: impl Future<Output = Result<T, LobbyError>>) -> Result<T, LobbyError> {
    timeout(ANSWER_TIME, request)
        .await
        .map_err(|_| LobbyError::no_answer())?
}

impl Worker {
    pub(super) fn new(config: NatsConfig, mailbox: Mailbox) -> Self {
        Self {
            config,
            mailbox,
            bucket: None,
            number: StayNumber::default(),
            stay: None,
        }
    }

    pub(super) async fn run(mut self, mut commands: mpsc::Receiver<(StayNumber, Command)>) {
        loop {
            let news = async {
                match &mut self.stay {
                    Some(stay) => stay.wait().await,
                    None => pending().await,
                }
            };
            let mut outcome = tokio::select! {
                command = commands.recv() => match command {
                    Some((number, command)) => self.obey(number, command).await,
                    None => return,
                },
                outcome = news => outcome,
            };
            if let (Ok(()), Some(stay)) = (&outcome, &mut self.stay) {
                let last_seen = self.mailbox.last_seen();
                outcome = if last_seen.is_some_and(|at| at.elapsed() > HUNG_LEASES * stay.lease()) {
                    Err(LobbyError::Unreachable("the game stopped updating".into()))
                } else {
                    in_time(stay.keep()).await
                };
                for event in stay.news() {
                    self.mailbox.post(self.number, event);
                }
            }
            if let Err(error) = outcome {
                self.put_out(error).await;
            }
        }
    }

    async fn obey(&mut self, number: StayNumber, command: Command) -> Result<(), LobbyError> {
        if number != self.number {
            self.leave(matches!(command, Command::Close)).await;
            self.number = number;
        }
        let is_wanted = self.mailbox.stay() == number;
        match (command, &mut self.stay) {
            (Command::Create(me, code, attributes), _) if is_wanted => {
                let create =
                    async { Stay::create(self.bucket().await?, me, code, attributes).await };
                self.stay = Some(in_time(create).await?);
            }
            (Command::Join(me, code), _) if is_wanted => {
                let join = async { Stay::join(self.bucket().await?, me, code).await };
                self.stay = Some(in_time(join).await?);
            }
            (Command::Search(key, value), _) => {
                let found =
                    in_time(async { self.bucket().await?.search(&key, &value).await }).await;
                if found.is_err() {
                    self.bucket = None;
                }
                self.mailbox.post(number, LobbyEvent::Found(found));
            }
            (Command::SetAttributes(new), Some(stay)) => in_time(stay.set_attributes(new)).await?,
            (Command::SetMemberAttributes(new), Some(stay)) => {
                in_time(stay.set_member_attributes(new)).await?
            }
            (Command::Promote(member), Some(stay)) => in_time(stay.promote(member)).await?,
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
        if let Some(stay) = self.stay.take() {
            let _ = timeout(LEAVE_TIME, stay.leave(closing)).await;
        }
    }

    async fn put_out(&mut self, error: LobbyError) {
        if matches!(error, LobbyError::Unreachable(_)) {
            // A server that comes back may have lost the bucket, so the next request starts afresh.
            (self.stay, self.bucket) = (None, None);
        }
        self.mailbox.post(self.number, LobbyEvent::Out(error));
        self.leave(false).await;
    }
}
