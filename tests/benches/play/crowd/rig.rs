//! Plays the crowd on the simulator's clock.

use std::{collections::BTreeMap, time::Instant};

use fastrand::Rng;
use glam::Vec2;
use torchpass::{prelude::*, sim::Cluster};

use super::{
    ages::{Ages, Watch},
    game::{Keys, Pawn, Plain, game, populate},
};
use crate::rig::{
    links::MEGABIT,
    simulated::{Ending, distant},
};

pub const PLAYERS: usize = 16;
pub const UNITS: usize = 10_000;
pub const UPLINK: u64 = 5 * MEGABIT;
const SETTLING: Duration = Duration::from_secs(6);
const FRAME: Duration = Duration::from_micros(16_667);

pub struct Crowd {
    cluster: Cluster,
    rng: Rng,
}

#[derive(Default)]
pub struct Played {
    /// From the host, with headers, parity and resends.
    pub bytes_per_second: f64,
    pub ages: Ages,
    /// The updates in which a client took a frame.
    pub frames: u64,
    pub frames_without_pawn: u64,
}

/// What a change of host cost.
pub struct Change {
    pub lost: Duration,
    /// The longest that any player waited for a tick.
    pub pause: Duration,
}

/// Has a player walk in a wide circle of its own, and says whether it has had a tick.
fn take_turn(cluster: &mut Cluster, player: PlayerId) -> bool {
    let (now, events) = (cluster.now(), cluster.take_events(player));
    let mut cx = cluster.cx(player);
    let phase = cx.player(player).map_or(0, |it| it.join_order()) as f32;
    cx.set_input(Keys {
        walk: Vec2::from_angle(phase + now.as_secs() as f32 / 4.0),
    });
    events.iter().any(|it| matches!(it, Event::Ticked { .. }))
}

impl Crowd {
    pub fn new(seed: u64, units: usize, uplink: u64, config: fn() -> Config) -> Self {
        let (mut cluster, mut rng) = (Cluster::new(seed, game), Rng::with_seed(seed));
        cluster.set_config(config);
        cluster
            .network()
            .set_conditions(distant().loss(0.01).uplink(UPLINK));
        let [host, ..]: [PlayerId; PLAYERS] = cluster.start();
        populate(units, &mut rng, &mut cluster.cx(host));
        let mut this = Self { cluster, rng };
        this.idle(SETTLING / 2);
        this.cluster.network().set_uplink(host, uplink);
        this.idle(SETTLING / 2);
        this
    }

    fn idle(&mut self, time: Duration) {
        self.cluster
            .play_for(time, |cluster, player| _ = take_turn(cluster, player));
    }

    pub fn play(&mut self, time: Duration) -> Played {
        let (cluster, mut watch, mut played) =
            (&mut self.cluster, Watch::default(), Played::default());
        let host = cluster.current_host();
        // The watch needs some history first.
        for (time, is_counted) in [(Duration::from_secs(2), false), (time, true)] {
            let before = cluster.network().traffic(host).wire_bytes_sent;
            cluster.play_for(time, |cluster, player| {
                let (has_ticked, now) = (take_turn(cluster, player), cluster.now());
                let cx = cluster.cx(player);
                if player == host && has_ticked {
                    watch.handle_tick(&cx, now);
                } else if player != host && is_counted {
                    watch.handle_frame(&cx, now);
                    let is_current = |(pawn, it): (Ref<Pawn>, &Pawn)| {
                        cx.owner(pawn) == Some(player) && it.tick == cx.tick().get() as f32
                    };
                    played.frames += u64::from(has_ticked);
                    played.frames_without_pawn +=
                        u64::from(has_ticked && !cx.iter::<Pawn>().any(is_current));
                }
            });
            played.bytes_per_second = (cluster.network().traffic(host).wire_bytes_sent - before)
                as f64
                / time.as_secs_f64();
        }
        assert_eq!(cluster.hosts(), [host], "the host was deposed");
        Played {
            ages: watch.ages,
            ..played
        }
    }

    /// Plays on for a while, and through a change of host that comes at any moment.
    pub fn change_host(&mut self, ending: Ending) -> Change {
        let old = self.cluster.current_host();
        let (mut made, mut waits) = (BTreeMap::new(), BTreeMap::new());
        let mut play = |cluster: &mut Cluster, time| {
            cluster.play_for(time, |cluster, player| {
                let now = cluster.now();
                if take_turn(cluster, player) {
                    let (last, longest) = waits.entry(player).or_insert((now, Duration::ZERO));
                    *longest = (now - std::mem::replace(last, now)).max(*longest);
                    made.extend(
                        (player == old && cluster.cx(old).host() == old)
                            .then(|| (cluster.cx(old).tick().get(), now)),
                    );
                }
            });
        };
        play(
            &mut self.cluster,
            Duration::from_millis(self.rng.u64(1000..1200)),
        );
        match ending {
            Ending::Handover => self.cluster.session(old).hand_over(None).expect("it hosts"),
            Ending::Crash => self.cluster.crash(old),
        }
        play(&mut self.cluster, SETTLING);
        let new = self.cluster.current_host();
        assert_ne!(new, old, "nobody took over");
        let resumed_from = self
            .cluster
            .cx(new)
            .get(Ref::<Plain>::system())
            .and_then(|it| it.resumed_from);
        let last = made.values().max().expect("the old host ticked");
        Change {
            lost: resumed_from
                .and_then(|tick| made.get(&tick))
                .map_or(Duration::MAX, |&kept| *last - kept),
            pause: waits
                .into_values()
                .map(|(_, longest)| longest)
                .max()
                .unwrap_or_default(),
        }
    }

    /// Adds how long each update of a non-heir really takes, if it takes a tick. Returns the bytes that they were sent.
    pub fn time_clients(&mut self, time: Duration, times: &mut Vec<Duration>) -> u64 {
        let cluster = &mut self.cluster;
        let host = cluster.current_host();
        let (heirs, players) = (cluster.session(host).heirs().to_vec(), cluster.players());
        let is_timed = |player: &PlayerId| *player != host && !heirs.contains(player);
        let received = |cluster: &Cluster| -> u64 {
            players
                .iter()
                .filter(|it| is_timed(it))
                .map(|&it| cluster.network().traffic(it).bytes_received)
                .sum()
        };
        let before = received(cluster);
        for _ in 0..time.div_duration_f64(FRAME) as u32 {
            cluster.network().advance(FRAME);
            for player in &players {
                let began = Instant::now();
                cluster.update(*player);
                let took = began.elapsed();
                times.extend((take_turn(cluster, *player) && is_timed(player)).then_some(took));
            }
        }
        received(cluster) - before
    }
}
