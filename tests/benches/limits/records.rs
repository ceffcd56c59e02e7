//! The host's tick against what the session keeps: absent players, timers and placed objects.

use std::time::Duration;

use torchpass::{Context, Ref};

use crate::{
    report::Report,
    rig::{Party, Sessions, Unit, Workload, join, median, micros, tick},
};

/// Long enough for the host's slower chores to come round.
const TICKS_IN_A_TURN: usize = 60;
const ROUNDS: usize = 15;
const UNITS: usize = 100;

pub fn measure(report: &mut Report) {
    let mut compare = |what: &str,
                       counts: [usize; 2],
                       keep: fn(&mut Sessions, usize),
                       change: fn(&mut Context, usize)| {
        let times = host_ticks(counts, keep, change);
        for (count, time) in counts.into_iter().zip(times) {
            report.note(&format!("host tick: {count} {what}"), time, "µs");
        }
        report.at_most(&format!("more {what}"), times[1] / times[0], 1.5, "x");
    };
    compare("absent players", [0, 1_000], send_players_away, |_, _| {});
    compare(
        "timers, and one fires",
        [1_000, 100_000],
        set_timers,
        |cx, _| {
            cx.send_after(Duration::ZERO, any_unit(cx), Unit::salute());
        },
    );
    compare(
        "placed objects, and one goes",
        [1_000, 50_000],
        place_units,
        |cx, tick| {
            assert!(cx.despawn(cx.placed::<Unit>(&tick.to_string())));
        },
    );
}

fn any_unit(cx: &Context) -> Ref<Unit> {
    cx.iter::<Unit>().next().expect("there are units").0
}

/// Half say goodbye and half are lost, since a host goes on dialling those.
fn send_players_away(party: &mut Sessions, count: usize) {
    // A lost player's place is held for a minute.
    party.host_cx().set_max_players(256);
    for number in 0..count {
        join(party, 1, UNITS);
        let leaver = party.clients.pop().expect("it has just joined");
        let player = leaver.me();
        if number % 2 == 0 {
            drop(leaver);
            party.wire.unplug(player);
        } else {
            party.wire.unplug(player);
        }
        while party.host_cx().players().len() > 8 + 20 {
            tick(party);
        }
    }
    while party.host_cx().absent_players().len() < count {
        tick(party);
    }
}

fn set_timers(party: &mut Sessions, count: usize) {
    let cx = &mut party.host_cx();
    for _ in 0..count {
        cx.send_after(Duration::from_secs(3600), any_unit(cx), Unit::salute());
    }
}

fn place_units(party: &mut Sessions, count: usize) {
    let cx = &mut party.host_cx();
    cx.set_level("field".into());
    for name in 0..count {
        cx.place(&name.to_string(), Unit::default());
    }
}

/// The mean tick of the median turn at each count, in microseconds. The two games take turns.
fn host_ticks(
    counts: [usize; 2],
    keep: fn(&mut Sessions, usize),
    change: fn(&mut Context, usize),
) -> [f64; 2] {
    let mut games = counts.map(|count| {
        let mut party = Sessions::new();
        party.spawn(&Workload::new(UNITS, 0).units);
        join(&mut party, 7, UNITS);
        keep(&mut party, count);
        (party, Vec::new())
    });
    for round in 0..ROUNDS {
        for (party, samples) in &mut games {
            let ticks = (round * TICKS_IN_A_TURN..)
                .take(TICKS_IN_A_TURN)
                .map(|number| {
                    change(&mut party.host_cx(), number);
                    micros(tick(party).host)
                });
            samples.push(ticks.sum::<f64>() / TICKS_IN_A_TURN as f64);
        }
    }
    games.map(|(_, samples)| median(samples))
}
