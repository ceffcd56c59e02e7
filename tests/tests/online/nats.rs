//! The NATS lobby, against a real server.

use std::{fs, net::TcpListener, time::Duration};

use torchpass::lobby::{
    Attributes, Lobby, LobbyError, LobbyEvent, NatsConfig, NatsLobby, NewRoom, Room, RoomCode,
    Visibility, check_conformance,
};

use crate::{nats_server::Server, providers::someone, sockets::until};

fn lobby(config: NatsConfig) -> NatsLobby {
    NatsLobby::new(config).unwrap()
}

fn answer(lobby: &mut NatsLobby) -> LobbyEvent {
    let mut answer = None;
    until(|| {
        answer = lobby.poll();
        answer.is_some()
    });
    answer.unwrap()
}

fn search(config: NatsConfig) -> Result<Vec<Room>, LobbyError> {
    let mut lobby = lobby(config);
    lobby.search("game", "chess");
    match answer(&mut lobby) {
        LobbyEvent::Found(found) => found,
        other => panic!("{other:?}"),
    }
}

fn open_chess(config: NatsConfig) -> (NatsLobby, RoomCode) {
    let mut owner = lobby(config);
    let chess = Attributes::from([("game".into(), "chess".into())]);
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
fn a_login_comes_from_the_configuration_or_the_url_and_is_never_shown() {
    let server = Server::with(&["-js", "--user", "arena", "--pass", "s3cr@t"]);
    let in_url = NatsConfig::new(format!("nats://arena:s3cr%40t@127.0.0.1:{}", server.port));
    let given = server.config().user_and_password("arena", "s3cr@t");
    assert!(!format!("{in_url:?} {given:?}").contains("s3cr"));
    assert_eq!(search(in_url), Ok(vec![]));
    assert_eq!(search(given), Ok(vec![]));
    assert_eq!(search(server.config()), Err(LobbyError::LoginRefused));

    let server = Server::with(&["-js", "--auth", "t0ken"]);
    assert_eq!(search(server.config().token("t0ken")), Ok(vec![]));
    assert_eq!(
        search(server.config().token("wrong")),
        Err(LobbyError::LoginRefused)
    );
}

#[test]
#[ignore = "needs nats-server"]
fn tls_trusts_the_configured_authority_alone() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, pem: String| {
        fs::write(folder.path().join(name), pem).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    };
    let [ours, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
    let certificate = save("ours.pem", ours.cert.pem());
    let key = save("key.pem", ours.signing_key.serialize_pem());
    let server = Server::with(&["-js", "--tls", "--tlscert", &certificate, "--tlskey", &key]);

    assert_eq!(
        search(server.config().root_certificates(&certificate)),
        Ok(vec![])
    );
    let refused = search(
        server
            .config()
            .root_certificates(save("other.pem", other.cert.pem())),
    );
    assert!(
        matches!(&refused, Err(LobbyError::Setup(why)) if why.contains("certificate")),
        "{refused:?}"
    );
    assert!(search(Server::start().config().root_certificates(&certificate)).is_err());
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
