//! Embers' rules, without a window.

use bevy::prelude::*;
use bevy_torchpass::sim::Cluster;
use embers::{Ember, Pawn, Round, Screen};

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
    // A pawn may stand on one that is new.
    let kept = embers
        .iter()
        .filter(|&&it| cluster[other].get::<Ember>(it).is_some());
    assert!(kept.count() > embers.len() / 2);
}
