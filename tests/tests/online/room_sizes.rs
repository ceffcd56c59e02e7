//! A room's size follows the game's limit, and keeps out nobody whom the game would take.

use torchpass::{
    Config, EndReason, Phase, Session,
    lobby::{Capabilities, Lobby, LobbyError, MemoryLobby},
};

use crate::{
    game::game,
    providers::someone,
    rooms::{SECOND, Table, without},
};

/// A member who is not in the game, as one who has crashed is until the service notices.
fn lingerer(table: &Table) -> MemoryLobby {
    let mut lobby = table.service.lobby();
    lobby.join(someone(), &table.code);
    lobby
}

#[test]
fn the_host_and_not_the_room_says_when_a_game_is_full() {
    let (mut table, _) = Table::host(Capabilities::ALL, Config::default().max_players(2));
    let _crashed = [(); 4].map(|()| lingerer(&table));
    table.join();
    // More than the room holds: those who are turned away give their places back.
    for _ in 0..12 {
        assert_eq!(table.try_join(Config::default()), Err(EndReason::Full));
    }
}

#[test]
fn a_room_grows_with_the_games_limit_or_is_large_from_the_start() {
    for (attributes, first_size) in [(true, 9), (false, 512)] {
        let can = without(|can| can.attributes = attributes);
        let (mut table, host) = Table::host(can, Config::default().max_players(1));
        assert_eq!(table.room().max_members, Some(first_size));
        table.cluster.cx(host).set_max_players(12);
        table.cluster.run_for(SECOND);
        for _ in 1..12 {
            table.join();
        }
    }
}

#[test]
fn a_joiner_waits_a_while_for_a_place_in_a_full_room_and_is_then_told_why() {
    let (mut table, [_, _, _]) = Table::start(without(|can| can.max_members = 4));
    let crashed = lingerer(&table);
    let full = Err(EndReason::Lobby(LobbyError::Full));
    assert_eq!(table.try_join(Config::default()), full);

    let config = Config::default().lobby(table.service.lobby());
    let join = |config| Session::join_room(game(), &table.code, config);
    let joiner = table.cluster.launch(config, join).unwrap();
    table.cluster.run_for(6 * SECOND);
    drop(crashed);
    table.assert_settles();
    assert_eq!(table.cluster.session(joiner).phase(), Phase::Playing);
}

#[test]
fn a_player_who_restarts_takes_their_old_place_in_a_full_room() {
    let (mut table, [_, _, _, player]) = Table::start(without(|can| can.max_members = 4));
    let mut not_yet_missed = table.service.lobby();
    table.cluster.crash(player);
    not_yet_missed.join(player, &table.code);

    let config = Config::default().lobby(table.service.lobby());
    let join = |config| Session::join_room(game(), &table.code, config);
    table.cluster.relaunch(player, config, join).unwrap();
    table.assert_settles();
    assert_eq!(table.cluster.session(player).phase(), Phase::Playing);
}

#[test]
fn a_room_that_can_be_neither_changed_nor_closed_is_replaced_after_a_migration() {
    let can = without(|can| (can.attributes, can.close) = (false, false));
    let (mut table, [host, heir, _]) = Table::start(can);
    table.crash(host);
    table.cluster.run_for(10 * SECOND);
    let code = table.cluster.session(heir).room().unwrap().code.clone();
    assert_ne!(code, table.code);
    table.code = code;
    table.assert_settles();
    table.join();
}

#[test]
fn a_room_does_not_shrink_below_those_who_are_playing() {
    let (mut table, [host, ..]) = Table::start::<10>(Capabilities::ALL);
    table.cluster.cx(host).set_max_players(1);
    table.cluster.run_for(SECOND);
    assert_eq!(table.try_join(Config::default()), Err(EndReason::Full));
}
