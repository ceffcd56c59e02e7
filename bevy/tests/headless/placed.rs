//! Entities that every machine spawns with the level.

use crate::prelude::*;

fn load_level(event: On<SessionEvent>, mut commands: Commands) {
    if let SessionEvent::LevelChanged { .. } = *event {
        let gate = commands
            .spawn((
                Placed::new("gate"),
                Unit {
                    frame: 3,
                    ..unit(10)
                },
                Glow(1),
            ))
            .id();
        commands.spawn((
            Placed::new("crate"),
            Unit {
                target: Some(gate),
                ..unit(20)
            },
        ));
        commands.spawn(Placed::new("flag"));
    }
}

fn setup(app: &mut App) {
    let count = |units: Query<&Unit>| assert!(units.count() <= 3, "a system saw a stand-in");
    app.add_observer(load_level).add_systems(Update, count);
}

fn set_level(party: &mut Party, host: PlayerId) {
    party[host]
        .commands()
        .with_context(|cx| cx.set_level("keep".into()));
    party.settle();
}

fn find(party: &mut Party, player: PlayerId, name: &str) -> Option<Entity> {
    let world = &mut party[player];
    let mut placed = world.query::<(Entity, &Placed)>();
    placed
        .iter(world)
        .find(|(_, it)| it.name() == name)
        .map(|(entity, _)| entity)
}

#[test]
fn a_joiners_level_takes_the_hosts_state() {
    let mut party = Party::new(setup);
    let host = party.host();
    set_level(&mut party, host);
    let [gate, flag, chest] =
        ["gate", "flag", "crate"].map(|name| find(&mut party, host, name).unwrap());
    party[host]
        .entity_mut(gate)
        .insert(Transform::from_xyz(1.0, 0.0, 0.0));
    party[host].get_mut::<Unit>(gate).unwrap().health = 4;
    party[host].entity_mut(chest).remove::<Unit>();
    let guard = party[host]
        .spawn((
            Synced,
            Unit {
                target: Some(flag),
                ..unit(1)
            },
            ChildOf(gate),
        ))
        .id();

    let joiner = party.join(host);
    let [gate, flag] = ["gate", "flag"].map(|name| find(&mut party, joiner, name).unwrap());
    let guard = party.twin(host, guard, joiner);
    let world = &party[joiner];
    assert_eq!(
        world.get(gate),
        Some(&Unit {
            frame: 3,
            ..unit(4)
        })
    );
    assert_eq!(world.get(gate), Some(&Transform::from_xyz(1.0, 0.0, 0.0)));
    assert_eq!(world.get(gate), Some(&Glow(1)));
    assert_eq!(world.get::<Unit>(guard).unwrap().target, Some(flag));
    assert_eq!(world.get(guard), Some(&ChildOf(gate)));
    assert_eq!(party.healths(joiner), [1, 4]);
    assert_eq!(party.count::<Synced>(joiner), 4);
}

#[test]
fn what_was_destroyed_stays_destroyed_until_the_next_visit() {
    let mut party = Party::new(setup);
    let [host, heir] = party.start();
    set_level(&mut party, host);
    let gate = find(&mut party, host, "gate").unwrap();
    party[host].despawn(gate);
    party.settle();
    party.crash(host);
    let joiner = party.join(heir);
    assert_eq!(
        [heir, joiner].map(|player| party.healths(player)),
        [[20], [20]]
    );

    set_level(&mut party, heir);
    for player in [heir, joiner] {
        assert_eq!(party.healths(player), [10, 20]);
        let [gate, chest] = ["gate", "crate"].map(|name| find(&mut party, player, name));
        assert_eq!(
            party[player].get::<Unit>(chest.unwrap()).unwrap().target,
            gate
        );
    }
}

#[test]
fn a_level_may_be_spawned_before_the_game_starts() {
    let mut party = Party::new(|app| _ = app.world_mut().spawn((Placed::new("gate"), unit(10))));
    let host = party.host();
    let gate = find(&mut party, host, "gate").unwrap();
    party[host].get_mut::<Unit>(gate).unwrap().health = 4;
    let joiner = party.join(host);
    assert_eq!(party.healths(joiner), [4]);
    assert_eq!(
        find(&mut party, joiner, "gate"),
        Some(party.twin(host, gate, joiner))
    );
}

