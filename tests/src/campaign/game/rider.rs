//! A pawn that is moved by input, and the darts that it throws. Half of the games have none, and so apply
//! each tick as soon as it comes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use torchpass::prelude::*;

use super::is_off_the_record;
use crate::campaign::{ensure, journal};

const DART_STEPS: u8 = 8;
/// The input that a player keeps for a new host, with the default settings.
const KEPT: Duration = Duration::from_secs(3);

#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]
pub(crate) struct Reins {
    /// Its process, so that the host's default for a silent player is not counted.
    sender: Option<usize>,
    pull: i8,
    /// The throw's place among its sender's.
    #[latch]
    throw: Option<usize>,
}

/// What one process's own steps have done, the first time that each ran.
#[derive(Default)]
pub(crate) struct Ride {
    steps: u64,
    /// The step of each throw.
    throws: Vec<u64>,
    drawing_clock: Duration,
}

/// What the game's history has run of each process's input.
#[derive(Migratable, Default)]
pub(crate) struct Stable {
    #[sync]
    tallies: BTreeMap<usize, Tally>,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
struct Tally {
    steps: u64,
    throws: usize,
}

#[derive(Migratable, Default)]
pub(crate) struct Rider {
    #[sync(predicted, smooth, precision = 0.1)]
    at: f32,
}

#[derive(Migratable, Default)]
pub(crate) struct Dart {
    #[sync(predicted, smooth)]
    at: f32,
    #[sync(predicted)]
    age: u8,
    #[sync]
    throw: (usize, usize),
}

#[torchpass::methods]
impl Rider {
    #[input]
    fn ride(&mut self, cx: &mut Context, reins: &Reins, dt: Duration) {
        self.at += f32::from(reins.pull) * dt.as_secs_f32();
        let Some(sender) = reins.sender.filter(|_| !is_off_the_record()) else {
            return;
        };
        if cx.sender() == cx.me() && !cx.is_replay() {
            journal::with(|journal| journal.processes[sender].ride.note(reins.throw));
        }
        if cx.is_host() {
            let stable = cx.get_mut(Ref::<Stable>::system()).expect("systems stay");
            stable
                .tallies
                .entry(sender)
                .or_default()
                .count(sender, reins.throw, dt);
        }
        if let Some(throw) = reins.throw {
            cx.spawn(Dart {
                at: self.at,
                age: 0,
                throw: (sender, throw),
            });
        }
    }
}

#[torchpass::methods]
impl Dart {
    #[input]
    fn fly(&mut self, cx: &mut Context, _: &Reins, dt: Duration) {
        self.at += 9.0 * dt.as_secs_f32();
        self.age += 1;
        if self.age >= DART_STEPS {
            cx.despawn(cx.this::<Self>());
        }
    }
}

impl Ride {
    fn note(&mut self, throw: Option<usize>) {
        self.steps += 1;
        if let Some(throw) = throw {
            ensure!(
                10,
                throw == self.throws.len(),
                "throw {throw} was given to a second step"
            );
            self.throws.push(self.steps);
        }
    }
}

impl Tally {
    /// Each throw must come in the very step in which its sender took it.
    fn count(&mut self, sender: usize, throw: Option<usize>, step: Duration) {
        self.steps += 1;
        let Some(throw) = throw else { return };
        journal::with(|journal| {
            let ride = &journal.processes[sender].ride;
            let (taken_at, ran_at) = (ride.throws[throw], self.steps);
            ensure!(
                10,
                throw >= self.throws && ran_at <= taken_at,
                "an input of process {sender} ran twice"
            );
            let last_sure = self
                .throws
                .checked_sub(1)
                .map_or(0, |last| ride.throws[last]);
            let is_past_keeping = step * (ride.steps - last_sure) as u32 >= KEPT;
            ensure!(
                10,
                ran_at == taken_at || is_past_keeping,
                "an input of process {sender} never ran"
            );
            journal.count(if ran_at == taken_at {
                "seen: throws in their own step"
            } else {
                "excused: inputs rolled back past their keeping"
            });
            *self = Self {
                steps: taken_at,
                throws: throw + 1,
            };
        });
    }
}

impl Rider {
    /// Returns the number of throws that this player will have made.
    pub(crate) fn steer(cx: &mut Context, pull: i8, throws: bool) -> usize {
        let (sender, next) = journal::with(|journal| {
            (
                journal.number(cx.me()),
                journal.process(cx.me()).ride.throws.len(),
            )
        });
        cx.set_input(Reins {
            sender: Some(sender),
            pull,
            throw: throws.then_some(next),
        });
        next + usize::from(throws)
    }

    /// On the host, something that no owner could predict.
    pub(crate) fn shove(cx: &mut Context, player: PlayerId, is_teleport: bool) {
        cx.with(Ref::player(player), |rider: &mut Self, _| rider.at += 1.0);
        if is_teleport {
            cx.teleport(player);
        }
    }

    /// On the host, how many of a player's throws have run.
    pub(crate) fn throws_run(cx: &Context, player: PlayerId) -> usize {
        let (stable, sender) = (
            cx.get(Ref::<Stable>::system()),
            journal::with(|journal| journal.number(player)),
        );
        stable
            .and_then(|it| it.tallies.get(&sender))
            .map_or(0, |tally| tally.throws)
    }

    pub(crate) fn check(session: &mut Session) {
        let (me, clock) = (session.me(), session.stats().drawing_clock);
        let before = journal::with(|journal| {
            std::mem::replace(&mut journal.process(me).ride.drawing_clock, clock)
        });
        ensure!(
            10,
            before <= clock,
            "the drawing clock of {me:.8} went back"
        );
        let Some(cx) = session.cx() else { return };
        let mut throws = BTreeSet::new();
        for (_, Dart { throw, age, .. }) in cx.iter::<Dart>() {
            ensure!(
                10,
                throws.insert(throw) && *age < DART_STEPS,
                "{me:.8} has a dart too many for {throw:?}"
            );
        }
        let mut places = cx
            .iter_seen::<Self>()
            .map(|(_, it)| it.at)
            .chain(cx.iter_seen::<Dart>().map(|(_, it)| it.at));
        ensure!(
            10,
            places.all(f32::is_finite),
            "{me:.8} draws something nowhere"
        );
    }
}
