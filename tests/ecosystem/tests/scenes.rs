//! `Synced` and `Placed` in both of Bevy's kinds of scene.

use bevy::{
    ecs::entity::EntityHashMap,
    prelude::*,
    world_serialization::{DynamicWorld, DynamicWorldBuilder},
};
use bevy_torchpass::{prelude::*, sim::Cluster};

#[derive(Component, Reflect, Migratable, Default, Clone)]
#[reflect(Component)]
struct Door {
    #[sync]
    height: u32,
}

fn game(app: &mut App) {
    app.add_plugins((
        MinimalPlugins,
        AssetPlugin::default(),
        bevy::scene::ScenePlugin,
    ))
    .add_plugins(TorchpassPlugin::new("keep", "1"))
    .register_type::<Door>()
    .sync_component::<Door>();
}

fn heights(world: &mut World) -> Vec<(u32, bool)> {
    let mut doors = world.query_filtered::<(&Door, Has<Placed>), With<SyncId>>();
    let mut heights = Vec::from_iter(
        doors
            .iter(world)
            .map(|(door, is_placed)| (door.height, is_placed)),
    );
    heights.sort_unstable();
    heights
}

/// Everyone loads the level, and the host alone a scene with a spawned entity.
fn play(level: fn(&mut World), spawned: fn(&mut World)) {
    let mut cluster = Cluster::new(1, game);
    let [host, client] = cluster.start();
    level(&mut cluster[host]);
    spawned(&mut cluster[host]);
    cluster.settle();
    cluster[host].with_context(|cx| cx.each(|door: &mut Door, _| door.height += 10));
    cluster.settle();

    level(&mut cluster[client]);
    cluster.settle();
    assert_eq!(heights(&mut cluster[client]), [(11, true), (12, false)]);
}

fn load_reflected(world: &mut World, bundle: impl Bundle) {
    let registry = world.resource::<AppTypeRegistry>().clone();
    let mut editor = World::new();
    let entity = editor.spawn(bundle).id();
    let scene: DynamicWorld = DynamicWorldBuilder::from_world(&editor, &registry.read())
        .extract_entity(entity)
        .build();
    scene
        .write_to_world(world, &mut EntityHashMap::new())
        .unwrap();
}

#[test]
fn the_markers_work_in_a_reflected_scene() {
    play(
        |world| load_reflected(world, (Placed::new("gate"), Door { height: 1 })),
        |world| load_reflected(world, (Synced, Door { height: 2 })),
    );
}

#[test]
fn the_markers_work_in_bsn() {
    play(
        |world| {
            _ = world
                .spawn_scene(bsn! { Placed::new("gate") Door { height: 1 } })
                .unwrap()
        },
        |world| {
            _ = world
                .spawn_scene(bsn! { Synced Door { height: 2 } })
                .unwrap()
        },
    );
}
