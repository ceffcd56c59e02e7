//! Starting, saving and ending a game.

use torchpass::{
    Snapshot, SnapshotError,
    lobby::{Capabilities, MemoryService},
    sim::Network,
};

use crate::prelude::*;

fn phase(party: &Cluster, player: PlayerId) -> SessionPhase {
    **party[player].resource::<State<SessionPhase>>()
}

#[test]
fn a_game_starts_with_what_the_host_had_set_up() {
    let mut party = Party::new(|_| ());
    let (host, config) = party.add();
    party[host].insert_resource(Round { number: 5 });
    party[host].spawn((Synced, unit(1)));
    party[host].commands().host_game(config);
    party[host]
        .commands()
        .with_context(|cx| _ = cx.spawn(unit(2)));
    party.await_join(host);

    let client = party.join(host);
    assert_eq!(party[client].resource::<Round>().number, 5);
    assert_eq!(party.healths(client), [1, 2]);
}

#[test]
fn leaving_clears_the_game_away_and_another_can_start() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    party[host].spawn((Synced, unit(1)));
    party[host].resource_mut::<Round>().number = 5;
    party[client].spawn(unit(2));
    party.settle();

    party[client].resource_mut::<Session>().driver().leave();
    party.settle();
    assert_eq!(phase(&party, client), SessionPhase::Offline);
    assert!(!party[client].contains_resource::<Session>());
    assert!(matches!(
        party.events(client).last(),
        Some(SessionEvent::Ended { .. })
    ));
    assert_eq!(party.healths(client), [2]);
    assert_eq!(party[client].resource::<Round>().number, 0);

    let config = Config::default().transport(party.network().restart(client));
    party.join_with(client, host, config);
    assert_eq!(party.healths(client), [1, 2]);
}

#[test]
fn starting_a_game_hands_over_the_one_under_way() {
    let mut party = Party::new(|app| {
        app.add_systems(OnEnter(InGame), |mut log: ResMut<Log>| {
            log.0.push("in".into())
        });
    });
    let [host, heir] = party.start();
    party[host].spawn((Synced, unit(1)));
    let config = Config::default().transport(party.network().endpoint());
    party[host].commands().host_game(config);
    party.settle();

    assert!(party.session(host).is_host() && party.session(heir).is_host());
    assert_eq!(
        [host, heir].map(|player| party.count::<Unit>(player)),
        [0, 1]
    );
    assert_eq!(party.take_log(host), ["in", "in"]);
}

#[test]
fn a_start_that_fails_says_why_and_changes_nothing() {
    let mut party = Party::new(|app| {
        app.add_observer(|failed: On<StartFailed>, mut log: ResMut<Log>| {
            log.0.push(failed.error.to_string())
        });
    });
    let (player, config) = party.add();
    party[player].spawn((Synced, unit(1)));
    party[player].commands().host_game(config.tick_rate(0));
    party.settle();
    assert!(party.take_log(player)[0].contains("tick_rate"));
    assert_eq!(phase(&party, player), SessionPhase::Offline);
    assert_eq!(party.healths(player), [1]);
    assert_eq!(party[player].with_context(|_| ()), None);
    assert!(matches!(
        party[player].capture_game(),
        Err(SnapshotError::NoGame)
    ));
}

#[test]
fn a_saved_game_brings_back_entities_references_and_the_hierarchy() {
    let mut party = Party::new(|_| ());
    let host = party.host();
    let at = Transform::from_xyz(1.0, 2.0, 3.0);
    let top = party[host].spawn((Synced, at)).id();
    party[host].spawn((
        Synced,
        Unit {
            target: Some(top),
            loot: 9,
            ..unit(1)
        },
        ChildOf(top),
    ));
    party[host].resource_mut::<Round>().number = 5;
    let saved = party[host].capture_game().unwrap();
    drop(party.remove(host));

    let (loader, config) = party.add();
    let snapshot = Snapshot::from_bytes(saved.as_bytes().to_vec()).unwrap();
    party[loader].commands().host_saved_game(snapshot, config);
    party.await_join(loader);

    let world = &mut party[loader];
    let (unit, child_of) = world.query::<(&Unit, &ChildOf)>().single(world).unwrap();
    assert_eq!(
        (unit.health, unit.loot, unit.target),
        (1, 9, Some(child_of.parent()))
    );
    assert_eq!(world.get(child_of.parent()), Some(&at));
    assert_eq!(world.resource::<Round>().number, 5);
}

