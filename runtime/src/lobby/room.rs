use std::{collections::BTreeMap, fmt, mem};

use super::RoomCode;
use crate::ids::{PlayerId, printable};

// Within what Epic's lobbies hold, less eight attributes for a provider's own use.
pub(crate) const MAX_ROOM_ATTRIBUTES: usize = 56;
pub(crate) const MAX_KEY_BYTES: usize = 64;
pub(crate) const MAX_VALUE_BYTES: usize = 1000;

/// Text that a room or a member shows to others.
///
/// A provider must carry 56 on a room and 33 on a member, with keys of up to 64 bytes and values of
/// 1 to 1,000. Keys that start with `torchpass.` are the library's.
pub type Attributes = BTreeMap<String, String>;

/// A room, as its service last described it.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Room {
    /// Its name.
    pub code: RoomCode,
    /// The one member who may change it. It has none between owners.
    pub owner: Option<PlayerId>,
    /// Who is in it, and the attributes that each has set.
    pub members: BTreeMap<PlayerId, Attributes>,
    /// How many members it holds, if the service says.
    pub max_members: Option<u32>,
    /// What its owners have set.
    pub attributes: Attributes,
}

impl Room {
    /// An empty room, for a provider to fill in.
    pub fn new(code: RoomCode) -> Self {
        Self {
            code,
            owner: None,
            members: BTreeMap::new(),
            max_members: None,
            attributes: Attributes::new(),
        }
    }

    /// The same, with no text that could upset a terminal or a log.
    pub(crate) fn cleaned(mut self) -> Self {
        for attributes in self.members.values_mut().chain([&mut self.attributes]) {
            // Plain text keeps its length, as a ticket must.
            let is_plain = |text: &str| text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
            let clean = |text: String| {
                if is_plain(&text) {
                    text
                } else {
                    printable(&text)
                }
            };
            let pairs = mem::take(attributes).into_iter();
            *attributes = pairs
                .map(|(key, value)| (clean(key), clean(value)))
                .collect();
        }
        self
    }
}

// Without the attributes, which hold the ticket.
impl fmt::Debug for Room {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Room")
            .field("code", &self.code)
            .field("owner", &self.owner)
            .field("members", &self.members.keys())
            .finish_non_exhaustive()
    }
}
