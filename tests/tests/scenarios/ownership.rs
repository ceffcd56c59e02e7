use torchpass::{RequestError, prelude::*, sim::Conditions};

use crate::{story::*, town::*};

#[test]
fn each_orphan_policy_is_carried_out() {
    each_way(|going| {
        let mut cluster = town();
        cluster.set_config(|| Config::default().rejoin_window(secs(20)));
        let [h, a, b] = cluster.start();
        let policies = [
            Orphan::Despawn,
            Orphan::ToHost,
            Orphan::ToAnotherPlayer,
            Orphan::Unowned,
            Orphan::Hold,
        ];
        let things: Vec<_> = (0..)
            .zip(policies)
            .map(|(n, policy)| cluster.spawn_owned(n, h, policy))
            .collect();

        cluster.migrate(going);

        assert_eq!(cluster.values(b), [1, 2, 3, 4]);
        let owners: Vec<_> = things[1..]
            .iter()
            .map(|&thing| cluster.cx(b).owner(thing))
            .collect();
        assert_eq!(owners, [Some(a), Some(b), None, Some(h)]);
        cluster.run_for(secs(20));
        assert_eq!(cluster.values(b), [1, 2, 3]);
    });
}

#[test]
fn the_old_hosts_avatar_is_readable_in_the_hooks_and_goes_afterwards() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a] = cluster.start();
        cluster.spawn_owned(7, h, Orphan::Despawn);

        cluster.migrate(going);

        assert_eq!(cluster.glimpse(a, &Seen::BecameHost(h)).values, [7]);
        assert_eq!(
            cluster
                .glimpse(a, &Seen::Left(h, going.reason(), true))
                .values,
            [7]
        );
        assert!(cluster.values(a).is_empty());
    });
}

#[test]
fn calls_and_references_to_objects_that_went_with_their_host_come_to_nothing() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        let avatar = cluster.spawn_owned(1, h, Orphan::Despawn);
        cluster.edit(h, TOWN, |town| town.target = Some(avatar));
        cluster.settle();

        cluster.network().cut_one_way(b, h);
        cluster.cx(b).send(avatar, Thing::poke());
        cluster.go(h, going);
        cluster.await_successor(h);

        let target = cluster.read(b, TOWN, |town| town.target.unwrap());
        assert!(cluster.cx(b).get(target).is_none());
        assert_eq!(cluster.failures(b), [RequestError::NoTarget]);
        assert_eq!(cluster.players(), [a, b]);
    });
}

#[test]
fn a_vehicle_whose_driver_and_host_go_together_gets_a_living_owner() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b, c, d] = cluster.start();
        let vehicle = cluster.spawn_owned(1, b, Orphan::ToAnotherPlayer);
        cluster.settle();

        cluster.go(b, going);
        cluster.go(h, going);
        cluster.await_successor(h);
        cluster.run_until(|cluster| cluster.cx(d).player(b).is_none());
        cluster.settle();

        let driver = cluster.cx(d).owner(vehicle).unwrap();
        assert!([a, c].contains(&driver));
        cluster.edit(driver, vehicle, |vehicle| vehicle.position = 12);
        cluster.run_until(|cluster| cluster.read(d, vehicle, |vehicle| vehicle.position) == 12);
    });
}

#[test]
fn a_write_made_just_before_giving_an_object_away_goes_with_it() {
    let mut cluster = town();
    let [_, a, b] = cluster.start();
    let ball = cluster.spawn_owned(1, a, Orphan::Unowned);
    cluster.settle();
    cluster.take_events(b);

    cluster.edit(a, ball, |ball| ball.position = 33);
    cluster.cx(a).send(ball, Thing::give(b));
    cluster.run_until(|cluster| {
        cluster
            .events(b)
            .iter()
            .any(|event| matches!(event, Event::OwnerChanged { .. }))
    });

    assert!(!cluster.cx(b).is_proxy(ball));
    assert_eq!(cluster.read(b, ball, |ball| ball.position), 33);
}

#[test]
fn a_moving_pawn_is_never_pulled_back_on_its_owner() {
    each_way(|going| {
        let mut cluster = town();
        cluster
            .network()
            .set_conditions(Conditions::default().latency(millis(40)).loss(0.1));
        let [h, a, b, c] = cluster.start();
        let pawns = [a, b].map(|owner| (owner, cluster.spawn_owned(1, owner, Orphan::Despawn)));
        cluster.settle();

        for position in 0..300 {
            if position == 30 {
                cluster.go(h, going);
            }
            for (owner, pawn) in pawns {
                let before = cluster.edit(owner, pawn, |pawn| {
                    std::mem::replace(&mut pawn.position, position + 1)
                });
                assert_eq!(before, position);
            }
            cluster.step();
        }
        cluster.settle();

        assert_eq!(
            pawns.map(|(_, pawn)| cluster.read(c, pawn, |pawn| pawn.position)),
            [300, 300]
        );
    });
}

#[test]
fn a_host_write_wins_over_owner_writes_made_before_the_owner_saw_it() {
    let mut cluster = town();
    cluster
        .network()
        .set_conditions(Conditions::default().latency(millis(100)));
    let [h, a] = cluster.start();
    let pawn = cluster.spawn_owned(1, a, Orphan::Despawn);
    cluster.settle();

    let mut on_host = Vec::new();
    for step in 0..60 {
        cluster.edit(a, pawn, |pawn| pawn.position += 1);
        if step == 20 {
            cluster.edit(h, pawn, |pawn| pawn.position = 1000);
        }
        cluster.step();
        on_host.push(cluster.read(h, pawn, |pawn| pawn.position));
    }

    assert!(on_host.is_sorted(), "{on_host:?}");
    assert!(on_host[19] > 0 && on_host[59] > 1000, "{on_host:?}");
}

#[test]
fn a_scribble_lasts_until_the_host_changes_that_field_or_the_host_changes() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        let thing = cluster.spawn_owned(1, h, Orphan::Unowned);
        cluster.settle();
        for client in [a, b] {
            cluster.edit(client, thing, |thing| {
                (thing.value, thing.health, thing.position) = (8, 8, 8)
            });
        }

        cluster.edit(h, thing, |thing| thing.value = 2);
        cluster.run_for(secs(1));
        let read = |thing: &Thing| (thing.value, thing.health, thing.position);
        assert_eq!(cluster.read(a, thing, read), (2, 8, 8));
        assert_eq!(cluster.read(h, thing, read), (2, 100, 0));
        cluster.go(h, going);
        cluster.await_successor(h);

        assert_eq!(
            [a, b].map(|player| cluster.read(player, thing, read)),
            [(2, 100, 0); 2]
        );
    });
}
