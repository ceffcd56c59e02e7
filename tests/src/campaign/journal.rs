//! An independent record of what really happened, which the game's hooks write and no fault touches.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fmt,
    time::Duration,
};

use fastrand::Rng;
use torchpass::{GameTime, ObjectId, PlayerId, RequestId};

use super::view::View;

thread_local! {
    // Hooks are given nothing but their value and the context, so they find the journal here.
    static JOURNAL: RefCell<Journal> = RefCell::new(Journal::new(0, false));
}

pub(super) fn start(seed: u64, tells_story: bool) {
    JOURNAL.set(Journal::new(seed, tells_story));
}

pub(super) fn with<R>(f: impl FnOnce(&mut Journal) -> R) -> R {
    JOURNAL.with_borrow_mut(f)
}

pub(super) struct Journal {
    /// For the game's own choices.
    pub(super) rng: Rng,
    pub(super) is_gentle: bool,
    pub(super) story: Option<Vec<String>>,
    pub(super) reigns: Vec<Reign>,
    pub(super) processes: Vec<Process>,
    latest: BTreeMap<PlayerId, usize>,
    pub(super) spawned: BTreeSet<ObjectId>,
    /// By serial.
    pub(super) secret_holders: Vec<ObjectId>,
    pub(super) secrets_seen: u64,
}

/// One host's time in the role.
pub(super) struct Reign {
    pub(super) host: PlayerId,
    first_tick: u64,
    ticks: Vec<View>,
}

impl Reign {
    pub(super) fn new(host: PlayerId, first_tick: u64) -> Self {
        Self {
            host,
            first_tick,
            ticks: Vec::new(),
        }
    }

    pub(super) fn next_tick(&self) -> u64 {
        self.first_tick + self.ticks.len() as u64
    }

    pub(super) fn record(&mut self, view: View) {
        self.ticks.push(view);
    }

    pub(super) fn tick(&self, tick: u64) -> Option<&View> {
        self.ticks.get(tick.checked_sub(self.first_tick)? as usize)
    }
}

/// A hook about the role of host, or its event twin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Step {
    AfterRestore,
    BecameHost { previous: PlayerId },
    HostChanged { previous: PlayerId, new: PlayerId },
    LostHost,
}

/// The three kinds of RPC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Errand {
    Pay,
    Refused,
    /// To the owner, who was this process.
    Nudge(usize),
    Shout,
}

pub(super) struct Request {
    pub(super) id: RequestId,
    pub(super) errand: Errand,
    /// The processes in the sender's roster at the time, as bits.
    pub(super) audience: u128,
    /// Those that ran it, as bits.
    pub(super) ran_on: u128,
    pub(super) was_unconfirmed: bool,
    pub(super) was_refused: bool,
    pub(super) was_undeliverable: bool,
}

/// One run of one player's program.
#[derive(Default)]
pub(super) struct Process {
    pub(super) player: PlayerId,
    pub(super) requests: Vec<Request>,
    /// Since its last update was audited.
    pub(super) steps: Vec<Step>,
    /// According to its hooks.
    pub(super) host: Option<PlayerId>,
    pub(super) reign: Option<usize>,
    /// The last reign and tick that it showed.
    pub(super) shown: Option<(usize, u64)>,
    pub(super) was_heir: bool,
    pub(super) now: GameTime,
    pub(super) objects: BTreeSet<ObjectId>,
    pub(super) despawned: BTreeSet<ObjectId>,
    pub(super) has_rolled_back: bool,
    /// How often any host has seated or unseated it.
    pub(super) seat_changes: u32,
    pub(super) steps_written: u32,
    pub(super) local_beats: u32,
    pub(super) is_leaving: bool,
    /// It was chosen to host, and has yet to.
    pub(super) is_elected: bool,
}

impl Journal {
    fn new(seed: u64, tells_story: bool) -> Self {
        Self {
            rng: Rng::with_seed(!seed),
            is_gentle: false,
            story: tells_story.then(Vec::new),
            reigns: Vec::new(),
            processes: Vec::new(),
            latest: BTreeMap::new(),
            spawned: BTreeSet::new(),
            secret_holders: Vec::new(),
            secrets_seen: 0,
        }
    }

    pub(super) fn add_process(&mut self, player: PlayerId) {
        self.latest.insert(player, self.processes.len());
        self.processes.push(Process {
            player,
            ..Process::default()
        });
    }

    /// The number of a player's latest process. The first host's hooks run before it can be added.
    pub(super) fn number(&mut self, player: PlayerId) -> usize {
        if self.processes.is_empty() {
            self.add_process(player);
        }
        self.latest[&player]
    }

    pub(super) fn process(&mut self, player: PlayerId) -> &mut Process {
        let number = self.number(player);
        &mut self.processes[number]
    }

    pub(super) fn last_tick_by(&self, host: PlayerId) -> &View {
        let reigns = self.reigns.iter().rev().filter(|reign| reign.host == host);
        reigns
            .filter_map(|reign| reign.ticks.last())
            .next()
            .expect("it has made a tick")
    }

    pub(super) fn tell(&mut self, time: Duration, line: fmt::Arguments<'_>) {
        if let Some(story) = &mut self.story {
            story.push(format!("{:8.3}  {line}", time.as_secs_f64()));
        }
    }
}
