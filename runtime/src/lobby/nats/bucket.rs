//! The bucket, and what is kept in it.

use std::{collections::BTreeMap, fmt::Display, time::Duration};

use async_nats::jetstream::{
    self,
    consumer::{DeliverPolicy, Info, push::OrderedConfig},
    context::CreateStreamErrorKind,
    kv::{self, CreateErrorKind, Entry, UpdateErrorKind, Watch},
    stream::{self, DiscardPolicy, StorageType},
};
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::config::{MIN_LEASE, NatsConfig};
use crate::{
    ids::{PlayerId, printable},
    lobby::{Attributes, LobbyError, Room, RoomCode},
};

pub(super) const ROOM_KEY: &str = "room";

const MAX_VALUE_BYTES: i32 = 128 << 10;
const MAX_ROOMS_SEARCHED: u64 = 100_000;
const MAX_ROOMS_FOUND: usize = 1000;
/// A search that hears nothing for this long asks whether there is more.
const LULL: Duration = Duration::from_millis(500);

/// The JSON at `CODE.room`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct RoomRecord {
    pub(super) owner: PlayerId,
    pub(super) attributes: Attributes,
}

/// The JSON at `CODE.PLAYER`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct MemberRecord {
    /// The revision of the member's first record, which itself has none.
    pub(super) since: Option<u64>,
    pub(super) attributes: Attributes,
}

pub(super) fn unreachable(error: impl Display) -> LobbyError {
    LobbyError::Unreachable(printable(&error.to_string()))
}

fn json(record: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(record).expect("records have text keys")
}

fn key(code: &RoomCode, name: impl Display) -> String {
    format!("{code}.{name}")
}

#[derive(Clone)]
pub(super) struct Bucket {
    client: async_nats::Client,
    store: kv::Store,
    pub(super) lease: Duration,
}

impl Bucket {
    pub(super) async fn open(config: &NatsConfig) -> Result<Self, LobbyError> {
        let client = config.connect().await?;
        let context = jetstream::new(client.clone());
        let store = match context.get_key_value(&config.bucket).await {
            Ok(store) => store,
            Err(_) => create(&context, config).await?,
        };
        let lease = store.stream.cached_info().config.max_age / 2;
        if lease < MIN_LEASE {
            return Err(LobbyError::Setup(format!(
                "the bucket {} must have a TTL of two seconds or more: delete it, or name another",
                config.bucket
            )));
        }
        Ok(Self {
            client,
            store,
            lease,
        })
    }

    /// The room's key, then every member's, then each change to any of them.
    pub(super) async fn watch(&self, code: &RoomCode) -> Result<Watch, LobbyError> {
        self.store
            .watch_with_history(key(code, "*"))
            .await
            .map_err(unreachable)
    }

    pub(super) async fn room(&self, code: &RoomCode) -> Result<Option<Entry>, LobbyError> {
        let entry = self
            .store
            .entry(key(code, ROOM_KEY))
            .await
            .map_err(unreachable)?;
        Ok(entry.filter(|entry| entry.operation == kv::Operation::Put))
    }

    pub(super) async fn create_room(
        &self,
        code: &RoomCode,
        record: &RoomRecord,
    ) -> Result<(), LobbyError> {
        match self
            .store
            .create(key(code, ROOM_KEY), json(record).into())
            .await
        {
            Ok(_) => Ok(()),
            Err(e) if e.kind() == CreateErrorKind::AlreadyExists => {
                Err(LobbyError::CodeTaken(code.clone()))
            }
            Err(error) => Err(unreachable(error)),
        }
    }

    /// Compares and sets. Gives the new revision, or `None` if someone else wrote first.
    pub(super) async fn update_room(
        &self,
        code: &RoomCode,
        record: &RoomRecord,
        revision: u64,
    ) -> Result<Option<u64>, LobbyError> {
        match self
            .store
            .update(key(code, ROOM_KEY), json(record).into(), revision)
            .await
        {
            Ok(revision) => Ok(Some(revision)),
            Err(error) if error.kind() == UpdateErrorKind::WrongLastRevision => Ok(None),
            Err(error) => Err(unreachable(error)),
        }
    }

