//! The host's tick against the size of the world, the number of changes and the number of clients.

use std::time::Duration;

use crate::{
    report::Report,
    rig::{Party, Sessions, Workload, check, join, median, micros, tick},
};

const ROUNDS: usize = 15;
const TICKS_IN_A_TURN: usize = 20;
/// How often a link carries a status, with the default timeouts.
pub const HEARTBEAT: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
struct Load {
    units: usize,
    moving: usize,
    clients: usize,
}

pub fn measure(report: &mut Report) {
    let load = |units, moving, clients| Load {
        units,
        moving,
        clients,
    };
    let mut compare = |what: &str, loads: [Load; 2], limit| {
        let times = host_ticks(loads);
        for (
            Load {
                units,
                moving,
                clients,
            },
            time,
        ) in loads.into_iter().zip(times)
        {
            let what = format!("host tick: {units} units, {moving} moving, {clients} clients");
            report.note(&what, time, "µs");
        }
        report.at_most(what, times[1] / times[0], limit, "x");
    };
    // "The same", with a quarter for noise.
    compare(
        "an idle tick, in a world 100 times the size",
        [load(1_000, 0, 7), load(100_000, 0, 7)],
        1.25,
    );
    for moving in [100, 1_000] {
        compare(
            "ten times the changes",
            [load(100_000, moving, 7), load(100_000, 10 * moving, 7)],
            15.0,
        );
    }
    compare(
        "nine times the clients",
        [load(10_000, 1_000, 7), load(10_000, 1_000, 63)],
        2.0,
    );
    report.within(
        "the host's longest tick while one joins 100000 units",
        longest_tick_of_a_join(100_000),
        HEARTBEAT,
    );
}

fn start(units: usize, clients: usize) -> (Sessions, Workload) {
    let (mut party, workload) = (Sessions::new(), Workload::new(units, 0));
    party.spawn(&workload.units);
    join(&mut party, clients, units);
    (party, workload)
}

/// The median under each load, in microseconds. The two games take turns.
fn host_ticks(loads: [Load; 2]) -> [f64; 2] {
    let mut games = loads.map(|load| (load, start(load.units, load.clients), Vec::new()));
    for _ in 0..ROUNDS {
        for (load, (party, workload), samples) in &mut games {
            for _ in 0..TICKS_IN_A_TURN {
                party.play(&workload.tick_moving(load.moving));
                samples.push(micros(tick(party).host));
            }
        }
    }
    games.map(|(_, (mut party, workload), samples)| {
        check(&mut party, &workload.units);
        median(samples)
    })
}

fn longest_tick_of_a_join(units: usize) -> Duration {
    let (mut party, mut workload) = start(units, 2);
    party.add_client();
    let ticks = (0..20).map(|_| {
        party.play(&workload.tick());
        tick(&mut party).host
    });
    let longest = ticks.max().unwrap_or_default();
    check(&mut party, &workload.units);
    longest
}
