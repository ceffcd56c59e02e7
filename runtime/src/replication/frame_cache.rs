//! One tick's frames. Players with the same base and audience share the same bytes.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::Arc,
};

use super::frame::Frame;
use crate::{
    codec::CodecError,
    ids::{PlayerId, Tick, Version},
    membership::{Handoff, Payload, Takeover},
    replica::{Delta, Replica, Secrets},
};

pub(super) struct FrameCache<'a> {
    replica: &'a Replica,
    handoff: Option<Handoff>,
    public_parts: BTreeMap<Option<Tick>, Vec<u8>>,
    shared: BTreeMap<(Option<Tick>, Secrets, bool), Arc<[u8]>>,
}

impl<'a> FrameCache<'a> {
    pub(super) fn new(replica: &'a Replica, handoff: Option<Handoff>) -> Self {
        Self {
            replica,
            handoff,
            public_parts: BTreeMap::new(),
            shared: BTreeMap::new(),
        }
    }

    pub(super) fn frame(
        &mut self,
        player: PlayerId,
        base: Option<Tick>,
        secrets: Secrets,
        takeover: Option<Takeover>,
    ) -> Result<Arc<[u8]>, CodecError> {
        let replica = self.replica;
        let has_own = secrets == Secrets::Own && replica.has_own_parts(base);
        let own = if has_own {
            replica.own_part(base, player)?
        } else {
            Vec::new()
        };
        let key = own
            .is_empty()
            .then_some((base, secrets, takeover.is_some()));
        if let Some(frame) = key.and_then(|key| self.shared.get(&key)) {
            return Ok(frame.clone());
        }
        let secret = match secrets {
            Secrets::Own => own,
            Secrets::Changed => replica.heirs_part(base)?,
            Secrets::All => replica.heirs_part(None)?,
        };
        let public = match self.public_parts.entry(base) {
            Entry::Occupied(part) => part.into_mut(),
            Entry::Vacant(part) => part.insert(replica.public_part(base)?),
        };
        let Version { term, tick } = replica.version().unwrap_or_default();
        let frame = Frame {
            epoch: term.epoch,
            nonce: term.nonce,
            tick,
            time: replica.time(),
            takeover,
            handoff: self.handoff,
            delta: Delta {
                base,
                secrets,
                public,
                secret: &secret,
            },
        }
        .encode();
        self.shared.extend(key.map(|key| (key, frame.clone())));
        Ok(frame)
    }
}
