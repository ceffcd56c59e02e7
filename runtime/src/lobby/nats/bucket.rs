//! The two key-value buckets: one of sealed rooms, and one of the listed rooms' listings.

use std::{fmt::Display, time::Duration};

use async_nats::{
    Client,
    jetstream::{
        self, Context,
        context::CreateStreamErrorKind,
        stream::{self, DiscardPolicy, Republish, StorageType, Stream},
    },
};

use super::{
    config::{MIN_LEASE, NatsConfig},
    denials::Denials,
};
use crate::{ids::printable, lobby::LobbyError};

pub(super) const MAX_VALUE_BYTES: usize = 256 << 10;

pub(super) fn unreachable(error: impl Display) -> LobbyError {
    LobbyError::Unreachable(printable(&error.to_string()))
}

#[derive(Clone)]
pub(super) struct Bucket {
    pub(super) name: String,
    pub(super) context: Context,
    pub(super) stream: Stream,
}

impl Bucket {
    pub(super) fn subject(&self, key: impl Display) -> String {
        format!("$KV.{}.{key}", self.name)
    }

    /// Makes the stream behind the bucket, if it is missing. The client's own way to make a bucket
    /// fails against nats-server 2.9.
    async fn open(
        context: &Context,
        name: String,
        wanted: stream::Config,
    ) -> Result<Self, LobbyError> {
        let wanted = stream::Config {
            name: format!("KV_{name}"),
            subjects: vec![format!("$KV.{name}.>")],
            ..wanted
        };
        let stream = match context.get_stream(&wanted.name).await {
            Ok(stream) => stream,
            Err(_) => {
                // Another player may have made it first, so only a missing bucket is a failure.
                let created = context.create_stream(wanted.clone()).await;
                let stream = context.get_stream(&wanted.name).await;
                stream.map_err(|error| match created.map_err(|error| error.kind()) {
                    Err(CreateStreamErrorKind::JetStreamUnavailable) => LobbyError::Setup(
                        "the server has no JetStream: start it as `nats-server -js`".into(),
                    ),
                    Err(CreateStreamErrorKind::JetStream(cause)) => LobbyError::Setup(printable(
                        &format!("cannot make the bucket {name}: {cause}"),
                    )),
                    _ => unreachable(error),
                })?
            }
        };
        let found = &stream.cached_info().config;
        let fault = if found.max_age < MIN_LEASE * 2 {
            "must have a TTL of two seconds or more"
        } else if found.republish != wanted.republish || wanted.allow_direct && !found.allow_direct
        {
            "was not made by this version of torchpass"
        } else {
            let context = context.clone();
            return Ok(Self {
                name,
                context,
                stream,
            });
        };
        Err(LobbyError::Setup(format!(
            "the bucket {name} {fault}: delete it, or name another"
        )))
    }
}

/// A connection to the server, with both buckets open.
pub(super) struct Connection {
    pub(super) client: Client,
    pub(super) rooms: Bucket,
    pub(super) listings: Bucket,
    pub(super) lease: Duration,
}

impl Connection {
    pub(super) async fn open(config: &NatsConfig, denials: &Denials) -> Result<Self, LobbyError> {
        let client = config.connect(denials).await?;
        let context = jetstream::new(client.clone());
        let name = &config.bucket;
        let common = |lease: Duration| stream::Config {
            max_messages_per_subject: 1,
            // Long enough for another member to take a lapsed lease before its room is forgotten.
            max_age: lease * 2,
            max_message_size: MAX_VALUE_BYTES as i32,
            // The players list their rooms again after a restart.
            storage: StorageType::Memory,
            num_replicas: config.replicas,
            discard: DiscardPolicy::New,
            deny_delete: true,
            ..stream::Config::default()
        };
        let rooms = stream::Config {
            // Members hear of each write through a plain subscription, and need no consumer.
            republish: Some(Republish {
                source: format!("$KV.{name}.>"),
                destination: format!("{name}.record.>"),
                headers_only: false,
            }),
            ..common(config.lease)
        };
        let rooms = Bucket::open(&context, name.clone(), rooms).await?;
        let lease = rooms.stream.cached_info().config.max_age / 2;
        let listings = stream::Config {
            allow_direct: true,
            ..common(lease)
        };
        Ok(Self {
            listings: Bucket::open(&context, format!("{name}-listed"), listings).await?,
            client,
            rooms,
            lease,
        })
    }
}
