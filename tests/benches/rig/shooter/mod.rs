//! How the shooter feels to its players, frame by frame, on the simulator's clock.

mod game;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use glam::Vec2;
use torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

use super::{links::MEGABIT, simulated::Ending};
use game::{Enemy, Keys, Pawn, Range, Rocket, game};

pub const ROUND_TRIP: Duration = Duration::from_millis(120);
const JITTER: Duration = Duration::from_millis(20);
const RELOAD: Duration = Duration::from_millis(500);
/// How many of the enemies each player watches.
const WATCHED: usize = 20;
const SETTLING: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    /// The round trip alone.
    Clean,
    Bad,
}

impl Link {
    fn conditions(self) -> Conditions {
        let clean = Conditions::default()
            .latency(ROUND_TRIP / 2)
            .uplink(5 * MEGABIT);
        match self {
            Self::Clean => clean,
            Self::Bad => clean.jitter(JITTER).loss(0.03),
        }
    }

    /// What a message takes on average, which smoothing is not to blame for.
    fn flight(self) -> Duration {
        ROUND_TRIP / 2
            + if self == Self::Bad {
                JITTER / 2
            } else {
                Duration::ZERO
            }
    }
}

/// How often something happened, out of how many chances.
#[derive(Clone, Copy, Default)]
pub struct Share(pub u64, pub u64);

impl Share {
    fn count(&mut self, happened: bool) {
        *self = Self(self.0 + u64::from(happened), self.1 + 1);
    }

    pub fn percent(self) -> f64 {
        self.0 as f64 * 100.0 / self.1 as f64
    }
}

/// What all the players saw, the host among them.
#[derive(Default)]
pub struct Feel {
    /// The most frames from a key until the pawn is drawn to answer it, by setting off, stopping or turning.
    pub frames_to_move: u32,
    /// The same, until a pawn that was going one way is drawn going the other.
    pub frames_to_reverse: u32,
    pub frames_to_rocket: u32,
    pub still_enemies: Share,

    /// The age of what a client draws, less the link's own delay.
    pub delays: Vec<Duration>,
    pub hits: Share,
    pub corrections: u64,
    /// The difference between the steps that players took and those that the game holds.
    pub inputs_miscounted: u64,
    /// The longest that a player's own pawn stood while a key was down, and that an enemy did.
    pub own_freeze: Duration,
    pub enemy_freeze: Duration,
}

/// One player at their screen.
#[derive(Default)]
struct Gamer {
    strafe: i8,
    pressed_at: Duration,
    turns_at: Duration,
    fires_at: Duration,
    /// The frames since a key that has yet to be drawn.
    awaits_move: Option<u32>,
    awaits_reversal: Option<u32>,
    awaits_rocket: Option<u32>,
    /// How far its pawn went in the last frame, and the direction in which the last key should change that.
    pace: f32,
    push: f32,
    rockets: BTreeSet<Ref<Rocket>>,
    /// Where each thing was last drawn, and since when.
    drawn: BTreeMap<ObjectId, (Vec2, Duration)>,
}

pub struct Shooter {
    cluster: Cluster,
    link: Link,
    /// The simulator's clock less the host's, in seconds.
    clock_offset: f64,
    rng: Rng,
    gamers: BTreeMap<PlayerId, Gamer>,
    feel: Feel,
}

impl Shooter {
    /// Eight players, who have been playing for a few seconds.
    pub fn new(seed: u64, link: Link, frame_rate: u32) -> Self {
        let mut cluster = Cluster::new(seed, game);
        cluster.network().set_conditions(link.conditions());
        let players: [PlayerId; 8] = cluster.start();
        players
            .iter()
            .for_each(|&player| cluster.set_frame_rate(player, frame_rate));
        let gamers = players.map(|player| (player, Gamer::default())).into();
        let mut this = Self {
            cluster,
            link,
            clock_offset: 0.0,
            rng: Rng::with_seed(seed),
            gamers,
            feel: Feel::default(),
        };
        this.play(SETTLING);
        this
    }

    /// Adds what is seen in `time` to `feel`. The host goes a quarter of the way through, if it has an `ending`.
    pub fn measure(mut self, time: Duration, ending: Option<Ending>, feel: Feel) -> Feel {
        self.feel = feel;
        let host = self.cluster.current_host();
        self.play(time / 4);
        match ending {
            Some(Ending::Handover) => self
                .cluster
                .session(host)
                .hand_over(None)
                .expect("it hosts"),
            Some(Ending::Crash) => self.cluster.crash(host),
            None => {}
        }
        self.play(time * 3 / 4);
        assert_eq!(self.cluster.current_host() == host, ending.is_none());
        self.count_up();
        self.feel
    }

