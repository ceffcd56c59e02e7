//! The public side of listed rooms, at `GAME.SHARD.CODE`.
//!
//! A search reads one game's listings and no others, one a request, so it needs no consumer. The
//! shards let it keep many requests in flight.

use std::{collections::BTreeMap, time::Duration};

use async_nats::jetstream::{message::StreamMessage, stream::DirectGetErrorKind};
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::{
    bucket::{Bucket, unreachable},
    records::RoomRecord,
};
use crate::{
    ids::PlayerId,
    lobby::{Attributes, GAME_KEY, LobbyError, Room, RoomCode},
};

const SHARDS: u8 = 32;
const MAX_ROOMS_FOUND: usize = 1000;
/// A search ends with what it has after this many requests to a shard, or after this long.
const MAX_ROUNDS: usize = 128;
const SEARCH_TIME: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
struct Listing {
    owner: PlayerId,
    attributes: Attributes,
}

fn game_token(label: &str) -> String {
    blake3::hash(label.as_bytes()).to_hex()[..16].into()
}

/// Lists a room, or renews its listing.
pub(super) async fn list(
    bucket: &Bucket,
    code: &RoomCode,
    record: &RoomRecord,
) -> Result<(), LobbyError> {
    let listing = Listing {
        owner: record.owner,
        attributes: record.attributes.clone(),
    };
    let json = serde_json::to_vec(&listing).expect("a listing has text keys");
    put(bucket, code, record, json).await
}

pub(super) async fn unlist(
    bucket: &Bucket,
    code: &RoomCode,
    record: &RoomRecord,
) -> Result<(), LobbyError> {
    put(bucket, code, record, Vec::new()).await
}

async fn put(
    bucket: &Bucket,
    code: &RoomCode,
    record: &RoomRecord,
    payload: Vec<u8>,
) -> Result<(), LobbyError> {
    if !record.is_listed {
        return Ok(());
    }
    let game = game_token(record.attributes.get(GAME_KEY).map_or("", String::as_str));
    let shard = blake3::hash(code.as_str().as_bytes()).as_bytes()[0] % SHARDS;
    let subject = bucket.subject(format_args!("{game}.{shard}.{code}"));
    let sent = bucket.context.publish(subject, payload.into()).await;
    sent.map_err(unreachable)?
        .await
        .map(drop)
        .map_err(unreachable)
}

pub(super) async fn search(
    bucket: &Bucket,
    key: &str,
    value: &str,
) -> Result<Vec<Room>, LobbyError> {
    let game = if key == GAME_KEY {
        game_token(value)
    } else {
        "*".into()
    };
    let filter = |shard| bucket.subject(format_args!("{game}.{shard}.*"));
    // Each unfinished shard, and the sequence number to read on from.
    let mut cursors: Vec<_> = (0..SHARDS).map(|shard| (filter(shard), 1)).collect();
    let mut found = BTreeMap::new();
    let deadline = Instant::now() + SEARCH_TIME;
    for _ in 0..MAX_ROUNDS {
        let round = cursors
            .drain(..)
            .map(|(filter, from)| next_in(bucket, filter, from));
        for (filter, message) in try_join_all(round).await?.into_iter().flatten() {
            cursors.push((filter, message.sequence.saturating_add(1)));
            let Some(Ok(code)) = message
                .subject
                .rsplit('.')
                .next()
                .map(str::parse::<RoomCode>)
            else {
                continue;
            };
            // A listing that is renewed or withdrawn during the search comes by again.
            match serde_json::from_slice(&message.payload) {
                Ok(Listing { owner, attributes })
                    if attributes.get(key).is_some_and(|held| held == value) =>
                {
                    let room = Room {
                        owner: Some(owner),
                        attributes,
                        ..Room::new(code.clone())
                    };
                    found.insert(code, room)
                }
                _ => found.remove(&code),
            };
        }
        if cursors.is_empty() || found.len() >= MAX_ROOMS_FOUND || Instant::now() >= deadline {
            break;
        }
    }
    Ok(found.into_values().take(MAX_ROOMS_FOUND).collect())
}

async fn next_in(
    bucket: &Bucket,
    filter: String,
    from: u64,
) -> Result<Option<(String, StreamMessage)>, LobbyError> {
    match bucket
        .stream
        .direct_get_next_for_subject(&filter, Some(from))
        .await
    {
        Ok(message) => Ok(Some((filter, message))),
        Err(error) if error.kind() == DirectGetErrorKind::NotFound => Ok(None),
        Err(error) => Err(unreachable(error)),
    }
}
