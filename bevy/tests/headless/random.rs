//! Seeded games in which every player does anything, on a bad link, and the host keeps being replaced.
//!
//! `TORCHPASS_SEEDS=0..500` runs other seeds than the first few.

use std::collections::{BTreeMap, BTreeSet};

use bevy::ecs::entity_disabling::Disabled;
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use torchpass::ObjectId;

use crate::prelude::*;

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Season {
    #[default]
    Summer,
    Winter,
}

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Game,
    Menu,
}

/// A plain serde type, with an entity in it.
#[derive(Component, Serialize, Deserialize, Clone, PartialEq)]
struct Aim(u8, Option<Entity>);

#[derive(Component)]
#[relationship(relationship_target = Riders)]
struct Rides(Entity);

#[derive(Component)]
#[relationship_target(relationship = Rides)]
struct Riders(Vec<Entity>);

#[derive(Component, Migratable, Default, Clone)]
#[require(Team)]
struct Monster;

#[derive(Component, Migratable, Default, Clone)]
struct Team(#[sync] u8);

/// Counts how often a host-only system has found it new.
#[derive(Component, Migratable, Default)]
struct Egg(#[sync] u8);

#[derive(Serialize, Deserialize)]
struct Buy;

/// How many of each player's purchases have been made.
#[derive(Resource, Migratable, Default)]
struct Sales(#[sync] BTreeMap<PlayerId, u32>);

/// The plugin skips some work for an app that does not observe `SessionEvent`.
fn game_without_observers(app: &mut App) {
    *app = App::new();
    app.add_plugins(plugin())
        .sync_component::<Unit>()
        .sync_resource::<Round>();
    game(app);
}

fn game(app: &mut App) {
    let sell = |mut buys: MessageReader<FromPlayer<Buy>>, mut sales: ResMut<Sales>| {
        buys.read()
            .for_each(|buy| *sales.0.entry(buy.sender).or_default() += 1);
    };
    let hatch = |eggs: Query<&mut Egg, (Added<Egg>, Allow<Disabled>)>| {
        eggs.into_iter().for_each(|mut it| it.0 += 1)
    };
    let tear_down = |all: Query<Entity, (With<Synced>, Allow<Disabled>)>,
                     mut session: ResMut<Session>,
                     mut commands: Commands| {
        all.iter()
            .for_each(|entity| commands.entity(entity).try_despawn());
        session.leave();
    };
    app.init_state::<Season>()
        .init_state::<Screen>()
        .sync_state::<Season>()
        .sync_serde::<Aim>()
        .sync_relationship::<Rides>()
        .sync_component::<Monster>()
        .sync_component::<Team>()
        .sync_component::<Egg>()
        .sync_resource::<Sales>()
        .add_message_to_host::<Buy>()
        .add_systems(Update, (sell, hatch.run_if(is_host)))
        .add_systems(OnExit(Screen::Game), tear_down);
    for name in ["gate", "well", "mill"] {
        app.world_mut()
            .spawn((Placed::new(name), unit(1), Transform::default()));
    }
}

/// Each synced entity as text, with objects in place of entities.
fn seen(world: &mut World) -> BTreeMap<ObjectId, String> {
    let mut entities = world.query_filtered::<(EntityRef, &SyncId), Allow<Disabled>>();
    let id = |entity: Entity| world.get::<SyncId>(entity).map(|id| **id);
    let describe = |it: EntityRef| {
        let values = (
            it.get::<Unit>()
                .map(|unit| (unit.health, unit.target.and_then(id))),
            it.get::<Transform>().map(|at| at.translation.x),
            it.get::<Aim>().map(|aim| (aim.0, aim.1.and_then(id))),
            (
                it.contains::<Monster>(),
                it.get::<Team>().map(|team| team.0),
                it.get::<Egg>().map(|egg| egg.0),
            ),
            it.get::<DespawnOnExit<Season>>().map(|scope| scope.0),
        );
        let links = (
            it.get::<ChildOf>().and_then(|it| id(it.parent())),
            Vec::from_iter(
                it.get::<Children>()
                    .into_iter()
                    .flatten()
                    .filter_map(|&it| id(it)),
            ),
            Vec::from_iter(
                it.get::<Riders>()
                    .into_iter()
                    .flat_map(|it| &it.0)
                    .filter_map(|&it| id(it)),
            ),
        );
        let marks = (
            it.get::<Owner>(),
            it.contains::<Disabled>(),
            it.contains::<Synced>(),
        );
        format!("{values:?} {links:?} {marks:?}")
    };
    entities
        .iter(world)
        .map(|(entity, id)| (**id, describe(entity)))
        .collect()
}

/// Two synced entities, and whether the first is the second or one of its ancestors.
fn pick(world: &mut World, rng: &mut Rng) -> Option<(Entity, Entity, bool)> {
    let mut entities = world.query_filtered::<Entity, (With<Synced>, Allow<Disabled>)>();
    let entities = Vec::from_iter(entities.iter(world));
    let (one, other) = (*rng.choice(&entities)?, *rng.choice(&entities)?);
    let mut line = std::iter::successors(Some(other), |&it| world.get(it).map(ChildOf::parent));
    Some((one, other, line.any(|it| it == one)))
}

fn act_as_host(world: &mut World, rng: &mut Rng) {
    let Some((one, other, is_above)) = pick(world, rng) else {
        world.spawn(Synced);
        return;
    };
    let unit = Unit {
        target: Some(other),
        ..unit(rng.u32(..100))
    };
    let (aim, at) = (
        Aim(rng.u8(..), Some(other)),
        Transform::from_xyz(rng.f32(), 0.0, 0.0),
    );
    let season = *world.resource::<State<Season>>().get();
    let owner = rng.choice(world.resource::<Session>().players()).copied();
    match rng.u8(..32) {
        0 | 1 => _ = world.spawn((Synced, unit, at, Egg(0))),
        2 => _ = world.spawn((Synced, aim, Monster, Egg(0), ChildOf(other))),
        3 => _ = world.spawn((Synced, Rides(other), DespawnOnExit(season))),
        4 => _ = world.with_context(|cx| cx.spawn(unit)),
        5 => _ = world.with_context(|cx| cx.despawn(cx.reference::<()>(one))),
        6 => {
            _ = world
                .commands()
                .entity(one)
                .set_owner(owner, Orphan::Unowned)
        }
        7 => world
            .resource_mut::<NextState<Season>>()
            .set([Season::Summer, Season::Winter][rng.usize(..2)]),
        8 => {
            _ = world
                .get_mut::<Children>(one)
                .map(|mut it| it.sort_by_cached_key(|_| rng.u8(..)))
        }
        9 => _ = world.get_mut::<Aim>(one).map(|mut it| *it = aim),
        operation => {
            let mut entity = world.entity_mut(one);
            match operation {
                10 => entity.despawn(),
                11 => _ = entity.insert(unit),
                12 => _ = entity.remove::<Unit>(),
                13 => _ = entity.remove::<(Unit, Aim)>().insert((unit, aim)),
                14 => _ = entity.insert((at, Egg(0))).remove::<Egg>(),
                15..=18 if !is_above => _ = entity.insert(ChildOf(other)),
                19 => _ = entity.remove::<ChildOf>(),
                20 | 21 if one != other => _ = entity.insert(Rides(other)),
                22 => _ = entity.remove::<(Rides, Team)>(),
                23 => _ = entity.remove::<(Synced, Placed)>(),
                24 => _ = entity.clone_and_spawn(),
                25 => _ = entity.retain::<(Unit, Aim, ChildOf, Children, Riders)>(),
                26 => _ = entity.clear(),
                27 => _ = entity.insert(Disabled),
                28 => _ = entity.remove::<Disabled>(),
                29 => _ = entity.insert((Monster, Team(rng.u8(..)))),
                _ => _ = entity.insert(aim),
            }
        }
    }
    world.flush();
}

/// What the plugin must undo.
fn meddle_as_client(world: &mut World, rng: &mut Rng) {
    let Some((one, other, is_above)) = pick(world, rng) else {
        return;
    };
    let mut entity = world.entity_mut(one);
    match rng.u8(..7) {
        0 => entity.despawn(),
        1 => _ = entity.remove::<(Unit, Aim, Disabled)>(),
        2 => _ = entity.remove::<(ChildOf, Rides)>(),
        3 => _ = entity.retain::<(Transform, Children, Riders)>(),
        4 => _ = entity.remove::<Synced>(),
        5 if !is_above => _ = entity.insert(ChildOf(other)),
        _ => {
            _ = entity
                .get_mut::<Children>()
                .map(|mut it| it.sort_by_cached_key(|_| rng.u8(..)))
        }
    }
    world.flush();
}

struct Trial {
    party: Party,
    rng: Rng,
    /// Those who are in the game, each with how much they have bought.
    bought: BTreeMap<PlayerId, u32>,
}

impl Trial {
    fn play(&mut self, frames: usize) {
        for _ in 0..frames {
            for (&player, bought) in &mut self.bought {
                let (world, rng) = (&mut self.party[player], &mut self.rng);
                if world.resource::<Session>().is_host() {
                    (0..rng.u8(..3)).for_each(|_| act_as_host(world, rng));
                } else if rng.u8(..8) == 0 {
                    meddle_as_client(world, rng);
                }
                if rng.u8(..4) == 0 {
                    world.commands().send_to_host(Buy);
                    *bought += 1;
                }
            }
            self.party.step();
        }
    }

    fn upset(&mut self, host: PlayerId) -> &'static str {
        let what = ["crash", "handover", "quit", "split"][self.rng.usize(..4)];
        match what {
            "crash" => Cluster::crash(&mut self.party, host),
            "handover" => self.party[host]
                .resource_mut::<Session>()
                .driver()
                .hand_over(None)
                .unwrap(),
            "quit" => self.party[host]
                .resource_mut::<NextState<Screen>>()
                .set(Screen::Menu),
            _ => {
                self.party.network().isolate(host);
                self.play(200);
                self.party.network().heal();
                // The side that loses a merge loses its purchases too, so the count starts again.
                self.party.run_for(Duration::from_secs(3));
                let host = self.party.await_host();
                self.party.run_for(Duration::from_secs(1));
                let sales = &self.party[host].resource::<Sales>().0;
                self.bought
                    .iter_mut()
                    .for_each(|(player, it)| *it = sales.get(player).copied().unwrap_or_default());
            }
        }
        if matches!(what, "crash" | "quit") {
            self.bought.remove(&host);
        }
        what
    }

    fn check(&mut self, host: PlayerId, story: &str) {
        let truth = seen(&mut self.party[host]);
        let season = **self.party[host].resource::<State<Season>>();
        for (&player, &bought) in &self.bought {
            let world = &mut self.party[player];
            let shown = seen(world);
            let objects = BTreeSet::from_iter(truth.keys().chain(shown.keys()));
            let differing = objects
                .into_iter()
                .filter(|it| shown.get(it) != truth.get(it));
            let list = differing
                .map(|it| format!("\n{it}:\n  {:?}\n  {:?}", shown.get(it), truth.get(it)));
            let list = String::from_iter(list);
            assert!(
                list.is_empty(),
                "{player:.8} and the host differ after {story}{list}"
            );
            assert_eq!(*world.resource::<State<Season>>(), season, "{story}");
            let sold = world.resource::<Sales>().0.get(&player).copied();
            assert_eq!(sold.unwrap_or_default(), bought, "{story}");
            let mut eggs = world.query_filtered::<&Egg, (With<SyncId>, Allow<Disabled>)>();
            assert!(
                eggs.iter(world).all(|egg| egg.0 == 1),
                "an egg after {story}"
            );
        }
    }
}

#[test]
fn every_world_agrees_after_random_play_under_faults() {
    let seeds = std::env::var("TORCHPASS_SEEDS").unwrap_or("0..4".into());
    let [first, end] =
        <[&str; 2]>::from(seeds.split_once("..").unwrap()).map(|it| it.parse().unwrap());
    for seed in first..end {
        let setup = [game, game_without_observers][seed as usize % 2];
        let mut party = Party::seeded(seed, plugin(), setup);
        let players @ [mut host, ..] = party.start::<3>();
        party.network().set_conditions(lossy());
        let mut trial = Trial {
            party,
            rng: Rng::with_seed(seed),
            bought: players.map(|it| (it, 0)).into(),
        };
        let mut story = format!("seed {seed}");
        for _ in 0..4 {
            trial.play(40);
            story = format!("{story}, {}", trial.upset(host));
            trial.play(20);
            trial.party.await_host();
            trial.party.run_for(Duration::from_secs(1));
            host = trial.party.await_host();
            if trial.bought.len() < 3 {
                trial.bought.insert(trial.party.join(host), 0);
            }
            trial.check(host, &story);
        }
    }
}
