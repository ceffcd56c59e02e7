//! A game for one. Its transport has the real clock, so these tests wait a few real ticks.

use std::{net::UdpSocket, thread, time::Instant};

use torchpass::{
    Identity, StartError,
    lobby::{Capabilities, MemoryService, RoomCode},
    prelude::*,
    sim::{Cluster, Network},
};

use crate::home::in_a_new_home;

#[derive(Migratable, Default)]
struct Purse {
    #[sync]
    coins: u32,
}

#[torchpass::methods]
impl Purse {
    #[rpc(host)]
    fn earn(&mut self, _: &mut Context, coins: u32) {
        self.coins += coins;
    }
}

fn game() -> Game {
    Game::new("alone", "1").player::<Purse>()
}

fn offline() -> Config {
    Config::default().offline().identity(Identity::generate())
}

fn purse(session: &Session) -> Ref<Purse> {
    Ref::player(session.me())
}

fn coins(session: &mut Session) -> u32 {
    let purse = purse(session);
    session.cx().unwrap().get(purse).unwrap().coins
}

fn earn(session: &mut Session, coins: u32) -> Vec<Event> {
    let purse = purse(session);
    session.cx().unwrap().send(purse, Purse::earn(coins));
    play_until_richer(session)
}

fn play_until_richer(session: &mut Session) -> Vec<Event> {
    let (before, began, mut events) = (coins(session), Instant::now(), Vec::new());
    while coins(session) == before {
        assert!(began.elapsed().as_secs() < 10, "no coins came");
        thread::sleep(session.next_update_in());
        events.extend(session.update());
    }
    events
}

#[test]
fn calls_and_timers_run_and_outlast_a_save() {
    let identity = Identity::generate();
    let config = || Config::default().offline().identity(identity.clone());
    let mut session = Session::host(game(), config()).unwrap();
    assert_eq!(session.me(), identity.player());
    earn(&mut session, 1);

    let (purse, soon) = (purse(&session), Duration::from_millis(100));
    let mut cx = session.cx().unwrap();
    cx.send_after(soon, purse, Purse::earn(10));
    let saved = session.capture().unwrap();
    drop(session);

    let mut session = Session::host_saved(game(), &saved, config()).unwrap();
    assert_eq!(coins(&mut session), 1);
    play_until_richer(&mut session);
    assert_eq!(coins(&mut session), 11);
}

#[test]
fn there_is_no_ticket() {
    let mut session = Session::host(game(), offline()).unwrap();
    let events = earn(&mut session, 1);
    assert_eq!(session.ticket(), None);
    let is_ticket = |event: &Event| matches!(event, Event::TicketChanged { .. });
    assert!(!events.iter().any(is_ticket));
}

#[test]
fn leaving_and_dropping_wait_for_no_tick() {
    let start = || {
        let mut session = Session::host(game(), offline().tick_rate(1)).unwrap();
        session.update();
        session
    };
    let mut session = start();
    session.leave();
    let events = session.update();
    assert_eq!(crate::game::ending(&events), Some(EndReason::Left));
    let is_dropped = |event: &Event| matches!(event, Event::PlayDropped { .. });
    assert!(!events.iter().any(is_dropped));

    let (session, began) = (start(), Instant::now());
    drop(session);
    assert!(began.elapsed() < Duration::from_millis(800));
}

#[test]
fn joining_is_refused() {
    let mut cluster = Cluster::new(1, game);
    let [host] = cluster.start();
    let by_ticket = Session::join(game(), &cluster.ticket(host), offline());
    assert!(matches!(by_ticket, Err(StartError::Offline)));
    let by_code = Session::join_room(game(), &RoomCode::from_random(1), offline());
    assert!(matches!(by_code, Err(StartError::Offline)));
}

#[test]
fn a_lobby_and_a_transport_are_refused() {
    let lobby = MemoryService::new(Capabilities::ALL).lobby();
    let with_transport = Config::default().transport(Network::new(1).endpoint());
    for (config, setting) in [
        (offline().lobby(lobby), "lobby"),
        (with_transport.offline(), "transport"),
    ] {
        let refusal = Session::host(game(), config).unwrap_err().to_string();
        let expected = format!("`Config::{setting}` must be left unset with `Config::offline`");
        assert!(refusal.starts_with(&expected), "{refusal}");
    }
}

#[test]
fn the_port_to_bind_is_left_alone() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    Session::host(game(), offline().bind(taken.local_addr().unwrap())).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn it_opens_nothing_and_starts_no_thread() {
    in_a_new_home(|_| {
        let count = |list| std::fs::read_dir(list).unwrap().count();
        let held = || ["/proc/self/fd", "/proc/self/task"].map(count);
        let before = held();
        let mut session = Session::host(game(), offline()).unwrap();
        earn(&mut session, 1);
        assert_eq!(held(), before);
    });
}

#[test]
fn the_player_is_kept_and_is_free_again_after_leaving() {
    in_a_new_home(|_| {
        let host = || Session::host(game(), Config::default().offline()).unwrap();
        let mut first = host();
        assert_ne!(host().me(), first.me());
        first.leave();
        first.update();
        assert_eq!(host().me(), first.me());
    });
}