    fn play(&mut self, time: Duration) {
        let Self {
            cluster,
            link,
            clock_offset,
            rng,
            gamers,
            feel,
        } = self;
        cluster.play_for(time, |cluster, player| {
            cluster.take_events(player);
            let now = cluster.now();
            let gamer = gamers.get_mut(&player).expect("nobody joins late");
            let mut cx = cluster.cx(player);
            gamer.watch(&cx, now, feel);
            if cx.is_host() {
                *clock_offset = now.as_secs_f64() - cx.now().as_secs_f64();
            } else if let Some(range) = cx.seen(Ref::<Range>::system()) {
                let age = Duration::from_secs_f64(
                    (now.as_secs_f64() - *clock_offset - range.clock).max(0.0),
                );
                feel.delays.push(age.saturating_sub(link.flight()));
            }
            gamer.act(&mut cx, now, rng);
        });
    }

    /// Has everyone stop, and compares what each did with what the host has.
    fn count_up(&mut self) {
        let (cluster, feel) = (&mut self.cluster, &mut self.feel);
        let host = cluster.current_host();
        // Those who leave send their last inputs first, and their state stays.
        let mut taken = BTreeMap::new();
        for player in cluster
            .players()
            .into_iter()
            .filter(|&player| player != host)
        {
            cluster.leave(player);
            feel.corrections += cluster.session(player).stats().corrections;
            taken.insert(
                player,
                cluster
                    .cx(player)
                    .get(Ref::<Pawn>::player(player))
                    .expect("it has a pawn")
                    .steps_taken,
            );
        }
        cluster.run_until(|cluster| cluster.players() == [host]);
        feel.corrections += cluster.session(host).stats().corrections;
        for (pawn, value) in cluster.cx(host).iter::<Pawn>() {
            let player = pawn.id().player().expect("a pawn is a player's");
            let taken = if player == host {
                Some(value.steps_taken)
            } else {
                taken.get(&player).copied()
            };
            feel.inputs_miscounted += taken.map_or(0, |taken| taken.abs_diff(value.steps));
            feel.hits = Share(
                feel.hits.0 + u64::from(value.hits),
                feel.hits.1 + u64::from(value.shots),
            );
        }
    }
}

impl Gamer {
    /// Returns how far it has moved since the last frame, and for how long it has stood.
    fn draw(&mut self, object: ObjectId, at: Vec2, now: Duration) -> (Vec2, Duration) {
        let (before, since) = self.drawn.entry(object).or_insert((at, now));
        let moved = at - std::mem::replace(before, at);
        if moved != Vec2::ZERO {
            *since = now;
        }
        (moved, now - *since)
    }

    fn watch(&mut self, cx: &Context, now: Duration, feel: &mut Feel) {
        for (enemy, seen) in cx.iter_seen::<Enemy>().take(WATCHED) {
            let (_, stood) = self.draw(enemy.id(), seen.at, now);
            feel.still_enemies.count(!stood.is_zero());
            feel.enemy_freeze = feel.enemy_freeze.max(stood);
        }
        let pawn = Ref::<Pawn>::player(cx.me());
        let (moved, stood) = self.draw(pawn.id(), cx.seen(pawn).expect("it has a pawn").at, now);
        let before = std::mem::replace(&mut self.pace, moved.x);
        // By a tenth of its pace or more, so that rounding is no answer.
        note_answer(
            &mut self.awaits_move,
            (moved.x - before) * self.push > before.abs() / 10.0,
            &mut feel.frames_to_move,
        );
        note_answer(
            &mut self.awaits_reversal,
            moved.x * self.push > 0.0,
            &mut feel.frames_to_reverse,
        );
        if self.strafe != 0 {
            feel.own_freeze = feel.own_freeze.max(stood.min(now - self.pressed_at));
        }
        let own = cx
            .iter_seen::<Rocket>()
            .map(|(rocket, _)| rocket)
            .filter(|&it| cx.owner(it) == Some(cx.me()));
        let has_new = own.fold(false, |any, rocket| self.rockets.insert(rocket) | any);
        note_answer(&mut self.awaits_rocket, has_new, &mut feel.frames_to_rocket);
    }

    fn act(&mut self, cx: &mut Context, now: Duration, rng: &mut Rng) {
        if now >= self.turns_at {
            (self.pressed_at, self.turns_at) =
                (now, now + Duration::from_millis(rng.u64(200..900)));
            let strafe = (self.strafe + 1 + rng.i8(1..=2)) % 3 - 1;
            self.awaits_reversal = (strafe == -self.strafe).then_some(0);
            (self.push, self.strafe, self.awaits_move) =
                (f32::from(strafe - self.strafe).signum(), strafe, Some(0));
        }
        let mut shoot = None;
        if now >= self.fires_at {
            self.fires_at =
                now + RELOAD - Duration::from_millis(50) + Duration::from_millis(rng.u64(..100));
            shoot = cx
                .iter_seen::<Enemy>()
                .nth(rng.usize(..WATCHED))
                .map(|(enemy, seen)| (enemy, seen.at));
            self.awaits_rocket = shoot.map(|_| 0);
        }
        cx.set_input(Keys {
            strafe: self.strafe,
            shoot,
        });
    }
}

fn note_answer(awaited: &mut Option<u32>, has_come: bool, most: &mut u32) {
    if let Some(frames) = awaited {
        *frames += 1;
        *most = (*most).max(*frames);
    }
    *awaited = awaited.filter(|_| !has_come);
}
