//! Sessions with a lobby in memory, on the simulator's clock.

use std::time::Duration;

use torchpass::{
    AttributeError, Browser, Config, EndReason, OpenGame, Phase, PlayerId, Session,
    lobby::{
        Attributes, Capabilities, Departure, Lobby, LobbyError, MemoryLobby, MemoryService,
        NewRoom, Room, RoomCode, RoomEvent, Visibility,
    },
    sim::Cluster,
};

use crate::{
    game::{ending, game, room_events},
    providers::every_mix_of_capabilities,
};

pub const SECOND: Duration = Duration::from_secs(1);

pub struct Table {
    pub cluster: Cluster,
    pub service: MemoryService,
    pub code: RoomCode,
}

impl Table {
    /// A host with `config`, in its room.
    pub fn host(capabilities: Capabilities, config: Config) -> (Self, PlayerId) {
        let (mut cluster, service) = (Cluster::new(7, game), MemoryService::new(capabilities));
        let host = cluster.host_with(game(), config.lobby(service.lobby()));
        cluster.run_for(SECOND);
        let code = cluster.session(host).room().unwrap().code.clone();
        (
            Self {
                cluster,
                service,
                code,
            },
            host,
        )
    }

    /// A host, and the rest joined by code.
    pub fn start<const N: usize>(capabilities: Capabilities) -> (Self, [PlayerId; N]) {
        let (mut table, host) = Self::host(capabilities, Config::default());
        let players = std::array::from_fn(|seat| if seat == 0 { host } else { table.join() });
        table.cluster.run_for(2 * SECOND);
        (table, players)
    }

    pub fn try_join(&mut self, config: Config) -> Result<PlayerId, EndReason> {
        let config = config.lobby(self.service.lobby());
        let join = |config| Session::join_room(game(), &self.code, config);
        let player = self.cluster.launch(config, join).unwrap();
        self.cluster
            .run_until(|cluster| cluster.session(player).phase() != Phase::Joining);
        ending(self.cluster.events(player)).map_or(Ok(player), Err)
    }

    pub fn join(&mut self) -> PlayerId {
        self.try_join(Config::default()).unwrap()
    }

    pub fn crash(&mut self, player: PlayerId) {
        self.service.cut(player);
        self.cluster.crash(player);
    }

    pub fn room(&self) -> Room {
        let [room] = self.service.rooms().try_into().unwrap();
        assert_eq!(room.code, self.code);
        room
    }

    pub fn news(&self, player: PlayerId) -> Vec<RoomEvent> {
        room_events(self.cluster.events(player)).cloned().collect()
    }

    fn browse(&self) -> Vec<OpenGame> {
        Browser::new(&game(), self.service.lobby())
            .poll()
            .unwrap()
            .unwrap()
    }

    #[track_caller]
    pub fn assert_settles(&mut self) {
        self.cluster.run_for(15 * SECOND);
        self.cluster.assert_agreement();
        let mut players = self.cluster.players();
        players.sort();
        assert!(self.room().members.keys().eq(&players), "{:?}", self.room());
        assert_eq!(self.room().owner, Some(self.cluster.current_host()));
    }
}

pub fn without(edit: impl FnOnce(&mut Capabilities)) -> Capabilities {
    let mut capabilities = Capabilities::ALL;
    edit(&mut capabilities);
    capabilities
}

#[test]
fn the_code_outlives_a_crash_and_a_leave_on_every_kind_of_service() {
    for capabilities in every_mix_of_capabilities() {
        println!("{capabilities:?}");
        let (mut table, [first, _, _]) = Table::start(capabilities);
        table.crash(first);
        table.assert_settles();
        table.join();

        let second = table.cluster.current_host();
        table.cluster.leave(second);
        table.assert_settles();
        table.join();
        table.assert_settles();
    }
}

#[test]
fn a_room_that_cannot_be_changed_leads_to_the_game_though_its_owner_will_not_host() {
    for close in [true, false] {
        let mut can = Capabilities::NONE;
        (can.native_election, can.events, can.close) = (true, true, close);
        let (mut table, [host, heir, phone]) = Table::start(can);
        table.cluster.session(phone).set_fit_to_host(false);
        table.cluster.run_for(SECOND);
        table.service.elect(phone);
        table.cluster.leave(host);
        table.cluster.run_for(5 * SECOND);
        table.code = table.cluster.session(heir).room().unwrap().code.clone();
        let newcomer = table.join();
        assert_eq!(table.cluster.cx(newcomer).host(), heir);
    }
}

#[test]
fn a_newcomer_gets_in_between_a_crash_and_the_election() {
    let (mut table, [host, _, _]) = Table::start(Capabilities::ALL);
    table.crash(host);
    table.join();
    table.assert_settles();
}

#[test]
fn a_player_who_joined_by_ticket_keeps_the_room_alive() {
    let (mut table, [host]) = Table::start(Capabilities::ALL);
    let (ticket, config) = (
        table.cluster.ticket(host),
        Config::default().lobby(table.service.lobby()),
    );
    table.cluster.join_with(game(), &ticket, config);
    table.cluster.run_for(2 * SECOND);
    table.crash(host);
    table.assert_settles();
    table.join();
}

