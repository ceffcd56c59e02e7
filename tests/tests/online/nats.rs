//! The NATS lobby, against a real server.

use std::{
    net::TcpListener,
    time::{Duration, Instant},
};

use torchpass::{
    Browser,
    lobby::{
        Attributes, Lobby, LobbyError, LobbyEvent, NatsConfig, NatsLobby, NewRoom, Room, RoomCode,
        Visibility, check_conformance,
    },
};

use crate::{game::game, nats_server::Server, providers::someone, sockets::until};

pub fn lobby(config: NatsConfig) -> NatsLobby {
    NatsLobby::new(config).unwrap()
}

pub fn answer(lobby: &mut NatsLobby) -> LobbyEvent {
    let mut answer = None;
    until(|| {
        answer = lobby.poll();
        answer.is_some()
    });
    answer.unwrap()
}

pub fn search(config: NatsConfig) -> Result<Vec<Room>, LobbyError> {
    let mut lobby = lobby(config);
    lobby.search("torchpass.game", "chess");
    match answer(&mut lobby) {
        LobbyEvent::Found(found) => found,
        other => panic!("{other:?}"),
    }
}

pub fn open_chess(config: NatsConfig) -> (NatsLobby, RoomCode) {
    let mut owner = lobby(config);
    let chess = Attributes::from([("torchpass.game".into(), "chess".into())]);
    let mut room = NewRoom::new(Visibility::Listed, 4);
    room.attributes = chess;
    owner.create(someone(), &room);
    match answer(&mut owner) {
        LobbyEvent::Room(room) => (owner, room.code),
        other => panic!("{other:?}"),
    }
}

#[test]
#[ignore = "needs nats-server"]
fn it_conforms() {
    let server = Server::start();
    check_conformance(
        || (someone(), lobby(server.config())),
        Duration::from_secs(20),
    )
    .unwrap();
}

#[test]
#[ignore = "needs nats-server"]
fn a_hung_game_loses_its_room() {
    let server = Server::start();
    let (mut hung, _) = open_chess(server.config());
    until(|| search(server.config()).unwrap().is_empty());
    until(|| matches!(hung.poll(), Some(LobbyEvent::Out(_))));
}

#[test]
#[ignore = "needs nats-server"]
fn an_abandoned_room_expires() {
    let server = Server::start();
    let (owner, code) = open_chess(server.config());
    assert_eq!(search(server.config()).unwrap()[0].code, code);
    drop(owner);
    until(|| search(server.config()).unwrap().is_empty());
}

#[test]
#[ignore = "needs nats-server"]
fn a_server_without_jetstream_says_so() {
    let error = search(Server::with(&[]).config()).unwrap_err();
    assert!(error.to_string().contains("nats-server -js"), "{error}");
}

#[test]
fn a_server_that_never_answers_is_unreachable() {
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let config = NatsConfig::new(mute.local_addr().unwrap().to_string());
    assert!(matches!(search(config), Err(LobbyError::Unreachable(_))));
}

#[test]
fn a_bad_configuration_is_refused_at_once() {
    let good = || NatsConfig::new("nats://127.0.0.1:1");
    for config in [
        NatsConfig::new(""),
        NatsConfig::new("https://127.0.0.1"),
        good().bucket("two words"),
        good().lease(Duration::ZERO),
        good().replicas(0),
    ] {
        assert!(matches!(NatsLobby::new(config), Err(LobbyError::Setup(_))));
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_browser_that_refreshes_in_every_frame_searches_once_a_second() {
    let (server, started) = (Server::start(), Instant::now());
    let mut browser = Browser::new(&game(), lobby(server.config()));
    let mut answers = 0;
    until(|| {
        browser.refresh();
        answers += u64::from(browser.poll().is_some());
        answers == 3
    });
    assert!(started.elapsed() >= Duration::from_secs(2));
}
