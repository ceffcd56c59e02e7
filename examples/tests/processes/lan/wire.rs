//! What goes over the network, as another machine on it sees and disturbs it.

use std::{
    iter,
    net::{Ipv4Addr, UdpSocket},
    thread,
    time::{Duration, Instant},
};

use miniz_oxide::inflate::decompress_to_vec_with_limit;

use super::{arena_list, browser, code_of, lan, lists_only};
use crate::{
    bot::{agree, eventually, take_host},
    network::Site,
};

const GROUP: Ipv4Addr = Ipv4Addr::new(224, 0, 0, 251);

/// A machine that does nothing but listen to mDNS, and send to it.
struct Tap(UdpSocket);

impl Tap {
    fn new(site: &Site) -> Self {
        site.namespace.ip("route add 224.0.0.0/4 dev eth0");
        let socket = site.namespace.inside(|| UdpSocket::bind("0.0.0.0:5353"));
        let (socket, address) = (socket.unwrap(), site.address.parse().unwrap());
        socket.join_multicast_v4(&GROUP, &address).unwrap();
        socket.set_nonblocking(true).unwrap();
        Self(socket)
    }

    /// The packets since the last call.
    fn packets(&self) -> Vec<Vec<u8>> {
        let mut buffer = [0; 9000];
        iter::from_fn(|| self.0.recv(&mut buffer).ok().map(|n| buffer[..n].to_vec())).collect()
    }

    fn send(&self, packet: &[u8]) {
        // A full buffer is one more lost packet.
        let _ = self.0.send_to(packet, (GROUP, 5353));
    }
}

fn find(bytes: &[u8], part: &[u8]) -> Option<usize> {
    let mut windows = bytes.windows(part.len());
    windows.position(|window| window.eq_ignore_ascii_case(part))
}

/// Whether the text can be read in a packet, as it is or by inflating a TXT record's strings.
fn shows(packets: &[Vec<u8>], text: &str) -> bool {
    let has_text = |bytes: &[u8]| find(bytes, text.as_bytes()).is_some();
    packets.iter().any(|packet| {
        let strings = &packet[find(packet, b"a=").map_or(0, |at| at + 2)..];
        let values = strings.chunks(253).flat_map(|it| it.iter().take(250));
        let joined: Vec<u8> = values.copied().collect();
        let inflate = |at| decompress_to_vec_with_limit(&joined[at..], 1 << 14);
        let mut inflated = (0..joined.len().min(100)).map(inflate);
        has_text(packet) || inflated.any(|it| has_text(&it.unwrap_or_else(|cut| cut.output)))
    })
}

#[test]
fn only_a_listed_room_shows_its_code_its_ticket_and_its_players() {
    for is_listed in [true, false] {
        let (_switch, [west, east, outsider, listener]) = lan();
        let tap = Tap::new(&listener);
        let arguments = ["host", "--lan", "--unlisted"];
        let mut bots = vec![west.play(&arguments[..if is_listed { 2 } else { 3 }])];
        let (code, ticket, host) = (code_of(&bots[0]), bots[0].ticket(), bots[0].id());
        bots.extend([&east, &east].map(|site| site.play(&["join", &code, "--lan"])));
        assert_eq!(arena_list(&outsider.namespace).contains(&code), is_listed);
        agree(&bots, 0);
        let mut packets = tap.packets();

        drop(take_host(&mut bots));
        bots.push(west.play(&["join", &code, "--lan"]));
        agree(&bots, 0);
        packets.extend(tap.packets());
        assert!(shows(&packets, "_torchpass"));
        // The start of a ticket has its secret, and stays the same as players come and go.
        for secret in [&code, &ticket[20..60], &host, "torchpass.players"] {
            assert_eq!(shows(&packets, secret), is_listed, "{secret}");
        }
    }
}

#[test]
fn a_game_at_rest_sends_a_few_packets_a_second() {
    let (_switch, [west, east, listener]) = lan();
    let mut bots = vec![west.play(&["host", "--lan"])];
    let code = code_of(&bots[0]);
    bots.extend([&west, &east, &east].map(|site| site.play(&["join", &code, "--lan"])));
    agree(&bots, 0);
    thread::sleep(Duration::from_secs(8));

    let (tap, since) = (Tap::new(&listener), Instant::now());
    thread::sleep(Duration::from_secs(20));
    let (packets, seconds) = (tap.packets(), since.elapsed().as_secs_f64());
    let rate = packets.len() as f64 / seconds;
    let bytes = packets.iter().map(Vec::len).sum::<usize>() as f64 / seconds;
    println!("four players: {rate:.1} packets and {bytes:.0} bytes a second");
    assert!(rate > 0.0 && rate < 6.0);
    assert!(packets.iter().all(|packet| packet.len() <= 1472));
}

fn dns_name(name: &str) -> Vec<u8> {
    let label = |label: &str| [&[label.len() as u8], label.as_bytes()].concat();
    name.split('.').flat_map(label).collect()
}

/// A DNS response with these names, types and data, each to be kept for a day.
fn response(records: &[(&str, u8, &[u8])]) -> Vec<u8> {
    let mut packet = vec![0, 0, 0x84, 0, 0, 0, 0, records.len() as u8, 0, 0, 0, 0];
    for &(name, kind, data) in records {
        packet.extend(dns_name(name));
        packet.extend([0, kind, 0, 1]);
        packet.extend(86_400_u32.to_be_bytes());
        packet.extend((data.len() as u16).to_be_bytes());
        packet.extend(data);
    }
    packet
}

#[test]
fn other_programs_records_are_ignored_and_do_not_pile_up() {
    const A: u8 = 1;
    const PTR: u8 = 12;
    const TXT: u8 = 16;
    const SRV: u8 = 33;
    let (_switch, [west, east, noisy]) = lan();
    let tap = Tap::new(&noisy);
    let host = west.play(&["host", "--lan"]);
    let code = code_of(&host);
    let mut browser = browser(&east.namespace);
    lists_only(&mut browser, &[(&code, 1)]);
    let threads = east.namespace.threads();

    let noise = |length| {
        iter::repeat_with(|| fastrand::u8(..))
            .take(length)
            .collect::<Vec<_>>()
    };
    for n in 0..30 {
        let name = format!("junk{n}._torchpass._udp.local.");
        let txt = [&[203, b'a', b'=', 1], &noise(200)[..]]
            .concat()
            .repeat(n + 1);
        tap.send(&noise(40 * n));
        tap.send(&response(&[
            ("_torchpass._udp.local.", PTR, &dns_name(&name)),
            (
                &name,
                SRV,
                &[&[0; 6], &dns_name("junk.local.")[..]].concat(),
            ),
            (&name, TXT, &txt),
            ("junk.local.", A, &[10, 0, 0, 3]),
        ]));
    }
    lists_only(&mut browser, &[(&code, 1)]);

    // mdns-sd would keep these for good, so the lobby replaces it, thread and all.
    eventually(|| {
        for _ in 0..10 {
            let names = [(); 40].map(|()| format!("{}.local.", fastrand::u64(..)));
            tap.send(&response(
                &names.each_ref().map(|it| (&it[..], TXT, &b"\x01x"[..])),
            ));
        }
        let now = east.namespace.threads();
        let is_replaced = now.iter().any(|thread| !threads.contains(thread));
        is_replaced.then_some(()).ok_or("the cache grows".into())
    });
    let _guest = east.play(&["join", &code, "--lan"]);
    lists_only(&mut browser, &[(&code, 2)]);
}
