//! Sessions on the built-in transport, with no service.

use torchpass::{EndReason, Identity, NetError, Session, StartError};

use crate::{
    game::{ending, game, set_points},
    sockets::{on_loopback, play, play_until_all_have, score_under_new_host, why_it_ends},
};

#[test]
fn a_port_in_use_is_its_own_error() {
    let socket = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap();
    let error = Session::host(game(), on_loopback().bind(address)).unwrap_err();
    assert!(matches!(error, StartError::Net(NetError::PortInUse(port)) if port == address));
}

#[test]
fn a_host_that_is_gone_is_unreachable() {
    let ticket = Session::host(game(), on_loopback())
        .unwrap()
        .ticket()
        .unwrap();
    let config = on_loopback().join_timeout(std::time::Duration::from_secs(1));
    assert_eq!(
        why_it_ends(Session::join(game(), &ticket, config).unwrap()),
        EndReason::Unreachable
    );
}

#[tokio::test]
async fn a_host_that_is_dropped_inside_a_games_runtime_hands_over() {
    let host = Session::host(game(), on_loopback()).unwrap();
    let guest = Session::join(game(), &host.ticket().unwrap(), on_loopback()).unwrap();
    let mut players = vec![host, guest];
    play_until_all_have(&mut players, 0);

    set_points(&mut players[0], 1);
    drop(players.remove(0));
    score_under_new_host(&mut players, 1);
}

#[test]
fn a_host_whose_key_joins_from_another_program_is_told_so() {
    let identity = Identity::generate();
    let with_key = || on_loopback().identity(identity.clone());
    let host = Session::host(game(), with_key()).unwrap();
    let guest = Session::join(game(), &host.ticket().unwrap(), on_loopback()).unwrap();
    let mut players = vec![host, guest];
    set_points(&mut players[0], 1);
    play_until_all_have(&mut players, 1);

    let ticket = players[1].ticket().unwrap();
    let mut first = players.remove(0);
    players.push(Session::join(game(), &ticket, with_key()).unwrap());
    let mut reason = None;
    play(&mut players, |_| {
        reason = ending(&first.update());
        reason.is_some()
    });

    assert_eq!(reason, Some(EndReason::Replaced));
    score_under_new_host(&mut players, 1);
}
