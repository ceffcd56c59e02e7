//! No ordinary operation on an entity changes its identity, or leaves machines apart in silence.

use bevy::ecs::entity_disabling::Disabled;

use crate::prelude::*;

fn id(party: &Party, player: PlayerId, entity: Entity) -> SyncId {
    *party[player].get(entity).unwrap()
}

#[test]
fn a_clone_is_a_new_object_even_of_a_placed_entity() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    let spawned = party[host]
        .spawn((Synced, unit(1), Transform::default()))
        .id();
    let placed = party[host].spawn((Placed::new("gate"), unit(2))).id();
    party.settle();
    party.hand_over(host, client);
    for entity in [spawned, placed] {
        let twin = party.twin(host, entity, client);
        party[client].entity_mut(twin).clone_and_spawn();
    }
    assert_eq!(warnings(|| party.settle()), [""; 0]);
    party.hand_over(client, host);
    party[host].entity_mut(placed).clone_and_spawn();
    party.settle();
    assert_eq!(
        [host, client].map(|it| party.healths(it)),
        [[1, 1, 2, 2, 2]; 2]
    );
}

#[test]
fn retain_and_clear_take_components_and_leave_the_entity_as_it_is_known() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    let top = party[host].spawn(Synced).id();
    let mut commands = party[host].commands();
    let mut entity = commands.spawn((Synced, unit(1), Transform::default(), ChildOf(top)));
    let entity = entity.set_owner(host, Orphan::Unowned).id();
    party.settle();
    let (twin, before) = (party.twin(host, entity, client), id(&party, host, entity));

    party[host].entity_mut(entity).retain::<(Unit, ChildOf)>();
    party.settle();
    assert_eq!(id(&party, host, entity), before);
    assert!(party[host].entity(entity).contains::<Mine>());
    let seen = party[client].entity(twin);
    assert_eq!(
        (
            seen.contains::<Unit>(),
            seen.contains::<ChildOf>(),
            seen.contains::<Transform>()
        ),
        (true, true, false)
    );

    party[host].entity_mut(entity).clear().insert(unit(2));
    party.settle();
    assert_eq!(party[client].get(twin), Some(&unit(2)));
    assert!(!party[client].entity(twin).contains::<ChildOf>());
}

#[test]
fn what_a_client_despawns_or_removes_comes_back_whole_with_one_warning() {
    let ways: [fn(EntityWorldMut); 4] = [
        |entity| entity.despawn(),
        |mut entity| _ = entity.remove::<Unit>(),
        |mut entity| _ = entity.remove::<Synced>(),
        |mut entity| _ = entity.retain::<Transform>(),
    ];
    for remove in ways {
        let mut party = Party::new(|_| ());
        let [host, client] = party.start();
        let at = Transform::from_xyz(1.0, 0.0, 0.0);
        let prey = party[host]
            .commands()
            .spawn((Synced, unit(1), at))
            .set_owner(client, Orphan::Hold)
            .id();
        let hunter = party[host]
            .spawn((
                Synced,
                Unit {
                    target: Some(prey),
                    ..unit(2)
                },
            ))
            .id();
        party.settle();

        let warned = warnings(|| {
            for _ in 0..2 {
                let twin = party.twin(host, prey, client);
                remove(party[client].entity_mut(twin));
                party.step();
            }
        });

        assert!(
            matches!(&warned[..], [it] if it.contains("is put back")),
            "{warned:?}"
        );
        let [prey, hunter] = [prey, hunter].map(|it| party.twin(host, it, client));
        let world = &party[client];
        assert_eq!(
            (world.get(prey), world.get(prey)),
            (Some(&unit(1)), Some(&at))
        );
        assert!(world.entity(prey).contains::<Mine>() && world.entity(prey).contains::<Synced>());
        assert_eq!(world.get::<Unit>(hunter).unwrap().target, Some(prey));
    }
}

#[test]
fn what_a_client_inserts_warns_once_and_goes_with_the_host() {
    let mut party = Party::new(|_| ());
    let [host, heir] = party.start();
    let entity = party[host].spawn(Synced).id();
    party.settle();
    let twin = party.twin(host, entity, heir);
    party[heir].entity_mut(twin).insert(unit(1));

    let warned = warnings(|| party.settle());
    assert!(
        matches!(&warned[..], [it] if it.contains("Unit` stays local")),
        "{warned:?}"
    );
    party.hand_over(host, heir);
    assert_eq!([host, heir].map(|it| party.count::<Unit>(it)), [0, 0]);
}

#[test]
fn a_disabled_entity_stays_so_under_the_next_host_and_still_syncs() {
    #[derive(Component, Migratable, Default)]
    struct Stowed;

    let mut party = Party::new(|app| {
        app.register_disabling_component::<Stowed>();
        app.sync_component::<Stowed>();
    });
    let [host, heir, other] = party.start();
    let entities = [
        party[host].spawn((Synced, unit(1), Disabled)).id(),
        party[host].spawn((Synced, unit(1), Stowed)).id(),
    ];
    party.settle();
    let twins = entities.map(|it| [party.twin(host, it, heir), party.twin(host, it, other)]);
    party.crash(host);
    for [on_heir, on_other] in twins {
        party[heir].get_mut::<Unit>(on_heir).unwrap().health = 2;
        party.settle();
        assert_eq!(party[other].get(on_other), Some(&unit(2)));
    }
    assert_eq!([heir, other].map(|it| party.count::<Unit>(it)), [0, 0]);

    party[heir].entity_mut(twins[0][0]).remove::<Disabled>();
    party.settle();
    assert_eq!(party.healths(other), [2]);
}