#[test]
fn a_game_migrates_through_an_outage_and_is_listed_again_as_it_was() {
    for outage in [MemoryService::stop, MemoryService::stall] {
        let (mut table, [host, heir, _]) = Table::start(Capabilities::ALL);
        table
            .cluster
            .session(host)
            .set_room_attribute("map", "docks")
            .unwrap();
        outage(&table.service);
        table.cluster.run_for(SECOND);
        table.crash(host);
        table.cluster.run_for(30 * SECOND);
        assert_eq!(table.cluster.current_host(), heir);

        table.service.heal();
        table.assert_settles();
        let [listed] = table.browse().try_into().unwrap();
        assert_eq!(
            (listed.players, &listed.attributes["map"][..]),
            (2, "docks")
        );
        table.join();
    }
}

#[test]
fn an_outage_is_reported_once() {
    let (mut table, players @ [_, _]) = Table::start(Capabilities::ALL);
    for player in players {
        table.cluster.take_events(player);
    }
    table.service.stop();
    table.cluster.run_for(30 * SECOND);
    table.service.heal();
    table.assert_settles();
    for player in players {
        let mut news = table.news(player);
        news.retain(|event| !matches!(event, RoomEvent::MemberJoined { .. }));
        assert!(
            matches!(
                news[..],
                [RoomEvent::Unavailable { .. }, RoomEvent::Entered { .. }]
            ),
            "{news:?}"
        );
    }
}

fn room_named(code: &RoomCode, attributes: Attributes) -> NewRoom {
    let mut room = NewRoom::new(Visibility::Listed, 8);
    (room.code, room.attributes) = (Some(code.clone()), attributes);
    room
}

/// Restarts the service, and has another game take the table's code first.
fn squat(table: &Table) -> MemoryLobby {
    let (other_game, other_host) = {
        let mut cluster = Cluster::new(8, game);
        let service = MemoryService::new(Capabilities::ALL);
        let host = cluster.host_with(game(), Config::default().lobby(service.lobby()));
        cluster.run_for(SECOND);
        (service.rooms().remove(0).attributes, host)
    };
    table.service.stop();
    table.service.heal();
    let mut squatter = table.service.lobby();
    squatter.create(other_host, &room_named(&table.code, other_game));
    squatter
}

#[test]
fn a_game_whose_code_was_taken_in_an_outage_moves_to_a_new_room_together() {
    let (mut table, [host, guest]) = Table::start(Capabilities::ALL);
    let _squatter = squat(&table);

    table.cluster.run_for(15 * SECOND);
    let room = table.cluster.session(guest).room().unwrap().clone();
    assert_ne!(room.code, table.code);
    assert_eq!((room.owner, room.members.len()), (Some(host), 2));
}

#[test]
fn a_guest_who_met_another_game_under_the_code_still_finds_its_own() {
    let (mut table, [host, _]) = Table::start(Capabilities::ALL);
    let squatter = squat(&table);
    table.service.cut(host);
    table.cluster.run_for(5 * SECOND);
    drop(squatter);
    table.service.heal();
    table.assert_settles();
}

#[test]
fn with_migration_off_the_room_closes_with_its_host() {
    for go in [
        |table: &mut Table, host| table.cluster.leave(host),
        Table::crash,
    ] {
        let (mut table, host) = Table::host(Capabilities::ALL, Config::default().migrate(false));
        table.join();
        go(&mut table, host);
        table.cluster.run_for(3 * SECOND);
        let unknown = LobbyError::UnknownCode(table.code.clone());
        assert_eq!(
            table.try_join(Config::default()),
            Err(EndReason::Lobby(unknown))
        );
    }
}

#[test]
fn a_password_keeps_out_those_who_can_read_the_room() {
    let (mut table, _) = Table::host(Capabilities::ALL, Config::default().password("swordfish"));
    assert!(table.browse()[0].has_password);
    assert!(
        table
            .room()
            .attributes
            .values()
            .all(|value| !value.contains("swordfish"))
    );
    assert_eq!(
        table.try_join(Config::default()),
        Err(EndReason::WrongPassword)
    );
    table
        .try_join(Config::default().password("swordfish"))
        .unwrap();
    table.assert_settles();
}

#[test]
fn a_join_by_code_says_what_went_wrong() {
    let (mut table, [host]) = Table::start(Capabilities::ALL);
    assert!(
        table
            .cluster
            .launch(Config::default(), |c| Session::join_room(
                game(),
                &table.code,
                c
            ))
            .is_err()
    );

    table.service.stall();
    let error = table.try_join(Config::default());
    assert!(
        matches!(error, Err(EndReason::Lobby(LobbyError::Unreachable(_)))),
        "{error:?}"
    );

    table.service.heal();
    table.code = "EMPTY".parse().unwrap();
    let mut not_a_game = table.service.lobby();
    not_a_game.create(host, &room_named(&table.code, Attributes::new()));
    let no_game = LobbyError::NoGame(table.code.clone());
    assert_eq!(
        table.try_join(Config::default()),
        Err(EndReason::Lobby(no_game))
    );
}

