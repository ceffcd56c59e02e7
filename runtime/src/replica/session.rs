//! The session's own state. It is part of the replica, so it survives and rolls back with the game.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{
    map::{Edits, MAX_ENTRIES, MapDelta, Replaces, ReplicatedMap},
    play_clock::{PlayClock, PlayTally},
    records::{
        CallBody, CallId, Cursor, Errand, LastProcessed, LevelVisit, Listing, Ownership,
        PendingCall, PlayerEntry, Rules, StoredLevel, StoredRow, Succession, Timer,
    },
    roster_index::RosterIndex,
    slots::SlotList,
    view::{Backup, Filter, Group, View, Witnesses},
};
use crate::{
    codec::{CodecError, DecodeBudget},
    ids::{AssetPath, ObjectId, PlayerId, ProcessId, Slot, Tick, TimerId, printable},
    schema::Packed,
};

/// The most players, present or absent, that a session records.
pub(crate) const MAX_PLAYER_ENTRIES: usize = 1 << 14;
/// The most players in a succession, and in the game at once.
pub(crate) const MAX_LISTED: usize = 1024;

/// Lists some maps once, for the state that holds them, its delta and its edits.
macro_rules! records {
    (
        $(#[$about:meta])*
        $state:ident { $($(#[$extra_doc:meta])* $extra:ident: $extra_type:ty,)* }, $delta:ident, $edits:ident;
        $($(#[$doc:meta])* $map:ident: $key:ty => $value:ty,)*
    ) => {
        $(#[$about])*
        #[derive(Default)]
        pub(crate) struct $state {
            $($(#[$doc])* pub(crate) $map: ReplicatedMap<$key, $value>,)*
            $($(#[$extra_doc])* pub(crate) $extra: $extra_type,)*
        }

        #[derive(Serialize, Deserialize)]
        pub(super) struct $delta {
            $(pub(super) $map: MapDelta<$key, $value>,)*
        }

        #[derive(Default)]
        #[allow(dead_code, reason = "most maps need no reaction when they change")]
        pub(crate) struct $edits {
            $(pub(crate) $map: Edits<$key, $value>,)*
        }

        impl $state {
            fn open_maps(&mut self, tick: Tick) {
                $(self.$map.open(tick);)*
            }

            /// `suspects` has a list for each map, or none at all.
            pub(super) fn delta(
                &self,
                base: Option<Tick>,
                suspects: &[Vec<Slot>],
            ) -> Option<Box<$delta>> {
                let mut lists = suspects.iter().map(Vec::as_slice);
                let mut next = || lists.next().unwrap_or_default();
                (!suspects.is_empty() $(|| self.$map.any_since(base))*)
                    .then(|| Box::new($delta { $($map: self.$map.delta(base, next()),)* }))
            }

            pub(super) fn stamped_after(&self, tick: Tick) -> Vec<SlotList> {
                vec![$(self.$map.stamped_after(tick),)*]
            }

            pub(super) fn expand(
                &self,
                lists: &[SlotList],
                budget: &mut DecodeBudget,
            ) -> Result<Vec<Vec<Slot>>, CodecError> {
                let mut lists = lists.iter();
                Ok(vec![$(self.$map.expand(lists.next(), budget)?,)*])
            }

            pub(super) fn check_maps(&self, delta: &$delta) -> Result<(), CodecError> {
                $(self.$map.check(&delta.$map, MAX_ENTRIES)?;)*
                Ok(())
            }

            pub(super) fn apply_maps(
                &mut self,
                delta: $delta,
                replaces: Replaces,
                tick: Tick,
            ) -> $edits {
                $edits { $($map: self.$map.apply(delta.$map, replaces, tick),)* }
            }
        }
    };
}

records! {
    /// The records that only hosts and heirs have.
    SecretState {}, SecretDelta, SecretEdits;
    /// The bodies of calls to one player, who is sent its own.
    private_bodies: CallId => CallBody,
    timer_arguments: TimerId => Packed,
    /// The rows of stored levels again, where they have secret fields.
    level_rows: AssetPath => Vec<StoredRow>,
    /// Without it, everyone is sent every object.
    filter: () => Filter,
    views: PlayerId => View,
    groups: ObjectId => Group,
    witnesses: ObjectId => Witnesses,
}

records! {
    /// The records that every player has.
    SessionState {
        secret: SecretState,
        /// Of `players`, which must change presence through `set_player`.
        roster: RosterIndex,
    }, SessionDelta, SessionEdits;
    rules: () => Rules,
    /// Players who are here, and those who have been.
    players: PlayerId => PlayerEntry,
    /// Round trips to the host, in milliseconds.
    pings: PlayerId => u16,
    succession: () => Succession,
    /// With the reason.
    bans: PlayerId => String,
    last_processed: PlayerId => LastProcessed,
    /// By the player's `order`, which is far shorter than their id in a record that changes every tick.
    cursors: u64 => Cursor,
    /// When each object last moved without passing through the space between.
    teleports: ObjectId => Tick,
    /// Calls and errors that have not reached everyone they are for.
    calls: CallId => PendingCall,
    owners: ObjectId => Ownership,
    variables: String => Packed,
    level: () => LevelVisit,
    /// The placed objects that were destroyed in this visit to the level, and a mark for each
    /// component that was taken off one.
    destroyed: ObjectId => (),
    /// With their public fields only.
    stored_levels: AssetPath => StoredLevel,
    /// Without their arguments, if they take any.
    timers: TimerId => Timer,
    clock: () => PlayClock,
    tally: () => PlayTally,
    listing: () => Listing,
    /// In a game with views.
    backups: PlayerId => Backup,
    /// In a view, the objects that have lately died in it, each with when. Any other that is missing has left it.
    deaths: ObjectId => Tick,
}

impl SessionState {
    pub(super) fn open(&mut self, tick: Tick) {
        self.open_maps(tick);
        self.secret.open_maps(tick);
    }

    /// Applies a checked delta.
    pub(super) fn apply(
        &mut self,
        delta: SessionDelta,
        replaces: Replaces,
        tick: Tick,
    ) -> SessionEdits {
        let edits = self.apply_maps(delta, replaces, tick);
        for (&player, old) in &edits.players {
            self.roster
                .replace(player, old.as_ref(), self.players.get(&player));
        }
        edits
    }

    /// Refuses what no host writes, and what this machine would pass on or be slowed by as the next.
    pub(super) fn check(&self, delta: &SessionDelta) -> Result<(), CodecError> {
        self.check_maps(delta)?;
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
            || successions.any(|(_, succession)| succession.is_overlong())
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
        let present = self.roster.present.iter();
        present.filter_map(|player| Some((*player, self.players.get(player)?)))
    }

    pub(crate) fn set_player(&mut self, player: PlayerId, entry: Option<PlayerEntry>) {
        self.roster
            .replace(player, self.players.get(&player), entry.as_ref());
        match entry {
            Some(entry) => self.players.set(player, entry),
            None => drop(self.players.remove(&player)),
        }
    }

    pub(crate) fn play_clock(&self) -> PlayClock {
        self.clock.get(&()).copied().unwrap_or_default()
    }

    pub(crate) fn play_tally(&self) -> PlayTally {
        self.tally.get(&()).copied().unwrap_or_default()
    }

    pub(crate) fn set_timer(&mut self, id: TimerId, mut timer: Timer) {
        if timer.call.args != Packed::unit() {
            self.secret
                .timer_arguments
                .set(id, std::mem::take(&mut timer.call.args));
        }
        self.timers.set(id, timer);
    }

    /// A timer with its arguments, if this machine has those.
    pub(crate) fn timer(&self, id: TimerId) -> Option<Timer> {
        let mut timer = self.timers.get(&id)?.clone();
        if timer.has_secret_arguments() {
            timer.call.args = self.secret.timer_arguments.get(&id)?.clone();
        }
        Some(timer)
    }

    pub(crate) fn remove_timer(&mut self, id: TimerId) -> Option<Timer> {
        let timer = self.timer(id);
        self.timers.remove(&id);
        self.secret.timer_arguments.remove(&id);
        timer
    }

    /// `whole` is the level's rows with their secrets.
    pub(super) fn keep_level(
        &mut self,
        path: AssetPath,
        level: StoredLevel,
        whole: Vec<StoredRow>,
    ) {
        if whole != level.rows {
            self.secret.level_rows.set(path.clone(), whole);
        }
        self.stored_levels.set(path, level);
    }

    /// Takes a stored level out, with all that this machine has of it.
    pub(crate) fn take_level(&mut self, path: &AssetPath) -> Option<StoredLevel> {
        let level = self.stored_levels.remove(path)?;
        Some(match self.secret.level_rows.remove(path) {
            Some(rows) => StoredLevel { rows, ..level },
            None => level,
        })
    }

    /// Gives `to` all that `from` owns in the stored levels.
    pub(crate) fn transfer_stored(&mut self, from: PlayerId, to: PlayerId) {
        let levels = self
            .stored_levels
            .iter()
            .filter(|(_, level)| level.owners.iter().any(|(_, held)| held.owner == from));
        for path in Vec::from_iter(levels.map(|(path, _)| path.clone())) {
            self.stored_levels.edit(&path, |level| {
                let owned = level
                    .owners
                    .iter_mut()
                    .filter(|(_, held)| held.owner == from);
                owned.for_each(|(_, held)| held.owner = to);
            });
        }
    }

    pub(crate) fn stored_objects(&self) -> impl Iterator<Item = ObjectId> {
        let rows = self.stored_levels.iter().flat_map(|(_, level)| &level.rows);
        rows.map(|row| row.object)
    }

    /// Whether a call to an owner may have yet to take effect.
    pub(crate) fn has_call_on_its_way(&self) -> bool {
        let mut calls = self.calls.iter();
        calls.any(
            |(_, call)| matches!(call, PendingCall::ToOne { kind, .. } if *kind != Errand::Message),
        )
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

    pub(crate) fn cursor(&self, player: PlayerId) -> Cursor {
        let cursor = self
            .players
            .get(&player)
            .and_then(|entry| self.cursors.get(&entry.order));
        cursor.copied().unwrap_or_default()
    }

    pub(crate) fn edit_cursor(&mut self, player: PlayerId, change: impl FnOnce(&mut Cursor)) {
        let (old, mut new) = (self.cursor(player), self.cursor(player));
        change(&mut new);
        if let Some(entry) = self.players.get(&player).filter(|_| new != old) {
            self.cursors.set(entry.order, new);
        }
    }

    pub(crate) fn remove_cursor(&mut self, player: PlayerId) {
        if let Some(entry) = self.players.get(&player) {
            self.cursors.remove(&entry.order);
        }
    }

    /// The time that one input stands for. It came from a host, and so is kept to the tick rates that there are.
    pub(crate) fn step(&self) -> Duration {
        self.current_rules()
            .step
            .clamp(Duration::from_millis(1), Duration::from_secs(1))
    }

    /// Whether a player is here, or may yet come back to their state.
    pub(crate) fn keeps_state_of(&self, player: PlayerId) -> bool {
        self.players
            .get(&player)
            .is_some_and(PlayerEntry::keeps_state)
    }

    /// Why each player is sent only a view, if that is so. Hosts and heirs know.
    pub(crate) fn filter(&self) -> Option<Filter> {
        self.secret.filter.get(&()).copied()
    }

    pub(crate) fn raise_filter(&mut self, filter: Filter) {
        self.secret
            .filter
            .set((), self.filter().map_or(filter, |old| old.max(filter)));
    }

    pub(crate) fn has_late_backup(&self) -> bool {
        self.backups.iter().any(|(_, backup)| backup.is_late)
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

    /// The first in line, unless even that one is unfit, joining or unheard.
    pub(crate) fn fit_successor(&self) -> Option<PlayerId> {
        let succession = self.succession.get(&())?;
        let is_fit = |player: &PlayerId| {
            !succession.quiet.contains(player)
                && self.players.get(player).is_some_and(|it| it.fit_to_host)
        };
        succession.order.first().copied().filter(is_fit)
    }

    pub(crate) fn heirs(&self) -> &[PlayerId] {
        self.succession.get(&()).map_or(&[], Succession::heirs)
    }
}

impl Succession {
    pub(crate) fn is_overlong(&self) -> bool {
        let cut_off = self.risk.as_ref().map_or(0, |risk| risk.cut_off.len());
        self.order.len().max(self.quiet.len()).max(cut_off) > MAX_LISTED
    }
}

impl Timer {
    pub(super) fn has_secret_arguments(&self) -> bool {
        self.call.args.cbor.is_empty()
    }
}
