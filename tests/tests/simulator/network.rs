//! The simulated network keeps the `Transport` contract, and its faults do what they say.

use std::{iter, sync::Arc, time::Duration};

use torchpass::{
    Delivery::{self, Reliable, Unreliable},
    Transport, TransportEvent,
    sim::{Conditions, Endpoint, Network},
};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
enum Heard {
    Connected,
    Byte(u8),
    Disconnected,
}
use Heard::{Byte, Connected, Disconnected};

fn heard(endpoint: &mut Endpoint) -> Vec<Heard> {
    iter::from_fn(|| endpoint.poll())
        .map(|event| match event {
            TransportEvent::Connected(_) => Connected,
            TransportEvent::Message(_, bytes) => Byte(bytes[0]),
            TransportEvent::Disconnected(_) => Disconnected,
            other => panic!("unexpected {other:?}"),
        })
        .collect()
}

fn say(from: &mut Endpoint, to: &Endpoint, delivery: Delivery, byte: u8) {
    from.send(to.player(), delivery, Arc::new([byte]));
}

fn linked_pair(seed: u64) -> (Network, Endpoint, Endpoint) {
    let network = Network::new(seed);
    let (mut a, mut b) = (network.endpoint(), network.endpoint());
    a.dial(&b.contact());
    network.advance(SECOND);
    assert_eq!(
        (heard(&mut a), heard(&mut b)),
        (vec![Connected], vec![Connected])
    );
    (network, a, b)
}

fn heard_over_a_bad_path(seed: u64, delivery: Delivery) -> Vec<Heard> {
    let (network, mut a, mut b) = linked_pair(seed);
    let bad = Conditions::default()
        .loss(0.3)
        .duplication(0.3)
        .reordering(0.3);
    network.set_conditions(bad.jitter(SECOND / 20));
    (0..100).for_each(|byte| say(&mut a, &b, delivery, byte));
    network.advance(SECOND * 30);
    heard(&mut b)
}

#[test]
fn a_dial_takes_a_round_trip_and_nothing_is_sent_before_it_ends() {
    let network = Network::new(1);
    let (mut a, mut b) = (network.endpoint(), network.endpoint());
    a.dial(&b.contact());
    say(&mut a, &b, Reliable, 1);
    network.advance(Duration::from_millis(19));
    assert_eq!(heard(&mut a), []);
    network.advance(Duration::from_millis(1));
    assert_eq!(heard(&mut a), [Connected]);
    say(&mut a, &b, Reliable, 2);
    network.advance(SECOND);
    assert_eq!(heard(&mut b), [Connected, Byte(2)]);
}

#[test]
fn crossed_dials_leave_one_link_and_lose_what_was_on_the_other() {
    let network = Network::new(1);
    let (mut a, mut b) = (network.endpoint(), network.endpoint());
    a.dial(&b.contact());
    b.dial(&a.contact());
    network.advance(Duration::from_millis(20));
    assert_eq!(
        a.poll()
            .map(|it| matches!(it, TransportEvent::Connected(_))),
        Some(true)
    );
    say(&mut a, &b, Reliable, 1);
    network.advance(SECOND);
    assert_eq!(
        (heard(&mut a), heard(&mut b)),
        (vec![Connected], vec![Connected])
    );
    say(&mut a, &b, Reliable, 2);
    say(&mut b, &a, Reliable, 3);
    network.advance(SECOND * 60);
    assert_eq!(heard(&mut a), [Byte(3)]);
    assert_eq!(heard(&mut b), [Byte(2)]);
}

#[test]
fn reliable_messages_arrive_once_and_in_order_over_a_bad_path() {
    let all: Vec<_> = (0..100).map(Byte).collect();
    assert_eq!(heard_over_a_bad_path(1, Reliable), all);
}

