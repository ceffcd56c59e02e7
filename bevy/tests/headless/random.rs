//! Seeded games in which the host does anything, and keeps being replaced.

use std::collections::BTreeMap;

use fastrand::Rng;
use torchpass::ObjectId;

use crate::prelude::*;

#[derive(Debug, PartialEq)]
struct Seen {
    unit: Option<(u32, Option<ObjectId>)>,
    at: Option<Transform>,
    parent: Option<ObjectId>,
    owner: Option<Owner>,
}

fn seen(world: &mut World) -> BTreeMap<ObjectId, Seen> {
    let mut entities = world.query::<(EntityRef, &SyncId)>();
    let id = |entity: Entity| world.get::<SyncId>(entity).map(|id| **id);
    let describe = |entity: EntityRef| Seen {
        unit: entity
            .get::<Unit>()
            .map(|unit| (unit.health, unit.target.and_then(id))),
        at: entity.get().copied(),
        parent: entity.get::<ChildOf>().and_then(|it| id(it.parent())),
        owner: entity.get().copied(),
    };
    entities
        .iter(world)
        .map(|(entity, id)| (**id, describe(entity)))
        .collect()
}

fn act(world: &mut World, rng: &mut Rng, players: &[PlayerId]) {
    let entities = Vec::from_iter(world.query_filtered::<Entity, With<Synced>>().iter(world));
    let (Some(&one), Some(&other)) = (rng.choice(&entities), rng.choice(&entities)) else {
        world.spawn(Synced);
        return;
    };
    let mut line = std::iter::successors(Some(other), |&it| world.get(it).map(ChildOf::parent));
    let is_above = line.any(|it| it == one);
    let unit = Unit {
        target: Some(other),
        ..unit(rng.u32(..))
    };
    match rng.u8(..14) {
        0..=2 => _ = world.spawn((Synced, unit, Transform::default())),
        3 => _ = world.with_context(|cx| cx.spawn(unit)),
        4 => _ = world.despawn(one),
        5 => _ = world.with_context(|cx| cx.despawn(cx.reference::<()>(one))),
        6 => _ = world.entity_mut(one).insert(unit),
        7 => _ = world.entity_mut(one).remove::<Unit>(),
        8 => {
            _ = world
                .entity_mut(one)
                .insert(Transform::from_xyz(rng.f32(), 0.0, 0.0))
        }
        9 | 10 if !is_above => _ = world.entity_mut(one).insert(ChildOf(other)),
        11 => _ = world.entity_mut(one).remove::<ChildOf>(),
        12 => _ = world.entity_mut(one).remove::<Synced>(),
        _ => {
            _ = world
                .commands()
                .entity(one)
                .set_owner(rng.choice(players).copied(), Orphan::Despawn)
        }
    }
    world.flush();
}

#[test]
fn every_world_agrees_after_random_play_and_migrations() {
    for seed in 0..3 {
        let (mut party, mut rng) = (Party::new(|_| ()), Rng::with_seed(seed));
        let [mut host, ..] = party.start::<3>();
        for round in 0..4 {
            let players = party.session(host).players().to_vec();
            for _ in 0..60 {
                act(&mut party[host], &mut rng, &players);
                (0..rng.u8(..3)).for_each(|_| party.step());
            }
            if rng.bool() {
                host = party.crash(host);
                party.join(host);
            } else {
                let next = *players.iter().find(|&&it| it != host).unwrap();
                party.hand_over(host, next);
                host = next;
            }
            let truth = seen(&mut party[host]);
            for player in party.session(host).players().to_vec() {
                assert_eq!(
                    seen(&mut party[player]),
                    truth,
                    "seed {seed}, round {round}"
                );
            }
        }
    }
}