#[test]
fn a_browser_finds_only_listed_games_that_it_can_join() {
    let (mut table, host) = Table::host(Capabilities::ALL, Config::default().listed(false));
    table.join();
    table.crash(host);
    table.assert_settles();
    assert_eq!(table.browse(), []);

    let newer = torchpass::Game::new("online", "2");
    table
        .cluster
        .host_with(newer, Config::default().lobby(table.service.lobby()));
    let open = table.cluster.host_with(
        game(),
        Config::default()
            .max_players(4)
            .lobby(table.service.lobby()),
    );
    table.cluster.run_for(SECOND);
    let [found] = table.browse().try_into().unwrap();
    assert_eq!(found.code, table.cluster.session(open).room().unwrap().code);
    assert_eq!(
        (found.players, found.max_players, found.has_password),
        (1, 4, false)
    );
}

#[test]
fn an_unlisted_game_stays_so_if_its_first_host_never_had_a_room() {
    let (mut cluster, service) = (Cluster::new(7, game), MemoryService::new(Capabilities::ALL));
    service.stop();
    let unlisted = Config::default().listed(false).lobby(service.lobby());
    let host = cluster.host_with(game(), unlisted);
    let ticket = cluster.ticket(host);
    let heir = cluster.join_with(game(), &ticket, Config::default().lobby(service.lobby()));
    cluster.run_for(SECOND);
    cluster.quit(host);
    cluster.run_for(SECOND);

    service.heal();
    cluster.run_until(|cluster| cluster.session(heir).room().is_some());
    cluster.run_for(SECOND);

    let found = Browser::new(&game(), service.lobby()).poll();
    assert_eq!(found, Some(Ok(vec![])));
}

#[test]
fn the_room_shows_each_players_join_order_and_ping() {
    let (mut table, players @ [_, _, _]) = Table::start(Capabilities::ALL);
    table.cluster.run_for(6 * SECOND);
    let roster = table.room().attributes["torchpass.roster.0"].clone();
    let shown = |column: usize| {
        players.map(|id| {
            let entry = roster
                .split(' ')
                .find(|entry| entry.starts_with(&id.to_string()));
            entry
                .unwrap()
                .split(':')
                .nth(column)
                .unwrap()
                .parse::<u64>()
                .unwrap()
        })
    };
    assert!(shown(1).is_sorted_by(|a, b| a < b));
    assert!(matches!(shown(2), [0, (1..), (1..)]), "{roster}");
}

#[test]
fn attributes_reach_members_as_plain_text_and_within_limits() {
    let (mut table, [host, guest]) = Table::start(Capabilities::ALL);
    let (mut stranger, id) = (table.service.lobby(), PlayerId::default());
    stranger.join(id, &table.code);
    stranger.set_member_attributes(&Attributes::from([("name".into(), "\u{1b}[2J".into())]));
    table
        .cluster
        .session(guest)
        .set_member_attribute("team", "red")
        .unwrap();
    assert_eq!(
        table.cluster.session(guest).set_room_attribute("map", "x"),
        Err(AttributeError::NotHost)
    );
    table.cluster.run_for(SECOND);

    let host = table.cluster.session(host);
    assert_eq!(host.room().unwrap().members[&guest]["team"], "red");
    assert_eq!(host.room().unwrap().members[&id]["name"], "\u{fffd}[2J");
    assert_eq!(
        host.set_room_attribute("torchpass.host", "x"),
        Err(AttributeError::BadKey)
    );
    assert_eq!(
        host.set_room_attribute("map", &"x".repeat(513)),
        Err(AttributeError::TooLong)
    );
    // Each of these becomes three bytes.
    let bells = |count| "\u{7}".repeat(count);
    assert_eq!(
        host.set_room_attribute(&bells(22), "x"),
        Err(AttributeError::BadKey)
    );
    assert_eq!(
        host.set_room_attribute("map", &bells(171)),
        Err(AttributeError::TooLong)
    );
    let filled = (0..33).map(|key| host.set_room_attribute(&key.to_string(), "x"));
    assert_eq!(filled.last(), Some(Err(AttributeError::TooMany)));
}

#[test]
fn what_a_service_does_not_report_is_filled_in() {
    for (events, expected) in [(true, Departure::Lost), (false, Departure::Unknown)] {
        let (mut table, [host, heir]) = Table::start(without(|can| can.events = events));
        table.cluster.take_events(heir);
        table.crash(host);
        table.cluster.run_for(2 * SECOND);
        let news = table.news(heir);
        assert!(
            matches!(
                news[..],
                [
                    RoomEvent::MemberLeft { member, reason, was_owner: true, .. },
                    RoomEvent::OwnerChanged { previous, new, is_local: true, .. },
                    ..
                ] if (member, reason, previous, new) == (host, expected, Some(host), heir)
            ),
            "{news:?}"
        );
    }
}
