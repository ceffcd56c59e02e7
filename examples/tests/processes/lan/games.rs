//! Whole games, as real processes.

use std::time::Instant;

use super::{arena_list, browser, code_of, lan, lists_only, lose_packets};
use crate::{
    bot::{Bot, agree, drop_coins, eventually, take_host},
    network::{Namespace, Site},
};

/// Under loss a join may hear nobody in time, and a player would try again.
fn join(site: &Site, code: &str, tries: u32) -> Bot {
    for _ in 0..tries {
        let bot = Bot::spawn(site.arena(&["join", code, "--lan"]));
        let outcome = || Some(bot.all("tick").pop().or(bot.all("ended").pop())?["event"].clone());
        if eventually(|| outcome().ok_or("it is still joining".into())) == "tick" {
            return bot;
        }
    }
    panic!("nobody could join {code}");
}

/// For `--show-output`. Nothing asserts these.
fn report(what: &str, since: Instant) {
    println!("{what}: {:.1} s", since.elapsed().as_secs_f64());
}

fn a_code_follows_its_game(sites: &[Site; 4], tries: u32) {
    let mut bots = vec![sites[0].play(&["host", "--lan"])];
    let code = code_of(&bots[0]);
    let opened = Instant::now();
    let mut browser = browser(&sites[3].namespace);
    lists_only(&mut browser, &[(&code, 1)]);
    report("first list", opened);
    for site in [&sites[1], &sites[1], &sites[2]] {
        let started = Instant::now();
        bots.push(join(site, &code.to_lowercase(), tries));
        report("join by code", started);
    }
    lists_only(&mut browser, &[(&code, 4)]);

    let mut first = take_host(&mut bots);
    let handed_over = Instant::now();
    first.tell("hand-over");
    first.wait_for("lost_host");
    first.tell("leave");
    assert_eq!(first.end().0, Some(0));
    lists_only(&mut browser, &[(&code, 3)]);
    report("list after a handover", handed_over);
    bots.push(join(&sites[0], &code, tries));
    agree(&bots, 0);
    lists_only(&mut browser, &[(&code, 4)]);

    drop(take_host(&mut bots));
    let crashed = Instant::now();
    bots.push(join(&sites[3], &code, tries));
    report("join after a crash", crashed);
    bots.push(join(&sites[0], &code, tries));
    lists_only(&mut browser, &[(&code, 5)]);
    report("list after a crash", crashed);
    let coins = drop_coins(&mut bots);
    agree(&bots, coins);
    for entered in bots.iter().flat_map(|bot| bot.all("room")) {
        assert_eq!(entered["code"], code);
    }

    drop(bots);
    let all_crashed = Instant::now();
    lists_only(&mut browser, &[]);
    report("gone from the list", all_crashed);
}

#[test]
fn a_code_outlives_a_handover_and_a_crash_and_goes_with_the_last_player() {
    let (_switch, sites) = lan();
    a_code_follows_its_game(&sites, 1);
}

#[test]
fn a_code_follows_its_game_while_packets_are_lost() {
    let (_switch, sites) = lan();
    sites.iter().for_each(lose_packets);
    a_code_follows_its_game(&sites, 3);
}

#[test]
fn two_games_keep_apart_and_a_mistyped_code_is_unknown() {
    let (_switch, [west, east, guests]) = lan();
    let hosts = [&west, &east].map(|site| site.play(&["host", "--lan"]));
    let [one, two] = hosts.each_ref().map(code_of);
    let guest = join(&guests, &two, 1);
    assert_eq!(guest.wait_for("tick")["host"], hosts[1].id());
    eventually(|| {
        let list = arena_list(&guests.namespace);
        let is_right =
            list.contains(&format!("{one}  1 of")) && list.contains(&format!("{two}  2 of"));
        (is_right && list.lines().count() == 2)
            .then_some(())
            .ok_or(list)
    });

    let typo = format!("{}{}", &one[..5], if one.ends_with('7') { 8 } else { 7 });
    let (exit, reason) = Bot::spawn(guests.arena(&["join", &typo, "--lan"])).end();
    assert!(
        reason.contains(&format!("there is no room {typo}")),
        "{reason}"
    );
    assert_eq!(exit, Some(1));
}

#[test]
fn players_meet_on_a_machine_with_no_network_and_are_found_once_it_has_two() {
    let machine = Site {
        namespace: Namespace::new(),
        address: "127.0.0.1".into(),
    };
    let host = machine.play(&["host", "--lan"]);
    let code = code_of(&host);
    let guest = join(&machine, &code, 1);
    let bots = [host, guest];
    agree(&bots, 0);

    let mut networks = Vec::new();
    for n in 1..=2 {
        let switch = Namespace::switch();
        let neighbour = Site::new(&switch, "neighbour", &format!("10.0.{n}.2"));
        let (interface, address) = (format!("eth{n}"), format!("10.0.{n}.1"));
        machine
            .namespace
            .plug(&interface, &address, &switch, "machine");
        lists_only(&mut browser(&neighbour.namespace), &[(&code, 2)]);
        networks.push((switch, neighbour));
    }
    lists_only(&mut browser(&networks[0].1.namespace), &[(&code, 2)]);
}

#[test]
fn both_sides_of_a_cut_keep_the_code_and_are_one_room_when_it_heals() {
    let (switch, [west, east]) = lan();
    let mut bots = vec![west.play(&["host", "--lan"])];
    let code = code_of(&bots[0]);
    for site in [&west, &east, &east, &east] {
        bots.push(join(site, &code, 1));
    }
    agree(&bots, 0);
    let [mut in_west, mut in_east] = [&west, &east].map(|site| browser(&site.namespace));

    switch.ip("link set port0 nomaster");
    lists_only(&mut in_west, &[(&code, 2)]);
    lists_only(&mut in_east, &[(&code, 3)]);

    switch.ip("link set port0 master hub");
    lists_only(&mut in_west, &[(&code, 5)]);
    lists_only(&mut in_east, &[(&code, 5)]);
}
