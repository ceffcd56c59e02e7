//! Bevy's `Entity` as a handle. This is not with the other tests, which build without Bevy.

use bevy_ecs_0_19::entity::{Entity, EntityHashMap, EntityHashSet};
use serde::{Deserialize, Serialize};
use torchpass::{prelude::*, sim::Cluster};

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
struct Plain(Entity, u64);

#[derive(Migratable, Default, PartialEq, Debug)]
struct Squad {
    #[sync]
    members: EntityHashSet,
    #[sync]
    rivals: EntityHashMap<Entity>,
    #[sync]
    orders: EntityHashMap<Plain>,
    #[sync]
    nested: Option<(EntityHashSet, Plain)>,
}

impl Squad {
    fn of(entities: &[Entity]) -> Self {
        let members: EntityHashSet = entities.iter().copied().collect();
        Self {
            rivals: entities.iter().map(|&it| (it, it)).collect(),
            orders: entities.iter().map(|&it| (it, Plain(it, 1))).collect(),
            nested: Some((members.clone(), Plain(entities[0], 1))),
            members,
        }
    }
}

#[test]
fn entities_in_bevys_collections_are_mapped_or_dropped() {
    let mut cluster = Cluster::new(1, || Game::new("entities", "1").system::<Squad>());
    let [host, client] = cluster.start();
    let [on_host, on_client, unbound] = [10, 20, 30].map(|it| Entity::from_raw_u32(it).unwrap());
    cluster.cx(host).bind_handle(host, on_host);
    cluster.cx(client).bind_handle(host, on_client);
    *cluster.cx(host).get_mut(Ref::system()).unwrap() = Squad::of(&[on_host, unbound]);
    cluster.run_for(Duration::from_millis(300));
    assert_eq!(
        cluster.cx(client).get(Ref::system()),
        Some(&Squad::of(&[on_client]))
    );
}

#[test]
fn an_entity_under_transparent_is_refused_at_the_start() {
    #[derive(Serialize, Deserialize, Clone, PartialEq)]
    #[serde(transparent)]
    struct Target(Entity);
    #[derive(Migratable, Default)]
    struct Turret {
        #[sync]
        target: Option<Target>,
    }
    let game = || Game::new("entities", "1").system::<Turret>();
    let start = |config| Session::host(game(), config);
    let refusal = Cluster::new(1, game)
        .launch(Config::default(), start)
        .unwrap_err()
        .to_string();
    assert!(
        refusal.starts_with("`Turret.target` holds a `bevy_ecs::entity::Entity`"),
        "{refusal}"
    );
}
