//! Each player is sent a part of the world.

use bevy::ecs::entity_disabling::Disabled;

use crate::prelude::*;

const FAR: f32 = 1000.0;
const CELLAR: ViewGroup = ViewGroup(7);

/// Logs each unit that comes or goes.
fn watch(app: &mut App) {
    app.sync_player::<Profile>()
        .add_observer(
            |add: On<Add, Unit>, units: Query<&Unit>, mut log: ResMut<Log>| {
                let health = units.get(add.entity).unwrap().health;
                log.0.push(format!("{health} came"));
            },
        )
        .add_observer(
            |end: On<Despawn, Unit>,
             units: Query<(&Unit, Has<OutOfView>)>,
             mut log: ResMut<Log>| {
                if let Ok((unit, has_left)) = units.get(end.entity) {
                    let how = if has_left { "left" } else { "died" };
                    log.0.push(format!("{} {how}", unit.health));
                }
            },
        );
}

/// Gives each player an entity.
#[derive(Component, Migratable, Default)]
struct Profile;

fn party(setup: fn(&mut App)) -> Party {
    Party::with_plugin(plugin().with_views(), setup)
}

fn at(x: f32) -> Transform {
    Transform::from_xyz(x, 0.0, 0.0)
}

fn spawn(party: &mut Party, host: PlayerId, health: u32, x: f32) -> Entity {
    party[host].spawn((Synced, unit(health), at(x))).id()
}

fn give_pawn(party: &mut Party, host: PlayerId, player: PlayerId, x: f32) -> Entity {
    let mut commands = party[host].commands();
    let mut pawn = commands.spawn((Viewer::radius(10.0), at(x)));
    let pawn = pawn.set_owner(player, Orphan::Despawn).id();
    party[host].flush();
    pawn
}

fn walk(party: &mut Party, host: PlayerId, entity: Entity, x: f32) {
    party[host].entity_mut(entity).insert(at(x));
    party.settle();
}

fn drawn(party: &mut Party, player: PlayerId) -> Vec<u32> {
    let world = &mut party[player];
    let mut units = world.query_filtered::<&Unit, Without<OutOfView>>();
    let mut healths = Vec::from_iter(units.iter(world).map(|it| it.health));
    healths.sort_unstable();
    healths
}

fn sorted_log(party: &mut Party, player: PlayerId) -> Vec<String> {
    let mut log = party.take_log(player);
    log.sort();
    log
}

#[test]
fn a_player_has_what_is_near_with_its_children_and_tells_leaving_from_dying() {
    let mut party = party(watch);
    let [host, player] = party.start();
    let pawn = give_pawn(&mut party, host, player, 0.0);
    let [near, far] = [(1, 0.0), (2, FAR)].map(|(health, x)| spawn(&mut party, host, health, x));
    party[host].spawn((Synced, unit(3), at(FAR), ChildOf(near)));
    party[host].spawn((Synced, unit(4), at(0.0), ChildOf(far)));
    party[host].get_mut::<Unit>(far).unwrap().target = Some(near);
    party.settle();
    assert_eq!(sorted_log(&mut party, player), ["1 came", "3 came"]);

    let first = party.twin(host, near, player);
    party[host].entity_mut(pawn).insert(at(FAR));
    party.run_until(|party| party[player].get_entity(first).is_err());
    let mut messages = party[player].resource_mut::<Messages<LeftView>>();
    assert!(messages.drain().any(|it| it.entity == first));
    party.settle();
    assert_eq!(
        sorted_log(&mut party, player),
        ["1 left", "2 came", "3 left", "4 came"]
    );

    walk(&mut party, host, near, FAR);
    let [near_here, far_here] = [near, far].map(|it| party.twin(host, it, player));
    let world = &party[player];
    assert_eq!(world.get::<Unit>(far_here).unwrap().target, Some(near_here));
    assert_eq!(world.get::<Children>(near_here).unwrap().len(), 1);

    party.take_log(player);
    party[host].despawn(near);
    party.settle();
    assert_eq!(sorted_log(&mut party, player), ["1 died", "3 died"]);
}

