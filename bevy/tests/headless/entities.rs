//! Spawning, changing and despawning from ordinary systems.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::prelude::*;

#[test]
fn only_marked_entities_and_registered_components_arrive() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    let at = Transform::from_xyz(1.0, 2.0, 3.0);
    let entity = party[host]
        .spawn((
            Synced,
            Unit {
                loot: 9,
                frame: 4,
                ..unit(5)
            },
            at,
            Glow(1),
        ))
        .id();
    party[host].spawn(unit(6));
    party.settle();

    let twin = party.twin(host, entity, client);
    assert_eq!(party.healths(client), [5]);
    assert_eq!(party[client].get(twin), Some(&unit(5)));
    assert_eq!(party[client].get(twin), Some(&at));
    assert_eq!(party[client].get::<Glow>(twin), None);
}

#[test]
fn components_come_and_go_and_the_entity_lasts_until_it_is_despawned() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    let entity = party[host].spawn(Synced).id();
    party.settle();
    let twin = party.twin(host, entity, client);

    party[host].entity_mut(entity).insert(unit(1));
    party.settle();
    assert_eq!(party[client].get(twin), Some(&unit(1)));

    party[host]
        .entity_mut(entity)
        .remove::<Unit>()
        .insert(unit(2));
    party.settle();
    assert_eq!(party[client].get(twin), Some(&unit(2)));

    assert_eq!(party[host].entity_mut(entity).take(), Some(unit(2)));
    party.settle();
    assert!(!party[client].entity(twin).contains::<Unit>());

    party[host].despawn(entity);
    party.settle();
    assert!(party[client].get_entity(twin).is_err());
}

#[test]
fn change_detection_fires_on_a_client_only_for_real_changes() {
    let mut party = Party::new(|app| {
        let touch_all = |mut units: Query<&mut Unit>, mut round: ResMut<Round>| {
            units.iter_mut().for_each(|mut unit| unit.frame += 1);
            round.set_changed();
        };
        let report =
            |units: Query<&Unit, Changed<Unit>>, round: Res<Round>, mut log: ResMut<Log>| {
                log.0
                    .extend(units.iter().map(|unit| format!("unit {}", unit.health)));
                log.0.extend(
                    round
                        .is_changed()
                        .then(|| format!("round {}", round.number)),
                );
            };
        app.add_systems(
            Update,
            (touch_all.run_if(is_host), report.run_if(is_client)),
        );
    });
    let [host, heir, client] = party.start();
    let entity = party[host].spawn((Synced, unit(1))).id();
    party[host].spawn((Synced, unit(50)));
    party.settle();
    party.take_log(client);

    party[host].get_mut::<Unit>(entity).unwrap().health = 2;
    party[host].resource_mut::<Round>().number = 3;
    party.settle();
    assert_eq!(party.take_log(client), ["unit 2", "round 3"]);

    assert_eq!(party.crash(host), heir);
    assert_eq!(
        party.take_log(client),
        [""; 0],
        "a migration changes nothing"
    );
}

#[test]
fn observers_on_a_client_see_the_hosts_values_and_the_session() {
    let mut party = Party::new(|app| {
        app.add_observer(
            |add: On<Add, Unit>,
             units: Query<(&Unit, &Transform)>,
             session: Res<Session>,
             mut log: ResMut<Log>| {
                let (unit, at) = units.get(add.entity).unwrap();
                log.0.push(format!(
                    "add {} at {}, {}",
                    unit.health,
                    at.translation.x,
                    session.is_host()
                ));
            },
        );
        app.add_observer(
            |remove: On<Remove, Unit>, units: Query<&Unit>, mut log: ResMut<Log>| {
                log.0.push(format!(
                    "remove {}",
                    units.get(remove.entity).unwrap().health
                ));
            },
        );
    });
    let [host, client] = party.start();
    let entity = party[host]
        .spawn((Synced, unit(7), Transform::from_xyz(3.0, 0.0, 0.0)))
        .id();
    party.settle();
    party[host].despawn(entity);
    party.settle();
    assert_eq!(party.take_log(client), ["add 7 at 3, false", "remove 7"]);
}

