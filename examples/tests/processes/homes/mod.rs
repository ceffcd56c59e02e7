//! Players in different homes. It needs `nft`, `openssl` and `iroh-relay`, beside what namespaces do.

mod internet;

use std::{thread, time::Duration};

use self::internet::{Home, Internet, Nat};
use crate::{
    bot::{Bot, agree, drop_coins, eventually, take_host, text},
    network::Site,
};

/// A host in the first home, and then a guest in each of the others.
#[track_caller]
fn gather(internet: &Internet, homes: &[&Home]) -> Vec<Bot> {
    let options = internet.relay_options();
    let mut bots = vec![homes[0].play(&["host"], &options)];
    // The very first, from before the host knows its public address.
    let ticket = text(&bots[0].all("ticket")[0]["ticket"]);
    bots.extend(
        homes[1..]
            .iter()
            .map(|home| home.play(&["join", &ticket], &options)),
    );
    agree(&bots, 0);
    bots
}

#[track_caller]
fn await_path(from: &Bot, to: &Bot, path: &str) {
    eventually(|| {
        let last = from
            .all("link")
            .into_iter()
            .rfind(|it| it["player"] == to.id());
        (last.as_ref().is_some_and(|it| it["path"] == path))
            .then_some(())
            .ok_or(format!("{last:?}"))
    });
}

#[track_caller]
fn await_relay(bot: &Bot, event: &str, times: usize) {
    eventually(|| {
        (bot.all(event).len() >= times)
            .then_some(())
            .ok_or(format!("no `{event}`"))
    });
}

/// Coins are dropped before, between and after.
#[track_caller]
fn hand_over_and_crash(bots: &mut Vec<Bot>) -> u64 {
    let mut coins = drop_coins(bots);
    let (first, next) = (agree(bots, coins)["host"].clone(), bots[1].id());
    bots[0].tell(format!("hand-over {next}"));
    bots[1].wait_for("became_host");
    coins += drop_coins(bots);
    assert_ne!(agree(bots, coins)["host"], first);

    drop(take_host(bots));
    coins += drop_coins(bots);
    agree(bots, coins);
    coins
}

#[test]
fn behind_ordinary_routers_play_becomes_direct_and_migrates_between_homes() {
    let mut internet = Internet::with_relay();
    let homes = [1, 2, 3].map(|number| internet.home(number, Nat::Ordinary));
    let mut bots = gather(&internet, &homes.each_ref());
    for (from, to) in [(0, 1), (0, 2), (1, 2), (2, 0)] {
        await_path(&bots[from], &bots[to], "direct");
    }

    // Which proves it.
    internet.kill_relay();
    hand_over_and_crash(&mut bots);
}

#[test]
fn behind_symmetric_routers_it_all_works_through_the_relay() {
    let internet = Internet::with_relay();
    let [west, east] = [1, 2].map(|number| internet.home(number, Nat::Symmetric));
    let mut bots = gather(&internet, &[&west, &east, &east]);
    await_path(&bots[1], &bots[2], "direct");

    hand_over_and_crash(&mut bots);

    await_path(&bots[0], &bots[1], "relayed");
    assert!(bots[0].all("link").iter().all(|it| it["path"] == "relayed"));
}

#[test]
fn a_relay_that_restarts_costs_a_pause_and_not_the_game() {
    let mut internet = Internet::with_relay();
    let [west, east] = [1, 2].map(|number| internet.home(number, Nat::Symmetric));
    let mut bots = gather(&internet, &[&west, &east]);
    let mut coins = 0;

    // The longer is past every timeout of the game's.
    for (outage, seconds) in [(1, 0), (2, 20)] {
        internet.kill_relay();
        bots.iter()
            .for_each(|bot| await_relay(bot, "relay_failed", outage));
        coins += drop_coins(&mut bots);
        thread::sleep(Duration::from_secs(seconds));
        internet.start_relay();
        let started = std::time::Instant::now();
        assert_eq!(agree(&bots, coins)["epoch"], 1);
        println!(
            "down for {seconds} s, and playing {:.1?} after the restart",
            started.elapsed()
        );
    }

    for event in ["became_host", "player_left", "stranded"] {
        let seen = Vec::from_iter(bots.iter().flat_map(|bot| bot.all(event)));
        assert!(seen.is_empty(), "{seen:?}");
    }
    // The game itself refuses some, such as for a gem that has gone in the pause.
    let mut failures = bots.iter().flat_map(|bot| bot.all("request_failed"));
    assert!(failures.all(|it| it["reason"] != "no host confirmed it"));
}

