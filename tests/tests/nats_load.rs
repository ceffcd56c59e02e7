//! 2,000 members in 500 rooms on one NATS server, with browsers searching and rooms coming and going.
//!
//! `cargo test --release -p torchpass-tests --test nats_load -- --ignored --nocapture`

#![cfg(all(feature = "sockets", target_os = "linux"))]

#[path = "nats_load/crowd.rs"]
mod crowd;
#[expect(dead_code, reason = "the online tests use the rest")]
#[path = "online/nats_server.rs"]
mod nats_server;
#[path = "online/waiting.rs"]
mod waiting;

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use crowd::{Crowd, LEASE};
use nats_server::Server;
use waiting::until;

const ROOMS: usize = 500;
const ROOMS_OPENED_AT_ONCE: usize = 10;
const BROWSERS: usize = 10;
const PHASE: Duration = Duration::from_secs(20);
const FRAME: Duration = Duration::from_millis(20);
const TURNOVER_INTERVAL: Duration = Duration::from_millis(100);

/// The server's running totals: CPU seconds, then messages and bytes, in and out.
fn totals(server: &Server) -> [f64; 5] {
    let stat = fs::read_to_string(format!("/proc/{}/stat", server.pid())).unwrap();
    let user_and_system = stat
        .rsplit(')')
        .next()
        .unwrap()
        .split_whitespace()
        .skip(11)
        .take(2);
    let ticks: f64 = user_and_system
        .map(|ticks| ticks.parse::<f64>().unwrap())
        .sum();
    let report = server.report("varz");
    let count = |field: &str| report[field].as_f64().unwrap();
    [
        ticks / 100.0,
        count("in_msgs"),
        count("out_msgs"),
        count("in_bytes"),
        count("out_bytes"),
    ]
}

/// Runs the crowd for a phase, calling `act` every frame, and prints the server's load.
fn measure(name: &str, server: &Server, crowd: &mut Crowd, mut act: impl FnMut(&mut Crowd)) {
    let (before, searches, started) = (totals(server), crowd.searches(), Instant::now());
    while started.elapsed() < PHASE {
        crowd.update();
        act(crowd);
        thread::sleep(FRAME);
    }
    let (after, seconds) = (totals(server), started.elapsed().as_secs_f64());
    let [cpu, messages_in, messages_out, bytes_in, bytes_out] =
        std::array::from_fn(|index| (after[index] - before[index]) / seconds);
    println!(
        "{name}: {:.1} searches/s, {:.0}% of a core, {} MB, \
         in {messages_in:.0}/s and {:.1} MB/s, out {messages_out:.0}/s and {:.1} MB/s, {} kB stored",
        (crowd.searches() - searches) as f64 / seconds,
        cpu * 100.0,
        server.count("varz", "mem") / 1_000_000,
        bytes_in / 1e6,
        bytes_out / 1e6,
        server.count("jsz", "bytes") / 1000,
    );
    assert_eq!(server.count("jsz", "consumers"), 0);
}

fn settle(crowd: &mut Crowd, done: impl Fn(&Crowd) -> bool) {
    until(|| {
        crowd.update();
        thread::sleep(FRAME);
        done(crowd)
    });
}

#[test]
#[ignore = "needs nats-server, a release build and 12,000 file descriptors"]
fn two_thousand_members_see_no_failed_join_and_no_ghost_room() {
    let server = Server::start();
    let mut crowd = Crowd::new(server.config().lease(LEASE));
    for _ in 0..ROOMS / ROOMS_OPENED_AT_ONCE {
        (0..ROOMS_OPENED_AT_ONCE).for_each(|_| crowd.open_room());
        settle(&mut crowd, Crowd::is_seated);
    }
    assert_eq!(server.count("varz", "connections"), 2000);
    measure("members alone", &server, &mut crowd, |_| {});

    (0..BROWSERS).for_each(|_| crowd.add_browser());
    measure("with browsers", &server, &mut crowd, |_| {});

    let mut due = Instant::now();
    measure("with turnover", &server, &mut crowd, |crowd| {
        if Instant::now() >= due {
            due += TURNOVER_INTERVAL;
            crowd.end_oldest_room();
            crowd.open_room();
        }
    });
    settle(&mut crowd, |crowd| {
        crowd.is_seated() && crowd.is_listed_exactly()
    });
    crowd.print_times();

    crowd.dismiss();
    until(|| server.count("jsz", "messages") == 0 && server.count("varz", "connections") == 0);
    assert_eq!(server.count("jsz", "consumers"), 0);
}
