use torchpass::{prelude::*, sim::Cluster};

use crate::{story::*, town::*};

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
        let j = cluster.join();
        cluster.settle();
        // Each time it plays on alone, and so needs a snapshot to come back.
        for _ in 0..2 {
            cluster.network().isolate(b);
            cluster.play_on(b);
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

fn painted_gate() -> Thing {
    Thing {
        paint: 7,
        ..Thing::worth(1)
    }
}

fn load_saved(cluster: &mut Cluster, host: PlayerId) -> PlayerId {
    let saved = cluster.session(host).capture().unwrap();
    let load = |config| Session::host_saved(game(), &saved, config);
    cluster.launch(Config::default(), load).unwrap()
}

#[test]
fn a_placed_components_spawn_hook_runs_once_on_the_levels_value() {
    let mut cluster = town();
    let [h, a] = cluster.start();
    let landmark = || Thing {
        is_landmark: true,
        ..painted_gate()
    };
    let gate = cluster.cx(h).place("gate", landmark()).unwrap();
    cluster.edit(h, gate, |gate| gate.health = 40);
    cluster.settle();
    let loader = load_saved(&mut cluster, h);

    for player in [a, loader] {
        cluster.cx(player).place("gate", landmark());
        cluster.run_for(millis(100));
    }

    let set_up = |gate: &Thing| {
        (
            gate.paint,
            gate.health,
            gate.spawn_hooks,
            gate.is_first_life,
        )
    };
    assert_eq!(
        [h, a, loader].map(|player| cluster.read(player, gate, set_up)),
        [(7, 40, 1, true), (7, 40, 1, false), (7, 40, 1, false)]
    );
    let counts = [h, a, loader].map(|player| cluster.read(player, TOWN, |town| town.landmarks));
    assert_eq!(counts, [1; 3]);
}

#[test]
fn what_the_host_did_to_a_placed_object_is_announced_once_the_level_has_it() {
    let mut cluster = town();
    let [h, a] = cluster.start();
    let gate = cluster.cx(h).place("gate", Tag).unwrap();
    let fire = cluster.cx(h).insert(gate, Thing::worth(1)).unwrap();
    let vase = cluster.cx(h).place("vase", Thing::worth(2)).unwrap();
    cluster.settle();
    cluster.cx(h).despawn(vase);
    cluster.settle();
    assert_eq!(cluster.read(a, fire, |fire| fire.spawn_hooks), 0);

    cluster.cx(a).place("gate", Tag);
    cluster.step();

    assert_eq!(cluster.read(a, fire, |fire| fire.spawn_hooks), 1);
    assert_eq!(cluster.read(a, TOWN, |town| town.despawned.len()), 0);
}

#[test]
fn a_component_taken_off_a_placed_object_stays_off_for_a_host_that_loads_the_level_later() {
    each_way(|going| {
        let mut cluster = town();
        let [h, _] = cluster.start();
        let mut cx = cluster.cx(h);
        cx.place("gate", painted_gate());
        let lock = cx.place("gate", Tag).unwrap();
        cx.remove(lock);

        let heir = cluster.migrate(going);
        let loader = load_saved(&mut cluster, heir);

        for host in [heir, loader] {
            let mut cx = cluster.cx(host);
            assert!(cx.place("gate", painted_gate()).is_some());
            assert_eq!(cx.place("gate", Tag), None);
        }
    });
}

#[test]
fn a_placed_object_that_a_rollback_brings_back_has_its_plain_fields() {
    let mut cluster = town();
    let [h, a, early, late] = cluster.start();
    let [gate, ..] = [h, a, early].map(|it| cluster.cx(it).place("gate", painted_gate()).unwrap());
    cluster.settle();
    cluster.network().cut_one_way(h, a);
    cluster.cx(h).despawn(gate);
    cluster.run_for(millis(300));
    assert!(!cluster.cx(early).exists(gate));
    assert_eq!(cluster.cx(late).place("gate", painted_gate()), None);

    cluster.crash(h);
    cluster.await_successor(h);

    let set_up = |gate: &Thing| (gate.paint, gate.spawn_hooks);
    assert_eq!(
        [early, late].map(|player| cluster.read(player, gate, set_up)),
        [(7, 2), (7, 1)]
    );
}

#[test]
fn a_host_that_despawns_a_stand_in_runs_its_hook() {
    let mut cluster = town();
    let h = cluster.host();
    let gate = cluster.cx(h).place("gate", painted_gate()).unwrap();
    let loader = load_saved(&mut cluster, h);

    cluster.cx(loader).despawn(gate);

    assert_eq!(
        cluster.read(loader, TOWN, |town| town.despawned.clone()),
        [1]
    );
}

#[test]
fn a_client_that_placed_a_component_first_loses_it_if_the_host_takes_it_off_at_once() {
    let mut cluster = town();
    let [h, a] = cluster.start();
    for player in [a, h] {
        cluster.cx(player).place("gate", Thing::default());
        cluster.cx(player).place("gate", Tag);
    }
    let lock = cluster.cx(h).placed::<Tag>("gate");

    cluster.cx(h).remove(lock);
    cluster.run_for(millis(300));

    assert!(cluster.cx(a).exists(lock) && cluster.cx(a).get(lock).is_none());
}
