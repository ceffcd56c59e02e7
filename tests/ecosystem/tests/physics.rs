//! avian's bodies keep moving through a change of host.

use std::time::Duration;

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy_torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

const SPEED: f32 = 10.0;
const WALL: f32 = 50.0;

fn game(app: &mut App) {
    app.add_plugins((MinimalPlugins, TransformPlugin, PhysicsPlugins::default()))
        .add_plugins(TorchpassPlugin::new("billiards", "1"))
        .insert_resource(Gravity::ZERO)
        .insert_resource(DefaultRestitution(Restitution::PERFECTLY_ELASTIC))
        .sync_serde::<RigidBody>()
        .sync_serde::<LinearVelocity>()
        .sync_serde::<AngularVelocity>()
        .sync_component::<Ball>()
        .add_observer(|add: On<Add, Ball>, mut commands: Commands| {
            commands.entity(add.entity).insert(Collider::circle(0.5));
        })
        .add_systems(
            RunFixedMainLoop,
            simulate_on_host.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
        );
    let wall = Transform::from_xyz(WALL + 1.0, 0.0, 0.0);
    app.world_mut()
        .spawn((RigidBody::Static, Collider::rectangle(1.0, 100.0), wall));
}

#[derive(Component, Migratable, Default)]
struct Ball;

fn simulate_on_host(session: Option<Res<Session>>, mut time: ResMut<Time<Physics>>) {
    match session.is_some_and(|it| it.is_host()) {
        true => time.unpause(),
        false => time.pause(),
    }
}

#[test]
fn a_ball_rolls_on_through_a_handover_and_a_crash_and_bounces_under_the_third_host() {
    let mut cluster = Cluster::new(1, game);
    cluster
        .network()
        .set_conditions(Conditions::good_line().loss(0.02));
    let [host, second, _, watcher] = cluster.start();
    let spin = AngularVelocity(2.0);
    let ball = cluster[host]
        .spawn((
            Synced,
            Ball,
            RigidBody::Dynamic,
            LinearVelocity(Vec2::X * SPEED),
            spin,
        ))
        .id();
    cluster.settle();
    let ball = cluster.twin(host, ball, watcher);
    let place = |cluster: &Cluster| {
        cluster[watcher]
            .get::<Transform>(ball)
            .unwrap()
            .translation
            .x
    };
    let speed = |cluster: &mut Cluster| {
        let before = place(cluster);
        cluster.run_for(Duration::from_secs(1));
        place(cluster) - before
    };
    // It never jumps: by more than a few ticks forwards, or a crash's lost ticks back.
    let await_host = |cluster: &mut Cluster| {
        let mut last = place(cluster);
        let mut check = |cluster: &Cluster| {
            let step = place(cluster) - std::mem::replace(&mut last, place(cluster));
            assert!(step.abs() < SPEED / 5.0, "it jumped {step}");
        };
        cluster.run_until(|cluster| {
            check(cluster);
            cluster.current_host().is_some()
        });
        for _ in 0..20 {
            cluster.step();
            check(cluster);
        }
    };

    cluster[host]
        .resource_mut::<Session>()
        .driver()
        .hand_over(Some(second))
        .unwrap();
    await_host(&mut cluster);
    assert!((speed(&mut cluster) - SPEED).abs() < 1.0);

    cluster.crash(second);
    await_host(&mut cluster);
    assert!((speed(&mut cluster) - SPEED).abs() < 1.0);
    assert_eq!(cluster[watcher].get(ball), Some(&spin));

    cluster.run_until(|cluster| cluster[watcher].get::<LinearVelocity>(ball).unwrap().x < 0.0);
    assert!((place(&cluster) - WALL).abs() < 1.0);
    assert!(speed(&mut cluster) < -SPEED / 2.0);
}
