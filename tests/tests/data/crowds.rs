//! A saved game with as many absent players as a game keeps.

use ciborium::Value;
use torchpass::{Snapshot, prelude::*};

use crate::{
    bad_files::{HEADER_BYTES, sealed},
    saved_games::game,
    support::{load, saved, settle},
};

const MAX_ABSENT: usize = 4096;

fn entry<'a>(map: &'a mut Value, key: &str) -> &'a mut Value {
    let mut entries = map.as_map_mut().unwrap().iter_mut();
    &mut entries.find(|(name, _)| *name == key.into()).unwrap().1
}

fn save_with(absent: usize) -> Snapshot {
    let small = saved(game, |_| {});
    let mut body: Value = ciborium::from_reader(&small.as_bytes()[HEADER_BYTES..]).unwrap();
    let players = entry(entry(&mut body, "state"), "players")
        .as_array_mut()
        .unwrap();
    while players.len() < absent {
        let mut player = players[0].clone();
        *entry(&mut player, "key") =
            blake3::hash(&players.len().to_le_bytes()).as_bytes()[..].into();
        players.push(player);
    }
    let mut bytes = Vec::new();
    ciborium::into_writer(&body, &mut bytes).unwrap();
    Snapshot::from_bytes(sealed(&bytes)).unwrap()
}

#[test]
fn the_game_is_told_before_the_longest_absent_player_is_forgotten() {
    let (mut cluster, host) = load(game, &save_with(MAX_ABSENT - 1));
    let oldest = cluster.cx(host).absent_players().next().unwrap();
    let mut visit = || {
        let guest = cluster.join();
        cluster.leave(guest);
        settle(&mut cluster);
        let news = cluster
            .take_events(host)
            .into_iter()
            .filter_map(|event| match event {
                Event::AbsentLimitReached { next, .. } => Some(("is next", next)),
                Event::PlayerForgotten { player, .. } => Some(("has gone", player)),
                _ => None,
            });
        news.collect::<Vec<_>>()
    };
    assert_eq!(visit(), [("is next", oldest)]);
    let news = visit();
    assert!(
        matches!(news[..], [("has gone", gone), ("is next", next)] if gone == oldest && next != oldest),
        "{news:?}"
    );
    assert_eq!(cluster.cx(host).absent_players().len(), MAX_ABSENT);
    assert!(!cluster.cx(host).exists(oldest));
}