#[test]
fn datagrams_are_lost_repeated_and_reordered_as_the_seed_decides() {
    let got = heard_over_a_bad_path(1, Unreliable);
    let copies = |byte| got.iter().filter(|heard| **heard == Byte(byte)).count();
    assert!((0..100).any(|byte| copies(byte) == 0));
    assert!((0..100).any(|byte| copies(byte) == 2));
    assert!(
        got.windows(2)
            .any(|pair| matches!(pair, [Byte(x), Byte(y)] if x > y))
    );
    assert_eq!(got, heard_over_a_bad_path(1, Unreliable));
    assert_ne!(got, heard_over_a_bad_path(2, Unreliable));
}

#[test]
fn a_one_way_cut_drops_datagrams_and_holds_reliable_messages_until_it_heals() {
    let (network, mut a, mut b) = linked_pair(1);
    network.cut_one_way(a.player(), b.player());
    say(&mut a, &b, Unreliable, 1);
    say(&mut a, &b, Reliable, 2);
    say(&mut b, &a, Unreliable, 3);
    network.advance(SECOND * 3);
    assert_eq!((heard(&mut a), heard(&mut b)), (vec![Byte(3)], vec![]));
    network.heal();
    network.advance(SECOND * 2);
    assert_eq!(heard(&mut b), [Byte(2)]);
}

#[test]
fn keep_alives_go_on_through_a_hung_loop_but_not_through_a_freeze() {
    let (network, mut a, mut b) = linked_pair(1);
    a.keep_alive(Arc::new([7]), SECOND / 10);
    network.advance(SECOND - SECOND / 20);
    assert_eq!(heard(&mut b).len(), 10);
    network.freeze(a.player());
    network.advance(SECOND * 3);
    assert_eq!(heard(&mut b), []);
    network.resume(a.player());
    network.advance(SECOND);
    assert_eq!(heard(&mut b).len(), 10);
}

#[test]
fn closing_delivers_reliable_messages_and_reports_nothing_more() {
    let (network, mut a, mut b) = linked_pair(1);
    say(&mut b, &a, Reliable, 1);
    network.advance(SECOND);
    say(&mut a, &b, Reliable, 2);
    a.close(b.player());
    network.advance(SECOND * 60);
    assert_eq!(
        (heard(&mut a), heard(&mut b)),
        (vec![], vec![Byte(2), Disconnected])
    );
}

#[test]
fn a_crash_is_silent_until_the_link_times_out() {
    let (network, mut a, mut b) = linked_pair(1);
    say(&mut a, &b, Reliable, 1);
    network.crash(a.player());
    say(&mut a, &b, Reliable, 2);
    drop(a);
    network.advance(SECOND * 5);
    assert_eq!(heard(&mut b), [Byte(1)]);
    network.advance(SECOND * 10);
    assert_eq!(heard(&mut b), [Disconnected]);
}

#[test]
fn a_restart_keeps_the_key_changes_the_route_and_replaces_the_link() {
    let (network, a, mut b) = linked_pair(1);
    let mut again = network.restart(a.player());
    assert_eq!(again.player(), a.player());
    let mut c = network.endpoint();
    c.dial(&a.contact());
    again.dial(&b.contact());
    network.advance(SECOND * 5);
    assert_eq!((heard(&mut b), heard(&mut c)), (vec![Connected], vec![]));
    say(&mut b, &again, Reliable, 1);
    network.advance(SECOND);
    assert_eq!(heard(&mut again), [Connected, Byte(1)]);
}

#[test]
fn a_large_message_needs_trust_and_waits_for_bandwidth() {
    let large: Arc<[u8]> = vec![9; 20_000].into();
    let (network, mut a, mut b) = linked_pair(1);
    network.set_conditions(Conditions::default().bandwidth(10_000));
    b.trust(a.player());
    a.send(b.player(), Reliable, large.clone());
    say(&mut a, &b, Unreliable, 1);
    network.advance(SECOND * 2);
    assert_eq!(heard(&mut b), [Byte(1)]);
    // Eighteen packets, with their headers.
    network.advance(SECOND / 10);
    assert_eq!(heard(&mut b), []);
    network.advance(SECOND / 20);
    assert_eq!(heard(&mut b), [Byte(9)]);
    b.send(a.player(), Reliable, large);
    network.advance(SECOND * 3);
    assert_eq!(heard(&mut a), []);
    a.trust(b.player());
    network.advance(SECOND * 2);
    assert_eq!(heard(&mut a), [Byte(9)]);
}

