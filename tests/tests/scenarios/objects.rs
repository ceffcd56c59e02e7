use torchpass::prelude::*;

use crate::{story::*, town::*};

#[test]
fn no_id_is_reused_after_a_rollback_and_a_dead_reference_stays_dead() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    let five = cluster.cx(h).spawn(Thing::worth(5));
    cluster.edit(h, TOWN, |town| town.target = Some(five));
    cluster.settle();
    cluster.cx(h).despawn(five);
    cluster.settle();
    cluster.network().cut_one_way(h, a);
    let six = cluster.cx(h).spawn(Thing::worth(6));
    cluster.run_until(|cluster| cluster.cx(b).exists(six));

    cluster.crash(h);
    cluster.await_successor(h);
    let later: Vec<_> = (10..20)
        .map(|value| cluster.cx(a).spawn(Thing::worth(value)))
        .collect();
    cluster.settle();

    assert!(!later.contains(&five) && !later.contains(&six));
    assert_eq!(cluster.read(b, TOWN, |town| town.target), Some(five));
    assert_eq!(cluster.values(b), Vec::from_iter(10..20));
    assert_eq!(cluster.read(b, TOWN, |town| town.despawned.clone()), [5, 6]);
}

fn load_level(cx: &mut Context) -> usize {
    let place = |n: &u32| {
        cx.place(
            &format!("door {n}"),
            Thing {
                paint: 7,
                ..Thing::worth(*n)
            },
        )
        .is_some()
    };
    (0..10).filter(place).count()
}

#[test]
fn placed_and_spawned_objects_are_neither_doubled_nor_reloaded() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        cluster.cx(h).set_level("keep".into());
        load_level(&mut cluster.cx(h));
        cluster.settle();
        for player in [a, b] {
            assert!(
                cluster
                    .events(player)
                    .iter()
                    .any(|event| matches!(event, Event::LevelChanged { .. }))
            );
            load_level(&mut cluster.cx(player));
        }
        let mut cx = cluster.cx(h);
        cx.despawn(cx.placed::<Thing>("door 3"));
        for value in 10..15 {
            cx.spawn(Thing::worth(value));
        }
        cluster.settle();
        cluster.cx(b).each(|thing: &mut Thing, _| thing.paint = 9);

        cluster.migrate(going);
        // Each time it is cut off it hosts alone, and so needs a snapshot to come back.
        let j = cluster.join();
        for _ in 0..2 {
            cluster.network().isolate(b);
            cluster.run_until(|cluster| cluster.session(b).is_host());
            cluster.network().heal();
            cluster.settle();
        }

        assert_eq!(load_level(&mut cluster.cx(j)), 9);
        for (player, paints) in [(a, [0, 7]), (b, [9, 9]), (j, [0, 7])] {
            let cx = cluster.cx(player);
            assert_eq!(cx.iter::<Thing>().count(), 14);
            for (thing, value) in cx.iter::<Thing>() {
                assert_eq!(value.paint, paints[usize::from(thing.id().is_placed())]);
            }
        }
        let spawns = |event: &&Event| matches!(event, Event::Spawned { component, .. } if &**component == "Thing");
        assert_eq!(cluster.events(b).iter().filter(spawns).count(), 15);
    });
}

#[test]
fn an_object_placed_before_the_host_places_it_takes_the_hosts_values() {
    let mut cluster = town();
    let [h, a] = cluster.start();
    cluster.cx(h).set_level("keep".into());
    cluster.settle();

    let early = cluster
        .cx(a)
        .place(
            "gate",
            Thing {
                paint: 1,
                ..Thing::worth(1)
            },
        )
        .unwrap();
    let doomed = cluster.cx(a).place("vase", Thing::worth(2)).unwrap();
    let mut cx = cluster.cx(h);
    assert_eq!(cx.place("gate", Thing::worth(50)), Some(early));
    cx.place("vase", Thing::worth(2));
    cx.despawn(doomed);
    cluster.settle();

    assert_eq!(
        cluster.read(a, early, |gate| (gate.value, gate.paint, gate.spawn_hooks)),
        (50, 1, 1)
    );
    assert!(!cluster.cx(a).exists(doomed));
}

#[test]
fn a_new_host_adopts_what_it_placed_and_the_old_host_never_did() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        cluster.cx(h).set_level("keep".into());
        cluster.settle();
        load_level(&mut cluster.cx(a));

        cluster.go(h, going);
        cluster.await_successor(h);

        assert_eq!(cluster.values(b), Vec::from_iter(0..10));
    });
}

#[test]
fn each_visit_to_a_level_starts_afresh_and_keeps_spawned_objects() {
    let mut cluster = town();
    let [h, a] = cluster.start();
    let mut cx = cluster.cx(h);
    cx.set_level("keep".into());
    load_level(&mut cx);
    cx.spawn(Thing::worth(99));
    let broken = cx.placed::<Thing>("door 0");
    cx.despawn(broken);
    cluster.settle();

    cluster.cx(h).set_level("keep".into());
    cluster.settle();
    assert_eq!(cluster.values(a), [99]);

    assert_eq!(load_level(&mut cluster.cx(h)), 10);
    assert_ne!(cluster.cx(a).placed::<Thing>("door 0"), broken);
}

