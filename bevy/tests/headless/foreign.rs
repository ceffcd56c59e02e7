//! Components that cannot derive `Migratable`.

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use serde::{Deserialize, Serialize};

use crate::prelude::*;

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Velocity(f32);

#[derive(Component, Debug, PartialEq)]
struct Heading(f32);

/// Loses a little on each trip there and back.
#[derive(Component, Migratable, Default)]
struct WholeDegrees {
    #[sync(owner)]
    degrees: i32,
}

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[relationship(relationship_target = Riders)]
struct Rides(Entity);

#[derive(Component)]
#[relationship_target(relationship = Rides)]
struct Riders(Vec<Entity>);

#[derive(Component, Migratable, Default)]
struct Mount {
    #[sync]
    entity: Option<Entity>,
}

fn setup(app: &mut App) {
    app.sync_serde::<Velocity>()
        .sync_as(
            |heading: &Heading, whole: &mut WholeDegrees| whole.degrees = heading.0 as i32,
            |whole, _| Heading(whole.degrees as f32 - 0.25),
        )
        .sync_as(
            |rides: &Rides, mount: &mut Mount| mount.entity = Some(rides.0),
            |mount, _| Rides(mount.entity.unwrap_or(Entity::PLACEHOLDER)),
        );
}

#[test]
fn a_serde_component_is_added_changed_and_removed_under_any_host() {
    let mut party = Party::new(setup);
    let [host, heir] = party.start();
    let entity = party[host].spawn((Synced, Velocity(1.0))).id();
    party.settle();
    let twin = party.twin(host, entity, heir);
    assert_eq!(party[heir].get(twin), Some(&Velocity(1.0)));

    party.hand_over(host, heir);
    party[heir].get_mut::<Velocity>(twin).unwrap().0 = 2.0;
    party.settle();
    assert_eq!(party[host].get(entity), Some(&Velocity(2.0)));

    party[heir].entity_mut(twin).remove::<Velocity>();
    party.settle();
    assert_eq!(party[host].get::<Velocity>(entity), None);
}

#[test]
fn a_lossy_conversion_is_applied_once_and_never_echoed() {
    let mut party = Party::new(setup);
    let [host, owner] = party.start();
    let entity = party[host]
        .commands()
        .spawn((Synced, Heading(10.5)))
        .set_owner(owner, Orphan::Unowned)
        .id();
    party.settle();
    let twin = party.twin(host, entity, owner);
    assert_eq!(party[host].get(entity), Some(&Heading(10.5)));
    assert_eq!(party[owner].get(twin), Some(&Heading(9.75)));

    party[owner].get_mut::<Heading>(twin).unwrap().0 = 20.5;
    party.settle();
    assert_eq!(party[host].get(entity), Some(&Heading(19.75)));
    assert_eq!(party[owner].get(twin), Some(&Heading(20.5)));
}

#[test]
fn a_relationship_is_absent_until_its_target_is_there_however_it_is_synced() {
    let setups: [fn(&mut App); 3] = [
        setup,
        |app| _ = app.sync_relationship::<Rides>(),
        |app| _ = app.sync_serde::<Rides>(),
    ];
    for setup in setups {
        let mut party = Party::new(setup);
        let [host, heir, client] = party.start();
        let horse = party[host].spawn_empty().id();
        let rider = party[host].spawn((Synced, Rides(horse))).id();
        party.settle();
        let twin = party.twin(host, rider, client);
        assert_eq!(party[client].get::<Rides>(twin), None);
        assert_eq!(party[host].get(rider), Some(&Rides(horse)));

        party[host].entity_mut(horse).insert(Synced);
        party.settle();
        let [on_heir, on_client] = [heir, client].map(|it| party.twin(host, horse, it));
        assert_eq!(party[client].get::<Riders>(on_client).unwrap().0, [twin]);

        party.crash(host);
        party[heir].despawn(on_heir);
        assert_eq!(warnings(|| party.settle()), [""; 0]);
        assert_eq!([heir, client].map(|it| party.count::<Rides>(it)), [0, 0]);
        assert_eq!(party.count::<Synced>(client), 1);
    }
}