#[test]
fn a_stranded_player_stays_in_the_game_and_can_play_on() {
    let mut party = Party::new(|_| ());
    let [host, heir, last] = party.start();
    party[host].spawn((Synced, unit(3)));
    party.settle();
    for player in [host, heir] {
        party.network().crash(player);
        drop(party.remove(player));
    }
    party.run_until(|party| phase(party, last) == SessionPhase::Stranded);
    assert!(party[last].contains_resource::<State<InGame>>());

    party[last]
        .resource_mut::<Session>()
        .driver()
        .play_on()
        .unwrap();
    party.settle();
    assert!(party.session(last).is_host());
    assert_eq!(
        (phase(&party, last), party.healths(last)),
        (SessionPhase::Playing, vec![3])
    );
}

#[test]
fn a_client_saves_only_in_part_and_only_by_name() {
    let mut party = Party::new(|_| ());
    let [_, client] = party.start();
    assert!(matches!(
        party[client].capture_game(),
        Err(SnapshotError::Partial)
    ));
    assert!(
        party[client]
            .capture_partial_game()
            .unwrap()
            .lacks_hidden_state()
    );
}

#[test]
fn a_saved_value_that_no_longer_fits_is_converted() {
    #[derive(Resource, Migratable, Default)]
    #[migratable(rename = "Shelves")]
    struct Two(#[sync] [u8; 2]);
    #[derive(Resource, Migratable, Default)]
    #[migratable(rename = "Shelves")]
    struct Three(#[sync] [u8; 3]);

    let mut party = Party::new(|app| {
        app.sync_resource::<Two>();
    });
    let host = party.host();
    party[host].resource_mut::<Two>().0 = [1, 2];
    let saved = party[host].capture_game().unwrap();

    let (loader, config) = party.add_with(|app| {
        app.sync_resource::<Three>()
            .convert_saved("Shelves.0", |[a, b]: [u8; 2]| [a, b, 9]);
    });
    party[loader].commands().host_saved_game(saved, config);
    party.await_join(loader);
    assert_eq!(party[loader].resource::<Three>().0, [1, 2, 9]);
}

#[test]
fn a_player_joins_by_room_code() {
    let service = MemoryService::new(Capabilities::ALL);
    let mut party = Party::new(|_| ());
    let (host, config) = party.add();
    party[host].spawn((Synced, unit(1)));
    party[host]
        .commands()
        .host_game(config.lobby(service.lobby()));
    party.await_join(host);
    let code = party[host]
        .resource_mut::<Session>()
        .driver()
        .room()
        .unwrap()
        .code
        .clone();

    let (joiner, config) = party.add();
    party[joiner]
        .commands()
        .join_room(code, config.lobby(service.lobby()));
    party.await_join(joiner);
    assert_eq!(party.healths(joiner), [1]);
}

#[test]
fn the_session_lasts_as_long_as_the_state_in_game() {
    let mut party = Party::new(|app| {
        let hud = |_: Res<Session>| ();
        let farewell = |_: Res<Session>, mut log: ResMut<Log>| log.0.push("out".into());
        app.add_systems(First, hud.run_if(in_state(InGame)))
            .add_systems(OnExit(InGame), farewell);
    });
    let [_, client] = party.start();

    party[client].resource_mut::<Session>().driver().leave();
    party.settle();

    assert_eq!(party.take_log(client), ["out"]);
}

#[test]
fn a_game_that_starts_as_another_ends_is_entered_afresh() {
    let mut party = Party::new(|app| {
        let move_on = |event: On<SessionEvent>, mut commands: Commands| {
            if let SessionEvent::Ended { .. } = *event {
                commands.host_game(Config::default().transport(Network::new(1).endpoint()));
            }
        };
        let greet = |mut log: ResMut<Log>| log.0.push("in".into());
        let leave = |mut session: ResMut<Session>| session.driver().leave();
        app.add_observer(move_on)
            .add_systems(OnEnter(InGame), greet)
            .add_systems(Update, leave.run_if(is_client));
    });
    let [_, client] = party.start();

    assert_eq!(party.take_log(client), ["in", "in"]);
}
