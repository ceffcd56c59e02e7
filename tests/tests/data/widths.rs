//! A 32-bit player agrees with a 64-bit one: a browser runs these too, against the same figures.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use torchpass::{Limits, prelude::*, sim::Cluster};

use crate::support::{game_of, write};

const MEMORY_BYTES: usize = 256 << 10;

#[derive(Serialize, Deserialize, Clone, Default, PartialEq)]
struct Hero {
    name: String,
    gold: u64,
    spells: Vec<u16>,
}

#[derive(Migratable, Default)]
struct Widths {
    #[sync]
    names: Vec<String>,
    #[sync]
    titles: Vec<Option<String>>,
    #[sync]
    places: Vec<usize>,
    #[sync]
    heroes: Vec<Hero>,
    #[sync]
    shelves: Vec<BTreeMap<u8, u8>>,
    #[sync]
    offsets: HashMap<usize, isize>,
}

fn can_join(fill: impl FnOnce(&mut Widths)) -> bool {
    let mut limits = Limits::default();
    limits.max_memory_bytes = MEMORY_BYTES;
    let mut cluster = Cluster::new(1, game_of::<Widths>);
    let host = cluster.host();
    write(&mut cluster, host, fill);
    let ticket = cluster.ticket(host);
    let joiner = cluster.join_with(
        game_of::<Widths>(),
        &ticket,
        Config::default().limits(limits),
    );
    cluster.run_for(Duration::from_secs(1));
    cluster.events(joiner).contains(&Event::Joined)
}

#[cfg_attr(test, test)]
pub fn the_memory_limit_falls_in_the_same_place_on_every_machine() {
    fn assert_costs<T: Clone + Default>(bytes: usize, field: fn(&mut Widths) -> &mut Vec<T>) {
        let fits = |count| can_join(|it| *field(it) = vec![T::default(); count]);
        let name = std::any::type_name::<T>();
        // The rest of the message takes a little.
        assert!(fits(MEMORY_BYTES * 19 / 20 / bytes), "{name} costs more");
        assert!(!fits(MEMORY_BYTES / bytes), "{name} costs less");
    }
    assert_costs(24, |it| &mut it.names);
    assert_costs(24, |it| &mut it.titles);
    assert_costs(8, |it| &mut it.places);
    assert_costs(56, |it| &mut it.heroes);
    assert_costs(24, |it| &mut it.shelves);
}

/// A host shows its schema to a player of another version.
#[cfg_attr(test, test)]
pub fn every_machine_has_the_same_schema() {
    let mut cluster = Cluster::new(1, game_of::<Widths>);
    let host = cluster.host();
    let ticket = cluster.ticket(host);
    let other = cluster.join_with(Game::new("data", "2"), &ticket, Config::default());
    cluster.network().tap(other);
    cluster.run_for(Duration::from_secs(1));

    let packets = cluster.network().take_tapped(other);
    let schema = packets
        .iter()
        .find(|it| it.bytes.windows(6).any(|it| it == b"Widths"));
    assert_eq!(
        &blake3::hash(&schema.unwrap().bytes).to_hex()[..16],
        "8f322e3683c8ab4a"
    );
}
