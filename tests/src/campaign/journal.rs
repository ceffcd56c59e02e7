//! An independent record of what really happened, which the game's hooks write and no fault touches.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fmt,
    rc::Rc,
    time::Duration,
};

use fastrand::Rng;
use torchpass::{Context, GameTime, ObjectId, PlayerId, RequestId};

use super::{
    game::Ride,
    plan::{Bulk, Pack},
    sightings::Sightings,
    view::View,
};

thread_local! {
    // Hooks are given nothing but their value and the context, so they find the journal here.
    static JOURNAL: RefCell<Journal> = RefCell::new(Journal::new(0, false));
}

pub(super) fn start(seed: u64, tells_story: bool) {
    JOURNAL.set(Journal::new(seed, tells_story));
}

#[torchpass::check]
#[torchpass(allow(TP007, TP014, reason = "the journal is no part of the game"))]
pub(super) fn with<R>(f: impl FnOnce(&mut Journal) -> R) -> R {
    JOURNAL.with_borrow_mut(f)
}

#[derive(Default)]
pub(super) struct Journal {
    /// For the game's own choices.
    pub(super) rng: Rng,
    pub(super) is_gentle: bool,
    pub(super) is_stormy: bool,
    pub(super) travels: bool,
    pub(super) has_riders: bool,
    pub(super) bulk: Bulk,
    /// In a game with views.
    pub(super) pack: Option<Pack>,
    /// By reign and tick.
    pub(super) sightings: BTreeMap<(usize, u64), Rc<Sightings>>,
    /// How many secrets there were when each wolf was last in each player's view.
    pub(super) last_sighted: BTreeMap<(ObjectId, PlayerId), usize>,
    pub(super) has_rejoin_window: bool,
    /// While a save is loaded to be looked at, and once no more ticks are recorded.
    pub(super) is_closed: bool,

    pub(super) story: Option<Vec<String>>,
    pub(super) reigns: Vec<Reign>,
    /// By host and tick.
    pub(super) heirs: BTreeMap<(PlayerId, u64), Vec<PlayerId>>,
    pub(super) processes: Vec<Process>,
    /// Each player's first process, and its latest.
    numbers: BTreeMap<PlayerId, (usize, usize)>,
    pub(super) deeds: Vec<Deed>,
    pub(super) spawned: BTreeSet<ObjectId>,
    /// By serial.
    pub(super) secret_holders: Vec<ObjectId>,
    pub(super) sprites_made: u64,
    /// Those whom any host has been told to kick or ban.
    pub(super) put_out: BTreeSet<PlayerId>,
    /// Those whom every host's join hook turns away.
    pub(super) unwelcome: BTreeSet<PlayerId>,
    /// Those whom any host has been told to forget.
    pub(super) to_forget: BTreeSet<PlayerId>,
    pub(super) has_paused: bool,
    pub(super) has_filled_uplink: bool,
    /// What was seen, and each check that was skipped.
    pub(super) counts: BTreeMap<&'static str, u64>,
}

/// One host's time in the role.
pub(super) struct Reign {
    pub(super) host: PlayerId,
    /// The reign that it took over from.
    parent: Option<usize>,
    first_tick: u64,
    ticks: Vec<View>,
}

