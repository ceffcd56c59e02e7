use std::fmt;

use super::{Attributes, RoomCode};

/// Who can find a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// Anyone, by a search or by its code.
    Listed,
    /// Only those who have its code. No search finds it, whatever its attributes.
    Unlisted,
}

/// The room that [`Lobby::create`](super::Lobby::create) is to open.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NewRoom {
    /// The name that the room had before an outage. A service that cannot be given a name picks a
    /// new one.
    pub code: Option<RoomCode>,
    /// How many members it holds, its owner included. The session never asks for more than
    /// [`Capabilities::max_members`](super::Capabilities::max_members).
    pub max_members: u32,
    /// Who can find it. This never changes.
    pub visibility: Visibility,
    /// What it shows at first.
    pub attributes: Attributes,
}

impl NewRoom {
    /// A room with no attributes, whose code the provider picks.
    pub fn new(visibility: Visibility, max_members: u32) -> Self {
        Self {
            code: None,
            max_members,
            visibility,
            attributes: Attributes::new(),
        }
    }

    /// The code that was asked for, or else one from these random bits: long for an unlisted room.
    pub(crate) fn code_or(&self, bits: u128) -> RoomCode {
        self.code.clone().unwrap_or_else(|| match self.visibility {
            Visibility::Listed => RoomCode::from_random(bits as u32),
            Visibility::Unlisted => RoomCode::long_from_random(bits),
        })
    }
}

// Without the code and the attributes, either of which lets a player in.
impl fmt::Debug for NewRoom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NewRoom")
            .field("max_members", &self.max_members)
            .field("visibility", &self.visibility)
            .finish_non_exhaustive()
    }
}