#[test]
fn a_placed_object_that_syncs_nothing_is_a_valid_target() {
    each_way(|going| {
        let mut cluster = town();
        let [h, _, b] = cluster.start();
        let statue = cluster.cx(h).place("statue", Tag).unwrap();
        cluster.edit(h, TOWN, |town| town.target = Some(statue.sibling()));

        cluster.migrate(going);

        let target = cluster.read(b, TOWN, |town| town.target.unwrap().sibling::<Tag>());
        assert_eq!(cluster.cx(b).place("statue", Tag), Some(target));
    });
}

#[test]
fn the_hosts_values_win_over_a_spawn_hooks() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, _] = cluster.start();
        let thing = cluster.cx(h).spawn(Thing::default());
        cluster.edit(h, thing, |thing| thing.health -= 60);

        cluster.migrate(going);
        let j = cluster.join();

        for player in [a, j] {
            assert_eq!(
                cluster.read(player, thing, |thing| (thing.health, thing.spawn_hooks)),
                (40, 1)
            );
        }
    });
}

#[test]
fn components_come_and_go_on_objects_players_and_systems() {
    each_way(|going| {
        let mut cluster = town();
        let [h, _, b] = cluster.start();
        let thing = cluster.cx(h).spawn(Thing::worth(1));
        let holders = [thing.id(), b.into(), ObjectId::SYSTEM];
        let tags = holders.map(|holder| cluster.cx(h).insert(holder, Tag).unwrap());

        let next = cluster.migrate(going);
        assert!(tags.iter().all(|&tag| cluster.cx(b).get(tag).is_some()));
        assert!(tags.iter().all(|&tag| cluster.cx(next).remove(tag)));
        cluster.settle();

        assert_eq!(cluster.cx(b).iter::<Tag>().count(), 0);
        assert!(holders.iter().all(|&holder| cluster.cx(b).exists(holder)));
        cluster.cx(next).remove(thing);
        assert_eq!(cluster.cx(next).insert(thing, Tag), None);
    });
}

#[test]
fn local_objects_stay_put_and_references_to_them_arrive_as_null() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        let hosts = cluster.cx(h).spawn_local(Thing::worth(1));
        cluster.edit(h, TOWN, |town| town.target = Some(hosts));
        cluster.cx(a).spawn_local(Thing::worth(2));
        cluster.cx(b).spawn_local(Thing::worth(3));

        cluster.migrate(going);

        assert_eq!((cluster.values(a), cluster.values(b)), (vec![2], vec![3]));
        assert!(cluster.read(b, TOWN, |town| town.target.unwrap().is_null()));
    });
}

#[test]
fn a_host_only_call_on_a_client_changes_nothing_and_is_reported() {
    let mut cluster = town();
    let [h, a] = cluster.start();
    let thing = cluster.cx(h).spawn(Thing::worth(1));
    cluster.settle();

    let mut cx = cluster.cx(a);
    assert!(cx.spawn(Thing::worth(2)).is_null());
    assert!(!cx.despawn(thing));
    cx.set_owner(thing, Some(a), Orphan::Hold);
    cx.kick(h, "mutiny");
    cluster.settle();

    let ignored = cluster.events(a).iter().filter_map(|event| match event {
        Event::CallIgnored { call, .. } => Some(*call),
        _ => None,
    });
    assert_eq!(
        ignored.collect::<Vec<_>>(),
        ["spawn", "despawn", "set_owner", "kick"]
    );
    assert_eq!(
        (cluster.values(a), cluster.cx(a).owner(thing)),
        (vec![1], None)
    );
}

#[test]
fn a_value_can_despawn_itself_and_its_hook_sees_it_as_it_ended() {
    let mut cluster = town();
    let [h, a] = cluster.start();
    let thing = cluster.cx(h).spawn(Thing::worth(1));
    cluster.settle();

    cluster.cx(a).send(thing, Thing::smash());
    cluster.settle();

    assert!(cluster.values(a).is_empty());
    assert_eq!(cluster.read(h, TOWN, |town| town.despawned.clone()), [1001]);
}

#[test]
fn iteration_skips_the_value_that_is_lent() {
    let mut cluster = town();
    let h = cluster.host();
    let mut cx = cluster.cx(h);
    let first = cx.spawn(Thing::worth(1));
    cx.spawn(Thing::worth(2));

    let others = cx.with(first, |_, cx| {
        cx.iter::<Thing>().map(|(_, thing)| thing.value).collect()
    });

    assert_eq!(others, Some(vec![2]));
}

#[test]
#[should_panic(expected = "town::Town` is lent out")]
fn asking_for_the_value_that_is_lent_panics_with_its_name() {
    let mut cluster = town();
    let h = cluster.host();
    cluster.cx(h).with(TOWN, |_, cx| cx.get(TOWN).is_some());
}

#[test]
fn a_level_that_is_over_before_the_game_hears_of_it_is_not_reported() {
    let mut cluster = town();
    let h = cluster.host();

    cluster.cx(h).set_level("menu".into());
    cluster.cx(h).set_level("keep".into());
    cluster.step();

    let levels = cluster.events(h).iter().filter_map(|event| match event {
        Event::LevelChanged { level, .. } => Some(level.as_str()),
        _ => None,
    });
    assert_eq!(levels.collect::<Vec<_>>(), ["keep"]);
}