impl Reign {
    pub(super) fn new(host: PlayerId, parent: Option<usize>, first_tick: u64) -> Self {
        Self {
            host,
            parent,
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

/// The kinds of call that a player makes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Errand {
    Pay,
    Refused,
    /// To the owner, who was this process.
    Nudge(usize),
    Shout,
    /// To this process alone.
    Whisper(usize),
}

/// A call that a host's logic made, for other machines to run.
pub(super) struct Deed {
    pub(super) kind: DeedKind,
    pub(super) reign: usize,
    pub(super) tick: u64,
    /// The processes in the roster at the time, as bits.
    pub(super) audience: u128,
    /// Those that ran it, as bits.
    pub(super) ran_on: u128,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum DeedKind {
    /// To everyone, on an object that goes in the same tick.
    Flash,
    /// To this player, by a timer.
    Gift(PlayerId),
}

pub(super) struct Request {
    pub(super) id: RequestId,
    pub(super) errand: Errand,
    /// The processes in the sender's roster at the time, as bits.
    pub(super) audience: u128,
    /// Those that ran it, as bits.
    pub(super) ran_on: u128,
    /// It was made after its sender's goodbye, and so may find no host.
    pub(super) is_late: bool,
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
    /// It hosted that tick or was one of its heirs, and with views was known to have a backup.
    pub(super) was_heir: bool,
    /// What it was told when it was last stranded.
    pub(super) is_whole: bool,
    /// As of that tick.
    pub(super) secret_losses: u32,
    /// It has made a tick in this update.
    pub(super) is_ticking: bool,
    /// Whose state it is to give to whom, in its next tick.
    pub(super) transfer: Option<(PlayerId, PlayerId)>,
    /// Who must have been given a hand with this serial, in this tick.
    pub(super) transferred: Option<(PlayerId, u32)>,
    /// When it will have loaded the level.
    pub(super) loads_at: Option<Duration>,
    /// When it was first stranded since its last tick.
    pub(super) stranded_at: Option<Duration>,
    /// Its game has chosen to play on since its last tick.
    pub(super) plays_on: bool,
    pub(super) now: GameTime,
    /// The true time of that reading.
    pub(super) updated_at: Duration,
    pub(super) objects: BTreeSet<ObjectId>,
    pub(super) despawned: BTreeSet<ObjectId>,
    pub(super) has_rolled_back: bool,
    /// How often any host has seated or unseated it.
    pub(super) seat_changes: u32,
    pub(super) steps_written: u32,
    pub(super) local_beats: u32,
    pub(super) ride: Ride,
    pub(super) is_leaving: bool,
    /// Its session has been told to leave.
    pub(super) has_said_goodbye: bool,
    pub(super) bleats: BTreeSet<u64>,
}

impl Journal {
    fn new(seed: u64, tells_story: bool) -> Self {
        Self {
            rng: Rng::with_seed(!seed),
            story: tells_story.then(Vec::new),
            ..Self::default()
        }
    }

    /// With views, a successor may need the whole world, which a full uplink cannot carry in the time that an exit has.
    pub(super) fn note_exit_cut_short(&mut self) {
        if self.is_gentle && self.has_filled_uplink && self.pack.is_some() {
            self.is_gentle = false;
            self.count("excused: with views, an exit ran out of time on a full uplink");
        }
    }

    pub(super) fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    pub(super) fn add_process(&mut self, player: PlayerId) {
        let number = self.processes.len();
        self.numbers.entry(player).or_insert((number, number)).1 = number;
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
        self.numbers[&player].1
    }

    /// A bit that stands for a player, through all its processes.
    pub(super) fn member_bit(&self, player: PlayerId) -> u128 {
        1 << self.numbers[&player].0
    }

    /// The processes in the roster of `cx`, as bits.
    pub(super) fn audience(&mut self, cx: &Context) -> u128 {
        // A roster may list a player whose latest process has yet to get in.
        let is_in = |player| self.process(player).shown.map(|_| 1 << self.number(player));
        cx.players()
            .map(|player| player.id())
            .filter_map(is_in)
            .sum()
    }

    /// Whether the game of the reign `last` went through `tick` of `reign`.
    pub(super) fn descends_from(&self, last: usize, reign: usize, tick: u64) -> bool {
        let (mut at, mut end) = (Some(last), u64::MAX);
        while let Some(later) = at.filter(|&at| at != reign).map(|at| &self.reigns[at]) {
            (at, end) = (later.parent, end.min(later.first_tick));
        }
        at.is_some() && tick < end
    }

    /// The forest in the tick before this one, whoever made that.
    pub(super) fn sightings_before(&self, reign: usize, tick: u64) -> Option<Rc<Sightings>> {
        let mut reigns = std::iter::successors(Some(reign), |&it| self.reigns[it].parent);
        reigns.find_map(|reign| self.sightings.get(&(reign, tick - 1)).cloned())
    }

    pub(super) fn process(&mut self, player: PlayerId) -> &mut Process {
        let number = self.number(player);
        &mut self.processes[number]
    }

    /// The host from whose tick a reign went on.
    pub(super) fn predecessor(&self, reign: usize) -> Option<PlayerId> {
        Some(self.reigns[self.reigns[reign].parent?].host)
    }

    /// The last tick of this number that `host` made, and its heirs then.
    pub(super) fn made_by(&self, host: PlayerId, tick: u64) -> Option<(&View, &[PlayerId])> {
        let mut reigns = self.reigns.iter().rev().filter(|reign| reign.host == host);
        let view = reigns.find_map(|reign| reign.tick(tick))?;
        Some((view, self.heirs.get(&(host, tick))?))
    }

    pub(super) fn tell(&mut self, time: Duration, line: fmt::Arguments<'_>) {
        if let Some(story) = &mut self.story {
            story.push(format!("{:8.3}  {line}", time.as_secs_f64()));
        }
    }
}
