//! Games on bad links, on the simulator's clock, for the benchmark and for the tests alike.

use std::collections::BTreeMap;

use fastrand::Rng;
use torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

use super::simulated::distant;

pub const MEGABIT: u64 = 125_000;
const SECOND: Duration = Duration::from_secs(1);
const TICKS_PER_SECOND: f64 = 30.0;

/// What the clients saw of a stretch of play, and what the host sent for it.
#[derive(Default)]
pub struct Observed {
    /// For each frame that a client drew, the time since the host made its tick.
    ages: Vec<Duration>,
    updates: usize,
    /// With headers, parity and resends.
    pub wire_bytes: u64,
    /// Of all the clients together.
    client_seconds: f64,
}

impl Observed {
    pub fn age(&mut self, percentile: usize) -> Duration {
        self.ages.sort();
        self.ages[self.ages.len() * percentile / 100]
    }

    /// The ticks that reach a client.
    pub fn updates_per_second(&self) -> f64 {
        self.updates as f64 / self.client_seconds
    }

    /// To one client.
    pub fn bytes_per_tick(&self) -> f64 {
        self.wire_bytes as f64 / self.client_seconds / TICKS_PER_SECOND
    }
}

impl FromIterator<Observed> for Observed {
    fn from_iter<I: IntoIterator<Item = Self>>(runs: I) -> Self {
        runs.into_iter().fold(Self::default(), |mut all, run| {
            all.ages.extend(run.ages);
            all.updates += run.updates;
            all.wire_bytes += run.wire_bytes;
            all.client_seconds += run.client_seconds;
            all
        })
    }
}

/// Plays for five seconds, and then watches `clients` for `time`.
pub fn observe(cluster: &mut Cluster, clients: &[PlayerId], time: Duration) -> Observed {
    let host = cluster.current_host();
    let (mut made, mut seen) = (BTreeMap::new(), Observed::default());
    for (time, is_watched) in [(5 * SECOND, false), (time, true)] {
        let (began, before) = (cluster.now(), cluster.network().traffic(host));
        cluster.play_for(time, |cluster, player| {
            let (now, events) = (cluster.now(), cluster.take_events(player));
            if player == host {
                made.entry(cluster.cx(host).tick()).or_insert(now);
            } else if is_watched && clients.contains(&player) {
                let made_at = made.get(&cluster.cx(player).tick());
                seen.ages
                    .push(now - made_at.map_or(began - 5 * SECOND, |&at| at));
                let ticks = events
                    .iter()
                    .filter(|it| matches!(it, Event::Ticked { .. }));
                seen.updates += ticks.count();
            }
        });
        seen.wire_bytes = cluster.network().traffic(host).wire_bytes_sent - before.wire_bytes_sent;
    }
    assert_eq!(cluster.hosts(), [host], "the host was deposed");
    seen.client_seconds = time.as_secs_f64() * clients.len() as f64;
    seen
}

/// State that cannot be packed.
#[derive(Migratable, Default)]
pub struct Noise {
    #[sync]
    bytes: [u8; NOISE_BYTES],
}

const NOISE_BYTES: usize = 32;

/// Rewrites some of the noise in each tick, whoever hosts.
#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Shaker {
    #[sync]
    pub bytes_per_tick: usize,
}

#[torchpass::check]
impl MigratableHooks for Shaker {
    fn on_host_update(&mut self, cx: &mut Context, _: Duration) {
        if self.bytes_per_tick == 0 {
            return;
        }
        let mut rng = Rng::with_seed(cx.now().as_duration().as_micros() as u64);
        // Each takes a byte to name.
        let count = self.bytes_per_tick / (NOISE_BYTES + 1);
        let all = cx.iter::<Noise>().map(|(noise, _)| noise);
        for noise in rng.choose_multiple(all, count) {
            rng.fill(&mut cx.get_mut(noise).expect("it was just listed").bytes);
        }
    }
}

pub fn noisy_game() -> Game {
    Game::new("noise", "1")
        .system::<Shaker>()
        .component::<Noise>()
}

pub fn make_noise(cx: &mut Context, world_bytes: usize, bytes_per_tick: usize) {
    let mut rng = Rng::with_seed(1);
    for _ in 0..world_bytes / NOISE_BYTES {
        cx.spawn(Noise {
            bytes: [(); NOISE_BYTES].map(|()| rng.u8(..)),
        });
    }
    cx.get_mut(Ref::<Shaker>::system())
        .expect("systems stay")
        .bytes_per_tick = bytes_per_tick;
}

