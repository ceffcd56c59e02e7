//! The session's own state. It is part of the replica, so it survives and rolls back with the game.

use serde::{Deserialize, Serialize};

use super::{
    map::{Edits, MAX_ENTRIES, MapDelta, ReplicatedMap},
    records::{
        CallBody, CallId, LastProcessed, LevelVisit, Listing, Ownership, PendingCall, PlayerEntry,
        Rules, Succession, Timer,
    },
};
use crate::{
    codec::CodecError,
    ids::{ObjectId, PlayerId, ProcessId, Tick, TimerId, printable},
    schema::Packed,
};

/// The most players, present or absent, that a session records. A host's work on them is quadratic.
pub(crate) const MAX_PLAYER_ENTRIES: usize = 2048;
/// The most players in a succession, and in the game at once.
pub(crate) const MAX_LISTED: usize = 1024;

/// Lists the public maps once, for the state, its delta and its edits.
macro_rules! session {
    ($($(#[$doc:meta])* $map:ident: $key:ty => $value:ty,)*) => {
        #[derive(Default)]
        pub(crate) struct SessionState {
            $($(#[$doc])* pub(crate) $map: ReplicatedMap<$key, $value>,)*
            /// The bodies of calls to one player. It is a secret, so only hosts and heirs have it.
            pub(crate) private_bodies: ReplicatedMap<CallId, CallBody>,
        }

        #[derive(Serialize, Deserialize)]
        pub(super) struct SessionDelta {
            $($map: MapDelta<$key, $value>,)*
        }

        #[derive(Default)]
        #[allow(dead_code, reason = "most maps need no reaction when they change")]
        pub(crate) struct SessionEdits {
            $(pub(crate) $map: Edits<$key, $value>,)*
        }

        impl SessionState {
            pub(super) fn open(&mut self, tick: Tick) {
                $(self.$map.open(tick);)*
                self.private_bodies.open(tick);
            }

            pub(super) fn delta(&self, base: Option<Tick>) -> Option<Box<SessionDelta>> {
                ($(self.$map.any_since(base))||*)
                    .then(|| Box::new(SessionDelta { $($map: self.$map.delta(base),)* }))
            }

            pub(super) fn check(&self, delta: &SessionDelta) -> Result<(), CodecError> {
                $(self.$map.check(&delta.$map, MAX_ENTRIES)?;)*
                self.check_records(delta)
            }

            pub(super) fn apply(&mut self, delta: SessionDelta, whole: bool, tick: Tick) -> SessionEdits {
                SessionEdits { $($map: self.$map.apply(delta.$map, whole, tick),)* }
            }
        }
    };
}

session! {
    rules: () => Rules,
    /// Players who are here, and those who left lately.
    players: PlayerId => PlayerEntry,
    /// Round trips to the host, in milliseconds.
    pings: PlayerId => u16,
    succession: () => Succession,
    /// With the reason.
    bans: PlayerId => String,
    last_processed: PlayerId => LastProcessed,
    /// Calls and errors that have not reached everyone they are for.
    calls: CallId => PendingCall,
    owners: ObjectId => Ownership,
    variables: String => Packed,
    level: () => LevelVisit,
    /// The placed objects that were destroyed in this visit to the level, and a mark for each
    /// component that was taken off one.
    destroyed: ObjectId => (),
    timers: TimerId => Timer,
    listing: () => Listing,
}

impl SessionState {
    /// Refuses what no host writes, and what this machine would pass on or be slowed by as the next.
    fn check_records(&self, delta: &SessionDelta) -> Result<(), CodecError> {
        let is_plain = |text: &String| printable(text) == *text;
        let is_sound = |(player, entry): &(PlayerId, PlayerEntry)| {
            entry.contact.player() == *player
                && entry.contact.is_within_bounds()
                && entry.address.iter().all(is_plain)
        };
        let mut successions = delta.succession.entries();
        let flaw = if self
            .players
            .check(&delta.players, MAX_PLAYER_ENTRIES)
            .is_err()
            || successions.any(|(_, succession)| succession.order.len() > MAX_LISTED)
        {
            "it lists more players than a game can have"
        } else if !delta.players.entries().all(is_sound) {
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
    pub(crate) fn present(&self) -> impl Iterator<Item = (PlayerId, &PlayerEntry)> {
        self.players
            .iter()
            .filter(|(_, entry)| entry.is_present())
            .map(|(&id, entry)| (id, entry))
    }

    pub(crate) fn is_present(&self, player: PlayerId) -> bool {
        self.players
            .get(&player)
            .is_some_and(PlayerEntry::is_present)
    }

    /// Whether this run of the player's program is the one in the game.
    pub(crate) fn is_present_as(&self, player: PlayerId, process: ProcessId) -> bool {
        let entry = self.players.get(&player);
        entry.is_some_and(|entry| entry.is_present() && entry.process == process)
    }

    /// The number of the last request from this run of a player's program that the game has taken.
    pub(crate) fn last_processed(&self, player: PlayerId, process: ProcessId) -> u64 {
        self.last_processed
            .get(&player)
            .map_or(0, |last| last.of(process))
    }

    /// Whether a player is here, or may yet come back to their state.
    pub(crate) fn keeps_state_of(&self, player: PlayerId) -> bool {
        self.players
            .get(&player)
            .is_some_and(PlayerEntry::keeps_state)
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
