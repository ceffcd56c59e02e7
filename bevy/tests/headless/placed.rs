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