#[test]
fn a_group_holds_from_an_entitys_first_tick_until_it_is_taken_off() {
    let mut party = party(watch);
    let [host, insider, outsider] = party.start();
    let state = party.session(host).entity(insider).unwrap();
    party[host]
        .entity_mut(state)
        .insert(Viewer::groups([CELLAR]));
    give_pawn(&mut party, host, outsider, 0.0);
    let mut secrets = Vec::new();
    for _ in 0..2 {
        secrets.push(party[host].spawn((CELLAR, unit(1), at(0.0))).id());
        party[host].commands().with_context(|cx| {
            let made = cx.spawn(unit(2));
            cx.insert(made, CELLAR);
        });
        party.steps(3);
    }
    party.settle();
    assert_eq!(party.healths(insider), [1, 1, 2, 2]);
    assert!(party.take_log(outsider).is_empty());

    party[host].entity_mut(secrets[0]).remove::<ViewGroup>();
    party[host].get_mut::<ViewGroup>(secrets[1]).unwrap().0 += 1;
    party.settle();
    assert_eq!(party.healths(insider), [1, 2, 2]);
    assert_eq!(party.healths(outsider), [1]);
}

#[derive(Component, Migratable, Default)]
struct Trap;

#[torchpass::methods]
impl Trap {
    #[rpc(all, from_host)]
    fn spring(&mut self, cx: &mut Context) {
        cx.get_mut(torchpass::Ref::<Trapper>::system())
            .unwrap()
            .heard += 1;
    }
}

#[derive(Resource, Migratable, Default)]
struct Trapper {
    #[local]
    heard: u32,
}

#[test]
fn a_group_holds_for_what_is_gone_again_by_the_end_of_its_tick() {
    let mut party = party(|app| watch(app.sync_component::<Trap>().sync_resource::<Trapper>()));
    let [host, insider, outsider] = party.start();
    let state = party.session(host).entity(insider).unwrap();
    party[host]
        .entity_mut(state)
        .insert(Viewer::groups([CELLAR]));
    give_pawn(&mut party, host, outsider, 0.0);
    party.settle();

    party[host].commands().with_context(|cx| {
        let trap = cx.spawn(Trap);
        cx.insert(trap, CELLAR);
        cx.send(trap, Trap::spring());
        cx.despawn(trap);
    });
    party.settle();
    let heard = [insider, outsider].map(|it| party[it].resource::<Trapper>().heard);
    assert_eq!(heard, [1, 0]);
}

#[test]
fn a_view_stays_where_its_last_viewer_was_despawned_even_under_the_next_host() {
    let mut party = party(watch);
    let [host, _, _, teammate, loner] = party.start();
    let state = party.session(host).entity(teammate).unwrap();
    party[host]
        .entity_mut(state)
        .insert(Viewer::groups([CELLAR]));
    let pawns = [teammate, loner].map(|it| give_pawn(&mut party, host, it, 0.0));
    party[host].spawn((CELLAR, unit(3), at(0.0)));
    spawn(&mut party, host, 1, 0.0);
    spawn(&mut party, host, 2, FAR);
    party.settle();
    for pawn in pawns {
        party[host].despawn(pawn);
    }
    party.run_for(Duration::from_secs(2));
    let next = party.crash(host);
    party.settle();
    assert_eq!(party.healths(teammate), [1, 3]);
    assert_eq!(party.healths(loner), [1]);

    let pawn = give_pawn(&mut party, next, loner, FAR);
    party.settle();
    assert_eq!(party.healths(loner), [2]);
    // One that changes hands takes its view with it.
    let mut commands = party[next].commands();
    commands.entity(pawn).set_owner(teammate, Orphan::Despawn);
    party.settle();
    assert_eq!(party.healths(teammate), [2]);
    assert!(party.healths(loner).is_empty());
}

