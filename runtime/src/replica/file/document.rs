//! The body of a saved game. These names are for ever, so the types are not the replica's.
//!
//! Format 2 only adds to format 1, so a default for each addition is all the migration there is.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{
    codec::cbor::{self, Raw},
    ids::{AssetPath, Epoch, GameTime, ObjectId, PlayerId, TimerId},
    replica::{Circle, Group, Orphan, Ownership, Range, View, Whereabouts},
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
    /// Whether hidden state is missing from this file, or was lost earlier in the game.
    pub(super) lacks_hidden_state: bool,
    /// Whether it was lost earlier, and this file has all that there has been since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) was_played_on: bool,
}

pub(super) type Components<'a> = BTreeMap<&'a str, Vec<Component<'a>>>;

#[derive(Serialize, Deserialize)]
pub(super) struct State<'a> {
    /// By the name of their type.
    #[serde(borrow)]
    pub(super) components: Components<'a>,
    pub(super) owners: Vec<SavedOwner>,
    pub(super) players: Vec<Player>,
    /// With the reason.
    pub(super) bans: BTreeMap<PlayerId, &'a str>,
    pub(super) variables: BTreeMap<&'a str, Value<'a>>,
    pub(super) level: Option<SavedLevel>,
    pub(super) destroyed: Vec<ObjectId>,
    pub(super) timers: Vec<Timer<'a>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) stored_levels: Vec<SavedStoredLevel<'a>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) views: BTreeMap<PlayerId, SavedView>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) groups: Vec<(ObjectId, Group)>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum SavedView {
    Everything,
    AnyDistance {
        groups: BTreeSet<Group>,
    },
    Within {
        circles: Vec<SavedCircle>,
        groups: BTreeSet<Group>,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedCircle {
    around: ObjectId,
    radius: f64,
    /// The position and the groups that its object had when it went.
    last: Option<(Option<[f64; 3]>, Vec<Group>)>,
}

impl From<View> for SavedView {
    fn from(View { range, groups }: View) -> Self {
        let saved = |Circle {
                         around,
                         radius,
                         last,
                     }| SavedCircle {
            around,
            radius,
            last: last.map(|it| (it.position, it.groups)),
        };
        match range {
            Range::Everything => Self::Everything,
            Range::AnyDistance => Self::AnyDistance { groups },
            Range::Within(circles) => Self::Within {
                circles: circles.into_iter().map(saved).collect(),
                groups,
            },
        }
    }
}

impl From<SavedView> for View {
    fn from(saved: SavedView) -> Self {
        let loaded = |SavedCircle {
                          around,
                          radius,
                          last,
                      }| Circle {
            around,
            radius,
            last: last.map(|(position, groups)| Whereabouts { position, groups }),
        };
        match saved {
            SavedView::Everything => Self::everything(),
            SavedView::AnyDistance { groups } => Self::groups(groups),
            SavedView::Within { circles, groups } => Self {
                range: Range::Within(circles.into_iter().map(loaded).collect()),
                groups,
            },
        }
    }
}

/// Only the players of a [`State`].
#[derive(Deserialize)]
pub(super) struct Cast {
    pub(super) players: Vec<Player>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedStoredLevel<'a> {
    pub(super) level: SavedLevel,
    #[serde(borrow)]
    pub(super) components: Components<'a>,
    pub(super) owners: Vec<SavedOwner>,
    pub(super) destroyed: Vec<ObjectId>,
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

impl From<Packed> for Value<'_> {
    fn from(packed: Packed) -> Self {
        Self {
            value: Raw(cbor::lengthen(&packed.cbor).into_owned().into()),
            refs: packed.objects,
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

impl From<(ObjectId, Ownership)> for SavedOwner {
    fn from((object, Ownership { owner, orphan }): (ObjectId, Ownership)) -> Self {
        Self {
            object,
            owner,
            orphan,
        }
    }
}

impl From<SavedOwner> for (ObjectId, Ownership) {
    fn from(
        SavedOwner {
            object,
            owner,
            orphan,
        }: SavedOwner,
    ) -> Self {
        (object, Ownership { owner, orphan })
    }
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
    /// Those of the arguments. Format 1 has none.
    #[serde(default, borrow)]
    pub(super) names: Option<Vec<&'a str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) sender: Option<PlayerId>,
}
