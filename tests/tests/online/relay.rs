//! Games through a real iroh relay.

use iroh_relay::server::{RelayConfig, Server, ServerConfig};
use tokio::runtime::Runtime;
use torchpass::{Config, EndReason, MigrationReason, RelayStatus, Relays, Session, Ticket};

use crate::{
    doomed::DoomedHost,
    game::{game, set_points},
    sockets::{on_loopback, play, play_until_all_have, score_under_new_host, why_it_ends},
};

struct Relay {
    url: String,
    _server: Server,
    _runtime: Runtime,
}

impl Relay {
    fn start() -> Self {
        let runtime = Runtime::new().unwrap();
        let mut config = ServerConfig::default();
        config.relay = Some(RelayConfig::new(([127, 0, 0, 1], 0)));
        let server = runtime.block_on(Server::spawn(config)).unwrap();
        Self {
            url: format!("http://{}", server.http_addr().unwrap()),
            _server: server,
            _runtime: runtime,
        }
    }
}

/// A player with no UDP socket at all, and so no direct path.
fn relay_only(url: &str) -> Config {
    Config::default()
        .identity(torchpass::Identity::generate())
        .relays(Relays::OwnOnly(vec![url.into()]))
}

fn relay_or_direct(url: &str) -> Config {
    on_loopback().relays(Relays::Own(vec![url.into()]))
}

fn join(ticket: &Ticket, config: Config) -> Session {
    Session::join(game(), ticket, config).unwrap()
}

fn all_ranked(players: &mut [Session]) -> bool {
    players.iter().all(|player| player.candidates().len() == 3)
}

#[test]
fn players_with_no_direct_path_survive_a_crash_and_a_handover() {
    DoomedHost::act_if_asked(relay_only, |host| Some(host.ticket()?.to_string()));
    let relay = Relay::start();
    let (host, ticket) = DoomedHost::start(&relay.url);
    let mut players =
        Vec::from([(); 3].map(|()| join(&ticket.parse().unwrap(), relay_only(&relay.url))));
    play_until_all_have(&mut players, 1);
    play(&mut players, all_ranked);

    drop(host);
    score_under_new_host(&mut players, 1);
    assert_eq!(
        players[0].last_migration().unwrap().reason,
        MigrationReason::HostLost
    );

    let mut host = players.remove(players.iter().position(|player| player.is_host()).unwrap());
    set_points(&mut host, 10);
    drop(host);
    score_under_new_host(&mut players, 10);
    assert_eq!(
        players[0].last_migration().unwrap().reason,
        MigrationReason::HostLeft
    );
}

#[test]
fn a_player_with_a_socket_falls_back_to_the_relay() {
    let relay = Relay::start();
    let host = Session::host(game(), relay_or_direct(&relay.url)).unwrap();
    let guest = join(&host.ticket().unwrap(), relay_only(&relay.url));
    play_until_all_have(&mut [host, guest], 0);
}

#[test]
fn players_with_a_direct_path_outlive_their_relay() {
    let relay = Relay::start();
    let host = Session::host(game(), relay_or_direct(&relay.url)).unwrap();
    let guest = join(&host.ticket().unwrap(), relay_or_direct(&relay.url));
    let mut players = [host, guest];
    play_until_all_have(&mut players, 0);

    drop(relay);
    set_points(&mut players[0], 1);
    play_until_all_have(&mut players, 1);
}

#[test]
fn a_relay_that_only_the_ticket_names_is_not_followed() {
    let (theirs, ours) = (Relay::start(), Relay::start());
    let host = Session::host(game(), relay_only(&theirs.url)).unwrap();
    let guest = join(&host.ticket().unwrap(), relay_only(&ours.url));
    let mut players = [host];
    std::thread::scope(|scope| {
        let guest = scope.spawn(|| why_it_ends(guest));
        play(&mut players, |_| guest.is_finished());
        assert_eq!(guest.join().unwrap(), EndReason::Unreachable);
    });
}

/// Which of these a player is on.
fn home(player: &Session, relays: &[Relay]) -> Option<usize> {
    let is_home =
        |relay: &Relay| player.relay() == Some(&RelayStatus::Connected(relay.url.clone()));
    relays.iter().position(is_home)
}

#[test]
fn an_old_ticket_outlives_the_hosts_relay_if_there_is_another() {
    let mut relays = vec![Relay::start(), Relay::start()];
    let urls = Vec::from_iter(relays.iter().map(|relay| relay.url.clone()));
    let config = || relay_only("").relays(Relays::OwnOnly(urls.clone()));
    let mut players = vec![Session::host(game(), config()).unwrap()];
    play(&mut players, |players| home(&players[0], &relays).is_some());
    let ticket = players[0].ticket().unwrap();

    drop(relays.remove(home(&players[0], &relays).unwrap()));
    play(&mut players, |players| home(&players[0], &relays).is_some());
    players.push(join(&ticket, config()));

    play_until_all_have(&mut players, 0);
}
