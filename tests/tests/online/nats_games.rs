//! Games whose room is on a real NATS server.

use std::time::Duration;

use torchpass::{
    Browser, Config, EndReason, Session,
    lobby::{LobbyError, NatsConfig, NatsLobby, RoomCode, RoomEvent},
};

use crate::{
    doomed::DoomedHost,
    game::{ending, game, room_events, set_points},
    nats_server::Server,
    sockets::{on_loopback, play, play_until_all_have, score_under_new_host, why_it_ends},
};

fn config(urls: &str) -> Config {
    let nats = NatsConfig::new(urls).lease(Duration::from_secs(2));
    on_loopback().lobby(NatsLobby::new(nats).unwrap())
}

fn join(code: &RoomCode, urls: &str) -> Session {
    Session::join_room(game(), code, config(urls)).unwrap()
}

/// Whether all of them, and nobody else, are in the room, and their host owns it.
pub fn room_matches(players: &mut [Session]) -> bool {
    let host = players
        .iter()
        .find(|player| player.is_host())
        .map(|host| host.me());
    let mut rooms = players.iter().map(|player| player.room());
    rooms.all(|room| {
        room.is_some_and(|room| room.owner == host && room.members.len() == players.len())
    })
}

fn start_three(urls: &str) -> (Vec<Session>, RoomCode) {
    let mut players = vec![Session::host(game(), config(urls)).unwrap()];
    play(&mut players, room_matches);
    let code = players[0].room().unwrap().code.clone();
    players.extend([join(&code, urls), join(&code, urls)]);
    play_until_all_have(&mut players, 0);
    (players, code)
}

#[test]
#[ignore = "needs nats-server"]
fn a_newcomer_joins_by_the_same_code_after_the_host_was_killed() {
    DoomedHost::act_if_asked(config, |host| Some(host.room()?.code.to_string()));
    let server = Server::start();
    let (host, code) = DoomedHost::start(&server.url());
    let code = code.to_lowercase().parse().unwrap();
    let mut players = vec![join(&code, &server.url()), join(&code, &server.url())];
    play_until_all_have(&mut players, 1);

    drop(host);
    score_under_new_host(&mut players, 1);
    players.push(join(&code, &server.url()));
    play_until_all_have(&mut players, 2);
    play(&mut players, room_matches);
}

#[test]
#[ignore = "needs nats-server"]
fn a_game_migrates_while_the_server_is_dead_and_is_listed_again_after() {
    let mut server = Server::start();
    let (mut players, code) = start_three(&server.url());
    players[0].set_room_attribute("map", "docks").unwrap();

    server.kill();
    let events = play(&mut players, |players| {
        players.iter().all(|player| player.room().is_none())
    });
    assert!(room_events(&events).any(|event| matches!(event, RoomEvent::Unavailable { .. })));
    set_points(&mut players[0], 1);
    drop(players.remove(0));
    score_under_new_host(&mut players, 1);

    server.restart();
    play(&mut players, room_matches);
    let mut browser = Browser::new(&game(), NatsLobby::new(server.config()).unwrap());
    let mut games = Vec::new();
    play(&mut players, |_| {
        browser.poll().map(|found| games = found.unwrap()).is_some()
    });
    assert_eq!(
        (&games[0].code, &games[0].attributes["map"][..]),
        (&code, "docks")
    );
    players.push(join(&code, &server.url()));
    play_until_all_have(&mut players, 2);
}

#[test]
#[ignore = "needs nats-server"]
fn a_room_on_a_cluster_outlives_one_of_its_servers() {
    let mut servers = Server::cluster();
    let urls = servers.each_ref().map(Server::url).join(",");
    let config =
        || on_loopback().lobby(NatsLobby::new(NatsConfig::new(&urls).replicas(3)).unwrap());
    let mut players = vec![Session::host(game(), config()).unwrap()];
    play(&mut players, room_matches);
    let code = players[0].room().unwrap().code.clone();

    servers[0].kill();
    // A join can fail while the cluster picks new leaders, so the newcomer tries again.
    let mut newcomer = Session::join_room(game(), &code, config()).unwrap();
    play(&mut players, |_| {
        if ending(&newcomer.update()).is_some() {
            newcomer = Session::join_room(game(), &code, config()).unwrap();
        }
        newcomer.cx().is_some()
    });
}

#[test]
#[ignore = "needs nats-server"]
fn an_unknown_code_a_refused_login_and_a_dead_server_each_have_their_own_error() {
    let code: RoomCode = "K0M1XQ".parse().unwrap();
    let error = |server: &Server| match why_it_ends(join(&code, &server.url())) {
        EndReason::Lobby(error) => error,
        other => panic!("{other}"),
    };
    let mut server = Server::start();
    assert_eq!(error(&server), LobbyError::UnknownCode(code.clone()));
    assert_eq!(
        error(&Server::with(&["-js", "--auth", "t0ken"])),
        LobbyError::LoginRefused
    );
    server.kill();
    assert!(matches!(error(&server), LobbyError::Unreachable(_)));
}
