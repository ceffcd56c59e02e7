use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use uuid::{Builder, Uuid};

/// Names one game, from its first host to its last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SessionId([u8; 16]);

impl SessionId {
    pub(crate) fn from_random(bytes: [u8; 16]) -> Self {
        Self(Builder::from_random_bytes(bytes).into_uuid().into_bytes())
    }

    pub(crate) fn as_bytes(&self) -> &[u8; 16] {
        &self.0
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Uuid::from_bytes(self.0).fmt(f)
    }
}

impl fmt::Debug for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SessionId({self})")
    }
}

/// A player's public key, or whatever else a [`Transport`](crate::Transport) proves about its peers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlayerKey([u8; 32]);

impl PlayerKey {
    /// Wraps a key. Pad a shorter id, such as a Steam id, with zeros.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The key's bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// The player that this key stands for.
    pub fn player(&self) -> PlayerId {
        let mut id = [0; 16];
        id.copy_from_slice(&blake3::derive_key("torchpass player id 1", &self.0)[..16]);
        PlayerId(Builder::from_custom_bytes(id).into_uuid().as_u128())
    }
}

/// Names a player on every machine, and through every migration: a UUID made from their key.
///
/// The default names nobody. A precision shortens it for display: `{player:.8}`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerId(pub(super) u128);

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = Uuid::encode_buffer();
        f.pad(
            Uuid::from_u128(self.0)
                .hyphenated()
                .encode_lower(&mut buffer),
        )
    }
}

impl fmt::Debug for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PlayerId({self:.8})")
    }
}

/// The text was not a [`PlayerId`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a player id is 32 hexadecimal digits, with or without its hyphens")]
#[non_exhaustive]
pub struct ParsePlayerIdError;

impl FromStr for PlayerId {
    type Err = ParsePlayerIdError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let id = Uuid::try_parse(text.trim()).map_err(|_| ParsePlayerIdError)?;
        Ok(Self(id.as_u128()))
    }
}

// Bytes rather than a `u128`, which serde cannot buffer inside a flattened or untagged type.
impl Serialize for PlayerId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_bytes(&self.0.to_be_bytes())
        }
    }
}

impl<'de> Deserialize<'de> for PlayerId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Both forms are taken, since serde's buffering calls every format human-readable.
        if deserializer.is_human_readable() {
            deserializer.deserialize_str(PlayerIdVisitor)
        } else {
            deserializer.deserialize_bytes(PlayerIdVisitor)
        }
    }
}

struct PlayerIdVisitor;

impl serde::de::Visitor<'_> for PlayerIdVisitor {
    type Value = PlayerId;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a player id")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<PlayerId, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_bytes<E: serde::de::Error>(self, bytes: &[u8]) -> Result<PlayerId, E> {
        let bytes = bytes
            .try_into()
            .map_err(|_| E::invalid_length(bytes.len(), &self))?;
        Ok(PlayerId(u128::from_be_bytes(bytes)))
    }
}

/// Who a player is, and how their [`Transport`](crate::Transport) can be reached.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contact {
    key: PlayerKey,
    #[serde(with = "serde_bytes")]
    route: Vec<u8>,
}

impl Contact {
    /// The longest route that other players accept.
    pub const MAX_ROUTE_BYTES: usize = 512;

    /// `route` is whatever the transport needs to dial this player. Only the transport reads it.
    pub fn new(key: PlayerKey, route: Vec<u8>) -> Self {
        Self { key, route }
    }

    /// The player's key.
    pub fn key(&self) -> PlayerKey {
        self.key
    }

    /// The player.
    pub fn player(&self) -> PlayerId {
        self.key.player()
    }

    /// The route, as given to [`Contact::new`]. It may come from another player.
    pub fn route(&self) -> &[u8] {
        &self.route
    }

    pub(crate) fn is_within_bounds(&self) -> bool {
        self.route.len() <= Self::MAX_ROUTE_BYTES
    }
}
