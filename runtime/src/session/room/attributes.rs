//! What a room shows of its game.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    ids::{LocalTime, PlayerId, printable},
    lobby::{
        ANNOUNCEMENT_KEY, Announcement, Attributes, Capabilities, GAME_KEY, MAX_KEY_BYTES,
        MAX_ROOM_ATTRIBUTES, MAX_VALUE_BYTES, NewRoom, Visibility,
    },
    membership::Player,
    replica::Replica,
};

pub(super) const RESERVED: &str = "torchpass.";
pub(super) const PLAYERS_KEY: &str = "torchpass.players";
pub(super) const MAX_PLAYERS_KEY: &str = "torchpass.max_players";
pub(super) const PASSWORD_KEY: &str = "torchpass.password";

const MAX_ATTRIBUTES: usize = 32;
const MAX_GAME_VALUE_BYTES: usize = 512;
const MAX_PLAYERS: usize = 256;
const MIN_SPARE_PLACES: u32 = 8;

/// The announcement, the game's label, two counts and the password.
const FIXED_ATTRIBUTES: usize = 5;
/// An id, a 64-bit join order, a ping of five digits and three separators.
const ROSTER_ENTRY_BYTES: usize = 36 + 20 + 5 + 3;
const MAX_PING_MS: u128 = 99_999;
const PLAYERS_PER_ATTRIBUTE: usize = MAX_VALUE_BYTES / ROSTER_ENTRY_BYTES;
const _: () = assert!(
    FIXED_ATTRIBUTES + MAX_PLAYERS.div_ceil(PLAYERS_PER_ATTRIBUTE) + MAX_ATTRIBUTES
        <= MAX_ROOM_ATTRIBUTES
);

/// Pings never stop changing, and services limit how often a room may.
const PING_INTERVAL: Duration = Duration::from_secs(5);

/// Why an attribute was not set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AttributeError {
    /// Only the host sets a room's attributes.
    #[error("only the host sets the room's attributes")]
    NotHost,
    /// The key is empty, over 64 bytes, or reserved.
    #[error("an attribute's key has 1 to 64 bytes, and does not start with `torchpass.`")]
    BadKey,
    /// The value is over 512 bytes.
    #[error("an attribute's value has at most 512 bytes")]
    TooLong,
    /// There are 32 already.
    #[error("a room or a member has at most 32 attributes of the game's own")]
    TooMany,
}

pub(super) fn set(
    attributes: &mut Attributes,
    key: &str,
    value: &str,
) -> Result<(), AttributeError> {
    // Cleaning can lengthen text, and cuts what is far too long.
    let given_bytes = value.len();
    let (key, value) = (printable(key), printable(value));
    if !(1..=MAX_KEY_BYTES).contains(&key.len()) || key.starts_with(RESERVED) {
        return Err(AttributeError::BadKey);
    }
    if given_bytes.max(value.len()) > MAX_GAME_VALUE_BYTES {
        return Err(AttributeError::TooLong);
    } else if value.is_empty() {
        attributes.remove(&key);
    } else if attributes.len() < MAX_ATTRIBUTES || attributes.contains_key(&key) {
        attributes.insert(key, value);
    } else {
        return Err(AttributeError::TooMany);
    }
    Ok(())
}

/// The value of [`GAME_KEY`] in rooms that this build can join.
pub(super) fn game_label(name: &str, version: &str) -> String {
    let mut label = printable(&format!("{name} {version}"));
    label.truncate(label.floor_char_boundary(MAX_VALUE_BYTES));
    label
}

/// The host says who plays, so the room has places to spare: for members who have crashed and are
/// still counted, and for joiners on their way to the host's answer.
fn room_size(max_players: u32) -> u32 {
    max_players.saturating_add(max_players.max(MIN_SPARE_PLACES))
}

/// Writes a room's attributes from the replica.
#[derive(Default)]
pub(super) struct RoomAttributes {
    pings_ms: BTreeMap<PlayerId, u128>,
    pings_due: LocalTime,
}

impl RoomAttributes {
    /// The room that the game should have, on a service that `can` do this much.
    pub(super) fn room(
        &mut self,
        replica: &Replica,
        hosts: &Announcement,
        can: Capabilities,
        now: LocalTime,
    ) -> NewRoom {
        let session = &replica.session;
        let visibility = match session.listing.get(&()) {
            Some(listing) if listing.is_listed => Visibility::Listed,
            _ => Visibility::Unlisted,
        };
        // A room that cannot grow must be ready for the highest limit that the game can set.
        let players = if can.attributes {
            session
                .current_rules()
                .max_players
                .max(session.present().count() as u32)
        } else {
            MAX_PLAYERS as u32
        };
        NewRoom {
            attributes: self.attributes(replica, hosts, now),
            ..NewRoom::new(visibility, room_size(players).min(can.max_members))
        }
    }

    fn attributes(
        &mut self,
        replica: &Replica,
        hosts: &Announcement,
        now: LocalTime,
    ) -> Attributes {
        let session = &replica.session;
        let (rules, players) = (session.current_rules(), Player::all(session));
        let listing = session.listing.get(&()).cloned().unwrap_or_default();
        let mut attributes = listing.attributes;
        let mut show = |key: &str, value: String| attributes.insert(key.into(), value);
        show(ANNOUNCEMENT_KEY, hosts.to_string());
        show(PLAYERS_KEY, players.len().to_string());
        show(MAX_PLAYERS_KEY, rules.max_players.to_string());
        show(PASSWORD_KEY, rules.password.is_some().to_string());
        if listing.is_listed {
            let manifest = replica.catalog().manifest();
            show(GAME_KEY, game_label(&manifest.game, &manifest.version));
        }

        let players = &players[..players.len().min(MAX_PLAYERS)];
        if now >= self.pings_due {
            self.pings_due = now + PING_INTERVAL;
            let ping =
                |player: &Player| Some((player.id(), player.ping()?.as_millis().min(MAX_PING_MS)));
            self.pings_ms = players.iter().filter_map(ping).collect();
        }
        for (page, players) in players.chunks(PLAYERS_PER_ATTRIBUTE).enumerate() {
            let entries: Vec<_> = players
                .iter()
                .map(|player| self.roster_entry(player))
                .collect();
            show(&format!("{RESERVED}roster.{page}"), entries.join(" "));
        }
        attributes
    }

    /// `ID:ORDER:PING`, with no ping until one is known.
    fn roster_entry(&self, player: &Player) -> String {
        let ping = self.pings_ms.get(&player.id()).map(u128::to_string);
        format!(
            "{}:{}:{}",
            player.id(),
            player.join_order(),
            ping.unwrap_or_default()
        )
    }
}
