//! The players, and the rules that the host keeps for them.

use serde::{Serialize, de::DeserializeOwned};

use super::Context;
use crate::{
    ids::{PlayerId, printable},
    membership::Player,
    replica::LeaveReason,
    schema::{Packed, Route},
    session::config::PLAYER_LIMITS,
};

impl Context<'_> {
    /// Everyone in the game, longest connected first.
    ///
    /// The state of a player who has left stays, so [`iter`](Self::iter) may find more.
    pub fn players(&self) -> impl ExactSizeIterator<Item = Player<'_>> {
        Player::all(self.session()).into_iter()
    }

    /// One player, if they are in the game.
    pub fn player(&self, player: PlayerId) -> Option<Player<'_>> {
        Player::find(self.session(), player)
    }

    /// Those who have left and whose state waits for them, longest absent first.
    pub fn absent_players(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.session().roster.kept.iter().map(|&(_, player)| player)
    }

    /// Drops an absent player's state and held objects, within a tick. If they come back, they are
    /// new. Host only.
    pub fn forget_player(&mut self, player: PlayerId) {
        self.forget_soon(player, None, "forget_player");
    }

    /// Gives an absent player's state, objects and timers to another player, within a tick, as for a
    /// friend who has lost their key. That player's own state is replaced, and they keep their
    /// objects and permissions. Host only.
    pub fn transfer_player(&mut self, from: PlayerId, to: PlayerId) {
        let is_known = to != from && self.session().keeps_state_of(to);
        if self.require(
            is_known,
            "transfer_player",
            "the game has no such other player",
        ) {
            self.forget_soon(from, Some(to), "transfer_player");
        }
    }

    fn forget_soon(&mut self, player: PlayerId, heir: Option<PlayerId>, call: &'static str) {
        let (is_known, is_present) = (
            self.session().keeps_state_of(player),
            self.session().is_present(player),
        );
        let Some((controls, _)) = self.controls(call) else {
            return;
        };
        if controls.roster.is_promised_elsewhere(player, heir) {
            self.ignore(
                call,
                "that player is being forgotten or transferred already",
            );
        } else if is_known && (!is_present || controls.roster.is_expelling(player)) {
            controls.roster.forget_soon(player, heir);
        } else {
            self.ignore(call, "that is no absent player");
        }
    }

    /// Puts a player out within a tick, and tells them why. They may join again. Host only.
    pub fn kick(&mut self, player: PlayerId, reason: &str) {
        if self.may_expel(player, "kick") {
            self.expel(player, LeaveReason::Kicked(printable(reason)));
        }
    }

    /// Puts a player out, and refuses their key under this and every later host. Host only.
    pub fn ban(&mut self, player: PlayerId, reason: &str) {
        if self.may_expel(player, "ban") {
            self.world
                .replica
                .session
                .bans
                .set(player, printable(reason));
            self.expel(player, LeaveReason::Banned(printable(reason)));
        }
    }

    fn expel(&mut self, player: PlayerId, reason: LeaveReason) {
        let entry = self.session().players.get(&player);
        if entry.is_some_and(|entry| entry.is_present() || entry.is_lost())
            && let Some(controls) = &mut self.world.controls
        {
            controls.roster.expel(player, reason);
        }
    }

    fn may_expel(&mut self, player: PlayerId, call: &'static str) -> bool {
        self.require_host(call)
            && self.require(player != self.me(), call, "the host cannot be put out")
    }

    /// Lifts a ban. Host only.
    pub fn unban(&mut self, player: PlayerId) {
        if self.require_host("unban") {
            self.world.replica.session.bans.remove(&player);
        }
    }

    /// Whether a player is banned.
    pub fn is_banned(&self, player: PlayerId) -> bool {
        self.session().bans.get(&player).is_some()
    }

    /// Changes the player limit, from 1 to 256. Nobody is put out by it. Host only.
    pub fn set_max_players(&mut self, players: u32) {
        let is_in_range = PLAYER_LIMITS.contains(&players);
        if self.require_host("set_max_players")
            && self.require(is_in_range, "set_max_players", "it must be from 1 to 256")
        {
            self.world
                .replica
                .session
                .rules
                .edit(&(), |rules| rules.max_players = players);
        }
    }

    /// Lets a player call RPCs that say `permission = "name"`. The host's own player needs it like
    /// any other, so taking over gives nobody new rights. Host only.
    pub fn grant(&mut self, player: PlayerId, permission: &str) {
        if self.require_host("grant") {
            let players = &mut self.world.replica.session.players;
            players.edit(&player, |entry| {
                entry.permissions.insert(permission.to_owned());
            });
        }
    }

    /// Takes a permission away. Host only.
    pub fn revoke(&mut self, player: PlayerId, permission: &str) {
        if self.require_host("revoke") {
            self.world.replica.session.players.edit(&player, |entry| {
                entry.permissions.remove(permission);
            });
        }
    }

    /// Records an address that the game knows for a player, for everyone to read from
    /// [`Player::address`]. torchpass does not dial it. Host only.
    pub fn set_address(&mut self, player: PlayerId, address: &str) {
        if self.require_host("set_address") {
            self.world
                .replica
                .session
                .players
                .edit(&player, |entry| entry.address = Some(printable(address)));
        }
    }

    /// A variable that the host set, or `None` if it is unset or is not a `T`.
    pub fn variable<T: Serialize + DeserializeOwned>(&self, name: &str) -> Option<T> {
        let limits = self.limits();
        self.session()
            .variables
            .get(name)?
            .unpack(Route::both(|_, _| {}), &self.world.objects.handles, limits)
            .ok()
    }

    /// Sets a named value, such as a server setting, that everyone can read. Host only.
    pub fn set_variable<T: Serialize>(&mut self, name: &str, value: T) {
        let packed = Packed::pack(value, |_, _| {}, &self.world.objects.handles).ok();
        let why = "its name is over 512 characters, or has a control code";
        if self.require_host("set_variable")
            && self.require(printable(name) == name, "set_variable", why)
            && self.require(
                packed.is_some(),
                "set_variable",
                "the value failed to serialize",
            )
            && let Some(packed) =
                packed.filter(|new| self.session().variables.get(name) != Some(new))
        {
            self.world
                .replica
                .session
                .variables
                .set(name.to_owned(), packed);
            self.world.events.variable_changed(name);
        }
    }
}
