//! Play on links that lose packets, and on uplinks that are full. `benches/play` has the figures.

use torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::rig::{
    links::{
        MEGABIT, Noise, Shaker, frames_of, make_noise, noisy, noisy_game, observe,
        share_of_terrain_sent,
    },
    simulated::distant,
};

const SECOND: Duration = Duration::from_secs(1);

fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn sent_by(cluster: &Cluster, player: PlayerId) -> u64 {
    cluster.network().traffic(player).wire_bytes_sent
}

#[test]
fn frames_of_several_datagrams_survive_loss_without_waiting() {
    let [clean, mut lossy] =
        [0.0, 0.05].map(|loss| frames_of(4, distant().loss(loss), 1, 20 * SECOND));
    assert!(lossy.age(98) <= millis(110), "{:?}", lossy.age(98));
    assert!(lossy.wire_bytes < clean.wire_bytes * 8 / 5);
}

#[test]
fn frames_arrive_however_much_is_lost() {
    let (mut cluster, players) = noisy::<2>(1, 40_000, 10_000);
    cluster.network().set_conditions(distant().loss(0.3));
    assert!(observe(&mut cluster, &players[1..], 10 * SECOND).age(50) < 5 * SECOND);
}

#[test]
fn short_of_bandwidth_every_player_gets_fewer_ticks_and_all_fresh() {
    // The game needs twice the uplink, and then ten times.
    for (megabits, most_age) in [(3.75, 250), (0.75, 900)] {
        let (mut cluster, players) = noisy::<4>(1, 10_000, 10_000);
        let rate = megabits * MEGABIT as f64;
        cluster.network().set_uplink(players[0], rate as u64);
        for client in &players[1..] {
            let mut seen = observe(&mut cluster, &[*client], 5 * SECOND);
            assert!(
                seen.age(50) <= millis(most_age),
                "{megabits}: {:?}",
                seen.age(50)
            );
            let share = seen.updates_per_second() * 10_000.0 / rate;
            assert!((0.17..0.45).contains(&share), "{megabits}: {share}");
        }
    }
}

#[test]
fn many_players_on_a_full_uplink_all_stay_and_get_even_shares() {
    for conditions in [
        Conditions::mobile(),
        Conditions::good_line().uplink(2 * MEGABIT),
    ] {
        let (mut cluster, players) = noisy::<16>(2, 1200, 1200);
        cluster.network().set_conditions(conditions);
        cluster.run_for(5 * SECOND);
        players
            .iter()
            .for_each(|&player| drop(cluster.take_events(player)));
        cluster.run_for(10 * SECOND);
        let ticks = players[1..].iter().map(|&player| {
            let events = cluster.events(player);
            assert!(
                !events
                    .iter()
                    .any(|it| matches!(it, Event::PhaseChanged { .. }))
            );
            events
                .iter()
                .filter(|it| matches!(it, Event::Ticked { .. }))
                .count()
        });
        let (least, most) = (ticks.clone().min().unwrap(), ticks.max().unwrap());
        assert!(least >= 20 && most <= 3 * least, "{least} to {most} ticks");
    }
}

#[test]
fn every_link_outlasts_a_longer_route_to_the_host() {
    let (mut cluster, players) = noisy::<4>(1, 3000, 3000);
    cluster
        .network()
        .set_conditions(Conditions::default().latency(millis(150)));
    cluster.run_for(10 * SECOND);
    let rate = observe(&mut cluster, &players[1..], 5 * SECOND).updates_per_second();
    assert!(rate > 27.0, "{rate}");
}

#[test]
fn a_handover_waits_for_an_heir_who_is_catching_up() {
    let (mut cluster, [host, rest @ ..]) = noisy::<3>(1, 0, 0);
    cluster.network().set_conditions(Conditions::mobile());
    make_noise(&mut cluster.cx(host), 700_000, 0);
    cluster.session(host).hand_over(None).unwrap();
    assert!(
        cluster.run_until(|cluster| rest.iter().any(|&it| cluster.session(it).is_host()))
            > 4 * SECOND
    );
}