/// A host and its clients, 60 ms apart on a link that is otherwise perfect.
pub fn noisy<const PLAYERS: usize>(
    seed: u64,
    world_bytes: usize,
    bytes_per_tick: usize,
) -> (Cluster, [PlayerId; PLAYERS]) {
    let mut cluster = Cluster::new(seed, noisy_game);
    cluster.network().set_conditions(distant());
    let players: [PlayerId; PLAYERS] = cluster.start();
    make_noise(&mut cluster.cx(players[0]), world_bytes, bytes_per_tick);
    cluster.run_for(2 * SECOND);
    (cluster, players)
}

/// Three clients, of a game in which a random tenth changes in each tick and fills this many datagrams.
pub fn frames_of(datagrams: usize, conditions: Conditions, seed: u64, time: Duration) -> Observed {
    let bytes = datagrams * 1000;
    let (mut cluster, players) = noisy::<4>(seed, 10 * bytes, bytes);
    cluster.network().set_conditions(conditions);
    observe(&mut cluster, &players[1..], time)
}

/// Flies at 4 m/s, and turns smoothly towards one waypoint after another.
#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Flier {
    #[sync(precision = 0.01)]
    pub at: [f32; 3],
    #[local]
    heading: [f32; 3],
    #[local]
    waypoint: [f32; 3],
    #[local]
    dice: u64,
}

fn unit(vector: [f32; 3]) -> [f32; 3] {
    let length = vector.iter().map(|it| it * it).sum::<f32>().sqrt();
    vector.map(|it| it / length.max(f32::EPSILON))
}

#[torchpass::check]
impl MigratableHooks for Flier {
    fn on_host_update(&mut self, _: &mut Context, dt: Duration) {
        let (mut rng, dt) = (Rng::with_seed(self.dice), dt.as_secs_f32());
        if self.waypoint == [0.0; 3] || rng.f32() < dt / 4.0 {
            self.waypoint = [(); 3].map(|()| rng.f32() * 200.0 - 100.0);
        }
        self.dice = rng.get_seed();
        let wanted = unit([0, 1, 2].map(|axis| self.waypoint[axis] - self.at[axis]));
        self.heading = unit([0, 1, 2].map(|axis| self.heading[axis] + wanted[axis] * 3.0 * dt));
        self.at = [0, 1, 2].map(|axis| self.at[axis] + self.heading[axis] * 4.0 * dt);
    }
}

/// What each of 300 steering units adds to a tick's bytes.
pub fn bytes_per_flier(conditions: Conditions, seed: u64) -> f64 {
    const FLIERS: u64 = 300;
    let [with, without] = [FLIERS, 0].map(|count| {
        let mut cluster = Cluster::new(seed, || Game::new("fliers", "1").component::<Flier>());
        let [host, client] = cluster.start();
        for number in 0..count {
            let dice = Rng::with_seed(seed * FLIERS + number).u64(..);
            cluster.cx(host).spawn(Flier {
                dice,
                ..Flier::default()
            });
        }
        cluster.network().set_conditions(conditions);
        observe(&mut cluster, &[client], 10 * SECOND).bytes_per_tick()
    });
    (with - without) / FLIERS as f64
}

#[derive(Migratable, Default)]
struct Patch {
    #[sync]
    tiles: Vec<u8>,
}

/// What a join takes, as a share of a megabyte of tiles. A tenth of each patch is of eight random kinds.
pub fn share_of_terrain_sent(seed: u64) -> f64 {
    const SIDE: usize = 64;
    const PATCHES: usize = 256;
    let mut cluster = Cluster::new(seed, || Game::new("terrain", "1").component::<Patch>());
    cluster.network().set_conditions(distant());
    let (host, mut rng) = (cluster.host(), Rng::with_seed(seed));
    for _ in 0..PATCHES {
        let [xs, ys] = [(); 2]
            .map(|()| rng.usize(..SIDE - 20))
            .map(|start| start..start + 20);
        let is_land = |at: usize| xs.contains(&(at % SIDE)) && ys.contains(&(at / SIDE));
        let tiles = (0..SIDE * SIDE).map(|at| if is_land(at) { rng.u8(1..=8) * 25 } else { 0 });
        cluster.cx(host).spawn(Patch {
            tiles: tiles.collect(),
        });
    }
    cluster.join();
    let sent = cluster.network().traffic(host).wire_bytes_sent;
    cluster.assert_agreement();
    sent as f64 / (PATCHES * SIDE * SIDE) as f64
}
