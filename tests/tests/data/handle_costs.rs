//! Handles cost what has changed, and types without them pay nothing.

use std::cell::Cell;

use serde::{Deserialize, Serialize};
use torchpass::{AssetPath, RefRewriter, SyncMap, TimerId, prelude::*, sim::Cluster};

use crate::{
    handles::{Body, Unit, body},
    support::{bytes_of, game_of, settle, write},
};

thread_local! {
    static VISITS: Cell<usize> = const { Cell::new(0) };
}

#[derive(Serialize, Deserialize, Clone, Default, PartialEq)]
struct Counted(Option<Body>);

impl RewriteRefs for Counted {
    fn rewrite_refs(&mut self, refs: &mut RefRewriter) {
        VISITS.set(VISITS.get() + 1);
        self.0.rewrite_refs(refs);
    }
}

#[derive(Migratable, Default)]
struct Watcher(#[sync(owner)] Counted);

fn game() -> Game {
    Game::new("data", "1")
        .component::<Unit>()
        .component::<Watcher>()
}

fn watch(cx: &mut Context, number: u8) -> Ref<Watcher> {
    cx.spawn(Watcher(Counted(Some(body(cx, number)))))
}

#[test]
fn a_spawn_visits_no_other_objects_holders() {
    let mut cluster = Cluster::new(1, game);
    let [host, client] = cluster.start();
    let mut cx = cluster.cx(host);
    cx.spawn(Unit::numbered(1));
    for _ in 0..100 {
        watch(&mut cx, 200);
        let owned = watch(&mut cx, 1);
        cx.set_owner(owned, Some(client), Orphan::Despawn);
    }
    settle(&mut cluster);

    VISITS.set(0);
    cluster.cx(host).spawn(Unit::numbered(2));
    cluster.run_for(Duration::from_millis(300));
    assert_eq!(VISITS.get(), 0);
}

#[test]
fn holders_in_a_large_column_are_found_after_they_change() {
    let mut cluster = Cluster::new(1, game);
    let [host, client] = cluster.start();
    let watchers = [(); 100].map(|()| watch(&mut cluster.cx(host), 1));
    let units = [1, 2, 3].map(|number| {
        settle(&mut cluster);
        cluster.cx(host).spawn(Unit::numbered(number))
    });
    settle(&mut cluster);

    let mut cx = cluster.cx(host);
    cx.get_mut(watchers[7]).unwrap().0.0 = Some(body(&cx, 2));
    let newcomer = watch(&mut cx, 2);
    settle(&mut cluster);
    cluster.cx(host).despawn(units[1]);
    settle(&mut cluster);
    for player in [host, client] {
        let cx = cluster.cx(player);
        let targets = [watchers[7], newcomer, watchers[8]].map(|it| cx.get(it).unwrap().0.0);
        assert_eq!(targets, [None, None, Some(body(&cx, 1))]);
    }
}

#[test]
fn a_collection_of_recursive_values_and_of_our_own_ids_still_travels_by_entry() {
    #[derive(Serialize, Deserialize, Clone, Default, PartialEq)]
    struct Bag {
        inside: Vec<Bag>,
        ids: Option<(PlayerId, ObjectId, Ref<Unit>, AssetPath, TimerId, TimeUntil)>,
    }
    #[derive(Migratable, Default)]
    struct Store {
        #[sync]
        bags: SyncMap<u32, Bag>,
    }
    let mut cluster = Cluster::new(1, game_of::<Store>);
    let [host, client] = cluster.start();
    let mut add = |keys: std::ops::Range<u32>| {
        let bags = keys.map(|key| (key, Bag::default()));
        write(&mut cluster, host, |it: &mut Store| it.bags.extend(bags));
        settle(&mut cluster);
        bytes_of(&mut cluster, client, "bags")
    };
    let before = add(0..1000);
    assert!(add(1000..1001) - before < 500);
}
