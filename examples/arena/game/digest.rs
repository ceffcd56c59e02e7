//! A fingerprint of the game, by which two players can tell that they hold the same one.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use torchpass::prelude::*;

use super::{Door, Fog, Pawn, Pickup, Round, Unit};

/// Hashes every field that the host writes and all may see. That leaves out the seed, the
/// inventories, and where pawns stand, since each player is ahead of the host with their own.
/// In a fog it also leaves out all that has a location, of which each player holds another part.
#[torchpass::check]
pub fn digest(cx: &Context) -> u64 {
    let everywhere = [
        hash_all(cx, |round: &Round| {
            let counts = (round.number, round.coins, round.players_seen);
            hash((counts, round.ends, round.last_winner))
        }),
        hash_all(cx, |pawn: &Pawn| {
            hash((pawn.number, pawn.score, pawn.stings))
        }),
    ];
    if Fog::is_down(cx) {
        return hash(everywhere);
    }
    hash([
        hash(everywhere),
        hash_all(cx, |door: &Door| hash(door.is_open)),
        hash_all(cx, |pickup: &Pickup| hash(pickup.is_taken)),
        hash_all(cx, |unit: &Unit| hash(unit)),
    ])
}

fn hash_all<T: Migratable>(cx: &Context, hash_one: impl Fn(&T) -> u64) -> u64 {
    let mut hashes: Vec<_> = cx.iter().map(|(id, one)| (id, hash_one(one))).collect();
    // Machines iterate in different orders.
    hashes.sort_unstable();
    hash(hashes)
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
