//! A save holds each `Entity` in Bevy's own serde form. This file must always load, and is never made again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use torchpass::Snapshot;

use crate::prelude::*;

const FORMAT_1: &[u8] = include_bytes!("../golden/saved-game-1.save");

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Velocity(f32);

#[derive(Component, Migratable, Default, Debug, PartialEq)]
struct Squad {
    #[sync]
    members: Vec<Entity>,
    #[sync]
    threats: BTreeMap<Entity, u8>,
}

#[test]
fn a_game_that_the_first_release_saved_loads_with_its_entities() {
    let mut party = Party::new(|app| {
        app.sync_component::<Squad>().sync_serde::<Velocity>();
        app.world_mut().spawn((Placed::new("gate"), unit(10)));
    });
    let (loader, config) = party.add();
    let saved = Snapshot::from_bytes(FORMAT_1).unwrap();
    party[loader].commands().host_saved_game(saved, config);
    party.await_join(loader);
    let joiner = party.join(loader);

    let is_whole =
        |it: &_| matches!(it, SessionEvent::Loaded { skipped, .. } if skipped.is_empty());
    assert!(party.events(loader).iter().any(is_whole));
    for player in [loader, joiner] {
        let world = &mut party[player];
        let mut units = world.query::<(Entity, &Unit)>();
        let by_health = BTreeMap::from_iter(
            units
                .iter(world)
                .map(|(entity, unit)| (unit.health, entity)),
        );
        let [leader, scout, gate] = [1, 2, 4].map(|health| by_health[&health]);
        let squad = Squad {
            members: vec![scout, leader],
            threats: [(gate, 7)].into(),
        };
        assert_eq!(world.get(leader), Some(&squad));
        assert_eq!(world.get(leader), Some(&Transform::from_xyz(1.0, 2.0, 3.0)));
        assert_eq!(world.get::<Unit>(scout).unwrap().target, Some(gate));
        assert_eq!(
            (world.get(scout), world.get(scout)),
            (Some(&ChildOf(leader)), Some(&Velocity(2.5)))
        );
        assert_eq!(world.get(gate), Some(&Placed::new("gate")));
        assert_eq!(world.resource::<Round>().number, 5);
    }
}