#[test]
fn a_machines_links_share_its_uplink_and_a_full_queue_drops_datagrams() {
    let (network, mut a, mut b) = linked_pair(1);
    let mut c = network.endpoint();
    a.dial(&c.contact());
    network.advance(SECOND);
    heard(&mut a);
    heard(&mut c);
    network.set_uplink(a.player(), 100_000);
    for to in [&mut b, &mut c] {
        to.trust(a.player());
        a.send(to.player(), Reliable, vec![9; 95_000].into());
    }
    network.advance(SECOND * 19 / 10);
    assert_eq!((heard(&mut b), heard(&mut c)), (vec![], vec![]));
    network.advance(SECOND / 5);
    assert_eq!(
        (heard(&mut b), heard(&mut c)),
        (vec![Byte(9)], vec![Byte(9)])
    );

    (0..100).for_each(|_| a.send(b.player(), Unreliable, vec![1; 940].into()));
    network.advance(SECOND);
    assert_eq!(
        heard(&mut b).len(),
        11,
        "one leaves at once, and 100 ms of them wait"
    );
}

#[test]
fn each_packet_of_a_large_message_can_be_lost_and_is_then_sent_again() {
    let (network, mut a, mut b) = linked_pair(1);
    network.set_conditions(Conditions::default().loss(0.1));
    b.trust(a.player());
    let before = network.traffic(a.player()).wire_bytes_sent;
    a.send(b.player(), Reliable, vec![9; 1_140_000].into());
    network.advance(SECOND / 10);
    assert_eq!(heard(&mut b), []);
    network.advance(SECOND);
    assert_eq!(heard(&mut b), [Byte(9)]);
    let packets = (network.traffic(a.player()).wire_bytes_sent - before) / 1200;
    assert!((1080..1150).contains(&packets), "{packets}");
}

#[test]
fn bursts_lose_packets_in_runs() {
    let (network, mut a, mut b) = linked_pair(1);
    network.set_conditions(Conditions::default().bursts(0.1, SECOND / 20));
    let arrived = Vec::from_iter((0..10_000).map(|_| {
        say(&mut a, &b, Unreliable, 1);
        network.advance(SECOND / 100);
        !heard(&mut b).is_empty()
    }));
    let runs = arrived.chunk_by(|a, b| a == b).filter(|run| !run[0]);
    let lengths = Vec::from_iter(runs.map(<[bool]>::len));
    assert!(lengths.iter().all(|length| length % 5 == 0));
    assert!((800..1200).contains(&lengths.iter().sum::<usize>()));
}

#[test]
fn clocks_start_apart_and_drift() {
    let (network, a, b) = linked_pair(1);
    assert!(a.now().abs_diff(b.now()) > SECOND * 60);
    let (a_before, b_before) = (a.now(), b.now());
    network.set_clock_drift(b.player(), -1000);
    network.advance(SECOND * 1000);
    assert_eq!(
        (a.now() - a_before, b.now() - b_before),
        (SECOND * 1000, SECOND * 999)
    );
}

#[test]
fn a_tap_sees_injected_bytes_even_when_they_are_lost() {
    let (network, a, b) = linked_pair(1);
    network.tap(b.player());
    network.isolate(b.player());
    assert!(network.inject(a.player(), b.player(), Unreliable, b"abc"));
    network.advance(SECOND);
    let packets = network.take_tapped(b.player());
    assert_eq!(
        (packets[0].from, &*packets[0].bytes),
        (a.player(), &b"abc"[..])
    );
    assert_eq!(network.traffic(a.player()).bytes_sent, 3);
    assert_eq!(network.traffic(b.player()).bytes_received, 0);
}