#[test]
fn a_new_host_has_everything_and_goes_on_with_the_same_views() {
    for how in [Going::Crash, Going::Handover] {
        let mut party = party(|_| ());
        let players @ [host, heir, other, last] = party.start();
        let pawns = players.map(|it| give_pawn(&mut party, host, it, 0.0));
        spawn(&mut party, host, 1, 0.0);
        spawn(&mut party, host, 2, FAR);
        party[host].spawn((CELLAR, unit(3), at(0.0)));
        party.run_for(Duration::from_secs(2));
        assert_eq!(players.map(|it| drawn(&mut party, it)), [[1]; 4]);
        let (id, kept) = (
            **party[host].get::<SyncId>(pawns[3]).unwrap(),
            party.twin(host, pawns[3], last),
        );

        let next = party.replace(host, how);
        party.settle();
        assert_eq!(party.healths(next), [1, 2, 3]);
        assert_eq!(party.count::<ViewGroup>(next), 1);
        assert_eq!([heir, other].map(|it| drawn(&mut party, it)), [[1]; 2]);
        assert_eq!(party.healths(last), [1]);
        if how == Going::Handover {
            assert_eq!(party.healths(host), [1]);
        }

        let pawn = party.session(next).entity(id).unwrap();
        assert_eq!(party[next].get(pawn), Some(&Viewer::radius(10.0)));
        walk(&mut party, next, pawn, FAR);
        assert_eq!(party.healths(last), [2]);
        assert_eq!(party[last].get(kept), Some(&at(FAR)));
    }
}

#[test]
fn the_hosts_part_is_done_once_for_each_entity_seen_or_not() {
    fn arm(units: Query<&mut Unit, Added<Unit>>) {
        for mut unit in units {
            unit.health += 1;
        }
    }
    fn breed(mut round: ResMut<Round>, mut commands: Commands) {
        if round.number > 0 {
            round.number -= 1;
            commands.spawn_batch([0.0, FAR].map(|x| (Synced, unit(0), at(x))));
        }
    }
    fn count(add: On<Add, Unit>, session: Res<Session>, mut units: Query<&mut Unit>) {
        if session.is_host() {
            units.get_mut(add.entity).unwrap().loot += 1;
        }
    }
    for how in [Going::Crash, Going::Handover] {
        let mut party = party(|app| {
            app.add_systems(Update, (arm, breed).chain().run_if(is_host))
                .add_observer(count);
        });
        let players @ [host, _, _] = party.start();
        _ = players.map(|it| give_pawn(&mut party, host, it, 0.0));
        party[host].resource_mut::<Round>().number = 150;
        party.run_for(Duration::from_secs(2));
        let next = party.replace(host, how);
        party.run_until(|party| party[next].resource::<Round>().number == 0);
        party.settle();
        assert_eq!(party.healths(next), [1; 300], "{how:?}");
        let world = &mut party[next];
        assert!(world.query::<&Unit>().iter(world).all(|it| it.loot == 1));
    }
}

#[test]
fn what_is_spawned_out_of_view_costs_a_player_who_is_no_heir_nothing() {
    fn breed(round: Res<Round>, mut commands: Commands) {
        commands.spawn_batch((0..round.number).map(|_| (Synced, unit(0), at(FAR))));
    }
    let [quiet, busy] = [0, 20].map(|number| {
        let mut party = party(|app| {
            app.add_systems(Update, ((|| ()).before(breed), breed).run_if(is_host));
        });
        let [host, _, _, player] = party.start();
        give_pawn(&mut party, host, player, 0.0);
        party[host].resource_mut::<Round>().number = number;
        party.settle();
        let received = |party: &mut Party| {
            let mut session = party[player].resource_mut::<Session>();
            session.driver().stats().bytes_received
        };
        let before = received(&mut party);
        party.settle();
        received(&mut party) - before
    });
    assert!(busy <= quiet + quiet / 4, "{busy} bytes against {quiet}");
}

/// The far gate has a mesh below it, and neither can be cloned.
fn with_a_gate(app: &mut App) {
    let load = |event: On<SessionEvent>, mut commands: Commands| {
        if let SessionEvent::LevelChanged { .. } = *event {
            let gate = Unit {
                frame: 3,
                ..unit(10)
            };
            commands.spawn((
                Placed::new("gate"),
                (gate, at(FAR), Glow(1)),
                children![Glow(2), (Placed::new("lock"), unit(20), at(0.0))],
            ));
        }
    };
    let notice = |new: Query<&Glow, Added<Glow>>, mut log: ResMut<Log>| {
        log.0.extend(new.iter().map(|it| format!("{it:?}")));
    };
    app.add_observer(load).add_systems(Update, notice);
}

