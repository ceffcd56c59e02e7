//! The heap: against a plain `Vec` of the units, and through a long game.

use std::{alloc::System, time::Duration};

use cap::Cap;

use crate::{
    report::Report,
    rig::{Party, Sessions, Unit, Workload, config, join, tick},
};

#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

const TICKS: usize = 1_000_000;
const TICKS_IN_A_VISIT: usize = 500;

pub fn measure(report: &mut Report) {
    for size in [1_000, 10_000, 100_000] {
        let mut workload = Workload::new(size, 0);
        let plain = heap_of(workload.units.iter().map(Unit::from).collect::<Vec<_>>());
        let mut party = Sessions::new();
        party.spawn(&workload.units);
        join(&mut party, 1, size);
        for _ in 0..60 {
            party.play(&workload.tick());
            tick(&mut party);
        }
        let Sessions { host, clients, .. } = party;
        for (machine, heap) in [("an heir", heap_of(clients)), ("the host", heap_of(host))] {
            let what = format!("{machine}'s heap against a plain Vec of {size} units");
            report.at_most(&what, heap / plain, 4.0, "x");
        }
    }

    let peaks = long_game();
    // The first tenth fills the windows for rejoining and resending.
    let (early, late) = (peaks[1], peaks[peaks.len() - 1]);
    report.note(
        "four machines' peak heap, ticks 100000 to 200000",
        early / 1e3,
        "kB",
    );
    report.note(
        "four machines' peak heap, ticks 900000 to 1000000",
        late / 1e3,
        "kB",
    );
    report.at_most("growth through a million ticks", late / early, 1.05, "x");
}

/// The bytes that dropping `value` frees.
fn heap_of<T>(value: T) -> f64 {
    let before = HEAP.allocated();
    drop(value);
    (before - HEAP.allocated()) as f64
}

/// The most that the process held in each tenth of a game in which a unit is replaced every tick,
/// and a player every few seconds. Each is a stranger, and makes a request.
fn long_game() -> Vec<f64> {
    let mut workload = Workload::new(100, 0);
    // By default the strangers would be kept, up to their own bound.
    let mut party = Sessions::with(config().rejoin_window(Duration::from_secs(300)));
    party.spawn(&workload.units);
    join(&mut party, 3, workload.units.len());
    let mut peaks = vec![0.0; 10];
    for number in 0..TICKS {
        let index = number % workload.units.len();
        let doomed = party.units[index];
        let mut cx = party.host_cx();
        assert!(cx.despawn(doomed));
        party.units[index] = cx.spawn(Unit::from(&workload.units[index]));
        party.play(&workload.tick());
        if number % TICKS_IN_A_VISIT == 0 {
            replace_a_client(&mut party);
        }
        tick(&mut party);
        let peak: &mut f64 = &mut peaks[number * 10 / TICKS];
        *peak = peak.max(HEAP.allocated() as f64);
    }
    assert_eq!(party.unit_count(2), workload.units.len());
    peaks
}

fn replace_a_client(party: &mut Sessions) {
    let mut leaver = party.clients.remove(0);
    let mut cx = leaver.cx().expect("it has had time to join");
    cx.send(party.units[0], Unit::salute());
    let player = leaver.me();
    drop(leaver);
    party.wire.unplug(player);
    party.add_client();
}
