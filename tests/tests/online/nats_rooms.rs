//! Crowds, crashes and searches in rooms on a real NATS server.

use std::{collections::BTreeSet, iter, time::Duration};

use torchpass::{
    PlayerId,
    lobby::{
        Departure, Lobby, LobbyError, LobbyEvent, NatsConfig, NatsLobby, NewRoom, Room, RoomCode,
        Visibility, check_conformance,
    },
};

use crate::{
    nats::{answer, lobby, open_chess, search},
    nats_server::Server,
    providers::someone,
    sockets::until,
};

/// With a lease so long that nothing lapses, expires or is renewed during a test.
fn patient(server: &Server) -> NatsConfig {
    server.config().lease(Duration::from_secs(3600))
}

fn open(config: NatsConfig, owner: PlayerId, room: &NewRoom) -> (NatsLobby, RoomCode) {
    let mut lobby = lobby(config);
    lobby.create(owner, room);
    let code = entered(&mut lobby).unwrap().code;
    (lobby, code)
}

fn joining(config: NatsConfig, player: PlayerId, code: &RoomCode) -> NatsLobby {
    let mut lobby = lobby(config);
    lobby.join(player, code);
    lobby
}

fn entered(lobby: &mut NatsLobby) -> Result<Room, LobbyError> {
    loop {
        match answer(lobby) {
            LobbyEvent::Room(room) => return Ok(room),
            LobbyEvent::Out(error) => return Err(error),
            _ => {}
        }
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_crowd_that_comes_at_once_fills_a_room_exactly_and_leaves_nothing_behind() {
    let server = Server::configured(
        "jetstream {}\nno_auth_user: player\n\
         accounts { GAME { jetstream { max_consumers: 1 }, users: [{ user: player }] } }",
    );
    crowd_comes_and_goes(&patient(&server));
    assert_eq!(server.count("jsz", "consumers"), 0);
}

#[test]
#[ignore = "needs nats-server"]
fn a_cluster_conforms_and_takes_a_crowd() {
    let servers = Server::cluster();
    let urls = servers.each_ref().map(Server::url).join(",");
    let config = NatsConfig::new(urls).replicas(3);
    // It takes the servers a while to elect leaders.
    until(|| search(config.clone()).is_ok());
    crowd_comes_and_goes(&config);
    check_conformance(
        || (someone(), lobby(config.clone())),
        Duration::from_secs(20),
    )
    .unwrap();
}

fn crowd_comes_and_goes(config: &NatsConfig) {
    let mut room = NewRoom::new(Visibility::Listed, 48);
    room.attributes
        .insert("torchpass.game".into(), "chess".into());
    let (owner, code) = open(config.clone(), someone(), &room);
    let mut crowd: Vec<_> = (0..63)
        .map(|_| joining(config.clone(), someone(), &code))
        .collect();

    let refusals: Vec<_> = crowd
        .iter_mut()
        .filter_map(|guest| entered(guest).err())
        .collect();
    assert_eq!(refusals, vec![LobbyError::Full; 16]);
    assert_eq!(search(config.clone()).unwrap().len(), 1);

    crowd.push(owner);
    crowd.iter_mut().for_each(Lobby::leave);
    until(|| search(config.clone()).unwrap().is_empty());
    let late = entered(&mut joining(config.clone(), someone(), &code));
    assert_eq!(late, Err(LobbyError::UnknownCode(code)));
}

#[test]
#[ignore = "needs nats-server"]
fn a_player_who_crashed_gets_back_into_a_full_room() {
    let (server, player) = (Server::start(), someone());
    let pair = NewRoom::new(Visibility::Unlisted, 2);
    let (_owner, code) = open(patient(&server), someone(), &pair);
    let join = |player| entered(&mut joining(patient(&server), player, &code));

    join(player).unwrap();
    assert_eq!(join(someone()), Err(LobbyError::Full));
    assert_eq!(join(player).unwrap().members.len(), 2);
}

#[test]
#[ignore = "needs nats-server"]
fn a_room_outlives_its_owner_and_the_next_in_line_crashing_together() {
    let (server, last) = (Server::start(), someone());
    let (owner, code) = open_chess(server.config());
    let [next, mut survivor] = [someone(), last].map(|player| {
        let mut guest = joining(server.config(), player, &code);
        entered(&mut guest).unwrap();
        guest
    });

    drop((owner, next));
    let mut departures = Vec::new();
    until(|| match survivor.poll() {
        Some(LobbyEvent::Room(room)) => room.owner == Some(last) && room.members.len() == 1,
        Some(LobbyEvent::MemberLeft(_, how)) => {
            departures.push(how);
            false
        }
        other => other.is_some_and(|event| panic!("{event:?}")),
    });
    assert_eq!(departures, [Departure::Lost; 2]);
    until(|| {
        search(server.config())
            .unwrap()
            .iter()
            .any(|room| room.owner == Some(last))
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_search_finds_all_of_one_games_rooms_and_reads_no_others() {
    let server = Server::start();
    let open_many = |count, visibility, game: &str| -> Vec<_> {
        let mut room = NewRoom::new(visibility, 4);
        room.attributes.insert("torchpass.game".into(), game.into());
        room.attributes.insert("map".into(), game.repeat(50));
        iter::repeat_with(|| open(patient(&server), someone(), &room))
            .take(count)
            .collect()
    };
    let cost = || {
        let before = server.count("varz", "out_msgs");
        let found = search(patient(&server)).unwrap();
        let codes: BTreeSet<_> = found.into_iter().map(|room| room.code).collect();
        (codes, server.count("varz", "out_msgs") - before)
    };
    // More than there are shards, so that some hold several.
    let chess = open_many(40, Visibility::Listed, "chess");
    let (found, alone) = cost();
    assert_eq!(found, chess.iter().map(|(_, code)| code.clone()).collect());

    let _others = [
        open_many(20, Visibility::Listed, "go"),
        open_many(20, Visibility::Unlisted, "chess"),
    ];
    let (found_again, among_others) = cost();
    assert_eq!(found_again, found);
    assert!(
        among_others < alone + 10,
        "{alone} messages, then {among_others}"
    );

    let mut by_map = lobby(patient(&server));
    by_map.search("map", &"go".repeat(50));
    assert!(matches!(answer(&mut by_map), LobbyEvent::Found(Ok(rooms)) if rooms.len() == 20));
}

#[test]
#[ignore = "needs nats-server"]
fn a_room_that_cannot_be_listed_is_not_left_behind() {
    let server = Server::configured(
        "jetstream {}\nno_auth_user: player\nauthorization { users: [{ user: player, \
         permissions { publish { deny: \"$KV.torchpass-listed.>\" } } }] }",
    );
    let mut room = NewRoom::new(Visibility::Listed, 4);
    room.code = Some("K0M1XQ".parse().unwrap());
    let mut host = lobby(patient(&server));
    for _ in 0..3 {
        host.create(someone(), &room);
        // What the last try had left would make this one `CodeTaken`.
        let refused = entered(&mut host);
        assert!(
            matches!(refused, Err(LobbyError::NotAllowed(_))),
            "{refused:?}"
        );
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_bucket_that_was_made_for_something_else_is_refused() {
    let server = Server::start();
    search(server.config()).unwrap();
    let error = search(server.config().bucket("torchpass-listed")).unwrap_err();
    assert!(
        error.to_string().contains("delete it, or name another"),
        "{error}"
    );
}
