//! What can be measured on the simulator's clock, for the benchmark and for the tests alike.

use std::collections::BTreeMap;

use torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

use super::{TICK, TICKS_PER_SECOND, Unit, Workload, advance, config, game, spawn_units};

pub const ROUND_TRIP: Duration = Duration::from_millis(60);
pub const HOST_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Handover,
    Crash,
}

impl Ending {
    pub fn longest_pause(self, round_trip: Duration) -> Duration {
        match self {
            Self::Handover => round_trip + 2 * TICK,
            Self::Crash => HOST_TIMEOUT + 3 * round_trip + 2 * TICK,
        }
    }
}

pub fn distant() -> Conditions {
    Conditions::default().latency(ROUND_TRIP / 2)
}

/// Moves a different tenth of the units in each tick, whoever hosts.
pub fn move_a_tenth(cx: &mut Context) {
    let first = cx.tick().get() as usize % 10;
    let movers = cx.iter::<Unit>().skip(first).step_by(10);
    for mover in movers.map(|(unit, _)| unit).collect::<Vec<_>>() {
        let unit = cx.get_mut(mover).expect("no unit dies");
        advance(&mut unit.pos, unit.vel);
    }
}

/// A host, two heirs and one more player, in the workload's world.
pub struct Match {
    pub cluster: Cluster,
    pub players: [PlayerId; 4],
    /// When each player last saw a tick, and the longest that it has waited for one.
    waits: BTreeMap<PlayerId, (Duration, Duration)>,
}

impl Match {
    pub fn new(seed: u64, size: usize) -> Self {
        Self::at_tick_rate(TICKS_PER_SECOND, seed, size)
    }

    pub fn at_tick_rate(tick_rate: u32, seed: u64, size: usize) -> Self {
        let mut cluster = Cluster::new(seed, game);
        cluster.set_config(move || config().tick_rate(tick_rate));
        cluster.network().set_conditions(distant());
        let players: [PlayerId; 4] = cluster.start();
        spawn_units(
            &mut cluster.cx(players[0]),
            &Workload::new(size, seed).units,
        );
        cluster.run_for(Duration::from_secs(1));
        let mut this = Self {
            cluster,
            players,
            waits: BTreeMap::new(),
        };
        this.play(10 * TICK);
        this
    }

    fn play(&mut self, time: Duration) {
        self.cluster.play_for(time, |cluster, player| {
            let events = cluster.take_events(player);
            if !events
                .iter()
                .any(|event| matches!(event, Event::Ticked { .. }))
            {
                return;
            }
            let now = cluster.now();
            let (last, longest) = self.waits.entry(player).or_insert((now, Duration::ZERO));
            *longest = (*longest).max(now - std::mem::replace(last, now));
            if cluster.session(player).is_host() {
                move_a_tenth(&mut cluster.cx(player));
            }
        });
    }

    fn end_reign(&mut self, ending: Ending) {
        let host = self.players[0];
        match ending {
            Ending::Handover => self
                .cluster
                .session(host)
                .hand_over(None)
                .expect("it hosts"),
            Ending::Crash => self.cluster.crash(host),
        }
    }

    fn has_moved_on(&mut self, player: PlayerId) -> bool {
        self.cluster.cx(player).host() != self.players[0]
    }

    /// Plays through a change of host, and returns each remaining player's longest wait for a tick.
    fn pauses(&mut self, ending: Ending) -> BTreeMap<PlayerId, Duration> {
        self.end_reign(ending);
        let deadline = self.cluster.now() + Duration::from_secs(30);
        while !self
            .cluster
            .players()
            .into_iter()
            .all(|player| self.has_moved_on(player))
        {
            assert!(self.cluster.now() < deadline, "nobody took over");
            self.play(TICK);
        }
        let players = self.cluster.players().into_iter();
        players
            .map(|player| (player, self.waits[&player].1))
            .collect()
    }

    /// The longest wait of any player.
    pub fn pause(mut self, ending: Ending) -> Duration {
        self.pauses(ending)
            .into_values()
            .max()
            .expect("someone is left")
    }

