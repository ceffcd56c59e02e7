//! Who sees what. The encoder, the restorer and the simulator all ask here.

use crate::{ids::PlayerId, schema::FieldAccess};

/// Those whom some state is sent or shown to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Audience {
    /// Any player, whoever it is.
    Anyone,
    Player(PlayerId),
    /// The host, and the replicas of its heirs.
    Whole,
}

impl Audience {
    pub(super) fn player(self) -> Option<PlayerId> {
        match self {
            Self::Player(player) => Some(player),
            _ => None,
        }
    }

    /// Whether it sees a value with this access. `owner` is asked only if that matters.
    ///
    /// The session's own records have an access too: the body of a call to one player is private,
    /// and that player is its owner.
    #[inline]
    pub(crate) fn sees(
        self,
        access: FieldAccess,
        owner: impl FnOnce() -> Option<PlayerId>,
    ) -> bool {
        match (self, access) {
            (Self::Whole, _) | (_, FieldAccess::Public | FieldAccess::Owner) => true,
            (Self::Player(player), FieldAccess::Private) => owner() == Some(player),
            (Self::Anyone, FieldAccess::Private) | (_, FieldAccess::Hidden) => false,
        }
    }
}

/// Whether some player may not see it.
pub(crate) fn is_secret(access: FieldAccess) -> bool {
    !Audience::Anyone.sees(access, || None)
}
