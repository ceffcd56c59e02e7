//! Who a player is when the game says nothing. Each test runs again in a process with a home of its own.

use torchpass::{Config, Event, Identity, Session, StartError, sim::Network};

use crate::{game::game, home::in_a_new_home};

fn config() -> Config {
    Config::default().bind("127.0.0.1:0".parse().unwrap())
}

fn host() -> Session {
    Session::host(game(), config()).unwrap()
}

#[test]
fn a_player_is_the_same_each_time_and_a_second_program_is_another() {
    in_a_new_home(|_| {
        let players = || [host(), host()].map(|session| session.me());
        let [first, second] = players();
        assert_ne!(first, second);
        assert_eq!(players(), [first, second]);
        let other_game = Session::host(torchpass::Game::new("other", "1"), config()).unwrap();
        assert_ne!(other_game.me(), first);
    });
}

#[test]
fn a_host_who_loads_its_own_save_is_itself_whichever_key_it_had() {
    in_a_new_home(|_| {
        let [first, mut second] = [host(), host()];
        let (saved, me) = (second.capture().unwrap(), second.me());
        drop(first);
        let mut loaded = Session::host_saved(game(), &saved, config()).unwrap();
        let is_restored =
            |event: &Event| matches!(event, Event::PlayerRestored { player, .. } if *player == me);
        assert!(loaded.update().iter().any(is_restored));
    });
}

#[test]
fn a_player_is_the_same_offline_and_online() {
    in_a_new_home(|_| {
        let alone = Session::host(game(), Config::default().offline())
            .unwrap()
            .me();
        assert_eq!(host().me(), alone);
    });
}

#[test]
fn a_throwaway_key_leaves_nothing_behind() {
    in_a_new_home(|home| {
        Session::host(game(), config().identity(Identity::generate())).unwrap();
        assert_eq!(home.read_dir().unwrap().count(), 0);
        host();
        assert_eq!(home.read_dir().unwrap().count(), 1);
    });
}

#[test]
fn a_data_folder_that_cannot_hold_a_key_is_named() {
    in_a_new_home(|home| {
        for blocked in ["torchpass", "Library"] {
            std::fs::write(home.join(blocked), "").unwrap();
        }
        let error = Session::host(game(), config()).unwrap_err().to_string();
        assert!(error.contains(home.to_str().unwrap()), "{error}");
    });
}

#[test]
fn an_identity_beside_a_transport_is_refused() {
    let config = Config::default()
        .identity(Identity::generate())
        .transport(Network::new(1).endpoint());
    let refusal = Session::host(game(), config).unwrap_err();
    assert!(matches!(
        refusal,
        StartError::Setting {
            setting: "identity",
            ..
        }
    ));
}
