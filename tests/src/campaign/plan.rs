//! What one seed decides before the game starts.

use std::time::Duration;

use fastrand::Rng;
use torchpass::{Config, Election, lobby::Capabilities, sim::Conditions};

use super::faults::Fault;

#[derive(Clone, Copy, Debug)]
pub(super) enum Policy {
    LongestConnected,
    LowestPing,
    NewestFirst,
}

/// How large the world is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bulk {
    pub(super) sheep: usize,
    pub(super) ground: usize,
    /// The most that an owner writes at once.
    pub(super) load: usize,
}

impl Bulk {
    fn draw(rng: &mut Rng, players: usize) -> Self {
        let (sheep, ground, load) = match rng.u8(..100) {
            0..8 if players <= 8 => (rng.usize(200..1200), rng.usize(..60_000), 40_000),
            8..25 if players <= 16 => (rng.usize(10..200), rng.usize(..6000), 3000),
            _ => (3, 0, 10),
        };
        Self {
            sheep,
            ground,
            load,
        }
    }
}

/// The wolves of a game with views.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pack {
    pub(super) wolves: usize,
    /// Until then, everyone is sent everything.
    pub(super) first_tick: u64,
}

impl Pack {
    pub(super) fn draw(rng: &mut Rng) -> Self {
        Self {
            wolves: pick(rng, &[4, 4, 12, 12, 12, 12, 12, 90]),
            first_tick: if chance(rng, 0.3) { rng.u64(..60) } else { 0 },
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) bulk: Bulk,
    uplink: Option<u64>,
    pub(super) players: usize,
    /// Nobody crashes or is cut off, so nothing at all may be lost.
    pub(super) is_gentle: bool,
    /// Each seed has only some kinds, so that no kind always drowns out another.
    pub(super) faults: Vec<Fault>,
    pub(super) storm: Duration,
    /// The chance that a player is struck just as it takes a step of a migration.
    pub(super) ambush: f64,
    pub(super) tick_rate: u32,
    /// The timeouts are their defaults, divided by this.
    haste: u32,
    pub(super) heirs: usize,
    policy: Policy,
    pub(super) is_manual: bool,
    has_password: bool,
    pub(super) rejoin_window: Option<Duration>,
    pub(super) stranded_timeout: Duration,
    /// Whether the game goes from level to level.
    pub(super) travels: bool,
    /// How long one player is cut off for, once the game has come through the storm.
    pub(super) absence: Option<Duration>,
    pub(super) lobby: Option<Capabilities>,
    /// The players are browser tabs: hidden where others are unfit, and unless the seed is gentle, closed with no wait.
    pub(super) has_tabs: bool,
}

pub(super) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub(super) fn chance(rng: &mut Rng, chance: f64) -> bool {
    rng.f64() < chance
}

pub(super) fn millis(rng: &mut Rng, most: u64) -> Duration {
    Duration::from_micros(rng.u64(..=most * 1000))
}

impl Plan {
    pub(super) fn draw(rng: &mut Rng, has_password: bool) -> Self {
        let players = match rng.u32(..1000) {
            0 => 64,
            1..50 => rng.usize(9..=16),
            50..250 => rng.usize(6..=8),
            _ => rng.usize(2..=5),
        };
        let is_gentle = chance(rng, 0.15);
        let kinds = if is_gentle { Fault::GENTLE } else { Fault::ALL };
        let mut faults: Vec<Fault> = kinds.iter().copied().filter(|_| rng.bool()).collect();
        faults.push(pick(rng, kinds));
        let longest_storm = if chance(rng, 0.1) { 24_000 } else { 7000 };
        Self {
            bulk: Bulk::draw(rng, players),
            // It lasts, so it must carry the largest flock's frame in the half second that counts as in step.
            uplink: (players <= 8 && chance(rng, 0.05))
                .then(|| players as u64 * rng.u64(60_000..120_000)),
            players,
            is_gentle,
            faults,
            storm: Duration::from_secs(1) + millis(rng, longest_storm),
            ambush: if is_gentle {
                0.0
            } else {
                pick(rng, &[0.0, 0.0, 0.05, 0.25])
            },
            tick_rate: pick(rng, &[10, 10, 10, 15, 15, 30]),
            haste: if is_gentle {
                1
            } else {
                pick(rng, &[1, 2, 2, 2])
            },
            heirs: pick(rng, &[0, 1, 2, 2, 2, 3]),
            policy: pick(
                rng,
                &[
                    Policy::LongestConnected,
                    Policy::LowestPing,
                    Policy::NewestFirst,
                ],
            ),
            is_manual: chance(rng, 0.2),
            has_password,
            rejoin_window: chance(rng, 0.2).then_some(Duration::from_secs(1)),
            stranded_timeout: Duration::from_secs(pick(rng, &[3, 300, 300])),
            travels: chance(rng, 0.4),
            absence: match rng.u32(..1000) {
                _ if is_gentle || players > 8 => None,
                0..6 => Some(Duration::from_secs(rng.u64(180..400))),
                6..50 => Some(Duration::from_secs(rng.u64(5..40))),
                _ => None,
            },
            lobby: chance(rng, 0.15).then(|| capabilities(rng)),
            has_tabs: false,
        }
    }

