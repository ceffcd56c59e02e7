//! Cuts and heals a real network: two namespaces, and a third with a switch between them.

use crate::{
    bot::{agree, drop_coins},
    network::{Namespace, Site},
};

#[test]
fn both_sides_of_a_cut_play_on_and_the_larger_wins_when_it_heals() {
    let switch = Namespace::switch();
    let west = Site::new(&switch, "west", "10.0.0.1");
    let east = Site::new(&switch, "east", "10.0.0.2");
    let mut bots = vec![west.play(&["host"])];
    for site in [&west, &east, &east, &east] {
        bots.push(site.play(&["join", &bots[0].ticket()]));
    }
    agree(&bots, 0);

    // Packets vanish, and neither side sees its own link go down.
    switch.ip("link set west nomaster");
    let (smaller, larger) = bots.split_at_mut(2);
    let mut coins = drop_coins(larger);
    let winner = agree(larger, coins)["host"].clone();
    assert_ne!(agree(smaller, 0)["host"], winner);

    switch.ip("link set west master hub");
    assert_eq!(agree(&bots, coins)["host"], winner);
    coins += drop_coins(&mut bots);
    agree(&bots, coins);
}