fn set_level(party: &mut Party, host: PlayerId) {
    let mut commands = party[host].commands();
    commands.with_context(|cx| cx.set_level("keep".into()));
    party.settle();
}

/// Disabled or not.
fn placed(party: &mut Party, player: PlayerId, name: &str) -> Entity {
    let world = &mut party[player];
    let mut all = world.query_filtered::<(Entity, &Placed), Allow<Disabled>>();
    let named = all.iter(world).filter(|it| it.1.name() == name);
    let [entity] = Vec::from_iter(named.map(|it| it.0))[..] else {
        panic!("there is not exactly one {name}");
    };
    entity
}

#[test]
fn a_placed_entity_comes_back_whole_however_often() {
    let mut party = party(with_a_gate);
    let [host, player] = party.start();
    let pawn = give_pawn(&mut party, host, player, 0.0);
    set_level(&mut party, host);
    let [gate, gate_here] = [host, player].map(|it| placed(&mut party, it, "gate"));
    let key = Unit {
        target: Some(gate),
        ..unit(1)
    };
    let key = party[host].spawn((Synced, key)).id();
    // As a scene that has finished loading would.
    party[player].spawn((Glow(3), ChildOf(gate_here)));

    for health in 11..14 {
        party[host].get_mut::<Unit>(gate).unwrap().health = health;
        walk(&mut party, host, pawn, 0.0);
        assert_eq!(party.healths(player), [1]);
        assert_eq!(party.count::<Glow>(player), 0);

        walk(&mut party, host, pawn, FAR);
        assert_eq!(drawn(&mut party, player), [1, health, 20]);
        assert_eq!(party.count::<Glow>(player), 3);
        let lock = placed(&mut party, player, "lock");
        let (key, world) = (party.twin(host, key, player), &party[player]);
        assert_eq!(world.get::<Unit>(key).unwrap().target, Some(gate_here));
        assert_eq!(world.get::<Unit>(gate_here).unwrap().frame, 3);
        assert_eq!(world.get(lock), Some(&ChildOf(gate_here)));
    }
    let noticed = sorted_log(&mut party, player);
    assert_eq!(noticed, ["Glow(1)", "Glow(2)", "Glow(3)"]);

    walk(&mut party, host, pawn, 0.0);
    party[host].entity_mut(gate).remove::<Unit>();
    walk(&mut party, host, pawn, FAR);
    assert_eq!(party.healths(player), [1, 20]);

    walk(&mut party, host, pawn, 0.0);
    set_level(&mut party, host);
    assert_ne!(placed(&mut party, player, "gate"), gate_here);
}

#[test]
fn a_new_host_has_the_placed_entities_that_it_never_saw() {
    for how in [Going::Crash, Going::Handover] {
        let mut party = party(with_a_gate);
        let players @ [host, _, _] = party.start();
        _ = players.map(|it| give_pawn(&mut party, host, it, 0.0));
        set_level(&mut party, host);
        let [gate, lock] = ["gate", "lock"].map(|it| placed(&mut party, host, it));
        party[host].get_mut::<Unit>(gate).unwrap().health = 4;
        party[host].despawn(lock);
        party.run_for(Duration::from_secs(2));

        let next = party.replace(host, how);
        party.settle();
        assert_eq!(party.healths(next), [4]);
        assert_eq!(party.count::<Glow>(next), 2);
        assert!(drawn(&mut party, next).is_empty());
        if how == Going::Handover {
            assert_eq!(party.count::<Glow>(host), 0);
            give_pawn(&mut party, next, host, FAR);
            party.settle();
            assert_eq!(drawn(&mut party, host), [4]);
            assert_eq!(party.count::<Glow>(host), 2);
        }
    }
}