    /// Whether the uplink still gives this many guests each the flock's frame in the half second that counts as in step.
    pub(super) fn carries(&self, guests: usize) -> bool {
        const BYTES_PER_SHEEP_SECOND: usize = 50;
        self.uplink
            .is_none_or(|rate| (guests * self.bulk.sheep * BYTES_PER_SHEEP_SECOND) as u64 <= rate)
    }

    pub(super) fn play_in_tabs(&mut self) {
        self.has_tabs = true;
        self.faults.extend([Fault::Unfit, Fault::Quit]);
    }

    /// Backups take a quarter of an uplink, and the players' frames need as much as without them.
    pub(super) fn make_room_for_backups(&mut self) {
        self.uplink = self.uplink.map(|rate| rate * 4 / 3);
    }

    pub(super) fn config(&self) -> Config {
        let seconds = |seconds: u64| Duration::from_secs(seconds) / self.haste;
        let election = match self.policy {
            Policy::LongestConnected => Election::longest_connected(),
            Policy::LowestPing => Election::lowest_ping(),
            Policy::NewestFirst => Election::by_key(|player| -(player.join_order() as i64)),
        };
        let config = Config::default()
            .tick_rate(self.tick_rate)
            .heirs(self.heirs)
            .election(election)
            .manual_migration(self.is_manual)
            .max_players(128)
            .host_timeout(seconds(2))
            .stall_timeout(seconds(15) / self.haste)
            .player_timeout(seconds(10) / self.haste)
            .minority_grace(seconds(5))
            .claim_timeout(seconds(5) / self.haste)
            .stranded_timeout(self.stranded_timeout)
            // The game gives a player's state away in this hook.
            .capture_interval(Duration::ZERO);
        let config = if self.has_password {
            config.password("swordfish")
        } else {
            config
        };
        let config = match self.uplink {
            Some(rate) => config.uplink(rate),
            None => config,
        };
        match self.rejoin_window {
            Some(window) => config.rejoin_window(window),
            None => config,
        }
    }

    /// The longest that a player may go without a host, whoever else it can or cannot reach.
    pub(super) fn longest_election(&self, players: usize) -> Duration {
        let (stall, grace) = (
            Duration::from_secs(15) / self.haste.pow(2),
            Duration::from_secs(5) / self.haste,
        );
        stall + 2 * grace + Duration::from_millis(500) * (players as u32 + 4)
    }

    /// A network that is imperfect, but on which every timeout is ample.
    pub(super) fn fair_conditions(rng: &mut Rng) -> Conditions {
        Conditions::default()
            .latency(millis(rng, 60))
            .jitter(millis(rng, 30))
            .loss(pick(rng, &[0.0, 0.0, 0.02, 0.05]))
            .bursts(pick(rng, &[0.0, 0.0, 0.02]), millis(rng, 100))
            .duplication(pick(rng, &[0.0, 0.1]))
            .reordering(pick(rng, &[0.0, 0.1]))
    }

    pub(super) fn foul_conditions(rng: &mut Rng) -> Conditions {
        let conditions = Conditions::default()
            .latency(millis(rng, 300))
            .jitter(millis(rng, 300))
            .loss(pick(rng, &[0.0, 0.1, 0.2, 0.5]))
            .bursts(pick(rng, &[0.0, 0.1]), millis(rng, 1000))
            .duplication(pick(rng, &[0.0, 0.3]))
            .reordering(pick(rng, &[0.0, 0.3]));
        match rng.u8(..10) {
            0..3 => conditions.bandwidth(rng.u64(2000..20_000)),
            3 => conditions.uplink(rng.u64(5000..50_000)),
            _ => conditions,
        }
    }
}

fn capabilities(rng: &mut Rng) -> Capabilities {
    let mut can = Capabilities::NONE;
    (can.native_election, can.promote) = (rng.bool(), rng.bool());
    (can.attributes, can.events) = (chance(rng, 0.75), rng.bool());
    can
}
