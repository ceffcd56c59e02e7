//! All that one member tells the network, and its bytes: open if the room is listed, or else sealed.

use std::{collections::BTreeSet, time::Duration};

use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec_with_limit};
use serde::{Deserialize, Serialize};

use super::{
    page::{MAX_PAGES, PAGE_BYTES, SenderId},
    timing::{GUEST_BEAT, GUEST_LEASE, OWNER_BEAT, OWNER_LEASE},
};
use crate::{
    ids::PlayerId,
    lobby::{
        Attributes, MAX_KEY_BYTES, MAX_ROOM_ATTRIBUTES, MAX_VALUE_BYTES, RoomCode, Visibility,
        seal::Seal,
    },
};

pub(super) const MAX_MEMBERS: u32 = 128;

const MAX_MEMBER_ATTRIBUTES: usize = 33;
const MAX_BEACON_BYTES: usize = MAX_PAGES as usize * PAGE_BYTES;
const COMPRESSION_LEVEL: u8 = 6;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Beacon {
    pub(super) player: PlayerId,
    pub(super) presence: Presence,
    /// The highest that this member knows of.
    pub(super) claim: Claim,
    pub(super) attributes: Attributes,
    /// From the owner, and from the last owner until it hears the next.
    pub(super) room: Option<RoomState>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Presence {
    /// It waits for the owner to give it a place.
    Asking,
    In,
    Left,
    /// It left as the owner, and put everyone out.
    Closed,
}

/// Who owns the room. The highest wins, so two sides of a split agree as soon as they meet.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Claim {
    pub(super) term: u64,
    pub(super) owner: SenderId,
}

/// What only an owner writes.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RoomState {
    pub(super) written_under: Claim,
    pub(super) max_members: u32,
    pub(super) admitted: BTreeSet<PlayerId>,
    /// Those who ask for a place while there is none.
    pub(super) refused: BTreeSet<SenderId>,
    pub(super) attributes: Attributes,
}

impl RoomState {
    pub(super) fn empty() -> Self {
        Self {
            written_under: Claim::default(),
            max_members: MAX_MEMBERS,
            admitted: BTreeSet::new(),
            refused: BTreeSet::new(),
            attributes: Attributes::new(),
        }
    }
}

#[derive(Serialize, Deserialize)]
enum Envelope<'a> {
    Open(RoomCode, &'a [u8]),
    Sealed(&'a [u8]),
}

/// A room's code, with the name and the key that follow from it.
pub(super) struct RoomKey {
    pub(super) code: RoomCode,
    seal: Seal,
}

impl RoomKey {
    pub(super) fn new(code: RoomCode) -> Self {
        let seal = Seal::new(&code);
        Self { code, seal }
    }

    /// The key that a listed room's beacon gives away.
    pub(super) fn shown_in(message: &[u8]) -> Option<Self> {
        match postcard::from_bytes(message).ok()? {
            Envelope::Open(code, _) => Some(Self::new(code)),
            Envelope::Sealed(_) => None,
        }
    }

    pub(super) fn name(&self) -> &str {
        self.seal.name()
    }

    pub(super) fn write(
        &self,
        sender: SenderId,
        beacon: &Beacon,
        visibility: Visibility,
    ) -> Vec<u8> {
        let plain = postcard::to_stdvec(beacon).expect("a beacon is plain data");
        let mut bytes = compress_to_vec(&plain, COMPRESSION_LEVEL);
        let envelope = match visibility {
            Visibility::Listed => Envelope::Open(self.code.clone(), &bytes),
            Visibility::Unlisted => {
                bytes = self.seal.seal(&sender.0.to_le_bytes(), &bytes);
                Envelope::Sealed(&bytes)
            }
        };
        postcard::to_stdvec(&envelope).expect("an envelope is plain data")
    }

    /// `None` unless it is a sound beacon of this room.
    pub(super) fn read(&self, sender: SenderId, message: &[u8]) -> Option<(Beacon, Visibility)> {
        let (bytes, visibility) = match postcard::from_bytes(message).ok()? {
            Envelope::Open(code, _) if code != self.code => return None,
            Envelope::Open(_, bytes) => (bytes.to_vec(), Visibility::Listed),
            Envelope::Sealed(bytes) => {
                let opened = self.seal.open(&sender.0.to_le_bytes(), bytes)?;
                (opened, Visibility::Unlisted)
            }
        };
        let plain = decompress_to_vec_with_limit(&bytes, MAX_BEACON_BYTES).ok()?;
        let beacon: Beacon = postcard::from_bytes(&plain).ok()?;
        beacon.is_within_limits().then_some((beacon, visibility))
    }
}

impl Beacon {
    pub(super) fn has_left(&self) -> bool {
        matches!(self.presence, Presence::Left | Presence::Closed)
    }

    pub(super) fn beat(&self) -> Duration {
        self.room.as_ref().map_or(GUEST_BEAT, |_| OWNER_BEAT)
    }

    pub(super) fn lease(&self) -> Duration {
        self.room.as_ref().map_or(GUEST_LEASE, |_| OWNER_LEASE)
    }

    fn is_within_limits(&self) -> bool {
        let is_sound = |room: &RoomState| {
            let names = room.admitted.len().max(room.refused.len());
            fit_a_room(&room.attributes) && names <= MAX_MEMBERS as usize
        };
        fit_a_member(&self.attributes) && self.room.as_ref().is_none_or(is_sound)
    }
}

pub(super) fn fit_a_room(attributes: &Attributes) -> bool {
    let fits = |(key, value): (&String, &String)| {
        key.len() <= MAX_KEY_BYTES && value.len() <= MAX_VALUE_BYTES
    };
    attributes.len() <= MAX_ROOM_ATTRIBUTES && attributes.iter().all(fits)
}

pub(super) fn fit_a_member(attributes: &Attributes) -> bool {
    attributes.len() <= MAX_MEMBER_ATTRIBUTES && fit_a_room(attributes)
}