#[test]
fn a_host_who_exits_spends_its_last_seconds_on_the_successor() {
    let (mut cluster, [host, heir, ..]) = noisy::<4>(1, 0, 0);
    cluster.network().set_conditions(Conditions::mobile());
    make_noise(&mut cluster.cx(host), 800_000, 0);
    cluster.quit(host);
    cluster.run_until(|cluster| !cluster.hosts().is_empty());
    assert_eq!(cluster.cx(heir).iter::<Noise>().count(), 25_000);
}

#[test]
fn a_leaving_host_whose_last_frame_is_cut_off_is_handed_its_game() {
    let (mut cluster, [host, ..]) = noisy::<3>(1, 100, 100);
    cluster.leave(host);
    cluster.run_until(|cluster| !cluster.session(host).is_host());
    cluster.network().isolate(host);
    cluster.run_until(|cluster| !cluster.players().contains(&host));
    assert!(
        cluster
            .events(host)
            .iter()
            .any(|it| matches!(it, Event::PlayDropped { .. }))
    );
}

#[test]
fn a_link_with_most_of_what_small_frames_need_carries_most_of_them() {
    let (mut cluster, [host, client]) = noisy(1, 900, 900);
    let needed = observe(&mut cluster, &[client], SECOND).wire_bytes;
    cluster.network().set_uplink(host, needed * 8 / 10);
    let mut seen = observe(&mut cluster, &[client], 10 * SECOND);
    assert!(
        seen.updates_per_second() > 21.0,
        "{}",
        seen.updates_per_second()
    );
    assert!(seen.age(50) < millis(220), "{:?}", seen.age(50));
}

#[test]
fn one_players_slow_downlink_costs_the_others_nothing() {
    let (mut cluster, [host, slow, quick]) = noisy(1, 10_000, 10_000);
    cluster
        .network()
        .set_path(host, slow, distant().bandwidth(MEGABIT / 2));
    assert!(observe(&mut cluster, &[quick], 5 * SECOND).updates_per_second() > 29.0);
    assert!(observe(&mut cluster, &[slow], 5 * SECOND).age(50) < millis(500));
}

#[test]
fn the_rate_comes_back_with_the_bandwidth_and_outlasts_a_longer_route() {
    let (mut cluster, [host, client]) = noisy(1, 10_000, 10_000);
    cluster.network().set_uplink(host, MEGABIT / 4);
    cluster.run_for(5 * SECOND);
    for latency in [30, 150] {
        cluster
            .network()
            .set_conditions(Conditions::default().latency(millis(latency)));
        let rate = observe(&mut cluster, &[client], 5 * SECOND).updates_per_second();
        assert!(rate > 27.0, "{latency} ms: {rate}");
    }
}

#[test]
fn slow_frames_and_jitter_are_not_taken_for_a_full_link() {
    let (mut cluster, [host, client]) = noisy(1, 10_000, 10_000);
    cluster
        .network()
        .set_conditions(distant().jitter(millis(60)));
    for (hosts, clients) in [(30, 8), (144, 30)] {
        cluster.set_frame_rate(host, hosts);
        cluster.set_frame_rate(client, clients);
        let before = (cluster.now(), sent_by(&cluster, host));
        cluster.run_for(10 * SECOND);
        let rate =
            (sent_by(&cluster, host) - before.1) as f64 / (cluster.now() - before.0).as_secs_f64();
        assert!(
            rate > 27.0 * 10_000.0,
            "{hosts} and {clients} frames: {rate}"
        );
    }
}

