//! Plays the workload on each library in turn, and keeps the samples.

use crate::rig::{Party, Workload, check, join, median, micros, tick, timed};

pub const CLIENTS: usize = 7;
const WARM_UP_TICKS: usize = 5;
const BUSY_TICKS: usize = 30;
const IDLE_TICKS: usize = 15;
const CHURN_TICKS: usize = 15;

pub struct Contender {
    pub name: &'static str,
    pub start: fn() -> Box<dyn Party>,
}

#[derive(Clone, Copy)]
pub enum Figure {
    HostTick,
    IdleTick,
    ChurnTick,
    ClientApply,
    TickBytes,
    FirstSyncHost,
    FirstSyncClient,
    FirstSyncBytes,
    /// The game's own code, shown so that no library can hide work in its accessors.
    GameWrites,
    GameSpawns,
    GameChurns,
}

impl Figure {
    /// Each with its name and unit. Those that measure the library come first.
    pub const ALL: [(Self, &str, &str); 11] = [
        (Self::HostTick, "host_tick", "µs"),
        (Self::IdleTick, "idle_tick", "µs"),
        (Self::ChurnTick, "churn_tick", "µs"),
        (Self::ClientApply, "client_apply", "µs"),
        (Self::TickBytes, "tick_bytes", "B"),
        (Self::FirstSyncHost, "first_sync_host", "µs"),
        (Self::FirstSyncClient, "first_sync_client", "µs"),
        (Self::FirstSyncBytes, "first_sync_bytes", "B"),
        (Self::GameWrites, "game_writes", "µs"),
        (Self::GameSpawns, "game_spawns", "µs"),
        (Self::GameChurns, "game_churns", "µs"),
    ];

    pub fn measures_the_library(self) -> bool {
        !matches!(self, Self::GameWrites | Self::GameSpawns | Self::GameChurns)
    }
}

/// One contender's samples at one size of world.
#[derive(Default)]
pub struct Samples([Vec<f64>; Figure::ALL.len()]);

impl Samples {
    pub fn median(&self, figure: Figure) -> f64 {
        median(self.0[figure as usize].iter().copied())
    }

    fn push(&mut self, figure: Figure, value: f64) {
        self.0[figure as usize].push(value);
    }
}

/// The contenders take turns, so that a busy spell on the machine falls on all of them. A round
/// gives each the same seed, and a different one goes first each time.
pub fn run(contenders: &[Contender], size: usize, rounds: usize) -> Vec<Samples> {
    let mut samples: Vec<_> = contenders.iter().map(|_| Samples::default()).collect();
    for round in 0..rounds {
        for turn in 0..contenders.len() {
            let index = (round + turn) % contenders.len();
            let workload = Workload::new(size, round as u64);
            play(
                &mut *(contenders[index].start)(),
                workload,
                &mut samples[index],
            );
        }
    }
    samples
}

fn play(party: &mut dyn Party, mut workload: Workload, samples: &mut Samples) {
    let spawns = timed(|| party.spawn(&workload.units));
    samples.push(Figure::GameSpawns, micros(spawns));

    // No update has run since the spawns, so this includes taking in the new world.
    let first_sync = join(party, CLIENTS, workload.units.len());
    samples.push(Figure::FirstSyncHost, micros(first_sync.host));
    samples.push(Figure::FirstSyncClient, micros(first_sync.client));
    samples.push(Figure::FirstSyncBytes, first_sync.bytes);
    check(party, &workload.units);

    for number in 0..WARM_UP_TICKS + BUSY_TICKS {
        let changes = workload.tick();
        let writes = timed(|| party.play(&changes));
        let cost = tick(party);
        if number >= WARM_UP_TICKS {
            samples.push(Figure::GameWrites, micros(writes));
            samples.push(Figure::HostTick, micros(cost.host));
            samples.push(Figure::ClientApply, micros(cost.client));
            samples.push(Figure::TickBytes, cost.bytes);
        }
    }
    // With no tick to spare: a library that put work off would fail here.
    check(party, &workload.units);

    for _ in 0..IDLE_TICKS {
        samples.push(Figure::IdleTick, micros(tick(party).host));
    }
    check(party, &workload.units);

    for number in 0..WARM_UP_TICKS + CHURN_TICKS {
        party.play(&workload.tick());
        let churn = workload.churn();
        let churning = timed(|| party.churn(&churn, &workload.units));
        let cost = tick(party);
        if number >= WARM_UP_TICKS {
            samples.push(Figure::GameChurns, micros(churning));
            samples.push(Figure::ChurnTick, micros(cost.host));
        }
    }
    check(party, &workload.units);
}
