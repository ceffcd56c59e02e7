//! Host-only systems go on from where the last host's stopped.

use crate::prelude::*;

#[derive(Component, Migratable, Default)]
struct Monster {
    #[sync]
    weapons: u32,
}

#[derive(Component, Migratable, Default)]
struct Armed;

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Rules;

fn breed(mut round: ResMut<Round>, mut commands: Commands) {
    if (1..60).contains(&round.number) {
        round.number += 1;
        commands.spawn((Synced, Monster::default(), unit(0)));
    }
}

fn arm(new: Query<(Entity, &mut Monster), Added<Monster>>, mut commands: Commands) {
    for (entity, mut monster) in new {
        monster.weapons += 1;
        commands.entity(entity).insert(Armed);
    }
}

fn cheer(armed: Query<&mut Unit, Added<Armed>>) {
    armed.into_iter().for_each(|mut unit| unit.health += 1);
}

/// Every machine does this, and must not have it repeated or skipped.
fn dress(new: Query<(Entity, Option<&Glow>), Added<Monster>>, mut commands: Commands) {
    for (entity, glow) in new {
        commands
            .entity(entity)
            .insert(Glow(glow.map_or(1, |it| it.0 + 1)));
    }
}

fn monsters(app: &mut App) -> &mut App {
    app.sync_component::<Monster>()
        .sync_component::<Armed>()
        .add_systems(Update, dress)
}

#[track_caller]
fn assert_each_once(party: &mut Party, player: PlayerId) {
    let world = &mut party[player];
    let mut monsters = world.query::<(&Monster, &Unit, &Glow)>();
    let counts = monsters
        .iter(world)
        .map(|(monster, unit, glow)| [monster.weapons, unit.health, glow.0]);
    assert_eq!(Vec::from_iter(counts), [[1; 3]; 59]);
}

fn breed_through_a_change_of_host(setup: fn(&mut App)) {
    every_way(setup, |party, [host, heir, other], how| {
        party[host].resource_mut::<Round>().number = 1;
        party.steps(20);
        party.replace(host, how);
        party.run_for(Duration::from_secs(2));
        assert_each_once(party, heir);
        assert_each_once(party, other);
    });
}

#[test]
fn added_matches_each_monster_once_when_its_system_runs_after_the_spawn() {
    breed_through_a_change_of_host(|app| {
        monsters(app).add_systems(Update, (breed, arm, cheer).chain().run_if(is_host));
    });
}

#[test]
fn and_when_it_runs_before_and_so_a_frame_later() {
    breed_through_a_change_of_host(|app| {
        monsters(app).add_systems(
            Update,
            (cheer, arm, breed).chain().distributive_run_if(is_host),
        );
    });
}

#[test]
fn and_when_one_has_seen_what_the_next_has_not() {
    breed_through_a_change_of_host(|app| {
        monsters(app)
            .configure_sets(Update, Rules.run_if(in_state(InGame).and_then(is_host)))
            .add_systems(Update, (cheer, breed, arm).chain().in_set(Rules));
    });
}

#[test]
fn and_when_they_are_in_different_schedules() {
    breed_through_a_change_of_host(|app| {
        monsters(app)
            .add_plugins(bevy::time::TimePlugin)
            .add_systems(
                PreUpdate,
                cheer.after(SessionSystems::Receive).run_if(is_host),
            )
            .add_systems(FixedUpdate, arm.run_if(is_host))
            .add_systems(Update, breed.run_if(is_host));
    });
}

#[test]
fn an_observer_that_asks_whether_it_hosts_acts_once_too() {
    breed_through_a_change_of_host(|app| {
        let arm = |add: On<Add, Monster>,
                   session: Res<Session>,
                   mut all: Query<(&mut Monster, &mut Unit)>| {
            if session.is_host() {
                let (mut monster, mut unit) = all.get_mut(add.entity).unwrap();
                (monster.weapons, unit.health) = (monster.weapons + 1, unit.health + 1);
            }
        };
        monsters(app)
            .add_observer(arm)
            .add_systems(Update, breed.run_if(is_host));
    });
}

#[test]
fn a_saved_game_goes_on_in_the_same_way() {
    let mut party = Party::new(|app| {
        monsters(app).add_systems(Update, (cheer, arm, breed).chain().run_if(is_host));
    });
    let host = party.host();
    party[host].resource_mut::<Round>().number = 1;
    party.steps(20);
    let saved = party[host].capture_game().unwrap();

    let (loader, config) = party.add();
    party[loader].commands().host_saved_game(saved, config);
    party.run_for(Duration::from_secs(2));
    assert_each_once(&mut party, loader);
}

#[test]
fn a_change_in_the_last_hosts_last_frame_is_seen_as_changed() {
    let setup = |app: &mut App| {
        let bury = |units: Query<(Entity, &Unit), Changed<Unit>>, mut commands: Commands| {
            for (entity, _) in units.iter().filter(|(_, unit)| unit.health == 0) {
                commands.entity(entity).despawn();
            }
        };
        let hurt = |units: Query<&mut Unit>| {
            for mut unit in units.into_iter().filter(|unit| unit.health > 0) {
                unit.health -= 1;
            }
        };
        app.add_systems(Update, (bury, hurt).chain().run_if(is_host));
    };
    every_way(setup, |party, [host, _, other], how| {
        party[host].spawn_batch((1..60).map(|health| (Synced, unit(health))));
        party.steps(20);
        party.replace(host, how);
        party.run_for(Duration::from_secs(2));
        assert_eq!(party.healths(other), [0; 0]);
    });
}