#[test]
fn a_host_keeps_to_the_uplink_that_it_is_given_and_shares_it_equally() {
    let mut cluster = Cluster::new(1, noisy_game);
    cluster.set_config(|| Config::default().uplink(MEGABIT));
    let players: [PlayerId; 4] = cluster.start();
    make_noise(&mut cluster.cx(players[0]), 5000, 5000);
    for client in &players[1..] {
        let seen = observe(&mut cluster, &[*client], 4 * SECOND);
        assert!(
            (4 * MEGABIT * 9 / 10..=4 * MEGABIT * 102 / 100).contains(&seen.wire_bytes),
            "{}",
            seen.wire_bytes
        );
        assert!((6.0..9.0).contains(&seen.updates_per_second()));
    }
}

#[test]
fn a_pause_does_not_wait_for_its_turn_on_an_uplink_that_is_capped() {
    let mut cluster = Cluster::new(1, noisy_game);
    cluster.set_config(|| Config::default().uplink(MEGABIT));
    let [host, rest @ ..]: [PlayerId; 4] = cluster.start();
    make_noise(&mut cluster.cx(host), 40_000, 40_000);
    cluster.run_for(4 * SECOND);
    cluster.cx(host).set_paused(true);
    let waited = cluster.run_until(|cluster| rest.iter().all(|&it| cluster.cx(it).is_paused()));
    assert!(waited < millis(300), "{waited:?}");
}

#[test]
fn a_host_who_leaves_on_a_full_uplink_loses_nothing() {
    // The second's last frame alone takes longer than the host's timeout.
    for (bytes, rate) in [(40_000, 5 * MEGABIT), (120_000, MEGABIT / 4)] {
        let (mut cluster, [host, rest @ ..]) = noisy::<5>(1, bytes, bytes);
        cluster.network().set_conditions(distant().loss(0.01));
        cluster.network().set_uplink(host, rate);
        cluster.run_for(5 * SECOND);
        cluster.leave(host);
        let mut last = cluster.cx(host).tick();
        cluster.run_until(|cluster| {
            last = cluster.cx(host).tick();
            rest.iter().any(|&it| cluster.session(it).is_host())
        });
        let heir = cluster.current_host();
        assert_eq!(cluster.cx(heir).tick().get(), last.get() + 1, "{bytes}");
        cluster.run_for(5 * SECOND);
        assert!(rest.iter().all(|&it| cluster.cx(it).host() == heir));
        assert!(
            !rest
                .iter()
                .any(|&it| cluster.events(it).contains(&Event::LostHost))
        );
    }
}

#[test]
fn a_host_who_stays_waits_out_its_slow_last_frame() {
    let (mut cluster, [host, heir, other]) = noisy(1, 120_000, 120_000);
    cluster.network().set_uplink(host, MEGABIT / 2);
    cluster.run_for(5 * SECOND);
    cluster.run_until(|cluster| {
        let _ = cluster.session(host).hand_over(Some(heir));
        !cluster.session(host).is_host()
    });
    cluster.network().set_uplink(host, MEGABIT / 4);
    let wait = cluster.run_until(|cluster| {
        [host, heir, other]
            .iter()
            .all(|&it| cluster.cx(it).host() == heir)
    });
    assert!(wait > 4 * SECOND, "{wait:?}");
    assert_eq!(cluster.cx(heir).epoch().get(), 2);
}

#[test]
fn a_world_that_takes_two_minutes_arrives_once_and_shows_its_progress() {
    const WORLD: u64 = 2 << 20;
    let (mut cluster, [host]) = noisy(1, WORLD as usize, 0);
    cluster
        .network()
        .set_conditions(distant().loss(0.01).uplink(MEGABIT / 8));
    let ticket = cluster.ticket(host);
    let joiner = cluster.join_with(noisy_game(), &ticket, Config::default());
    cluster.run_for(220 * SECOND);

    let events = cluster
        .events(joiner)
        .iter()
        .take_while(|&it| *it != Event::Joined);
    let progress = Vec::from_iter(events.filter_map(|event| match *event {
        Event::Downloading {
            received, total, ..
        } => Some((received, total)),
        _ => None,
    }));
    assert!(progress.len() > 100 && progress.is_sorted(), "{progress:?}");
    assert!(
        progress
            .last()
            .is_some_and(|&(received, total)| received == total)
    );
    assert!(cluster.events(joiner).contains(&Event::Joined));
    assert!(sent_by(&cluster, host) < WORLD * 3 / 2);
}

