//! The rules of [`Transport`] on real sockets, and this transport's own bounds.

use std::{
    net::{SocketAddr, UdpSocket},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use super::{QuicTransport, switchboard::MAX_STRANGERS};
use crate::{
    ids::{Contact, PlayerId},
    membership::Delivery,
    net::{Identity, NetError, NetOptions, Relays, Transport, TransportEvent},
};

const MEGABYTE: usize = 1 << 20;

struct End {
    net: QuicTransport,
    id: PlayerId,
    connects: usize,
    disconnects: usize,
    messages: Vec<Arc<[u8]>>,
}

fn options() -> NetOptions {
    NetOptions {
        bind: Some(SocketAddr::from(([127, 0, 0, 1], 0))),
        max_message_bytes: 8 * MEGABYTE,
        ..NetOptions::default()
    }
}

impl End {
    fn new() -> Self {
        Self::with(options())
    }

    fn with(options: NetOptions) -> Self {
        Self::of(Identity::generate(), options)
    }

    fn of(identity: Identity, options: NetOptions) -> Self {
        Self {
            id: identity.player(),
            net: QuicTransport::open(identity, None, options).unwrap(),
            connects: 0,
            disconnects: 0,
            messages: Vec::new(),
        }
    }

    fn poll(&mut self) -> &mut Self {
        while let Some(event) = self.net.poll() {
            match event {
                TransportEvent::Connected(_) => self.connects += 1,
                TransportEvent::Disconnected(_) => self.disconnects += 1,
                TransportEvent::Message(_, message) => self.messages.push(message),
                _ => {}
            }
        }
        self
    }

    fn send(&mut self, to: PlayerId, message: &[u8]) {
        self.net.send(to, Delivery::Reliable, message.into());
    }

    fn has(&mut self, message: &[u8]) -> bool {
        self.poll().messages.iter().any(|got| **got == *message)
    }
}

#[track_caller]
fn until(mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(25);
    while !done() {
        assert!(Instant::now() < deadline, "it never happened");
        thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
fn connect(caller: &mut End, called: &mut End) {
    let before = (caller.connects, called.connects);
    until(|| {
        caller.net.dial(&called.net.contact());
        caller.poll().connects > before.0 && called.poll().connects > before.1
    });
}

#[track_caller]
fn befriend(a: &mut End, b: &mut End) {
    connect(a, b);
    a.net.trust(b.id);
    b.net.trust(a.id);
}

fn friends() -> (End, End) {
    let (mut a, mut b) = (End::new(), End::new());
    befriend(&mut a, &mut b);
    (a, b)
}

#[test]
fn reliable_messages_of_any_size_arrive_whole_and_in_order() {
    let (mut a, mut b) = friends();
    let sizes = [0, 1, 4097, 8 * MEGABYTE, 2];
    let sent: Vec<Arc<[u8]>> = sizes
        .map(|n| (0..n).map(|i| (i % 251) as u8).collect())
        .into();
    sent.iter().for_each(|message| a.send(b.id, message));
    until(|| b.poll().messages.len() == sent.len());
    assert!(b.messages == sent);
}

#[test]
fn it_conforms() {
    let identities = [(); 3].map(|()| Identity::generate());
    let open = |player: usize| End::of(identities[player].clone(), options()).net;
    assert_eq!(crate::sim::check_transport(open, thread::sleep), Ok(()));
}

#[test]
fn a_message_over_the_limit_closes_the_link() {
    let (mut a, mut b) = friends();
    a.send(b.id, &vec![0; 8 * MEGABYTE + 1]);
    until(|| a.poll().disconnects == 1 && b.poll().disconnects == 1);
    assert!(b.messages.is_empty());
}

#[test]
fn players_who_bind_nothing_find_each_other() {
    let [mut a, mut b] = [(); 2].map(|()| {
        End::with(NetOptions {
            bind: None,
            ..options()
        })
    });
    connect(&mut a, &mut b);
    b.send(a.id, b"found");
    until(|| a.has(b"found"));
}

#[test]
fn simultaneous_dials_leave_one_working_link() {
    for _ in 0..10 {
        let (mut a, mut b) = (End::new(), End::new());
        a.net.dial(&b.net.contact());
        b.net.dial(&a.net.contact());
        until(|| a.poll().connects > 0 && b.poll().connects > 0);
        thread::sleep(Duration::from_millis(100));
        until(|| {
            a.poll().send(b.id, b"ping");
            b.poll().send(a.id, b"pong");
            a.has(b"pong") && b.has(b"ping")
        });
    }
}

#[test]
fn a_restarted_player_takes_over_its_link() {
    // Either end may be the one that ranks connections.
    let mut identities = [Identity::generate(), Identity::generate()];
    for _ in 0..2 {
        identities.reverse();
        let start = |identity: &Identity| End::of(identity.clone(), options());
        let (mut host, mut before) = (start(&identities[0]), start(&identities[1]));
        befriend(&mut before, &mut host);

        let mut after = start(&identities[1]);
        connect(&mut after, &mut host);
        host.send(after.id, b"welcome back");
        after.send(host.id, &[1; 5000]);
        until(|| after.has(b"welcome back") && host.has(&[1; 5000]));
        assert_eq!(host.disconnects, 0);
    }
}

#[test]
fn a_dial_to_an_old_route_does_not_hold_up_the_new_one() {
    let identity = Identity::generate();
    let start = || End::of(identity.clone(), options());
    let old_route = start().net.contact();
    let (mut caller, mut moved) = (End::new(), start());
    caller.net.dial(&old_route);
    caller
        .net
        .dial(&Contact::new(old_route.key(), vec![0xff; 40]));
    caller.net.dial(&moved.net.contact());
    until(|| caller.poll().connects > 0 && moved.poll().connects > 0);
}

#[test]
fn a_strangers_large_message_waits_for_trust() {
    let (mut guest, mut host) = (End::new(), End::new());
    connect(&mut guest, &mut host);
    guest.send(host.id, b"hello");
    guest.send(host.id, &vec![1; MEGABYTE]);
    until(|| host.has(b"hello"));
    thread::sleep(Duration::from_millis(300));
    assert_eq!(host.poll().messages.len(), 1);

    host.net.trust(guest.id);
    until(|| host.poll().messages.len() == 2);
}

#[test]
fn a_strangers_flood_is_held_back() {
    let (mut stranger, mut host) = (End::new(), End::new());
    connect(&mut stranger, &mut host);
    for _ in 0..1000 {
        stranger.send(host.id, &[0; 1000]);
        stranger
            .net
            .send(host.id, Delivery::Unreliable, [0; 1000].into());
    }
    // Held, so that none makes room for the next.
    let mut waiting = Vec::new();
    until(|| {
        waiting.extend(host.net.reports.try_iter());
        !waiting.is_empty()
    });
    thread::sleep(Duration::from_millis(500));
    waiting.extend(host.net.reports.try_iter());
    assert!(waiting.len() <= 32, "{}", waiting.len());
}

#[test]
fn a_crowd_of_strangers_loses_its_oldest_and_keeps_no_player_out() {
    let (mut host, mut friend) = friends();
    let mut crowd: Vec<End> = (0..=MAX_STRANGERS).map(|_| End::new()).collect();
    // One at a time: on a busy machine, so many handshakes at once all miss their deadline.
    for stranger in &mut crowd {
        connect(stranger, &mut host);
    }
    until(|| crowd[0].poll().disconnects == 1);

    let mut newcomer = End::new();
    befriend(&mut newcomer, &mut host);
    host.send(friend.id, b"still here");
    host.send(newcomer.id, b"come in");
    until(|| friend.has(b"still here") && newcomer.has(b"come in"));
    thread::scope(|scope| {
        crowd
            .into_iter()
            .for_each(|end| drop(scope.spawn(|| drop(end))))
    });
}

#[test]
fn a_game_that_stops_polling_is_kept_alive_and_loses_nothing() {
    let (mut host, mut busy) = friends();
    busy.net
        .keep_alive(b"alive"[..].into(), Duration::from_millis(100));
    // More than its reader holds.
    for second in 0..16 {
        host.send(busy.id, &vec![second; 2 * MEGABYTE]);
        thread::sleep(Duration::from_secs(1));
    }
    assert!(host.poll().messages.len() > 16);
    until(|| busy.poll().messages.len() == 16);
    assert!(busy.messages.iter().map(|message| message[0]).eq(0..16));
    assert_eq!(host.poll().disconnects + busy.disconnects, 0);
}

#[test]
fn a_player_who_stops_reading_is_dropped_and_delays_nobody() {
    let (mut host, mut reader) = friends();
    let mut deaf = End::new();
    befriend(&mut deaf, &mut host);
    let frame: Arc<[u8]> = vec![0; MEGABYTE].into();
    let mut frames = 0;
    while host.poll().disconnects == 0 {
        frames += 1;
        assert!(frames < 100, "the backlog has no bound");
        host.net
            .send(deaf.id, Delivery::Reliable, Arc::clone(&frame));
        host.send(reader.id, b"tick");
        until(|| reader.poll().messages.len() == frames);
    }
    until(|| Arc::strong_count(&frame) == 1);
}

#[test]
fn dropping_delivers_a_large_last_message() {
    let (mut host, mut heir) = friends();
    heir.send(host.id, &vec![2; MEGABYTE]);
    host.send(heir.id, &vec![1; 6 * MEGABYTE]);
    drop(host);
    until(|| heir.poll().disconnects == 1);
    assert_eq!(heir.messages.len(), 1);
}

#[test]
fn a_port_is_refused_while_in_use_and_free_after_a_drop() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap();
    let there = || NetOptions {
        bind: Some(address),
        ..options()
    };
    assert_eq!(
        QuicTransport::open(Identity::generate(), None, there()).err(),
        Some(NetError::PortInUse(address))
    );
    drop(socket);
    for _ in 0..3 {
        befriend(&mut End::new(), &mut End::with(there()));
    }
}

#[test]
fn a_bad_list_of_relays_is_named() {
    let error = |urls: &[&str]| {
        let relays = Relays::Own(urls.iter().map(|&url| url.into()).collect());
        QuicTransport::open(
            Identity::generate(),
            None,
            NetOptions {
                relays,
                ..options()
            },
        )
        .err()
    };
    assert_eq!(error(&[]), Some(NetError::NoRelays));
    for url in ["localhost:3340", "relay", "nats://localhost"] {
        assert_eq!(error(&[url]), Some(NetError::BadRelayUrl(url.into())));
    }
}

#[tokio::test]
async fn it_works_inside_a_games_own_runtime() {
    let (mut a, mut b) = friends();
    a.send(b.id, b"from a task");
    drop(a);
    until(|| b.has(b"from a task"));
}
