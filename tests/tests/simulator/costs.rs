//! What play and migration cost on the simulator's clock. `benches/limits` has the larger worlds.

use torchpass::prelude::*;

use crate::rig::{
    TICK,
    links::MEGABIT,
    simulated::{Ending, Match, ROUND_TRIP, move_a_tenth, staleness},
};

/// In the first the frames are datagrams, and in the second they are not.
const SIZES: [usize; 2] = [100, 2_000];

#[test]
fn a_handover_pauses_for_a_round_trip_and_two_ticks_at_most() {
    for (seed, size) in (0..6).zip(SIZES.into_iter().cycle()) {
        let pause = Match::new(seed, size).pause(Ending::Handover);
        assert!(pause > TICK, "seed {seed}: {pause:?}");
        assert!(
            pause <= Ending::Handover.longest_pause(ROUND_TRIP),
            "seed {seed}: {pause:?}"
        );
    }
}

/// Its frames take more than a new link's window in a round trip.
const LARGE: usize = 30_000;

#[test]
fn a_handover_of_a_large_world_pauses_no_longer() {
    let pause = Match::new(1, LARGE).pause(Ending::Handover);
    assert!(
        pause <= Ending::Handover.longest_pause(ROUND_TRIP),
        "{pause:?}"
    );
}

#[test]
fn a_new_host_does_not_flood_an_uplink_that_is_slower_than_the_last() {
    let game = Match::new(1, LARGE);
    for &player in &game.players[1..] {
        game.cluster.network().set_uplink(player, 5 * MEGABIT);
    }
    // Its first frames alone take about 400 ms to send.
    let pause = game.pause(Ending::Handover);
    assert!(pause < Duration::from_secs(1), "{pause:?}");
}

#[test]
fn a_crash_pauses_for_the_timeout_three_round_trips_and_two_ticks_at_most() {
    for (seed, size) in (0..6).zip(SIZES.into_iter().cycle()) {
        let pause = Match::new(seed, size).pause(Ending::Crash);
        assert!(
            pause <= Ending::Crash.longest_pause(ROUND_TRIP),
            "seed {seed}: {pause:?}"
        );
    }
}

#[test]
fn a_player_who_was_ahead_waits_only_for_its_repair_more() {
    // A snapshot of these would take 350 ms.
    let pause = Match::new(1, 10_000).pause_when_ahead(3, 1_250_000);
    assert!(
        pause <= Ending::Crash.longest_pause(ROUND_TRIP),
        "{pause:?}"
    );
}

#[test]
fn an_up_to_date_player_resumes_with_under_a_kilobyte() {
    for ending in [Ending::Handover, Ending::Crash] {
        let bytes = Match::new(1, 2_000).bytes_to_resume(ending);
        assert!((1..1000).contains(&bytes), "{ending:?}: {bytes}");
    }
}

#[test]
fn one_lost_packet_does_not_hold_up_frames_or_owner_writes() {
    for (seed, tick_rate) in (0..6).zip([30, 60].into_iter().cycle()) {
        let ages = staleness(seed, tick_rate);
        let allowed = ROUND_TRIP / 2..=ROUND_TRIP / 2 + Duration::from_secs(3) / tick_rate;
        assert!(
            allowed.contains(&ages.on_client),
            "seed {seed}: {:?}",
            ages.on_client
        );
        assert!(
            allowed.contains(&ages.on_host),
            "seed {seed}: {:?}",
            ages.on_host
        );
    }
}

#[test]
fn stats_name_the_field_that_costs_most_and_add_up_to_the_traffic() {
    let Match {
        mut cluster,
        players: [host, .., client],
        ..
    } = Match::new(1, 2_000);
    for _ in 0..120 {
        move_a_tenth(&mut cluster.cx(host));
        cluster.step();
    }
    let stats = cluster.session(client).stats();
    let [first, second, ..] = stats.fields.as_slice() else {
        panic!("a unit has seven fields")
    };
    assert_eq!(
        (first.component.as_str(), first.field.as_str()),
        ("Unit", "pos")
    );
    assert_eq!(second.field, "vel");

    let in_fields: u64 = stats.fields.iter().map(|field| field.bytes).sum();
    assert!((stats.bytes_received * 8 / 10..stats.bytes_received).contains(&in_fields));
    let sent = cluster.network().traffic(host).bytes_sent;
    // The rest is the transport's own keep-alives.
    assert!((sent * 99 / 100..=sent).contains(&cluster.session(host).stats().bytes_sent));
}

#[test]
fn stats_show_each_players_round_trip_and_lag() {
    let Match {
        mut cluster,
        players: [host, .., slow],
        ..
    } = Match::new(1, 100);
    cluster.hang(slow);
    cluster.run_for(30 * TICK);
    let players = cluster.session(host).stats().players;
    assert_eq!(players.len(), 3);
    for stats in players {
        // Each end reads its messages up to a frame after they arrive.
        assert!(
            (ROUND_TRIP..=ROUND_TRIP + 2 * TICK).contains(&stats.round_trip.unwrap()),
            "{stats:?}"
        );
        let expected = if stats.player == slow { 31..=36 } else { 3..=6 };
        assert!(expected.contains(&stats.lag_ticks.unwrap()), "{stats:?}");
    }
}
