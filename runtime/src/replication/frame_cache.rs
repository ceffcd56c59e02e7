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

#[derive(Clone, Copy, PartialEq)]
struct FrameKey {
    base: Option<Tick>,
    secrets: Secrets,
    has_takeover: bool,
    secret_chunk: Option<ChunkKey>,
}

pub(super) struct FrameCache<'a> {
    replica: &'a Replica,
    handoff: Option<Handoff>,
    chunks: BTreeMap<ChunkKey, Vec<u8>>,
    /// There are few: most players have the same base.
    frames: Vec<(FrameKey, Arc<[u8]>)>,
}

impl<'a> FrameCache<'a> {
    pub(super) fn new(replica: &'a Replica, handoff: Option<Handoff>) -> Self {
        Self {
            replica,
            handoff,
            chunks: BTreeMap::new(),
            frames: Vec::new(),
        }
    }

    pub(super) fn frame(
        &mut self,
        player: PlayerId,
        base: Option<Tick>,
        secrets: Secrets,
        takeover: Option<Takeover>,
    ) -> Result<Arc<[u8]>, CodecError> {
        let secret_chunk = match secrets {
            Secrets::Own if !self.replica.has_private_changes(base) => None,
            Secrets::Own => {
                let own = (base, Audience::Player(player));
                (!self.encode_chunk(own)?.is_empty()).then_some(own)
            }
            Secrets::Changed => Some((base, Audience::Whole)),
            Secrets::All => Some((None, Audience::Whole)),
        };
        let key = FrameKey {
            base,
            secrets,
            has_takeover: takeover.is_some(),
            secret_chunk,
        };
        if let Some((_, frame)) = self.frames.iter().find(|(known, _)| *known == key) {
            return Ok(frame.clone());
        }

        let keys = [(base, Audience::Anyone)].into_iter().chain(secret_chunk);
        for key in keys.clone() {
            self.encode_chunk(key)?;
        }
        let chunks = keys.map(|key| Bytes::new(&self.chunks[&key]));
        let Version { term, tick } = self.replica.version().unwrap_or_default();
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
                chunks: chunks.filter(|chunk| !chunk.is_empty()).collect(),
            },
        }
        .encode();
        self.frames.push((key, frame.clone()));
        Ok(frame)
    }

    fn encode_chunk(&mut self, (base, audience): ChunkKey) -> Result<&[u8], CodecError> {
        Ok(match self.chunks.entry((base, audience)) {
            Entry::Occupied(chunk) => chunk.into_mut(),
            Entry::Vacant(chunk) => chunk.insert(self.replica.chunk(base, audience)?),
        })
    }
}
