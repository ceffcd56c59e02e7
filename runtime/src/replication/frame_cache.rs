//! One tick's frames. Each chunk is encoded once, and players with the same chunks share a frame.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::Arc,
};

use serde_bytes::Bytes;

use super::{
    baseline::Footing,
    frame::{Frame, Notice},
    parts,
    piece::FrameId,
    shards,
};
use crate::{
    codec::{CodecError, motion::Gait},
    ids::{PlayerId, Tick, Version},
    membership::{Delivery, Handoff, Messages, Payload, Takeover},
    replica::{Audience, Delta, Replica, Secrets, Since, Suspects},
};

/// A base, how its player came there, and whom the changes after it are for.
type ChunkKey = (Option<Tick>, Gait, Audience);

#[derive(Clone, Copy, PartialEq)]
struct FrameKey {
    public_chunk: ChunkKey,
    secret_chunk: Option<ChunkKey>,
    secrets: Secrets,
    is_in_term: bool,
}

#[derive(Clone, Copy)]
pub(super) struct FrameIndex(usize);

struct Cached {
    /// A repair is for one player.
    key: Option<FrameKey>,
    bytes: Arc<[u8]>,
    parts: Option<Messages>,
    /// By how many are parity.
    datagrams: Vec<(usize, Messages)>,
}

pub(super) struct FrameCache<'a> {
    replica: &'a Replica,
    takeover: Option<Takeover>,
    handoff: Option<Handoff>,
    chunks: BTreeMap<ChunkKey, Vec<u8>>,
    /// There are few: most players have the same base.
    frames: Vec<Cached>,
}

impl<'a> FrameCache<'a> {
    pub(super) fn new(
        replica: &'a Replica,
        takeover: Option<Takeover>,
        handoff: Option<Handoff>,
    ) -> Self {
        Self {
            replica,
            takeover,
            handoff,
            chunks: BTreeMap::new(),
            frames: Vec::new(),
        }
    }

    pub(super) fn id(&self) -> FrameId {
        FrameId::of(self.replica.version().unwrap_or_default())
    }

    pub(super) fn rewind_notice(&self) -> Option<Notice> {
        self.takeover
            .map(|takeover| Notice::Rewind(takeover.parent))
    }

    pub(super) fn is_heir(&self, player: PlayerId) -> bool {
        !self.replica.is_view() && self.replica.session.heirs().contains(&player)
    }

    pub(super) fn frame(
        &mut self,
        player: PlayerId,
        footing: Footing,
        is_in_term: bool,
    ) -> Result<FrameIndex, CodecError> {
        let base = footing.base;
        let secrets = if footing.secrets.are_an_heirs() {
            footing.secrets
        } else {
            Secrets::own_in(self.replica)
        };
        let gait = if self.replica.catalog().has_precision {
            footing.gait
        } else {
            Gait::default()
        };
        let public_chunk = (base, gait, Audience::Anyone);
        let secret_chunk = match secrets {
            Secrets::Changed => Some((base, gait, Audience::Whole)),
            Secrets::All => Some((None, Gait::default(), Audience::Whole)),
            _ if !self.replica.has_private_changes(base) => None,
            _ => {
                let own = (base, Gait::default(), Audience::Player(player));
                (!self.encode_chunk(own)?.is_empty()).then_some(own)
            }
        };
        let key = Some(FrameKey {
            public_chunk,
            secret_chunk,
            secrets,
            is_in_term,
        });
        if let Some(index) = self.frames.iter().position(|known| known.key == key) {
            return Ok(FrameIndex(index));
        }

        let keys = [public_chunk].into_iter().chain(secret_chunk);
        for key in keys.clone() {
            self.encode_chunk(key)?;
        }
        let chunks = keys.map(|key| &self.chunks[&key][..]);
        let frame = Frame {
            takeover: self.takeover.filter(|_| !is_in_term),
            ..self.frame_of(base, secrets, chunks)
        };
        Ok(self.keep(key, frame.encode()))
    }

    /// For a player who went on under the last host, past the tick at which this one took over.
    pub(super) fn repair(
        &mut self,
        player: PlayerId,
        is_heir: bool,
        suspects: &Suspects,
    ) -> Result<FrameIndex, CodecError> {
        let base = self.takeover.map(|takeover| takeover.parent.tick);
        let since = Since {
            suspects: Some(suspects),
            ..Since::tick(base)
        };
        let (secrets, since_secret, audience) = match (is_heir, suspects.holds_secrets) {
            (true, true) => (Secrets::Changed, since, Audience::Whole),
            (true, false) => (Secrets::All, Since::tick(None), Audience::Whole),
            (false, _) => (Secrets::Own, Since::tick(None), Audience::Player(player)),
        };
        let chunks = [
            self.replica.chunk(since, Audience::Anyone)?,
            self.replica.chunk(since_secret, audience)?,
        ];
        let frame = Frame {
            repairs: Some(suspects.at.tick),
            ..self.frame_of(base, secrets, chunks.iter().map(Vec::as_slice))
        };
        Ok(self.keep(None, frame.encode()))
    }

    fn frame_of<'c>(
        &self,
        base: Option<Tick>,
        secrets: Secrets,
        chunks: impl Iterator<Item = &'c [u8]>,
    ) -> Frame<'c> {
        let Version { term, tick } = self.replica.version().unwrap_or_default();
        let chunks = chunks.filter(|chunk| !chunk.is_empty()).map(Bytes::new);
        Frame {
            epoch: term.epoch,
            nonce: term.nonce,
            tick,
            time: self.replica.time(),
            takeover: self.takeover,
            repairs: None,
            handoff: self.handoff,
            delta: Delta {
                base,
                secrets,
                chunks: chunks.collect(),
            },
        }
    }

    fn keep(&mut self, key: Option<FrameKey>, bytes: Arc<[u8]>) -> FrameIndex {
        self.frames.push(Cached {
            key,
            bytes,
            parts: None,
            datagrams: Vec::new(),
        });
        FrameIndex(self.frames.len() - 1)
    }

    fn encode_chunk(&mut self, key: ChunkKey) -> Result<&[u8], CodecError> {
        let (base, gait, audience) = key;
        let since = Since {
            gait,
            ..Since::tick(base)
        };
        Ok(match self.chunks.entry(key) {
            Entry::Occupied(chunk) => chunk.into_mut(),
            Entry::Vacant(chunk) => chunk.insert(self.replica.chunk(since, audience)?),
        })
    }

    pub(super) fn bytes(&self, frame: FrameIndex) -> &[u8] {
        &self.frames[frame.0].bytes
    }

    pub(super) fn parts(&mut self, frame: FrameIndex) -> Messages {
        let id = self.id();
        let Cached { bytes, parts, .. } = &mut self.frames[frame.0];
        parts
            .get_or_insert_with(|| parts::split(id, bytes).into())
            .clone()
    }

    pub(super) fn datagrams(&mut self, frame: FrameIndex, parity: usize) -> Messages {
        let id = self.id();
        let Cached {
            bytes, datagrams, ..
        } = &mut self.frames[frame.0];
        if let Some((_, pieces)) = datagrams.iter().find(|(known, _)| *known == parity) {
            return pieces.clone();
        }
        let pieces: Messages = if parity == 0 && bytes.len() <= Delivery::MAX_UNRELIABLE_BYTES {
            [bytes.clone()].into()
        } else {
            shards::split(id, bytes, parity).into()
        };
        datagrams.push((parity, pieces.clone()));
        pieces
    }
}
