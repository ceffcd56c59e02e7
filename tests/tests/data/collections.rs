//! `SyncMap` and `SyncVec`.

use std::{cell::Cell, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use torchpass::{SyncMap, SyncVec, prelude::*, sim::Cluster};

use crate::{
    handles::{Body, Unit, body},
    support::{bytes_of, crash_host, game_of, hand_over, load, read, saved, settle, write},
};

thread_local! {
    static COMPARISONS: Cell<usize> = const { Cell::new(0) };
}

/// Counts its comparisons, which shows a scan.
#[derive(Serialize, Deserialize, Clone, Debug)]
struct Tile(u32);

impl PartialEq for Tile {
    fn eq(&self, other: &Self) -> bool {
        COMPARISONS.set(COMPARISONS.get() + 1);
        self.0 == other.0
    }
}

#[derive(Migratable, Default, Clone, PartialEq, Debug)]
struct Terrain {
    #[sync]
    map: SyncMap<u32, Tile>,
    #[sync]
    list: SyncVec<Tile>,
}

fn terrain() -> Terrain {
    Terrain {
        map: (0..10_000).map(|key| (key, Tile(key))).collect(),
        list: (0..10_000).map(Tile).collect(),
    }
}

fn start<const N: usize>() -> (Cluster, [PlayerId; N]) {
    let mut cluster = Cluster::new(1, game_of::<Terrain>);
    let players = cluster.start();
    write(&mut cluster, players[0], |it| *it = terrain());
    settle(&mut cluster);
    (cluster, players)
}

fn dig(cluster: &mut Cluster, player: PlayerId, at: u32) {
    write(cluster, player, |it: &mut Terrain| {
        it.map.insert(at, Tile(0));
        it.list[at as usize] = Tile(0);
    });
}

fn received(cluster: &mut Cluster, player: PlayerId) -> u64 {
    bytes_of(cluster, player, "map") + bytes_of(cluster, player, "list")
}

#[track_caller]
fn assert_everyone_has_dug(cluster: &mut Cluster, places: &[u32]) {
    let mut expected = terrain();
    for &at in places {
        expected.map.insert(at, Tile(0));
        expected.list[at as usize] = Tile(0);
    }
    for player in cluster.players() {
        assert!(read(cluster, player, |it: &Terrain| *it == expected));
    }
}

#[test]
fn one_change_in_ten_thousand_costs_under_a_hundred_bytes_and_no_scan() {
    let (mut cluster, [host, client]) = start();
    let before = received(&mut cluster, client);
    COMPARISONS.set(0);

    dig(&mut cluster, host, 5000);
    cluster.run_for(Duration::from_millis(300));
    let (bytes, comparisons) = (received(&mut cluster, client) - before, COMPARISONS.get());
    assert!(bytes < 100, "{bytes} bytes");
    assert!(comparisons < 50, "{comparisons} comparisons");
    assert_everyone_has_dug(&mut cluster, &[5000]);
}

#[test]
fn a_new_host_goes_on_sending_only_the_changes() {
    let (mut cluster, [host, _, _, client]) = start();
    dig(&mut cluster, host, 1);
    let before = received(&mut cluster, client);

    let second = hand_over(&mut cluster);
    dig(&mut cluster, second, 2);
    settle(&mut cluster);
    let third = crash_host(&mut cluster);
    dig(&mut cluster, third, 3);
    settle(&mut cluster);
    assert!(received(&mut cluster, client) - before < 500);

    cluster.join();
    assert_everyone_has_dug(&mut cluster, &[1, 2, 3]);
}

#[test]
fn a_client_that_was_cut_off_gets_only_what_it_missed() {
    let (mut cluster, [host, client]) = start();
    let before = received(&mut cluster, client);
    cluster.network().cut(host, client);
    for at in 1..=10 {
        dig(&mut cluster, host, at);
        cluster.run_for(Duration::from_millis(100));
    }

    cluster.network().heal();
    cluster.run_for(Duration::from_secs(2));
    assert!(received(&mut cluster, client) - before < 5000);
    assert_everyone_has_dug(&mut cluster, &(1..=10).collect::<Vec<_>>());
}

#[test]
fn a_new_host_removes_an_entry_that_came_and_went_without_its_seeing_it() {
    let mut cluster = Cluster::new(1, game_of::<Terrain>);
    let [host, heir, client] = cluster.start();
    let mut change_unheard_by = |deaf: &[PlayerId], change: fn(&mut Terrain)| {
        cluster.network().heal();
        for &player in deaf {
            cluster.network().cut_one_way(host, player);
        }
        write(&mut cluster, host, change);
        cluster.run_for(Duration::from_millis(200));
    };
    change_unheard_by(&[], |it| it.map.extend([(0, Tile(0))]));
    change_unheard_by(&[heir], |it| it.map.extend([(1, Tile(1))]));
    change_unheard_by(&[heir, client], |it| assert!(it.map.remove(&1).is_some()));
    change_unheard_by(&[client], |_| {});
    assert_eq!(read(&mut cluster, client, |it: &Terrain| it.map.len()), 2);

    assert_eq!(crash_host(&mut cluster), heir);
    assert_eq!(read(&mut cluster, client, |it: &Terrain| it.map.len()), 1);
}

#[test]
fn replacing_a_collection_sends_only_how_it_differs() {
    let (mut cluster, [host, client]) = start();
    let before = received(&mut cluster, client);

    write(&mut cluster, host, |it| *it = terrain());
    dig(&mut cluster, host, 7);
    settle(&mut cluster);
    assert!(received(&mut cluster, client) - before < 100);
    assert_everyone_has_dug(&mut cluster, &[7]);
}

#[test]
fn scribbles_go_with_the_hosts_next_change_and_with_a_promotion() {
    let (mut cluster, [host, heir]) = start();
    dig(&mut cluster, heir, 1);
    dig(&mut cluster, host, 2);
    settle(&mut cluster);
    assert_everyone_has_dug(&mut cluster, &[2]);

    write(&mut cluster, heir, |it: &mut Terrain| {
        it.map.remove(&3);
        it.list.pop();
    });
    crash_host(&mut cluster);
    assert_everyone_has_dug(&mut cluster, &[2]);
}

#[test]
fn they_are_saved_as_plain_collections() {
    #[derive(Migratable, Default)]
    #[migratable(rename = "Terrain")]
    struct Plain {
        #[sync]
        map: BTreeMap<u32, Tile>,
        #[sync]
        list: Vec<Tile>,
    }
    let snapshot = saved(game_of::<Terrain>, |cx| {
        *cx.get_mut(Ref::system()).unwrap() = terrain();
    });
    let (mut plain, host) = load(game_of::<Plain>, &snapshot);
    assert_eq!(
        read(&mut plain, host, |it: &Plain| it.map.len() + it.list.len()),
        20_000
    );

    let (mut cluster, host) = load(game_of::<Terrain>, &crate::support::capture(&mut plain));
    cluster.join();
    dig(&mut cluster, host, 9);
    settle(&mut cluster);
    assert_everyone_has_dug(&mut cluster, &[9]);
}

#[derive(Migratable, Default)]
struct Chest {
    #[sync(private)]
    items: SyncVec<u8>,
    #[sync(owner, on_change = relabelled)]
    labels: SyncMap<u8, char>,
    #[sync]
    guards: SyncVec<Body>,
    #[local]
    earlier_label_counts: Vec<usize>,
}

impl Chest {
    #[expect(clippy::needless_pass_by_value)]
    fn relabelled(&mut self, _: &mut Context, old: SyncMap<u8, char>) {
        self.earlier_label_counts.push(old.len());
    }
}

fn chest_game() -> Game {
    Game::new("data", "1")
        .component::<Chest>()
        .component::<Unit>()
}

#[test]
fn a_new_owner_gets_the_whole_of_a_private_collection() {
    let mut cluster = Cluster::new(1, chest_game);
    cluster.set_config(|| Config::default().heirs(0));
    let [host, first, second] = cluster.start();
    let chest = cluster.cx(host).spawn(Chest::default());

    let mut items = Vec::new();
    for (item, owner, other) in [(1, first, second), (2, second, first), (3, first, second)] {
        let mut cx = cluster.cx(host);
        cx.set_owner(chest, Some(owner), Orphan::Unowned);
        cx.get_mut(chest).unwrap().items.push(item);
        items.push(item);
        settle(&mut cluster);
        assert_eq!(*cluster.cx(owner).get(chest).unwrap().items, items);
        assert!(cluster.cx(other).get(chest).unwrap().items.is_empty());
    }
}

#[test]
fn owners_change_hooks_and_handles_work_with_them() {
    let mut cluster = Cluster::new(1, chest_game);
    let [host, owner, other] = cluster.start();
    let mut cx = cluster.cx(host);
    cx.spawn(Unit::numbered(1));
    let guards = vec![body(&cx, 1)].into();
    let chest = cx.spawn(Chest {
        guards,
        ..Chest::default()
    });
    cx.set_owner(chest, Some(owner), Orphan::Unowned);
    settle(&mut cluster);

    for (key, label) in [(1, 'a'), (2, 'b')] {
        cluster
            .cx(owner)
            .get_mut(chest)
            .unwrap()
            .labels
            .insert(key, label);
        settle(&mut cluster);
    }
    let cx = cluster.cx(other);
    let seen = cx.get(chest).unwrap();
    assert_eq!(*seen.labels, [(1, 'a'), (2, 'b')].into());
    assert_eq!(seen.earlier_label_counts, [0, 1]);
    assert_eq!(*seen.guards, [body(&cx, 1)]);
}

#[test]
fn the_first_change_to_a_large_default_is_as_cheap_as_any() {
    #[derive(Migratable)]
    struct Field(#[sync(rename = "list")] SyncVec<Tile>);
    impl Default for Field {
        fn default() -> Self {
            Self(terrain().list)
        }
    }
    let mut cluster = Cluster::new(1, game_of::<Field>);
    let [host, client] = cluster.start();
    settle(&mut cluster);
    let before = bytes_of(&mut cluster, client, "list");

    write(&mut cluster, host, |it: &mut Field| it.0[7] = Tile(0));
    settle(&mut cluster);

    let bytes = bytes_of(&mut cluster, client, "list") - before;
    assert!((1..100).contains(&bytes), "{bytes} bytes");
}
