//! Reads the listed rooms out of what has been heard.

use std::{collections::BTreeMap, time::Instant};

use super::{
    beacon::{Presence, RoomKey, RoomState},
    directory::Directory,
    timing::{GUEST_LEASE, OWNER_LEASE},
};
use crate::lobby::{Room, RoomCode};

const MAX_ROOMS: usize = 256;

#[derive(Default)]
struct Listing {
    /// Whether a member was heard lately. Any will do, so a game stays listed as its host changes.
    is_alive: bool,
    /// The newest, with whether its writer is still there.
    state: Option<(bool, RoomState)>,
}

/// The listed rooms whose attribute `key` is `value`.
pub(super) fn find(directory: &Directory, key: &str, value: &str, now: Instant) -> Vec<Room> {
    let mut listings = BTreeMap::<RoomCode, Listing>::new();
    for (id, sender) in directory.senders() {
        let silence = now - sender.heard;
        if let Some(message) = sender.message.as_ref().filter(|_| silence < GUEST_LEASE)
            && let Some(room) = RoomKey::shown_in(&message.bytes)
            && room.name() == sender.room
            && let Some((beacon, _)) = room.read(id, &message.bytes)
        {
            let is_there = beacon.presence == Presence::In && silence < OWNER_LEASE;
            let matches = |state: &RoomState| state.attributes.get(key).is_some_and(|v| v == value);
            let has_space = listings.values().filter(|it| it.state.is_some()).count() < MAX_ROOMS;
            let listing = listings.entry(room.code).or_default();
            listing.is_alive |= is_there;
            let held = listing.state.as_ref();
            let held = held.map(|(is_there, state)| (*is_there, state.written_under));
            if let Some(state) = beacon.room.filter(matches)
                && Some((is_there, state.written_under)) > held
                && (has_space || held.is_some())
            {
                listing.state = Some((is_there, state));
            }
        }
    }
    let room = |(code, listing): (RoomCode, Listing)| {
        let (_, state) = listing.state.filter(|_| listing.is_alive)?;
        Some(Room {
            attributes: state.attributes,
            max_members: Some(state.max_members),
            ..Room::new(code)
        })
    };
    listings.into_iter().filter_map(room).collect()
}
