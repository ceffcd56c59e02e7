//! A player who quits to the menu takes nothing of the game with them.

use serde::{Deserialize, Serialize};

use crate::prelude::*;

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Screen {
    #[default]
    Menu,
    Playing,
}

fn screens(app: &mut App) {
    let play = |mut next: ResMut<NextState<Screen>>| next.set(Screen::Playing);
    let load = |mut commands: Commands| {
        commands.spawn((Placed::new("gate"), unit(1), DespawnOnExit(Screen::Playing)));
    };
    let tidy = |mut round: ResMut<Round>| *round = Round::default();
    let quit = |mut session: ResMut<Session>| session.leave();
    app.init_state::<Screen>()
        .add_systems(OnEnter(InGame), play)
        .add_systems(OnEnter(Screen::Playing), load)
        .add_systems(OnExit(Screen::Playing), (tidy, quit));
}

fn synced_screens(app: &mut App) {
    screens(app);
    app.sync_state::<Screen>();
}

fn populate(party: &mut Party, host: PlayerId) {
    party[host].spawn((Synced, unit(2), DespawnOnExit(Screen::Playing)));
    party[host].resource_mut::<Round>().number = 5;
    party.settle();
}

fn go_to_menu(party: &mut Party, player: PlayerId) {
    party[player]
        .resource_mut::<NextState<Screen>>()
        .set(Screen::Menu);
}

#[track_caller]
fn assert_plays_on(party: &mut Party, player: PlayerId, healths: &[u32]) {
    assert_eq!(party.healths(player), healths);
    assert_eq!(party[player].resource::<Round>().number, 5);
    assert_eq!(*party[player].resource::<State<Screen>>(), Screen::Playing);
}

#[test]
fn a_host_that_quits_to_its_menu_leaves_the_world_to_the_others() {
    for setup in [screens, synced_screens] {
        every_way(setup, |party, [host, heir, other], _| {
            populate(party, host);
            // Its last frame counts, whether or not a tick was due in it.
            party[host].spawn((Synced, unit(3), DespawnOnExit(Screen::Playing)));
            party.step();
            go_to_menu(party, host);
            party.step();
            assert_eq!(party.count::<Unit>(host), 0);

            party.await_host();
            assert_plays_on(party, heir, &[1, 2, 3]);
            assert_plays_on(party, other, &[1, 2, 3]);
            assert_eq!(party.count::<Unit>(host), 0);
            assert_eq!(*party[host].resource::<State<Screen>>(), Screen::Menu);
        });
    }
}

#[test]
fn a_client_that_quits_to_its_menu_is_not_given_its_entities_back() {
    let mut party = Party::new(synced_screens);
    let [host, client] = party.start();
    populate(&mut party, host);
    go_to_menu(&mut party, client);
    let warned = warnings(|| {
        for _ in 0..30 {
            party.step();
            assert_eq!(party.count::<Unit>(client), 0);
        }
    });
    assert_eq!(warned, [""; 0]);
    assert_eq!(party.session(host).players(), [host]);
    assert_plays_on(&mut party, host, &[1, 2]);
}

#[test]
fn a_host_and_its_heirs_may_all_quit_at_once() {
    let mut party = Party::new(screens);
    let [host, first, second, last] = party.start();
    party[host].spawn((
        Synced,
        Unit { loot: 9, ..unit(7) },
        DespawnOnExit(Screen::Playing),
    ));
    populate(&mut party, host);
    for player in [host, first, second] {
        go_to_menu(&mut party, player);
    }
    party.step();

    assert_eq!(party.await_host(), last);
    assert_plays_on(&mut party, last, &[1, 2, 7]);
    let world = &mut party[last];
    assert_eq!(
        world.query::<&Unit>().iter(world).map(|it| it.loot).max(),
        Some(9)
    );
}

