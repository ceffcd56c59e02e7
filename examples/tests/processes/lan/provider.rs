//! `LanLobby` by itself.

use std::{net::UdpSocket, time::Duration};

use torchpass::{
    PlayerId, PlayerKey,
    lobby::{
        Attributes, Lobby, LobbyError, LobbyEvent, NewRoom, Room, Visibility, check_conformance,
    },
};

use super::{lan, try_lobby};
use crate::{bot::eventually, network::Namespace};

fn player(n: u8) -> PlayerId {
    PlayerKey::from_bytes([n; 32]).player()
}

#[track_caller]
fn entered(lobby: &mut impl Lobby) -> Room {
    eventually(|| match lobby.poll() {
        Some(LobbyEvent::Room(room)) => Ok(room),
        other => Err(format!("{other:?}")),
    })
}

#[test]
fn it_conforms_with_each_player_on_another_machine() {
    let (_switch, sites) = lan::<4>();
    let mut machines = sites.iter().cycle().zip(0..);
    let connect = || {
        let (site, n) = machines.next().unwrap();
        (player(n), try_lobby(&site.namespace).unwrap())
    };
    check_conformance(connect, Duration::from_secs(25)).unwrap();
}

#[test]
fn the_largest_room_arrives_whole() {
    let (_switch, sites) = lan();
    let [mut owner, mut guest] = sites.each_ref().map(|it| try_lobby(&it.namespace).unwrap());
    let noise = |length| (0..length).map(|_| fastrand::alphanumeric()).collect();
    let mut room = NewRoom::new(Visibility::Unlisted, 2);
    room.attributes = Attributes::from_iter((0..56).map(|_| (noise(64), noise(1000))));

    owner.create(player(1), &room);
    let code = entered(&mut owner).code;
    guest.join(player(2), &code);
    assert!(entered(&mut guest).attributes == room.attributes);
}

#[test]
fn a_drop_leaves_no_thread_and_frees_the_port() {
    let machine = Namespace::new();
    let mut lobby = try_lobby(&machine).unwrap();
    let me = player(1);
    lobby.create(me, &NewRoom::new(Visibility::Listed, 2));
    entered(&mut lobby);
    assert!(machine.threads().len() >= 2);

    drop(lobby);
    eventually(|| match machine.threads() {
        left if left.is_empty() => Ok(()),
        left => Err(format!("{left:?}")),
    });
    machine.inside(|| UdpSocket::bind("0.0.0.0:5353")).unwrap();
}

#[test]
fn it_says_why_it_cannot_use_multicast() {
    let machine = Namespace::new();
    let cause = || match try_lobby(&machine) {
        Err(LobbyError::Setup(cause)) => cause,
        other => panic!("{other:?}"),
    };
    let squatter = machine.inside(|| UdpSocket::bind("0.0.0.0:5353")).unwrap();
    assert!(cause().contains("5353"), "{}", cause());
    drop(squatter);

    machine.ip("link set lo down");
    assert!(cause().contains("no network interface"), "{}", cause());
}
