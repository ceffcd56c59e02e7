//! Embers' rules, without a window.

use std::time::Duration;

use bevy::prelude::*;
use bevy_torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};
use embers::{Ember, Keys, Pawn, Round, Screen, Spark};

fn count<C: Component>(world: &mut World) -> usize {
    world.query::<&C>().iter(world).count()
}

#[test]
fn the_others_play_on_when_the_host_quits_to_its_menu() {
    let mut cluster = Cluster::new(1, embers::rules);
    let [host, heir, other] = cluster.start();
    let embers = Vec::from_iter(
        cluster[other]
            .query_filtered::<Entity, With<Ember>>()
            .iter(&cluster[other]),
    );

    cluster[host]
        .resource_mut::<NextState<Screen>>()
        .set(Screen::Menu);
    cluster.step();

    assert_eq!(cluster.await_host(), heir);
    assert_eq!(
        [host, other].map(|it| count::<Pawn>(&mut cluster[it])),
        [0, 2]
    );
    assert_eq!(cluster[other].resource::<Round>().number, 1);
    assert!(
        !embers.is_empty()
            && embers
                .iter()
                .all(|&it| cluster[other].get::<Ember>(it).is_some())
    );
}

#[test]
fn a_spark_catches_the_ember_that_it_is_seen_to_meet() {
    let mut cluster = Cluster::new(1, embers::rules);
    cluster.network().set_conditions(Conditions::wifi());
    let [host, guest] = cluster.start();
    let world = &mut cluster[host];
    let (&at, _) = world
        .query_filtered::<(&Transform, &Owner), With<Pawn>>()
        .iter(world)
        .find(|(_, owner)| ***owner == guest)
        .unwrap();
    let heading = -at.translation.xy().normalize_or(Vec2::X);
    world.spawn((
        Synced,
        Ember::default(),
        at.with_translation(at.translation + heading.extend(0.0) * 60.0),
    ));
    cluster.settle();

    cluster[guest].commands().set_input(Keys {
        throw: Some(heading),
        ..default()
    });
    cluster.run_for(Duration::from_secs(1));
    let scores = cluster[guest]
        .query::<&Pawn>()
        .iter(&cluster[guest])
        .map(|it| it.score)
        .sum::<u32>();
    assert_eq!((scores, count::<Spark>(&mut cluster[guest])), (1, 0));
}