#[derive(Component, Migratable, Default)]
#[require(Team)]
struct Monster;

#[derive(Component, Migratable, Default)]
struct Team(#[sync] u8);

#[derive(Component, serde::Serialize, serde::Deserialize, Clone, PartialEq)]
struct Speed(u8);

fn monsters(app: &mut App) {
    fn look<C: Component>(
        add: On<Add, C>,
        all: Query<(&Monster, &Team, &Speed, &Unit)>,
        mut log: ResMut<Log>,
    ) {
        let seen = all.get(add.entity).ok();
        log.0.push(format!(
            "{:?}",
            seen.map(|(_, team, speed, unit)| (team.0, speed.0, unit.health))
        ));
    }
    app.sync_component::<Monster>()
        .sync_component::<Team>()
        .sync_serde::<Speed>();
    app.add_observer(look::<Monster>).add_observer(look::<Team>);
    app.add_observer(look::<Speed>).add_observer(look::<Unit>);
}

#[test]
fn components_that_were_inserted_together_arrive_together_with_the_hosts_values() {
    let mut party = Party::new(monsters);
    let [host, client] = party.start();
    let older = party[host].spawn(Synced).id();
    party.settle();

    party[host].spawn((Synced, Monster, Team(2), Speed(3), unit(4)));
    party[host]
        .entity_mut(older)
        .insert((Monster, Team(2), Speed(3), unit(4)));
    party.settle();

    assert_eq!(party.take_log(client), ["Some((2, 3, 4))"; 8]);
}

#[test]
fn a_required_component_that_the_host_took_off_is_absent_everywhere() {
    let mut party = Party::new(monsters);
    let host = party.host();
    party[host].spawn((Synced, Monster)).remove::<Team>();
    let mut joiner = host;
    assert_eq!(warnings(|| joiner = party.join(host)), [""; 0]);
    assert_eq!(
        (party.count::<Monster>(joiner), party.count::<Team>(joiner)),
        (1, 0)
    );
}

#[test]
fn more_sets_of_components_than_can_arrive_in_one_step_still_arrive() {
    #[derive(Component, Migratable, Default)]
    struct Bit<const N: usize>;

    macro_rules! each_bit {
        ($n:ident => $body:expr) => { each_bit!($n => $body; 0 1 2 3 4 5 6 7 8) };
        ($n:ident => $body:expr; $($each:literal)*) => { [$({ const $n: usize = $each; $body }),*] };
    }
    let mut party = Party::new(|app| _ = each_bit!(N => _ = app.sync_component::<Bit<N>>()));
    let [host, client] = party.start();
    for set in 0..512 {
        let mut entity = party[host].spawn(Synced);
        each_bit!(N => (set >> N & 1 == 1).then(|| _ = entity.insert(Bit::<N>)));
    }
    let warned = warnings(|| party.settle());
    assert_eq!(each_bit!(N => party.count::<Bit<N>>(client)), [256; 9]);
    assert!(
        matches!(&warned[..], [it] if it.contains("one by one")),
        "{warned:?}"
    );
}

#[test]
fn what_a_client_disables_stays_its_own_business_and_is_undone_when_it_hosts() {
    use bevy::ecs::entity_disabling::Disabled;

    let mut party = Party::new(|_| ());
    let [host, heir, other] = party.start();
    let entity = party[host].spawn((Synced, unit(1))).id();
    party.settle();
    let twin = party.twin(host, entity, heir);
    party[heir].entity_mut(twin).insert(Disabled);
    let warned = warnings(|| party.settle());
    assert!(
        matches!(&warned[..], [it] if it.contains("Disabled` stays local")),
        "{warned:?}"
    );

    party.hand_over(host, heir);
    assert_eq!([host, heir, other].map(|it| party.healths(it)), [[1]; 3]);
}

#[test]
fn a_deep_clone_keeps_a_linked_relationship_with_an_entity_outside_it() {
    #[derive(Component, Clone)]
    #[relationship(relationship_target = Bag)]
    struct InBag(Entity);

    #[derive(Component)]
    #[relationship_target(relationship = InBag, linked_spawn)]
    struct Bag(Vec<Entity>);

    let mut party = Party::new(|app| _ = app.sync_relationship::<InBag>());
    let [host, client] = party.start();
    let [parent, bag] = [1, 2].map(|health| party[host].spawn((Synced, unit(health))).id());
    party[host].spawn((Synced, ChildOf(parent), InBag(bag)));
    party.settle();
    party[host]
        .entity_mut(parent)
        .clone_and_spawn_with_opt_out(|builder| _ = builder.linked_cloning(true));
    party.settle();

    for player in [host, client] {
        let bag = party.twin(host, bag, player);
        assert_eq!(party[player].get::<Bag>(bag).unwrap().len(), 2);
    }
}