    /// If this fails, the room has a new owner or will expire.
    pub(super) async fn delete_room(&self, code: &RoomCode, revision: u64) {
        let _ = self
            .store
            .delete_expect_revision(key(code, ROOM_KEY), Some(revision))
            .await;
    }

    pub(super) async fn put_member(
        &self,
        code: &RoomCode,
        member: PlayerId,
        record: &MemberRecord,
    ) -> Result<u64, LobbyError> {
        self.store
            .put(key(code, member), json(record).into())
            .await
            .map_err(unreachable)
    }

    pub(super) async fn delete_member(
        &self,
        code: &RoomCode,
        member: PlayerId,
    ) -> Result<(), LobbyError> {
        self.store
            .delete(key(code, member))
            .await
            .map_err(unreachable)
    }

    pub(super) async fn search(&self, key: &str, value: &str) -> Result<Vec<Room>, LobbyError> {
        // A consumer of our own, since a watch cannot tell that there is nothing to read.
        let prefix = &self.store.prefix;
        let config = OrderedConfig {
            deliver_subject: self.client.new_inbox(),
            filter_subject: format!("{prefix}*.{ROOM_KEY}"),
            deliver_policy: DeliverPolicy::LastPerSubject,
            ..OrderedConfig::default()
        };
        let consumer = self
            .store
            .stream
            .create_consumer(config)
            .await
            .map_err(unreachable)?;
        let total = |info: &Info| info.num_pending + info.delivered.consumer_sequence;
        let name = consumer.cached_info().name.clone();
        if total(consumer.cached_info()) == 0 {
            return Ok(Vec::new());
        }

        let mut messages = consumer.messages().await.map_err(unreachable)?;
        let mut found = BTreeMap::new();
        let mut read = 0;
        while read < MAX_ROOMS_SEARCHED {
            let Ok(message) = timeout(LULL, messages.next()).await else {
                // The rooms that were still to come may have expired.
                let info = self.store.stream.consumer_info(&name).await;
                if total(&info.map_err(unreachable)?) <= read {
                    break;
                }
                continue;
            };
            let message = message
                .ok_or_else(LobbyError::no_answer)?
                .map_err(unreachable)?;
            read += 1;
            let code = message
                .subject
                .strip_prefix(prefix)
                .and_then(|key| key.split('.').next());
            if let Some(Ok(code)) = code.map(str::parse::<RoomCode>)
                && let Ok(record) = serde_json::from_slice::<RoomRecord>(&message.payload)
                && record.attributes.get(key).is_some_and(|held| held == value)
            {
                let room = Room {
                    owner: Some(record.owner),
                    attributes: record.attributes,
                    ..Room::new(code.clone())
                };
                found.insert(code, room);
            }
            if found.len() == MAX_ROOMS_FOUND || message.info().map_err(unreachable)?.pending == 0 {
                break;
            }
        }
        Ok(found.into_values().collect())
    }
}

/// Makes the stream behind a bucket. The client's own way fails against nats-server 2.9.
async fn create(
    context: &jetstream::Context,
    config: &NatsConfig,
) -> Result<kv::Store, LobbyError> {
    let name = &config.bucket;
    let stream = stream::Config {
        name: format!("KV_{name}"),
        subjects: vec![format!("$KV.{name}.>")],
        max_messages_per_subject: 1,
        // Long enough for another member to take a lapsed lease before its room is forgotten.
        max_age: config.lease * 2,
        max_message_size: MAX_VALUE_BYTES,
        // The players list their rooms again after a restart.
        storage: StorageType::Memory,
        num_replicas: config.replicas,
        discard: DiscardPolicy::New,
        allow_rollup: true,
        deny_delete: true,
        ..stream::Config::default()
    };
    // Another player may have made it first, so only a missing bucket is a failure.
    let created = context
        .create_stream(stream)
        .await
        .map_err(|error| error.kind());
    context
        .get_key_value(name)
        .await
        .map_err(|error| match created {
            Err(CreateStreamErrorKind::JetStreamUnavailable) => LobbyError::Setup(
                "the server has no JetStream: start it as `nats-server -js`".into(),
            ),
            Err(CreateStreamErrorKind::JetStream(cause)) => LobbyError::Setup(printable(&format!(
                "cannot make the bucket {name}: {cause}"
            ))),
            _ => unreachable(error),
        })
}
