//! Smoothed transforms, and input steps that are systems.

use bevy_torchpass::sim::Conditions;
use serde::{Deserialize, Serialize};

use crate::prelude::*;

#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]
struct Keys {
    walk: f32,
    #[latch]
    act: Option<Act>,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq)]
enum Act {
    Shoot,
    Snipe(f32),
    Shout,
    Dash,
    Meddle,
}

#[derive(Component, Migratable, Default)]
struct Pawn {
    #[sync(predicted)]
    last_shot: Option<Entity>,
}

/// On a pawn, for so many steps.
#[derive(Component, Migratable, Default)]
struct Dash(#[sync(predicted)] u32);

#[derive(Component, Migratable, Default)]
struct Bullet(#[sync(predicted)] u32);

/// It goes along x, and counts its wounds in its `Unit`.
#[derive(Component, Migratable, Default)]
struct Drone;

#[derive(Serialize, Deserialize, Clone)]
struct Shout;

const BULLET_STEPS: u32 = 45;

fn game(app: &mut App) {
    app.add_plugins((bevy::time::TimePlugin, TransformPlugin))
        .add_input::<Keys>()
        .sync_component::<Pawn>()
        .sync_component::<Bullet>()
        .sync_component::<Drone>()
        .sync_component::<Dash>()
        .add_message_to_host::<Shout>()
        .add_systems(
            InputStep,
            (walk, act, fly, dash, meddle, snipe.run_if(is_host)),
        )
        .add_systems(Update, drift.run_if(is_host))
        .add_observer(|shout: On<FromPlayer<Shout>>, mut log: ResMut<Log>| {
            log.0.push(shout.sender.to_string())
        });
}

type Own = (With<Pawn>, With<Stepping>);

fn walk(step: Res<Step<Keys>>, mut at: Single<&mut Transform, Own>, time: Res<Time>) {
    at.translation.x += step.input.walk * time.delta_secs();
}

fn act(
    step: Res<Step<Keys>>,
    own: Single<(Entity, &mut Pawn, &Transform), Own>,
    mut commands: Commands,
) {
    let (entity, mut pawn, at) = own.into_inner();
    match step.input.act {
        Some(Act::Shoot) => {
            let bullet = commands.spawn((
                Synced,
                Bullet(0),
                Transform::from_xyz(0.0, at.translation.y, 0.0),
                children![(Synced, unit(5), Transform::IDENTITY)],
            ));
            pawn.last_shot = Some(bullet.id());
        }
        Some(Act::Dash) => drop(commands.entity(entity).insert(Dash(3))),
        Some(Act::Shout) => commands.send_to_host(Shout),
        _ => {}
    }
}

fn dash(own: Single<(Entity, &mut Dash, &mut Transform), Own>, mut commands: Commands) {
    let (entity, mut dash, mut at) = own.into_inner();
    at.translation.y += 1.0;
    dash.0 -= 1;
    if dash.0 == 0 {
        commands.entity(entity).remove::<Dash>();
    }
}

/// It does the host's work, without asking whether it is the host.
fn meddle(
    step: Res<Step<Keys>>,
    drones: Query<(Entity, &mut Unit, &mut Transform), With<Drone>>,
    mut commands: Commands,
) {
    for (entity, mut unit, mut at) in drones {
        if step.input.act == Some(Act::Meddle) {
            unit.health += 1;
            at.translation.y += 1.0;
            commands.entity(entity).insert(Dash(1));
        }
    }
}

fn fly(
    bullets: Query<(Entity, &mut Bullet, &mut Transform), With<Stepping>>,
    mut commands: Commands,
) {
    for (entity, mut bullet, mut at) in bullets {
        at.translation.x += 1.0;
        bullet.0 += 1;
        if bullet.0 == BULLET_STEPS {
            commands.entity(entity).despawn();
        }
    }
}

fn snipe(
    step: Res<Step<Keys>>,
    seen: Seen<Transform>,
    mut drones: Query<(&mut Unit, &mut Transform), With<Drone>>,
) {
    for (entity, at) in seen.iter() {
        if let (Some(Act::Snipe(aim)), Ok((mut unit, _))) = (step.input.act, drones.get_mut(entity))
        {
            unit.health += u32::from((at.translation.x - aim).abs() < 0.1);
        }
    }
}

fn drift(drones: Query<&mut Transform, With<Drone>>, time: Res<Time>) {
    for mut at in drones {
        at.translation.x += 12.0 * time.delta_secs();
    }
}

/// Three players with a pawn each, far apart.
fn start() -> (Party, [PlayerId; 3]) {
    let mut party =
        Party::with_plugin(plugin().smooth_transforms().transform_precision(0.05), game);
    party.network().set_conditions(
        Conditions::default()
            .latency(Duration::from_millis(60))
            .jitter(Duration::from_millis(10)),
    );
    let players: [PlayerId; 3] = party.start();
    for player in players {
        party[players[0]]
            .commands()
            .spawn((Predicted, Pawn::default(), Transform::IDENTITY))
            .set_owner(player, Orphan::Despawn);
    }
    party.steps(90);
    (party, players)
}

fn owned<C: Component>(party: &mut Party, on: PlayerId, by: PlayerId) -> Vec<Entity> {
    let mut query = party[on].query_filtered::<(Entity, &Owner), With<C>>();
    query
        .iter(&party[on])
        .filter(|(_, owner)| ***owner == by)
        .map(|(entity, _)| entity)
        .collect()
}

/// Where an entity is drawn, which is its `GlobalTransform` between two frames.
fn drawn(party: &Party, on: PlayerId, entity: Entity) -> Vec3 {
    party[on]
        .get::<GlobalTransform>(entity)
        .unwrap()
        .translation()
}

/// How far along x it is drawn to go in each of the next frames.
fn strides(party: &mut Party, on: PlayerId, entity: Entity, frames: usize) -> Vec<f32> {
    let stride = |_| {
        let before = drawn(party, on, entity).x;
        party.step();
        drawn(party, on, entity).x - before
    };
    (0..frames).map(stride).collect()
}

fn give(party: &mut Party, player: PlayerId, walk: f32, act: Option<Act>) {
    party[player].commands().set_input(Keys { walk, act });
}

fn shove(party: &mut Party, host: PlayerId, player: PlayerId) {
    let pawn = owned::<Pawn>(party, host, player)[0];
    party[host]
        .get_mut::<Transform>(pawn)
        .unwrap()
        .translation
        .z += 1.0;
}

fn corrections(party: &mut Party, player: PlayerId) -> u64 {
    party[player]
        .resource_mut::<Session>()
        .driver()
        .stats()
        .corrections
}

#[test]
fn an_entity_and_its_children_are_drawn_between_ticks_and_no_system_sees_that() {
    let (mut party, players @ [host, ..]) = start();
    let drone = party[host].spawn((Synced, Drone, Transform::IDENTITY)).id();
    party.settle();
    for on in players {
        let drone = party.twin(host, drone, on);
        let child = party[on]
            .spawn((ChildOf(drone), Transform::from_xyz(0.0, 1.0, 0.0)))
            .id();
        party[on].resource_mut::<Schedules>().add_systems(
            PreUpdate,
            (move |all: Query<(&Transform, &GlobalTransform)>| {
                let (simulated, global) = all.get(drone).unwrap();
                assert_eq!(simulated.translation, global.translation());
            })
            .before(SessionSystems::Receive),
        );
        party.step();
        let strides = strides(&mut party, on, child, 60);
        assert!(
            strides.iter().all(|stride| (0.15..0.25).contains(stride)),
            "{strides:?}"
        );
        assert_eq!(drawn(&party, on, child), drawn(&party, on, drone) + Vec3::Y);
        assert!(
            drawn(&party, on, drone).x < party[on].get::<Transform>(drone).unwrap().translation.x
        );
    }
}

#[test]
fn a_new_entity_is_not_drawn_standing_nor_one_that_jumps_on_its_way() {
    let (mut party, [host, _, guest]) = start();
    let drone = party[host].spawn((Synced, Drone, Transform::IDENTITY)).id();
    let parent = party[host]
        .spawn((Synced, Transform::from_xyz(0.0, 0.0, 50.0)))
        .id();
    let mut shown = Vec::new();
    for frame in 0..90 {
        let mut at = party[host].get_mut::<Transform>(drone).unwrap();
        match frame {
            30 => {
                at.translation.y = 100.0;
                party[host].commands().entity(drone).teleport();
            }
            60 => {
                at.translation.z = -50.0;
                party[host].entity_mut(drone).insert(ChildOf(parent));
            }
            _ => {}
        }
        party.step();
        let mut query = party[guest].query_filtered::<&GlobalTransform, With<Drone>>();
        shown.extend(
            query
                .iter(&party[guest])
                .filter(|it| it.scale() != Vec3::ZERO)
                .map(GlobalTransform::translation),
        );
    }
    assert!(shown[0].x < shown[1].x && shown[shown.len() - 1].y == 100.0);
    assert!(
        shown
            .iter()
            .all(|at| [0.0, 100.0].contains(&at.y) && at.z == 0.0),
        "{shown:?}"
    );
}

#[test]
fn ones_own_pawn_answers_at_once_and_does_not_snap_back_when_the_host_goes() {
    for (how, who) in [
        (Going::Handover, 0),
        (Going::Handover, 1),
        (Going::Handover, 2),
        (Going::Crash, 1),
        (Going::Crash, 2),
    ] {
        let (mut party, players @ [host, heir, _]) = start();
        let player = players[who];
        let pawn = owned::<Pawn>(&mut party, player, player)[0];
        give(&mut party, player, 7.0, None);
        assert!(
            strides(&mut party, player, pawn, 30)
                .iter()
                .all(|&stride| stride > 0.0)
        );

        match how {
            Going::Handover => party[host]
                .resource_mut::<Session>()
                .driver()
                .hand_over(None)
                .unwrap(),
            Going::Crash => Cluster::crash(&mut party, host),
        }
        let strides = strides(&mut party, player, pawn, 240);
        let answered = strides.iter().take_while(|&&stride| stride > 0.0).count();
        assert!(
            strides.iter().all(|stride| (0.0..0.3).contains(stride)),
            "{strides:?}"
        );
        assert!(
            answered >= if how == Going::Crash { 45 } else { 240 },
            "{answered}"
        );

        give(&mut party, player, 0.0, None);
        party.settle();
        let hosts = party.twin(player, pawn, heir);
        assert_eq!(
            party[heir].get::<Transform>(hosts),
            party[player].get::<Transform>(pawn)
        );
        assert_eq!(
            (party.current_host(), corrections(&mut party, player)),
            (Some(heir), 0)
        );
    }
}

#[test]
fn a_bullet_is_one_entity_from_its_shot_to_its_end_through_a_replay() {
    let (mut party, [host, other, guest]) = start();
    let logged = warnings(|| {
        shove(&mut party, host, guest);
        give(&mut party, guest, 0.0, Some(Act::Shoot));
        party.step();
        let [bullet] = owned::<Bullet>(&mut party, guest, guest)[..] else {
            panic!("it is there at once")
        };
        let pawn = owned::<Pawn>(&mut party, guest, guest)[0];
        party[guest].resource_mut::<Schedules>().add_systems(
            InputStep,
            (move |pawns: Query<&Pawn>, bullets: Query<&Bullet, With<Stepping>>| {
                if bullets.contains(bullet) {
                    assert_eq!(pawns.get(pawn).unwrap().last_shot, Some(bullet));
                }
            })
            .before(fly),
        );
        let strides = strides(&mut party, guest, bullet, 60);
        assert!(
            strides.iter().all(|stride| (0.1..0.6).contains(stride)),
            "{strides:?}"
        );
        for on in [host, other, guest] {
            let bullets = owned::<Bullet>(&mut party, on, guest);
            assert_eq!(bullets, [party.twin(guest, bullet, on)]);
            assert_eq!(
                (
                    party[on].get::<Children>(bullets[0]).unwrap().len(),
                    party.healths(on)
                ),
                (1, vec![5])
            );
        }

        party.run_until(|it| it[guest].get_entity(bullet).is_err());
        assert_eq!(party.count::<Bullet>(host), 1, "its end is predicted too");
        for _ in 0..30 {
            party.step();
            assert_eq!(party.count::<Bullet>(guest) + party.count::<Unit>(guest), 0);
        }
    });
    assert_eq!(
        (
            logged,
            party.count::<Bullet>(host),
            corrections(&mut party, guest)
        ),
        (vec![], 0, 1)
    );
}

#[test]
fn a_component_that_a_step_adds_and_removes_is_predicted_and_heard_of_once() {
    for is_shaken in [false, true] {
        let (mut party, [host, _, guest]) = start();
        let pawn = owned::<Pawn>(&mut party, guest, guest)[0];
        let note = |session: Res<Session>, mut log: ResMut<Log>, what: &str| {
            log.0
                .extend((!session.is_replay()).then(|| what.to_owned()))
        };
        party[guest].add_observer(
            move |_: On<Add, Dash>, session: Res<Session>, log: ResMut<Log>| {
                note(session, log, "on")
            },
        );
        party[guest].add_observer(
            move |_: On<Remove, Dash>, session: Res<Session>, log: ResMut<Log>| {
                note(session, log, "off")
            },
        );
        let mut heights = Vec::new();
        let logged = warnings(|| {
            for frame in 0..60 {
                if frame == 15 {
                    give(&mut party, guest, 0.0, Some(Act::Dash));
                }
                if is_shaken {
                    shove(&mut party, host, guest);
                }
                party.step();
                heights.push(party[guest].get::<Transform>(pawn).unwrap().translation.y);
            }
        });
        heights.dedup();
        assert_eq!((heights, logged), (vec![0.0, 1.0, 2.0, 3.0], vec![]));
        assert_eq!(party.take_log(guest), ["on", "off"]);
        assert_eq!(corrections(&mut party, guest) > 0, is_shaken);
    }
}

#[test]
fn what_a_step_does_to_other_entities_is_left_to_the_host() {
    let (mut party, [host, _, guest]) = start();
    let drone = party[host]
        .spawn((Synced, Drone, unit(0), Transform::IDENTITY))
        .id();
    party.settle();
    let drone = party.twin(host, drone, guest);
    let mut states = Vec::new();
    for frame in 0..60 {
        if frame == 15 {
            give(&mut party, guest, 0.0, Some(Act::Meddle));
        }
        shove(&mut party, host, guest);
        party.step();
        let drone = party[guest].entity(drone);
        let state = (
            drone.get::<Unit>().unwrap().health,
            drone.get::<Transform>().unwrap().translation.y,
            drone.contains::<Dash>(),
        );
        assert!(frame > 20 || state == (0, 0.0, false), "{state:?}");
        states.push(state);
    }
    states.dedup();
    assert_eq!(states, [(0, 0.0, false), (1, 1.0, true)]);
}

#[test]
fn a_pawn_that_boards_or_leaves_something_stays_where_it_is_on_every_screen() {
    let (mut party, players @ [host, _, guest]) = start();
    let raft = party[host]
        .spawn((Synced, Transform::from_xyz(0.0, 0.0, 50.0)))
        .id();
    let pawn = owned::<Pawn>(&mut party, host, guest)[0];
    give(&mut party, guest, 7.0, None);
    party.settle();
    for turn in 0..4 {
        let mut rider = party[host].entity_mut(pawn);
        rider.get_mut::<Transform>().unwrap().translation.z = [-50.0, 0.0][turn % 2];
        match turn % 2 {
            0 => rider.insert(ChildOf(raft)),
            _ => rider.remove::<ChildOf>(),
        };
        for _ in 0..30 + turn / 2 + turn % 2 {
            party.step();
            assert_eq!(
                players.map(|on| drawn(&party, on, party.twin(host, pawn, on)).z),
                [0.0; 3]
            );
        }
    }
}

#[test]
fn a_predicted_entity_field_is_not_set_back_when_its_last_target_goes() {
    for wait in 82..92 {
        let (mut party, [.., guest]) = start();
        let pawn = owned::<Pawn>(&mut party, guest, guest)[0];
        let mut shots = Vec::new();
        for frame in 0..120 {
            if frame == 0 || frame == wait {
                give(&mut party, guest, 0.0, Some(Act::Shoot));
            }
            party.step();
            shots.push(party[guest].get::<Pawn>(pawn).unwrap().last_shot);
        }
        shots.dedup();
        assert_eq!(
            (shots.len(), corrections(&mut party, guest)),
            (2, 0),
            "{wait}: {shots:?}"
        );
    }
}

#[test]
fn a_bullet_that_only_its_shooter_has_outlives_the_host() {
    let (mut party, [host, heir, guest]) = start();
    Cluster::crash(&mut party, host);
    for player in [heir, guest] {
        give(&mut party, player, 0.0, Some(Act::Shoot));
    }
    party.run_until(|it| it.current_host() == Some(heir));
    party.steps(12);
    for (on, by) in [(heir, heir), (heir, guest), (guest, guest), (guest, heir)] {
        assert_eq!(owned::<Bullet>(&mut party, on, by).len(), 1);
    }
    party.steps(90);
    assert_eq!(
        [heir, guest].map(|on| party.count::<Bullet>(on) + party.count::<Unit>(on)),
        [0, 0]
    );
}

#[test]
fn a_step_that_sends_a_message_sends_one_in_its_players_name() {
    let (mut party, [host, _, guest]) = start();
    shove(&mut party, host, guest);
    give(&mut party, guest, 0.0, Some(Act::Shout));
    party.settle();
    assert_eq!(
        (party.take_log(host), corrections(&mut party, guest)),
        (vec![guest.to_string()], 1)
    );
}

#[test]
fn the_host_sees_what_the_shooter_saw() {
    let (mut party, players @ [host, ..]) = start();
    let drone = party[host]
        .spawn((Synced, Drone, unit(0), Transform::IDENTITY))
        .id();
    party.settle();
    for player in players {
        let aim = drawn(&party, player, party.twin(host, drone, player)).x;
        party[player].with_context(|cx| {
            cx.set_input(Keys {
                walk: 0.0,
                act: Some(Act::Snipe(aim)),
            })
        });
        party.settle();
    }
    assert_eq!(party.healths(host), [3]);
}