#[test]
fn a_download_does_not_starve_those_who_play() {
    let (mut cluster, [host, first, second]) = noisy(1, 2 << 20, 0);
    cluster.network().set_conditions(distant().uplink(MEGABIT));
    let ticket = cluster.ticket(host);
    let joiner = cluster.join_with(noisy_game(), &ticket, Config::default());
    let mut seen = observe(&mut cluster, &[first, second], 8 * SECOND);
    assert!(cluster.session(joiner).cx().is_none());
    assert!(
        seen.updates_per_second() > 28.0,
        "{}",
        seen.updates_per_second()
    );
    assert!(seen.age(99) < millis(220), "{:?}", seen.age(99));
}

#[test]
fn mostly_empty_terrain_is_sent_in_a_tenth_of_its_size() {
    assert!(share_of_terrain_sent(1) <= 0.1);
}

#[test]
fn when_the_heir_missed_the_last_frames_the_rest_are_repaired_and_not_reloaded() {
    let (mut cluster, [host, heir, rest @ ..]) = noisy::<8>(1, 400_000, 100);
    cluster
        .network()
        .set_conditions(distant().uplink(2 * MEGABIT));
    cluster.run_for(SECOND);
    cluster.network().cut_one_way(host, heir);
    cluster.run_for(millis(100));
    cluster.crash(host);
    let before = sent_by(&cluster, heir);
    let pause = cluster.run_until(|cluster| rest.iter().all(|&it| cluster.cx(it).host() == heir));
    assert!(pause < 3 * SECOND, "{pause:?}");
    assert!(sent_by(&cluster, heir) - before < 100_000);
    assert!(
        cluster
            .session(rest[0])
            .last_migration()
            .is_some_and(|it| it.ticks_lost > 0)
    );
    cluster
        .cx(heir)
        .get_mut(Ref::<Shaker>::system())
        .unwrap()
        .bytes_per_tick = 0;
    cluster.assert_agreement();
}

#[test]
fn a_tap_shows_what_is_in_a_frame_that_was_compressed() {
    #[derive(Migratable, Default)]
    struct Book {
        #[sync]
        text: String,
    }
    let mut cluster = Cluster::new(1, || Game::new("book", "1").system::<Book>());
    let [host, reader] = cluster.start();
    cluster.network().tap(reader);
    let text = "all work and no play ".repeat(5000);
    cluster
        .cx(host)
        .get_mut(Ref::<Book>::system())
        .unwrap()
        .text = text.clone();
    let before = sent_by(&cluster, host);
    cluster.run_for(SECOND);
    assert!(sent_by(&cluster, host) - before < 10_000);
    let packets = cluster.network().take_tapped(reader);
    assert!(
        packets
            .iter()
            .any(|it| String::from_utf8_lossy(&it.bytes).contains(&text))
    );
}

#[test]
fn loss_that_starts_in_play_is_met_with_parity_though_copies_arrive() {
    for duplication in [0.0, 0.1] {
        let conditions = distant().loss(0.05).duplication(duplication);
        let age = frames_of(12, conditions, 1, 5 * SECOND).age(95);
        assert!(age <= millis(110), "{duplication}: {age:?}");
    }
}

#[test]
fn a_host_at_a_low_frame_rate_finds_that_its_uplink_has_cleared() {
    let (mut cluster, players) = noisy::<4>(1, 100_000, 10_000);
    cluster.set_frame_rate(players[0], 30);
    cluster.network().set_uplink(players[0], 4 * MEGABIT);
    cluster.run_for(5 * SECOND);
    cluster.network().set_conditions(distant());
    let ticks = observe(&mut cluster, &players[1..], SECOND).updates_per_second();
    assert!(ticks > 28.0, "{ticks}");
}
