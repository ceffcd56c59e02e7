//! One way to time and to count, whichever library is playing.

use std::time::Duration;

use cpu_time::ThreadTime;

use super::workload::{Changes, Churn, PlainUnit, Workload};

/// A host and its clients in one thread, passing messages in memory.
pub trait Party {
    /// Creates the world on the host. This and the next two are the game's logic.
    fn spawn(&mut self, units: &[PlainUnit]);
    fn play(&mut self, changes: &Changes);
    fn churn(&mut self, churn: &Churn, units: &[PlainUnit]);

    /// Adds a client, which has not yet exchanged a message.
    fn add_client(&mut self);
    fn clients(&self) -> usize;

    /// Everything that the library does in one tick on the host.
    fn update_host(&mut self);
    fn update_client(&mut self, client: usize);

    /// Moves the host's messages to the clients, and returns their size in bytes.
    fn deliver_to_clients(&mut self) -> usize;
    /// Moves the clients' messages to the host, and moves the clock on by a tick.
    fn deliver_to_host(&mut self);

    fn unit_count(&mut self, client: usize) -> usize;
    /// The units of a client, or with `None` of the host, in the workload's order.
    fn units(&mut self, client: Option<usize>) -> Vec<PlainUnit>;
}

/// A party whose first client can take over.
pub trait Migrating: Party {
    fn hand_over(&mut self);
    /// Of a client, or with `None` of the first host.
    fn is_host(&self, client: Option<usize>) -> bool;
}

/// What some ticks cost.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub host: Duration,
    /// The mean of the clients.
    pub client: Duration,
    /// From the host, for each client.
    pub bytes: f64,
}

/// The processor time that this thread spends on `work`, so that other programs count for little.
pub fn timed(work: impl FnOnce()) -> Duration {
    let start = ThreadTime::now();
    work();
    start.elapsed()
}

/// Runs one tick on every machine.
pub fn tick(party: &mut dyn Party) -> Cost {
    let clients = party.clients();
    let host = timed(|| party.update_host());
    let bytes = party.deliver_to_clients();
    let all_clients = timed(|| (0..clients).for_each(|client| party.update_client(client)));
    party.deliver_to_host();
    Cost {
        host,
        client: all_clients / clients.max(1) as u32,
        bytes: bytes as f64 / clients.max(1) as f64,
    }
}

/// Adds `clients`, and sums the ticks until each has all `size` units.
pub fn join(party: &mut dyn Party, clients: usize, size: usize) -> Cost {
    (0..clients).for_each(|_| party.add_client());
    let mut total = Cost::default();
    for _ in 0..100 {
        let cost = tick(party);
        total.host += cost.host;
        total.client += cost.client;
        total.bytes += cost.bytes;
        if (0..party.clients()).all(|client| party.unit_count(client) == size) {
            return total;
        }
    }
    panic!("the clients did not get the world in 100 ticks");
}

/// The whole update in which a player applies the last frame, takes over and makes a tick.
pub fn promotion(party: &mut impl Migrating, size: usize) -> Duration {
    let mut workload = Workload::new(size, 0);
    party.spawn(&workload.units);
    join(party, 1, size);
    for _ in 0..30 {
        tick(party);
    }
    party.hand_over();
    for _ in 0..100 {
        if party.is_host(None) {
            party.play(&workload.tick());
        }
        party.update_host();
        party.deliver_to_clients();
        let update = timed(|| party.update_client(0));
        if party.is_host(Some(0)) {
            return update;
        }
        party.deliver_to_host();
    }
    panic!("the handover did not finish");
}

/// Panics unless every machine holds exactly `expected`.
pub fn check(party: &mut dyn Party, expected: &[PlainUnit]) {
    for client in (0..party.clients()).map(Some).chain([None]) {
        let same = party.units(client) == expected;
        assert!(same, "machine {client:?} differs from the workload");
    }
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

pub fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

/// A unit's place in the workload, from its name.
pub fn index_of(name: &str) -> usize {
    let index = name
        .strip_prefix("unit-")
        .and_then(|digits| digits.parse().ok());
    index.expect("units are named unit-<index>")
}