    /// The wait of a player who alone got a crashed host's last `ticks`, and whose link to the new host
    /// is limited to `bytes_per_second` each way.
    pub fn pause_when_ahead(mut self, ticks: u64, bytes_per_second: u64) -> Duration {
        let host = self.players[0];
        let line = self.cluster.session(host).candidates().to_vec();
        let (&ahead, behind) = line.split_last().expect("there are other players");
        for &player in behind {
            self.cluster.network().cut_one_way(host, player);
            let limited = distant().bandwidth(bytes_per_second);
            self.cluster.network().set_path(player, ahead, limited);
            self.cluster.network().set_path(ahead, player, limited);
        }
        // What was on its way to the others is lost with the cut.
        let lead = |cluster: &mut Cluster| {
            cluster.cx(host).tick().get() - cluster.cx(behind[0]).tick().get()
        };
        self.play(TICK);
        while lead(&mut self.cluster) < ticks {
            self.play(TICK / 4);
        }
        let pause = self.pauses(Ending::Crash)[&ahead];
        let migration = self.cluster.session(ahead).last_migration().cloned();
        assert!(
            migration.is_some_and(|it| it.ticks_lost >= ticks),
            "it was not that far ahead"
        );
        pause
    }

    /// In a world at rest, what the last player receives from the takeover until it plays again, with the
    /// old host's last frames and everyone's votes and heartbeats.
    pub fn bytes_to_resume(mut self, ending: Ending) -> u64 {
        let old = self.players[0];
        self.cluster.run_for(Duration::from_secs(1));
        let line = self.cluster.session(old).candidates();
        let last = *line.last().expect("there are other players");
        self.end_reign(ending);
        let cluster = &mut self.cluster;
        cluster.run_until(|cluster| cluster.hosts().iter().any(|&host| host != old));
        let before = cluster.network().traffic(last).bytes_received;
        cluster.run_until(|cluster| cluster.cx(last).host() != old);
        cluster.network().traffic(last).bytes_received - before
    }
}

/// The simulator's time when each was last written, in microseconds.
#[derive(Migratable, Default)]
struct Stamps {
    #[sync]
    by_host: u64,
    #[sync(owner)]
    by_owner: u64,
}

/// How old the other machine's writes are when a frame is drawn, at the 99th percentile.
pub struct Staleness {
    /// Since the host sent that tick.
    pub on_client: Duration,
    /// Since the owner's game made that write.
    pub on_host: Duration,
}

/// A minute of play at 5% loss, in a game whose frames fit a datagram.
pub fn staleness(seed: u64, tick_rate: u32) -> Staleness {
    let mut cluster = Cluster::new(seed, || Game::new("stamps", "1").player::<Stamps>());
    cluster.set_config(move || Config::default().tick_rate(tick_rate));
    cluster.network().set_conditions(distant());
    let [host, client] = cluster.start();
    cluster.network().set_conditions(distant().loss(0.05));

    let mut sent_at = BTreeMap::new();
    let (mut on_client, mut on_host) = (Vec::new(), Vec::new());
    let warm_at = cluster.now() + Duration::from_secs(1);
    cluster.play_for(Duration::from_secs(61), |cluster, player| {
        let now = cluster.now();
        let mut cx = cluster.cx(player);
        let tick = cx.tick();
        let stamps: &mut Stamps = cx.get_mut(Ref::player(client)).expect("it is seated");
        if player == host {
            sent_at.entry(tick).or_insert(now);
            stamps.by_host = now.as_micros() as u64;
            on_host.extend((now > warm_at).then(|| now - Duration::from_micros(stamps.by_owner)));
        } else {
            stamps.by_owner = now.as_micros() as u64;
            on_client.extend((now > warm_at).then(|| now - sent_at[&tick]));
        }
    });
    let [on_client, on_host] = [on_client, on_host].map(|mut ages| {
        ages.sort();
        ages[ages.len() * 99 / 100]
    });
    Staleness { on_client, on_host }
}