#[test]
#[should_panic(expected = "holds more than its target")]
fn a_relationship_with_more_fields_is_refused() {
    #[derive(Component)]
    #[relationship(relationship_target = LikedBy)]
    struct Likes(#[relationship] Entity, #[expect(dead_code)] u8);

    #[derive(Component)]
    #[relationship_target(relationship = Likes)]
    struct LikedBy(Vec<Entity>);

    App::new().sync_relationship::<Likes>();
}

#[test]
fn a_serde_component_changes_in_place_and_a_removal_is_seen_even_if_it_is_inserted_again() {
    let mut party = Party::new(|app| {
        setup(app);
        app.add_observer(|_: On<Insert, Velocity>, mut log: ResMut<Log>| {
            log.0.push("insert".into())
        })
        .add_observer(|_: On<Remove, Velocity>, mut log: ResMut<Log>| log.0.push("remove".into()))
        .add_observer(|_: On<Remove, Unit>, mut log: ResMut<Log>| log.0.push("unit".into()));
    });
    let [host, client] = party.start();
    let entity = party[host].spawn((Synced, Velocity(1.0), unit(1))).id();
    party.settle();
    party[host].get_mut::<Velocity>(entity).unwrap().0 = 2.0;
    party.settle();
    assert_eq!(party.take_log(client), ["insert"]);

    party[host]
        .entity_mut(entity)
        .remove::<(Velocity, Unit)>()
        .insert((Velocity(3.0), unit(2)));
    party.settle();
    assert_eq!(party.take_log(client), ["remove", "unit", "insert"]);
    let twin = party.twin(host, entity, client);
    assert_eq!(party[client].get(twin), Some(&Velocity(3.0)));
    assert_eq!(party.healths(client), [2]);
}
#[test]
fn a_write_just_after_the_plugins_own_is_sent() {
    let mut party = Party::new(setup);
    let [host, client] = party.start();
    let entity = party[host].spawn((Synced, Heading(10.0))).id();
    party.settle();

    party[host].with_context(|cx| cx.each(|whole: &mut WholeDegrees, _| whole.degrees = 20));
    party[host].get_mut::<Heading>(entity).unwrap().0 = 90.0;
    party.settle();

    let twin = party.twin(host, entity, client);
    assert_eq!(party[client].get(twin), Some(&Heading(89.75)));
}

#[test]
fn a_conversion_keeps_what_only_one_of_its_types_holds() {
    #[derive(Component, Clone, Copy, Default, Debug, PartialEq)]
    struct Sprite {
        frame: u8,
        tint: u8,
    }

    #[derive(Component, Migratable, Default)]
    struct Look {
        #[sync]
        frame: u8,
        #[sync]
        seen: bool,
    }

    let mut party = Party::new(|app| {
        app.sync_as(
            |sprite: &Sprite, look: &mut Look| look.frame = sprite.frame,
            |look, old| Sprite {
                frame: look.frame,
                ..old.copied().unwrap_or_default()
            },
        );
    });
    let host = party.host();
    let gate = party[host]
        .spawn((Placed::new("gate"), Sprite { frame: 1, tint: 7 }))
        .id();
    party.settle();
    party[host].with_context(|cx| cx.each(|look: &mut Look, _| look.seen = true));
    party[host].get_mut::<Sprite>(gate).unwrap().frame = 2;
    party.settle();

    assert_eq!(party[host].get(gate), Some(&Sprite { frame: 2, tint: 7 }));
    assert!(party[host].get::<Look>(gate).unwrap().seen);
}

#[test]
fn a_transform_with_a_precision_arrives_rounded_and_still_a_rotation() {
    let mut party = Party::with_plugin(plugin().transform_precision(0.25), |_| {});
    let [host, heir] = party.start();
    let exact =
        Transform::from_xyz(1.1, -2.2, 0.0).looking_at(bevy::math::Vec3::ONE, bevy::math::Vec3::Y);
    let entity = party[host].spawn((Synced, exact)).id();
    party.settle();
    let twin = party.twin(host, entity, heir);
    let seen = *party[heir].get::<Transform>(twin).unwrap();
    assert_eq!(seen.translation.to_array(), [1.0, -2.25, 0.0]);
    assert!(seen.rotation.is_normalized() && seen.rotation.abs_diff_eq(exact.rotation, 1e-4));
    assert_eq!(party[host].get(entity), Some(&exact));
}

#[test]
fn an_entity_is_mapped_wherever_bevy_users_keep_one() {
    /// Serde cannot see this one, and only `#[entities]` says that it is there.
    #[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
    #[serde(transparent)]
    struct Follows(#[entities] Entity);

    #[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
    struct Plain(Entity);

    #[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
    struct Joint {
        #[entities]
        marked: Entity,
        unmarked: Plain,
    }

    #[derive(Component, Migratable, Default, Debug, PartialEq)]
    struct Pack {
        #[sync]
        set: EntityHashSet,
        #[sync]
        map: EntityHashMap<Plain>,
    }

    let all = |[a, b]: [Entity; 2]| {
        let pack = Pack {
            set: EntityHashSet::from([a, b]),
            map: EntityHashMap::from([(a, Plain(b))]),
        };
        (
            Follows(b),
            Joint {
                marked: a,
                unmarked: Plain(b),
            },
            pack,
        )
    };
    let mut party = Party::new(|app| {
        _ = app
            .sync_serde::<Follows>()
            .sync_serde::<Joint>()
            .sync_component::<Pack>()
    });
    let [host, heir] = party.start();
    let entities = [(); 2].map(|()| party[host].spawn(Synced).id());
    party[host].entity_mut(entities[0]).insert(all(entities));
    party.settle();
    let on_heir = entities.map(|it| party.twin(host, it, heir));
    party.crash(host);
    let joiner = party.join(heir);

    for (player, entities) in [
        (heir, on_heir),
        (joiner, on_heir.map(|it| party.twin(heir, it, joiner))),
    ] {
        let (follows, joint, pack) = all(entities);
        let found = party[player]
            .entity(entities[0])
            .components::<(&Follows, &Joint, &Pack)>();
        assert_eq!(found, (&follows, &joint, &pack));
    }
}