#[test]
fn what_is_despawned_by_hand_beside_a_leave_stays_for_the_others() {
    let mut party = Party::new(|_| ());
    let [host, heir] = party.start();
    let [kept, changed] = [1, 2].map(|health| party[host].spawn((Synced, unit(health))).id());
    party.settle();

    party[host].despawn(kept);
    party[host].remove_resource::<Round>();
    party[host].get_mut::<Unit>(changed).unwrap().health = 3;
    party[host].resource_mut::<Session>().leave();

    assert_eq!(party.await_host(), heir);
    assert_eq!(party.healths(heir), [1, 3]);
    assert!(party[heir].contains_resource::<Round>());
}

#[test]
fn a_save_made_while_quitting_holds_what_is_being_torn_down() {
    #[derive(Resource)]
    struct Saved(torchpass::Snapshot);

    let mut party = Party::new(|app| {
        let save_and_quit = |world: &mut World| {
            let mut units = world.query_filtered::<Entity, With<Unit>>();
            for entity in Vec::from_iter(units.iter(world)) {
                world.despawn(entity);
            }
            let saved = world.capture_game().unwrap();
            world.insert_resource(Saved(saved));
            world.resource_mut::<Session>().leave();
        };
        app.insert_state(Screen::Playing)
            .add_systems(OnExit(Screen::Playing), save_and_quit);
    });
    let [host, heir] = party.start();
    populate(&mut party, host);
    go_to_menu(&mut party, host);
    party.settle();

    let Saved(saved) = party[host].remove_resource().unwrap();
    let (loader, config) = party.add();
    party[loader].commands().host_saved_game(saved, config);
    party.await_join(loader);
    assert_eq!([heir, loader].map(|it| party.healths(it)), [[2], [2]]);
}

#[test]
fn an_app_that_is_dropped_without_an_exit_says_goodbye() {
    let mut party = Party::new(|_| ());
    let [host, heir] = party.start();
    party[host].spawn((Synced, unit(3)));
    party.step();

    // As Bevy does on Cmd+Q.
    party.remove(host).world_mut().clear_all();
    party.settle();

    assert!(
        party.session(heir).is_host(),
        "well before a crash would be noticed"
    );
    assert_eq!(party.healths(heir), [3]);
}

fn tear_down(world: &mut World) {
    let mut units = world.query_filtered::<Entity, With<Unit>>();
    for entity in Vec::from_iter(units.iter(world)) {
        world.despawn(entity);
    }
    world.insert_resource(Round::default());
}

#[test]
fn every_way_to_quit_spares_the_others_its_teardown() {
    #[derive(Resource)]
    struct Quit(fn(&mut World));

    fn quit(world: &mut World) {
        if let Some(Quit(quit)) = world.remove_resource() {
            tear_down(world);
            quit(world);
        }
    }

    let ways: [fn(&mut World); 3] = [
        |world| world.resource_mut::<Session>().leave(),
        |world| _ = world.write_message(AppExit::Success),
        |world| {
            let config = Config::default().identity(torchpass::Identity::generate());
            world.commands().host_game(config.offline());
        },
    ];
    let places: [fn(&mut App); 2] = [
        |app| _ = app.insert_state(Screen::Playing).add_systems(Update, quit),
        |app| {
            _ = app
                .insert_state(Screen::Playing)
                .add_systems(OnExit(Screen::Playing), quit)
        },
    ];
    for (way, place) in ways
        .into_iter()
        .flat_map(|way| places.map(|place| (way, place)))
    {
        for frames in 0..2 {
            let mut party = Party::new(place);
            let [host, heir] = party.start();
            party[host].spawn((Synced, unit(2)));
            party[host].resource_mut::<Round>().number = 5;
            party.steps(10 + frames);
            party[host].insert_resource(Quit(way));
            go_to_menu(&mut party, host);
            party.settle();

            assert!(party.session(heir).is_host());
            assert_plays_on(&mut party, heir, &[2]);
        }
    }
}

#[test]
fn a_host_that_has_quit_can_join_again() {
    let mut party = Party::new(screens);
    let [host, heir] = party.start();
    populate(&mut party, host);
    go_to_menu(&mut party, host);
    party.settle();

    let config = party.next_config(host);
    party.join_with(host, heir, config);
    assert_plays_on(&mut party, host, &[1, 2]);
}
