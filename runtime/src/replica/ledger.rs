//! The session's own state. It is part of the replica, so it survives and rolls back with the game.

use serde::{Deserialize, Serialize};

use super::{
    book::{Book, BookDelta, Edits, MAX_ENTRIES},
    records::{
        Cursor, Letter, LetterBody, LetterId, LevelVisit, Listing, Ownership, Rules, Seat,
        Succession, Timer,
    },
};
use crate::{
    codec::CodecError,
    ids::{ObjectId, PlayerId, Tick, TimerId, printable},
    schema::Packed,
};

/// The most players, present or absent, that a ledger records. A host's work on them is quadratic.
pub(crate) const MAX_SEATS: usize = 2048;
/// The most players in a succession, and in the game at once.
pub(crate) const MAX_LISTED: usize = 1024;

/// Lists the public books once, for the ledger, its delta and its edits.
macro_rules! ledger {
    ($($(#[$doc:meta])* $book:ident: $key:ty => $value:ty,)*) => {
        #[derive(Default)]
        pub(crate) struct Ledger {
            $($(#[$doc])* pub(crate) $book: Book<$key, $value>,)*
            /// The bodies of letters to one player. It is a secret, so only hosts and heirs have it.
            pub(crate) sealed: Book<LetterId, LetterBody>,
        }

        #[derive(Serialize, Deserialize)]
        pub(super) struct LedgerDelta {
            $($book: BookDelta<$key, $value>,)*
        }

        #[derive(Default)]
        #[allow(dead_code, reason = "most books need no reaction when they change")]
        pub(crate) struct LedgerEdits {
            $(pub(crate) $book: Edits<$key, $value>,)*
        }

        impl Ledger {
            pub(super) fn open(&mut self, tick: Tick) {
                $(self.$book.open(tick);)*
                self.sealed.open(tick);
            }

            pub(super) fn delta(&self, base: Option<Tick>) -> Option<Box<LedgerDelta>> {
                ($(self.$book.any_since(base))||*)
                    .then(|| Box::new(LedgerDelta { $($book: self.$book.delta(base),)* }))
            }

            pub(super) fn check(&self, delta: &LedgerDelta) -> Result<(), CodecError> {
                $(self.$book.check(&delta.$book, MAX_ENTRIES)?;)*
                self.check_records(delta)
            }

            pub(super) fn apply(&mut self, delta: LedgerDelta, whole: bool, tick: Tick) -> LedgerEdits {
                LedgerEdits { $($book: self.$book.apply(delta.$book, whole, tick),)* }
            }
        }
    };
}

ledger! {
    rules: () => Rules,
    /// Players who are here, and those who left lately.
    seats: PlayerId => Seat,
    /// Round trips to the host, in milliseconds.
    pings: PlayerId => u16,
    succession: () => Succession,
    /// With the reason.
    bans: PlayerId => String,
    cursors: PlayerId => Cursor,
    /// Calls and errors that have not reached everyone they are for.
    letters: LetterId => Letter,
    owners: ObjectId => Ownership,
    variables: String => Packed,
    level: () => LevelVisit,
    /// The placed objects that were destroyed in this visit to the level, and a mark for each
    /// component that was taken off one.
    destroyed: ObjectId => (),
    timers: TimerId => Timer,
    listing: () => Listing,
}

impl Ledger {
    /// Refuses what no host writes, and what this machine would pass on or be slowed by as the next.
    fn check_records(&self, delta: &LedgerDelta) -> Result<(), CodecError> {
        let is_plain = |text: &String| printable(text) == *text;
        let is_sound = |(player, seat): &(PlayerId, Seat)| {
            seat.contact.player() == *player
                && seat.contact.is_within_bounds()
                && seat.address.iter().all(is_plain)
        };
        let mut successions = delta.succession.entries();
        let flaw = if self.seats.check(&delta.seats, MAX_SEATS).is_err()
            || successions.any(|(_, succession)| succession.order.len() > MAX_LISTED)
        {
            "it lists more players than a game can have"
        } else if !delta.seats.entries().all(is_sound) {
            "a player's address is malformed"
        } else if !delta.bans.entries().all(|(_, why)| is_plain(why))
            || !delta.variables.entries().all(|(name, _)| is_plain(name))
        {
            "a ban's reason or a variable's name is not plain text"
        } else {
            return Ok(());
        };
        Err(CodecError::new(flaw))
    }

    pub(crate) fn owner(&self, object: ObjectId) -> Option<PlayerId> {
        object
            .player()
            .or_else(|| self.owners.get(&object).map(|ownership| ownership.owner))
    }

    /// Every object that `player` owns.
    pub(crate) fn owned_by(&self, player: PlayerId) -> Vec<ObjectId> {
        let owned = self
            .owners
            .iter()
            .filter(|(_, ownership)| ownership.owner == player);
        owned
            .map(|(&object, _)| object)
            .chain([player.into()])
            .collect()
    }

    /// The players who are in the game now.
    pub(crate) fn present(&self) -> impl Iterator<Item = (PlayerId, &Seat)> {
        self.seats
            .iter()
            .filter(|(_, seat)| seat.is_present())
            .map(|(&id, seat)| (id, seat))
    }

    pub(crate) fn is_present(&self, player: PlayerId) -> bool {
        self.seats.get(&player).is_some_and(Seat::is_present)
    }

    /// Whether a player is here, or may yet come back to their state.
    pub(crate) fn keeps_state_of(&self, player: PlayerId) -> bool {
        self.seats.get(&player).is_some_and(Seat::keeps_state)
    }

    pub(crate) fn current_rules(&self) -> Rules {
        self.rules.get(&()).copied().unwrap_or_default()
    }

    /// The next hosts, best first.
    pub(crate) fn next_hosts(&self) -> &[PlayerId] {
        self.succession
            .get(&())
            .map_or(&[], |succession| &succession.order)
    }

    pub(crate) fn heirs(&self) -> &[PlayerId] {
        self.succession.get(&()).map_or(&[], Succession::heirs)
    }
}