#[test]
fn a_save_has_the_views_and_groups_of_its_own_frame() {
    let mut party = party(|_| ());
    let host = party.host();
    give_pawn(&mut party, host, host, 0.0);
    spawn(&mut party, host, 1, 0.0);
    party[host].spawn((CELLAR, unit(2), at(0.0)));
    let saved = party[host].capture_game().unwrap();
    drop(party.remove(host));

    let (loader, config) = party.add();
    party[loader].commands().host_saved_game(saved, config);
    party.await_join(loader);
    give_pawn(&mut party, loader, loader, 0.0);
    party.settle();
    assert_eq!(party.healths(loader), [1, 2]);
    assert_eq!(drawn(&mut party, loader), [1]);
}

#[test]
fn what_comes_into_view_is_drawn_where_it_is_on_the_host_and_on_a_client() {
    let plugin = plugin().with_views().smooth_transforms();
    let mut party = Party::with_plugin(plugin, |app| _ = app.add_plugins(TransformPlugin));
    let players @ [host, _] = party.start();
    _ = players.map(|it| give_pawn(&mut party, host, it, 0.0));
    let runner = spawn(&mut party, host, 1, 20.0);
    party.settle();
    let mut paths = [Vec::new(), Vec::new()];
    for frame in 0..200_u8 {
        party[host]
            .entity_mut(runner)
            .insert(at(20.0 - f32::from(frame) * 0.2));
        party.step();
        for (path, player) in paths.iter_mut().zip(players) {
            let world = &mut party[player];
            let mut units = world.query_filtered::<&GlobalTransform, With<Unit>>();
            let sized = units.iter(world).filter(|it| it.scale() != Vec3::ZERO);
            path.extend(sized.map(|it| it.translation().x));
        }
    }
    for path in paths {
        assert!(
            path.len() > 80 && path.iter().all(|x| x.abs() < 12.0),
            "{path:?}"
        );
        let is_smooth = |pair: &[f32]| (0.1..0.3).contains(&(pair[0] - pair[1]));
        assert!(path[10..].windows(2).all(is_smooth), "{path:?}");
    }
}

#[derive(Component, Migratable, Default)]
#[migratable(hooks)]
struct Cloak;

#[torchpass::check]
impl MigratableHooks for Cloak {
    fn is_visible_to(&self, _: &Context, _: PlayerId) -> bool {
        false
    }
}

#[test]
fn a_veto_hides_an_entity_and_warns_in_an_app_without_views() {
    for (plugin, count) in [(plugin().with_views(), 0), (plugin(), 1)] {
        let mut party = Party::with_plugin(plugin, |app| _ = app.sync_component::<Cloak>());
        let [host, player] = party.start();
        let thief = spawn(&mut party, host, 1, 0.0);
        party.settle();
        party[host].entity_mut(thief).insert(Cloak);
        let warned = warnings(|| party.settle());
        assert!(party.healths(player).is_empty());
        let named = warned.iter().filter(|it| it.contains("with_views"));
        assert_eq!(named.count(), count);

        party[host].entity_mut(thief).remove::<Cloak>();
        party.settle();
        assert_eq!(party.healths(player), [1]);
    }
}

#[test]
fn a_late_backup_is_an_event() {
    let mut party = party(|_| ());
    let [host, heir, _] = party.start();
    give_pawn(&mut party, host, heir, 0.0);
    party.settle();
    party.network().set_uplink(host, 4000);
    party[host].spawn_batch((0..2000_u16).map(|it| (Synced, at(FAR + f32::from(it)))));
    let is_late = |it: &_| matches!(it, SessionEvent::BackupLate { .. });
    party.run_until(|party| party[host].resource::<Events>().0.iter().any(is_late));
}

#[test]
#[should_panic = "with_views"]
fn a_viewer_in_an_app_without_views_is_not_ignored() {
    new_app(plugin()).world_mut().spawn(Viewer::radius(1.0));
}