#[test]
fn a_saved_level_keeps_its_references_and_what_was_taken_off() {
    let mut party = Party::new(|app| {
        let check = |units: Query<&Unit>, entities: Query<Entity>| {
            let mut targets = units.iter().filter_map(|unit| unit.target);
            assert!(targets.all(|it| entities.contains(it)), "a target is dead");
        };
        app.add_observer(load_level).add_systems(Update, check);
    });
    let host = party.host();
    set_level(&mut party, host);
    let [flag, chest] = ["flag", "crate"].map(|name| find(&mut party, host, name).unwrap());
    party[host].entity_mut(chest).remove::<Unit>();
    let target = Some(flag);
    party[host].spawn((Synced, Unit { target, ..unit(1) }));
    let saved = party[host].capture_game().unwrap();

    let (loader, config) = party.add();
    party[loader].commands().host_saved_game(saved, config);
    party.await_join(loader);

    assert_eq!(party.healths(loader), [1, 10]);
    let flag = find(&mut party, loader, "flag");
    let world = &mut party[loader];
    assert!(
        world
            .query::<&Unit>()
            .iter(world)
            .any(|it| it.target == flag)
    );
}

#[test]
fn a_spawn_hook_sets_up_the_levels_entity_and_not_its_stand_in() {
    #[derive(Component, Migratable, Default)]
    #[migratable(hooks)]
    struct Lamp;

    #[torchpass::check]
    impl MigratableHooks for Lamp {
        fn on_spawn(&mut self, cx: &mut Context) {
            let entity = cx.entity(cx.this::<Self>()).unwrap();
            cx.queue(move |world: &mut World| _ = world.entity_mut(entity).insert(Glow(5)));
        }
    }

    let mut party = Party::new(|app| _ = app.sync_component::<Lamp>());
    let [host, client] = party.start();
    for player in [host, client] {
        let lamp = party[player].spawn((Placed::new("lamp"), Lamp)).id();
        party.settle();
        assert_eq!(party[player].get(lamp), Some(&Glow(5)));
    }
}

#[test]
fn a_second_entity_of_the_same_name_stays_local() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    let twins = [1, 2].map(|health| party[host].spawn((Placed::new("torch"), unit(health))).id());
    party.settle();

    assert_eq!(party.healths(host), [1, 2]);
    assert_eq!(party.healths(client).len(), 1);
    let synced = twins.map(|it| party[host].get::<Synced>(it).is_some());
    assert_ne!(synced[0], synced[1]);
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Sprite(u8);

fn with_a_gate(app: &mut App) {
    let gate = (
        Placed::new("gate"),
        unit(10),
        Sprite(1),
        Glow(2),
        children![Sprite(3)],
    );
    app.world_mut().spawn(gate);
}

#[test]
fn a_placed_entity_that_a_rollback_brings_back_has_its_local_components() {
    let mut party = Party::new(with_a_gate);
    let [host, ally, a, b, c] = party.start();
    party.network().split(&[host, ally], &[a, b, c]);
    party.run_until(|party| [a, b, c].iter().any(|&it| party.session(it).is_host()));
    let gate = find(&mut party, host, "gate").unwrap();
    party[host].despawn(gate);
    party.settle();
    assert_eq!([host, ally].map(|it| party.count::<Sprite>(it)), [0, 0]);

    party.network().heal();
    let warned = warnings(|| assert_ne!(party.await_host(), host));

    for player in [host, ally] {
        let gate = find(&mut party, player, "gate").unwrap();
        let world = &party[player];
        assert_eq!(
            (world.get(gate), world.get(gate)),
            (Some(&unit(10)), Some(&Sprite(1)))
        );
        assert_eq!(
            world.get(world.get::<Children>(gate).unwrap()[0]),
            Some(&Sprite(3))
        );
        assert_eq!(party.count::<Sprite>(player), 2);
    }
    // What cannot be cloned is kept only where the plugin did the despawning.
    assert_eq!([host, ally].map(|it| party.count::<Glow>(it)), [0, 1]);
    assert!(
        matches!(&warned[..], [it] if it.contains("derive `Clone`")),
        "{warned:?}"
    );
}

#[test]
fn the_copy_that_is_kept_for_that_sets_off_no_observer_and_goes_with_the_level() {
    let mut party = Party::new(|app| {
        app.add_observer(|add: On<Add, Sprite>, sprites: Query<&Sprite>| {
            _ = sprites.get(add.entity).unwrap()
        });
        with_a_gate(app);
    });
    let host = party.host();
    let count_disabled =
        |party: &mut Party| party.count::<bevy::ecs::entity_disabling::Disabled>(host);
    assert_eq!(count_disabled(&mut party), 2);
    set_level(&mut party, host);
    assert_eq!(count_disabled(&mut party), 0);
}

#[test]
fn placing_a_destroyed_name_again_warns_once() {
    let mut party = Party::new(with_a_gate);
    let host = party.host();
    let gate = find(&mut party, host, "gate").unwrap();
    party[host].despawn(gate);
    party.settle();
    let warned = warnings(|| {
        for _ in 0..2 {
            party[host].spawn((Placed::new("gate"), unit(1)));
            party.settle();
        }
    });
    assert!(
        matches!(&warned[..], [it] if it.contains("`set_level`")),
        "{warned:?}"
    );
}
