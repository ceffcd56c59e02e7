//! The body of a saved game, format 1. These names are for ever, so the types are not the replica's.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{
    codec::cbor::Raw,
    ids::{AssetPath, Epoch, GameTime, ObjectId, PlayerId, TimerId},
    replica::Orphan,
    schema::Packed,
};

#[derive(Serialize, Deserialize)]
pub(super) struct Document<S> {
    pub(super) about: About,
    pub(super) state: S,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct About {
    pub(super) game: String,
    pub(super) version: String,
    pub(super) time: GameTime,
    /// Later hosts count on from here, so that they make no id that is in the file.
    pub(super) epoch: Epoch,
    pub(super) lacks_hidden_state: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct State<'a> {
    /// By the name of their type.
    #[serde(borrow)]
    pub(super) components: BTreeMap<&'a str, Vec<Component<'a>>>,
    pub(super) owners: Vec<SavedOwner>,
    pub(super) players: Vec<Player>,
    /// With the reason.
    pub(super) bans: BTreeMap<PlayerId, &'a str>,
    pub(super) variables: BTreeMap<&'a str, Value<'a>>,
    pub(super) level: Option<SavedLevel>,
    pub(super) destroyed: Vec<ObjectId>,
    pub(super) timers: Vec<Timer<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Component<'a> {
    pub(super) object: ObjectId,
    #[serde(borrow)]
    pub(super) fields: Raw<'a>,
    /// The objects that the handles among the fields name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) refs: Vec<ObjectId>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Value<'a> {
    #[serde(borrow)]
    value: Raw<'a>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    refs: Vec<ObjectId>,
}

impl<'a> From<&'a Packed> for Value<'a> {
    fn from(packed: &'a Packed) -> Self {
        Self {
            value: Raw(packed.cbor.as_slice().into()),
            refs: packed.objects.clone(),
        }
    }
}

impl From<Value<'_>> for Packed {
    fn from(saved: Value<'_>) -> Self {
        Self {
            cbor: saved.value.0.into_owned(),
            objects: saved.refs,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedOwner {
    pub(super) object: ObjectId,
    pub(super) owner: PlayerId,
    pub(super) orphan: Orphan,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Player {
    #[serde(with = "serde_bytes")]
    pub(super) key: [u8; 32],
    pub(super) permissions: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedLevel {
    pub(super) path: AssetPath,
    pub(super) visit: ObjectId,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Timer<'a> {
    pub(super) id: TimerId,
    pub(super) due: GameTime,
    pub(super) object: ObjectId,
    pub(super) component: &'a str,
    pub(super) rpc: &'a str,
    #[serde(borrow)]
    pub(super) arguments: Value<'a>,
}