#[test]
fn a_view_does_not_open_up_when_its_radius_is_taken_away() {
    let mut party = party(watch);
    let [host, player] = party.start();
    let state = party.session(host).entity(player).unwrap();
    party[host]
        .entity_mut(state)
        .insert(Viewer::groups([CELLAR]));
    spawn(&mut party, host, 1, 0.0);
    spawn(&mut party, host, 2, FAR);
    let ways: [fn(&mut Party, PlayerId, Entity); 2] = [
        |party, host, pawn| _ = party[host].entity_mut(pawn).remove::<Viewer>(),
        |party, host, pawn| {
            _ = party[host]
                .commands()
                .entity(pawn)
                .set_owner(host, Orphan::Despawn)
        },
    ];
    for take_away in ways {
        let pawn = give_pawn(&mut party, host, player, 0.0);
        party.settle();
        assert_eq!(party.healths(player), [1]);
        take_away(&mut party, host, pawn);
        party[host].flush();
        party.settle();
        assert!(party.healths(player).is_empty());
    }

    let pawn = give_pawn(&mut party, host, player, 0.0);
    party.settle();
    party[host].entity_mut(pawn).insert(Viewer::groups([]));
    party.settle();
    assert_eq!(party.healths(player), [1, 2]);
}

#[derive(Component, Migratable, Default)]
struct Selection {
    #[sync(owner)]
    units: Vec<Entity>,
}

#[test]
fn an_owner_who_edits_a_list_keeps_the_entities_in_it_that_it_cannot_see() {
    let mut party = party(|app| _ = app.sync_component::<Selection>());
    let [host, player] = party.start();
    let pawn = give_pawn(&mut party, host, player, 0.0);
    let [a, b, c, d] = [(1, 0.0), (2, FAR), (3, FAR), (4, 0.0)]
        .map(|(health, x)| spawn(&mut party, host, health, x));
    party[host].entity_mut(pawn).insert(Selection {
        units: vec![a, b, Entity::PLACEHOLDER, c],
    });
    party.settle();

    let [pawn_here, d_here] = [pawn, d].map(|it| party.twin(host, it, player));
    for _ in 0..2 {
        party[player]
            .get_mut::<Selection>(pawn_here)
            .unwrap()
            .units
            .push(d_here);
        party.steps(2);
    }
    party[player]
        .get_mut::<Selection>(pawn_here)
        .unwrap()
        .units
        .remove(0);
    party.settle();
    assert_eq!(
        party[host].get::<Selection>(pawn).unwrap().units,
        [b, Entity::PLACEHOLDER, c, d, d]
    );

    walk(&mut party, host, c, 0.0);
    let c_here = party.twin(host, c, player);
    assert_eq!(
        party[player].get::<Selection>(pawn_here).unwrap().units[2],
        c_here
    );
}

#[derive(EntityEvent, serde::Serialize, serde::Deserialize)]
struct Spark {
    entity: Entity,
    colour: String,
}

#[test]
fn an_entitys_event_is_sent_only_to_those_who_see_it() {
    let mut party = party(|app| {
        app.add_event_to_players::<Spark>().add_observer(
            |spark: On<Spark>, units: Query<&Unit>, mut log: ResMut<Log>| {
                let health = units.get(spark.entity).map_or(0, |it| it.health);
                log.0.push(format!("{health} {}", spark.colour));
            },
        );
    });
    let [host, _, _, player] = party.start();
    give_pawn(&mut party, host, player, 0.0);
    party.settle();
    party.network().tap(player);
    for (health, x, colour) in [(1, 0.0, "#green"), (2, FAR, "#amber")] {
        let entity = spawn(&mut party, host, health, x);
        let spark = || Spark {
            entity,
            colour: colour.into(),
        };
        party[host].commands().send_to_all(spark());
        party[host].flush();
        party.settle();
        party[host].commands().send_to_players([player], spark());
        party[host].commands().send_to_all(spark());
        party[host].commands().entity(entity).despawn();
        party[host].flush();
        party.settle();
    }
    assert_eq!(party.take_log(player), ["1 #green"; 3]);
    let packets = party.network().take_tapped(player);
    let was_sent = |text: &[u8]| {
        packets
            .iter()
            .any(|it| it.bytes.windows(text.len()).any(|it| it == text))
    };
    assert!(was_sent(b"#green") && !was_sent(b"#amber"));
}
