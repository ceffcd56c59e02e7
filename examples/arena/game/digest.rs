//! A fingerprint of the game, by which two players can tell that they hold the same one.

use std::hash::{Hash, Hasher};

use rustc_stable_hash::StableSipHasher128;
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

/// A sum, since machines iterate in different orders.
fn hash_all<T: Migratable>(cx: &Context, hash_one: impl Fn(&T) -> u64) -> u64 {
    let hashes = cx.iter().map(|(id, one)| hash((id, hash_one(one))));
    hashes.fold(0, u64::wrapping_add)
}

/// The same in a browser, where lengths and enum tags have 32 bits.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = StableSipHasher128::new();
    value.hash(&mut hasher);
    Hasher::finish(&hasher)
}
