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
fn a_value_that_replaces_itself_goes_before_its_replacement_comes() {
    let mut cluster = town();
    let h = cluster.host();
    let thing = cluster.cx(h).spawn(Thing::worth(1));
    cluster.cx(h).insert(thing, Tag);
    cluster.step();
    cluster.forget_the_past();

    cluster.cx(h).with(thing, |old, cx| {
        cx.remove(thing);
        cx.insert(thing, Thing::worth(3));
        old.value = 2;
    });
    cluster.step();

    assert!(matches!(
        cluster.events(h),
        [Event::Despawned { .. }, Event::Spawned { .. }, ..]
    ));
    assert_eq!(cluster.read(h, TOWN, |town| town.despawned.clone()), [2]);
    assert_eq!(cluster.values(h), [3]);
}
