//! One room's record and heartbeats, sealed on the way out and opened on the way in.

use std::error::Error;

use async_nats::{
    Client, HeaderMap, Message, Subscriber,
    header::{NATS_EXPECTED_LAST_SUBJECT_SEQUENCE, NATS_MESSAGE_ID, NATS_SEQUENCE},
    jetstream::{self, ErrorCode, context::PublishError, stream::LastRawMessageErrorKind},
};
use futures_util::StreamExt;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    bucket::{Bucket, Connection, MAX_VALUE_BYTES, unreachable},
    records::{Heartbeat, MAX_MEMBERS, RoomRecord},
};
use crate::lobby::{LobbyError, RoomCode, seal::Seal};

const RECORD: &str = "record";
const HEARTBEAT: &str = "heartbeat";

/// Messages are padded to a multiple of this, so that a length does not tell what they hold.
const PADDING_BYTES: usize = 256;

/// What the bucket holds under a room's name.
#[derive(Default)]
pub(super) struct Stored {
    /// 0 if there is nothing.
    pub(super) revision: u64,
    /// `None` if the room has closed, or if it was written by someone who lacks the code.
    pub(super) record: Option<RoomRecord>,
}

pub(super) enum Incoming {
    Stored(Stored),
    Heartbeat(Heartbeat),
    Unreadable,
}

pub(super) struct RoomChannel {
    client: Client,
    rooms: Bucket,
    seal: Seal,
    subscriber: Subscriber,
}

impl RoomChannel {
    pub(super) async fn open(connection: &Connection, code: &RoomCode) -> Result<Self, LobbyError> {
        let (client, rooms) = (connection.client.clone(), connection.rooms.clone());
        let seal = Seal::new(code);
        let subscriber = client
            .subscribe(format!("{}.*.{}", rooms.name, seal.name()))
            .await;
        Ok(Self {
            subscriber: subscriber.map_err(unreachable)?,
            client,
            rooms,
            seal,
        })
    }

    /// Nothing is lost if this is cancelled.
    pub(super) async fn receive(&mut self) -> Result<Incoming, LobbyError> {
        let message = self
            .subscriber
            .next()
            .await
            .ok_or_else(LobbyError::no_answer)?;
        Ok(self.parse(&message).unwrap_or(Incoming::Unreadable))
    }

    fn parse(&self, message: &Message) -> Option<Incoming> {
        match message.subject.split('.').nth(1)? {
            HEARTBEAT => self
                .decode(HEARTBEAT, &message.payload)
                .map(Incoming::Heartbeat),
            RECORD => {
                let revision = message.headers.as_ref()?.get(NATS_SEQUENCE)?;
                let revision = revision.as_str().parse().ok()?;
                Some(Incoming::Stored(self.stored(revision, &message.payload)))
            }
            _ => None,
        }
    }

    pub(super) async fn send(&self, heartbeat: &Heartbeat) -> Result<(), LobbyError> {
        let subject = format!("{}.{HEARTBEAT}.{}", self.rooms.name, self.seal.name());
        let payload = self.encode(HEARTBEAT, heartbeat);
        self.client
            .publish(subject, payload.into())
            .await
            .map_err(unreachable)
    }

    /// Asks the stream's leader, since a replica may not have a room that has just opened.
    pub(super) async fn read(&self) -> Result<Stored, LobbyError> {
        let subject = self.rooms.subject(self.seal.name());
        match self
            .rooms
            .stream
            .get_last_raw_message_by_subject(&subject)
            .await
        {
            Ok(message) => Ok(self.stored(message.sequence, &message.payload)),
            Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => {
                Ok(Stored::default())
            }
            Err(error) => Err(unreachable(error)),
        }
    }

    /// Compares and sets; no record closes the room. Gives `None` if someone else wrote first.
    pub(super) async fn write(
        &self,
        record: Option<RoomRecord>,
        revision: u64,
    ) -> Result<Option<Stored>, LobbyError> {
        let mut headers = HeaderMap::new();
        headers.insert(NATS_EXPECTED_LAST_SUBJECT_SEQUENCE, revision.to_string());
        // A cluster of nats-server 2.9.10 stores every write that expects the same revision, if they
        // come together and it is not 0. It does store only the first that has the same id.
        if revision != 0 {
            headers.insert(NATS_MESSAGE_ID, format!("{}.{revision}", self.seal.name()));
        }
        let payload = match &record {
            Some(record) => self.encode(RECORD, record),
            None => Vec::new(),
        };
        let (context, subject) = (&self.rooms.context, self.rooms.subject(self.seal.name()));
        let sent = context
            .publish_with_headers(subject, headers, payload.into())
            .await;
        match sent.map_err(unreachable)?.await {
            Ok(ack) if ack.duplicate => Ok(None),
            Ok(ack) => Ok(Some(Stored {
                revision: ack.sequence,
                record,
            })),
            Err(error) if is_lost_race(&error) => Ok(None),
            Err(error) => Err(unreachable(error)),
        }
    }

    fn stored(&self, revision: u64, payload: &[u8]) -> Stored {
        let record = self.decode::<RoomRecord>(RECORD, payload);
        let record = record.filter(|record| record.members.len() <= MAX_MEMBERS as usize);
        Stored { revision, record }
    }

    fn encode(&self, kind: &str, value: &impl Serialize) -> Vec<u8> {
        let mut json = serde_json::to_vec(value).expect("records have text keys");
        json.resize(json.len().next_multiple_of(PADDING_BYTES), b' ');
        self.seal.seal(kind.as_bytes(), &json)
    }

    fn decode<T: DeserializeOwned>(&self, kind: &str, payload: &[u8]) -> Option<T> {
        let payload = Some(payload).filter(|payload| payload.len() <= MAX_VALUE_BYTES)?;
        serde_json::from_slice(&self.seal.open(kind.as_bytes(), payload)?).ok()
    }
}

/// The server has two codes for this, and the client's `WrongLastSequence` stands for only the first.
fn is_lost_race(error: &PublishError) -> bool {
    let cause = error
        .source()
        .and_then(|cause| cause.downcast_ref::<jetstream::Error>());
    cause.is_some_and(|cause| {
        [
            ErrorCode::STREAM_WRONG_LAST_SEQUENCE,
            ErrorCode::STREAM_WRONG_LAST_SEQUENCE_CONSTANT,
        ]
        .contains(&cause.error_code())
    })
}