#[test]
fn an_observer_that_despawns_every_arrival_harms_no_other() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    let despawn =
        |add: On<Add, Transform>, mut commands: Commands| commands.entity(add.entity).despawn();
    let observer = party[client].add_observer(despawn).id();
    let entity = party[host]
        .spawn((Synced, unit(1), Transform::default()))
        .id();
    party[host].spawn((Synced, unit(2)));
    party.settle();
    party[host].get_mut::<Unit>(entity).unwrap().health = 3;
    party.settle();
    assert_eq!(party.healths(client), [2]);

    party[client].despawn(observer);
    party.step();
    assert_eq!(party.healths(client), [2, 3]);
}

#[derive(RewriteRefs, Serialize, Deserialize, Clone, Debug, PartialEq)]
enum Order {
    Guard { wards: Vec<Entity> },
    Escort(Entity, Vec3),
}

#[derive(Component, Migratable, Default, Debug, PartialEq)]
struct Squad {
    #[sync]
    orders: Vec<Order>,
    #[sync]
    threats: BTreeMap<Entity, u8>,
}

fn squad(a: Entity, b: Entity) -> Squad {
    let orders = vec![
        Order::Guard { wards: vec![b, a] },
        Order::Escort(b, Vec3::X),
    ];
    Squad {
        orders,
        threats: [(a, 1), (b, 2)].into(),
    }
}

#[test]
fn entities_are_rewritten_at_any_depth() {
    let mut party = Party::new(|app| _ = app.sync_component::<Squad>());
    let [host, client] = party.start();
    let [a, b] = [1, 2].map(|health| party[host].spawn((Synced, unit(health))).id());
    party[host].entity_mut(a).insert(squad(a, b));
    party.settle();
    let [a, b] = [a, b].map(|entity| party.twin(host, entity, client));
    assert_eq!(party[client].get(a), Some(&squad(a, b)));

    party.crash(host);
    let joiner = party.join(client);
    let [a, b] = [a, b].map(|entity| party.twin(client, entity, joiner));
    assert_eq!(party[joiner].get(a), Some(&squad(a, b)));
}

#[test]
fn a_reference_resolves_while_its_target_is_synced() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    let prey = party[host].spawn_empty().id();
    let hunter = party[host]
        .spawn((
            Synced,
            Unit {
                target: Some(prey),
                ..unit(1)
            },
        ))
        .id();
    party.settle();
    let twin = party.twin(host, hunter, client);
    let target = |party: &Party| party[client].get::<Unit>(twin).unwrap().target;
    assert_eq!(target(&party), None);

    party[host].entity_mut(prey).insert(Synced);
    party.settle();
    assert_eq!(target(&party), Some(party.twin(host, prey, client)));

    party[host].despawn(prey);
    party.settle();
    assert_eq!(target(&party), None);
}

#[test]
fn an_unmarked_entity_stays_on_the_host_alone() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    let entity = party[host].spawn((Synced, unit(1))).id();
    party.settle();
    party[host].entity_mut(entity).remove::<Synced>();
    party.settle();
    assert_eq!(party[host].get(entity), Some(&unit(1)));
    assert_eq!(party.count::<SyncId>(host), 0);
    assert_eq!(party.count::<Unit>(client), 0);
}

#[test]
fn what_a_client_marks_stays_local_even_once_it_hosts() {
    let mut party = Party::new(|_| ());
    let [host, heir, other] = party.start();
    party[heir].spawn((Synced, unit(1)));
    party.settle();
    party.hand_over(host, heir);
    assert_eq!(party.healths(heir), [1]);
    assert_eq!(party.count::<Unit>(other), 0);
}

#[test]
fn a_reference_that_is_moved_on_as_its_target_goes_keeps_its_new_target() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    let [old, new] = [1, 2].map(|health| party[host].spawn((Synced, unit(health))).id());
    let hunter = party[host]
        .spawn((
            Synced,
            Unit {
                target: Some(old),
                ..unit(3)
            },
        ))
        .id();
    party.settle();

    party[host].despawn(old);
    party[host].get_mut::<Unit>(hunter).unwrap().target = Some(new);
    party.settle();

    let [hunter, new] = [hunter, new].map(|it| party.twin(host, it, client));
    assert_eq!(party[client].get::<Unit>(hunter).unwrap().target, Some(new));
}