#[test]
fn each_fault_of_a_relay_is_named_to_a_host_and_to_a_joiner() {
    let mut internet = Internet::new();
    let [west, east] = [1, 2].map(|number| internet.home(number, Nat::Ordinary));
    let [url, root, token] = internet.relay_options();
    let host = west.play(&["host"], &internet.relay_options());
    let failure = |options: &[String]| {
        let mut joiner = Bot::spawn(east.arena(&["join", &host.ticket()], options));
        let (_, reason) = joiner.end();
        assert_eq!(
            reason.split(':').next(),
            text(&joiner.wait_for("relay_failed")["reason"])
                .split(':')
                .next()
        );
        reason
    };

    assert!(
        text(&host.wait_for("relay_failed")["reason"])
            .starts_with("cannot reach the relay https://203.0.113.1")
    );
    assert!(failure(&internet.relay_options()).starts_with("cannot reach the relay"));

    internet.start_relay();
    host.wait_for("relay_connected");
    assert!(failure(&[url.clone(), token]).contains("certificate"));
    assert!(failure(&[url.clone(), root.clone()]).contains("token"));
    assert!(failure(&[url, root, "--relay-token=wrong".into()]).contains("token"));
    east.play(&["join", &host.ticket()], &internet.relay_options());
}

#[test]
fn a_failed_join_says_what_it_tried() {
    let internet = Internet::with_relay();
    let [west, east] = [1, 2].map(|number| internet.home(number, Nat::Ordinary));
    let tried = |ticket: &str, options: &[String]| {
        let mut joiner = Bot::spawn(east.arena(&["join", ticket], options));
        assert!(joiner.end().1.starts_with("nobody in the ticket answered"));
        text(&joiner.wait_for("unreached")["tried"])
    };

    let host = west.play(&["host", "--bind=0.0.0.0:7777"], &[]);
    let report = tried(&host.ticket(), &[]);
    assert!(
        report.contains("192.168.1.2:7777") && report.contains("they have no relay"),
        "{report}"
    );

    let host = west.play(&["host"], &internet.relay_options());
    let ticket = host.ticket();
    assert!(tried(&ticket, &[]).contains("their relay is not in this player's list"));
    drop(host);
    assert!(
        tried(&ticket, &internet.relay_options()).contains("no answer through https://203.0.113.1")
    );
}

#[test]
fn a_forwarded_port_needs_no_relay() {
    let internet = Internet::new();
    let [west, east] = [1, 2].map(|number| internet.home(number, Nat::Symmetric));
    west.forward_port(9000, 7777);

    // The router speaks IPv4 alone.
    let host = west.play(
        &[
            "host",
            "--bind=[::]:7777",
            "--public-address=203.0.113.11:9000",
        ],
        &[],
    );
    let guest = east.play(&["join", &text(&host.all("ticket")[0]["ticket"])], &[]);

    await_path(&guest, &host, "direct");
}

#[test]
fn a_host_with_many_bridges_keeps_its_lan_address_in_the_ticket() {
    let internet = Internet::new();
    let home = internet.home(1, Nat::Ordinary);
    for number in 0..6 {
        home.machine.ip(&format!(
            "link add bridge{number} up type veth peer name container{number}"
        ));
        home.machine.ip(&format!("link set container{number} up"));
        home.machine.ip(&format!(
            "address add 10.0.{number}.1/24 dev bridge{number}"
        ));
    }
    let host = home.play(&["host"], &[]);

    let laptop = Site::new(&home.router, "laptop", "192.168.1.3");
    let guest = laptop.play(&["join", &host.ticket()]);

    agree(&[host, guest], 0);
}
