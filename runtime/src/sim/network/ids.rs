//! How the parts of a network name each other.

use crate::ids::Contact;

/// One run of a player's program. It is also the route to it, so a restart changes the route, as a
/// new port would.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Address(pub(super) usize);

impl Address {
    pub(super) fn of(contact: &Contact) -> Option<Self> {
        let route = contact.route().try_into().ok()?;
        Some(Self(u32::from_le_bytes(route) as usize))
    }
}

/// One end of a link. The two ends are neighbours, and a newer link has higher numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct EndId(pub(super) usize);

impl EndId {
    pub(super) fn far(self) -> Self {
        Self(self.0 ^ 1)
    }
}
