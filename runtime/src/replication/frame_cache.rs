//! One tick's frames. Each chunk is encoded once, and players with the same chunks share a frame.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::Arc,
};

use serde_bytes::Bytes;

use super::frame::Frame;
use crate::{
    codec::CodecError,
    ids::{PlayerId, Tick, Version},
    membership::{Handoff, Payload, Takeover},
    replica::{Audience, Delta, Replica, Secrets},
};

/// A base, and whom the changes after it are for.
type ChunkKey = (Option<Tick>, Audience);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FrameKey {
    base: Option<Tick>,
    secrets: Secrets,
    has_takeover: bool,
    chunks: Vec<ChunkKey>,
}

pub(super) struct FrameCache<'a> {
    replica: &'a Replica,
    handoff: Option<Handoff>,
    chunks: BTreeMap<ChunkKey, Vec<u8>>,
    frames: BTreeMap<FrameKey, Arc<[u8]>>,
}

impl<'a> FrameCache<'a> {
    pub(super) fn new(replica: &'a Replica, handoff: Option<Handoff>) -> Self {
        Self {
            replica,
            handoff,
            chunks: BTreeMap::new(),
            frames: BTreeMap::new(),
        }
    }

    pub(super) fn frame(
        &mut self,
        player: PlayerId,
        base: Option<Tick>,
        secrets: Secrets,
        takeover: Option<Takeover>,
    ) -> Result<Arc<[u8]>, CodecError> {
        let secret = match secrets {
            Secrets::Own if !self.replica.has_private_changes(base) => None,
            Secrets::Own => Some((base, Audience::Player(player))),
            Secrets::Changed => Some((base, Audience::Whole)),
            Secrets::All => Some((None, Audience::Whole)),
        };
        let mut chunks = Vec::new();
        for key in [(base, Audience::Anyone)].into_iter().chain(secret) {
            if !self.chunk(key)?.is_empty() {
                chunks.push(key);
            }
        }
        let key = FrameKey {
            base,
            secrets,
            has_takeover: takeover.is_some(),
            chunks,
        };
        let frame = self.frames.entry(key).or_insert_with_key(|key| {
            let Version { term, tick } = self.replica.version().unwrap_or_default();
            let chunks = key.chunks.iter().map(|key| Bytes::new(&self.chunks[key]));
            let frame = Frame {
                epoch: term.epoch,
                nonce: term.nonce,
                tick,
                time: self.replica.time(),
                takeover,
                handoff: self.handoff,
                delta: Delta {
                    base,
                    secrets,
                    chunks: chunks.collect(),
                },
            };
            frame.encode()
        });
        Ok(frame.clone())
    }

    fn chunk(&mut self, (base, audience): ChunkKey) -> Result<&[u8], CodecError> {
        Ok(match self.chunks.entry((base, audience)) {
            Entry::Occupied(chunk) => chunk.into_mut(),
            Entry::Vacant(chunk) => chunk.insert(self.replica.chunk(base, audience)?),
        })
    }
}
