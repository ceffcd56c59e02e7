//! Who is in a cluster, and what can be done to them.

use std::{collections::BTreeMap, fmt, time::Duration};

use fastrand::Rng;

use super::{
    Endpoint, Network,
    machine::{Activity, FRAME, Machine},
};
use crate::{
    ids::PlayerId,
    membership::{Phase, Ticket},
    net::Transport,
    session::{Config, Context, EXIT_PATIENCE, Event, Game, Session},
};

/// Real [`Session`]s on a simulated [`Network`], so that a test is a short story.
///
/// Each session is updated 60 times a simulated second, out of phase with the others, whenever the
/// cluster is run.
///
/// ```
/// use torchpass::{prelude::*, sim::Cluster};
///
/// #[derive(Migratable, Default)]
/// struct Score {
///     #[sync]
///     points: u32,
/// }
///
/// let mut cluster = Cluster::new(1, || Game::new("demo", "1").system::<Score>());
/// let [host, heir, _] = cluster.start();
/// cluster.cx(host).get_mut(Ref::<Score>::system()).unwrap().points = 7;
/// cluster.assert_agreement();
///
/// cluster.crash(host);
/// cluster.assert_agreement();
/// assert_eq!(cluster.current_host(), heir);
/// assert_eq!(cluster.cx(heir).get(Ref::<Score>::system()).unwrap().points, 7);
/// ```
///
/// # Panics
///
/// It is a tool for tests, so whatever it cannot do panics, with the seed and each player's state.
pub struct Cluster {
    seed: u64,
    rng: Rng,
    pub(super) network: Network,
    game: Box<dyn Fn() -> Game>,
    config: Box<dyn Fn() -> Config>,
    plug_in: Box<dyn Fn(Config, Endpoint) -> Config>,
    pub(super) machines: Vec<Machine>,
    /// The sessions of programs that have quit and are waiting to be let go, each with its deadline.
    exiting: Vec<(Session, Duration)>,
    /// From the sessions that are gone.
    rare_paths: BTreeMap<String, u64>,
}

impl Cluster {
    /// A cluster with no players yet. The same seed and the same calls give the same game.
    pub fn new(seed: u64, game: impl Fn() -> Game + 'static) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            seed,
            network: Network::new(rng.u64(..)),
            rng,
            game: Box::new(game),
            config: Box::new(Config::default),
            plug_in: Box::new(Config::transport),
            machines: Vec::new(),
            exiting: Vec::new(),
            rare_paths: BTreeMap::new(),
        }
    }

    /// Sets the config of players who are added later without their own. The cluster always sets
    /// the transport and the seed.
    pub fn set_config(&mut self, config: impl Fn() -> Config + 'static) {
        self.config = Box::new(config);
    }

    /// Gives players who are added later a transport of the game's own, built on the simulator's.
    pub fn set_transport<T: Transport>(&mut self, wrap: impl Fn(Endpoint) -> T + 'static) {
        self.plug_in = Box::new(move |config, endpoint| config.transport(wrap(endpoint)));
    }

    /// The network, for cuts, bad conditions and taps.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Starts a game with a host and then joiners, in that order, and runs until they agree.
    #[track_caller]
    pub fn start<const PLAYERS: usize>(&mut self) -> [PlayerId; PLAYERS] {
        let mut players = [self.host(); PLAYERS];
        for player in players.iter_mut().skip(1) {
            *player = self.join();
        }
        self.assert_agreement();
        players
    }

    /// Adds a player who hosts a new game.
    #[track_caller]
    pub fn host(&mut self) -> PlayerId {
        self.host_with((self.game)(), (self.config)())
    }

    /// The same, with their own build of the game and their own config.
    #[track_caller]
    pub fn host_with(&mut self, game: Game, config: Config) -> PlayerId {
        let launched = self.launch(config, |config| Session::host(game, config));
        self.expect_started(launched)
    }

    /// Adds a player with the host's ticket, and runs until they are in.
    #[track_caller]
    pub fn join(&mut self) -> PlayerId {
        let ticket = self.ticket(self.current_host());
        let player = self.join_with((self.game)(), &ticket, (self.config)());
        self.run_until_joined(player);
        player
    }

    /// Adds a player who starts to join. No time passes, and they may yet be refused.
    #[track_caller]
    pub fn join_with(&mut self, game: Game, ticket: &Ticket, config: Config) -> PlayerId {
        let launched = self.launch(config, |config| Session::join(game, ticket, config));
        self.expect_started(launched)
    }

    /// Adds a player whose session `start` makes, such as from a saved game or a room code.
    ///
    /// # Errors
    ///
    /// Whatever `start` returns.
    pub fn launch<E>(
        &mut self,
        config: Config,
        start: impl FnOnce(Config) -> Result<Session, E>,
    ) -> Result<PlayerId, E> {
        self.boot(self.network.endpoint(), config, start)
    }

    /// Starts a player's program again with the same key, and runs until they are back in. If it
    /// was still running, it crashes first.
    #[track_caller]
    pub fn restart(&mut self, player: PlayerId) {
        self.crash(player);
        let tickets = self.machines.iter().filter(|machine| machine.is_running());
        let tickets = tickets.filter_map(Machine::in_game);
        let ticket = tickets.filter_map(|session| Some((session.is_host(), session.ticket()?)));
        let Some((_, ticket)) = ticket.max_by_key(|&(is_host, _)| is_host) else {
            self.fail("nobody is left to rejoin");
        };
        self.restart_with(player, (self.game)(), &ticket, (self.config)());
        self.run_until_joined(player);
    }

    /// Starts a player's program again with the same key and no events. No time passes.
    #[track_caller]
    pub fn restart_with(&mut self, player: PlayerId, game: Game, ticket: &Ticket, config: Config) {
        let launched = self.relaunch(player, config, |config| Session::join(game, ticket, config));
        self.expect_started(launched);
    }

    /// Like [`launch`](Self::launch), with the key of an earlier player.
    ///
    /// # Errors
    ///
    /// Whatever `start` returns.
    #[track_caller]
    pub fn relaunch<E>(
        &mut self,
        player: PlayerId,
        config: Config,
        start: impl FnOnce(Config) -> Result<Session, E>,
    ) -> Result<(), E> {
        self.crash(player);
        self.boot(self.network.restart(player), config, start)
            .map(drop)
    }

    fn boot<E>(
        &mut self,
        endpoint: Endpoint,
        config: Config,
        start: impl FnOnce(Config) -> Result<Session, E>,
    ) -> Result<PlayerId, E> {
        let player = endpoint.player();
        let session = start((self.plug_in)(config, endpoint).seed(self.rng.u64(..)))?;
        let machine = Machine {
            player,
            session: Some(session),
            activity: Activity::Running,
            events: Vec::new(),
            frame: FRAME,
            next_frame: self.now() + FRAME * self.rng.u32(1..=1000) / 1000,
        };
        match self.machines.iter_mut().find(|old| old.player == player) {
            Some(old) => *old = machine,
            None => self.machines.push(machine),
        }
        Ok(player)
    }

    #[track_caller]
    fn expect_started<T>(&self, launched: Result<T, impl fmt::Display>) -> T {
        match launched {
            Ok(value) => value,
            Err(error) => self.fail(format_args!("a session did not start: {error}")),
        }
    }

    #[track_caller]
    fn run_until_joined(&mut self, player: PlayerId) {
        self.run_until(|cluster| cluster.session(player).phase() != Phase::Joining);
        if self.session(player).phase() == Phase::Ended {
            self.fail(format_args!("{player:.8} did not get in"));
        }
    }

    /// Has a player start to [leave](crate::Driver::leave). No time passes.
    #[track_caller]
    pub fn leave(&mut self, player: PlayerId) {
        self.session(player).leave();
    }

    /// Drops a player's session, as a program that exits does. No time passes: the wait that a real drop
    /// blocks for goes on out of sight.
    #[track_caller]
    pub fn quit(&mut self, player: PlayerId) {
        if let Some(mut session) = self.machine(player).session.take() {
            session.begin_exit();
            self.exiting.push((session, self.now() + EXIT_PATIENCE));
            self.update_exiting();
        }
    }

    pub(super) fn update_exiting(&mut self) {
        let now = self.now();
        self.exiting.retain_mut(|(session, deadline)| {
            if now >= *deadline {
                session.end_exit();
            }
            session.update();
            let has_ended = session.phase() == Phase::Ended;
            if has_ended {
                add_rare_paths(session, &mut self.rare_paths);
            }
            !has_ended
        });
    }

    /// Kills a player's program. Nobody is told, and no more of its code runs.
    #[track_caller]
    pub fn crash(&mut self, player: PlayerId) {
        if let Some(session) = self.take_session(player) {
            self.network.crash(player);
            session.discard();
        }
    }

    #[track_caller]
    fn take_session(&mut self, player: PlayerId) -> Option<Session> {
        let exiting = self
            .exiting
            .extract_if(.., |(session, _)| session.me() == player)
            .next();
        let session = exiting
            .map(|(session, _)| session)
            .or(self.machine(player).session.take())?;
        add_rare_paths(&session, &mut self.rare_paths);
        Some(session)
    }

    /// Stops a player's whole process, as a debugger or a closed lid does. Its clock runs on.
    #[track_caller]
    pub fn freeze(&mut self, player: PlayerId) {
        self.machine(player).activity = Activity::Frozen;
        self.network.freeze(player);
    }

    /// Stops only a player's game loop, as a long load does. Its keep-alives go on.
    #[track_caller]
    pub fn hang(&mut self, player: PlayerId) {
        self.machine(player).activity = Activity::Hung;
        self.network.resume(player);
    }

    /// Ends a freeze or a hang.
    #[track_caller]
    pub fn resume(&mut self, player: PlayerId) {
        self.machine(player).activity = Activity::Running;
        self.network.resume(player);
    }

    /// Sets how often a player's session is updated.
    #[track_caller]
    pub fn set_frame_rate(&mut self, player: PlayerId, per_second: u32) {
        assert!(
            (1..=1_000_000).contains(&per_second),
            "a frame rate is from 1 to 1,000,000"
        );
        self.machine(player).frame = Duration::from_secs(1) / per_second;
    }

    /// A player's session.
    #[track_caller]
    pub fn session(&mut self, player: PlayerId) -> &mut Session {
        if self.machine(player).session.is_none() {
            self.fail(format_args!("{player:.8} has crashed or quit"));
        }
        self.machine(player).session.as_mut().expect("just checked")
    }

    /// A player's view of the game.
    #[track_caller]
    pub fn cx(&mut self, player: PlayerId) -> Context<'_> {
        if self.session(player).cx().is_none() {
            self.fail(format_args!("{player:.8} is not in the game"));
        }
        self.session(player).cx().expect("just checked")
    }

    /// The ticket that a player would give out now.
    #[track_caller]
    pub fn ticket(&self, player: PlayerId) -> Ticket {
        let session = self.machines[self.index(player)].session.as_ref();
        match session.and_then(|session| session.ticket()) {
            Some(ticket) => ticket,
            None => self.fail(format_args!("{player:.8} has no ticket")),
        }
    }

    /// A player's events since they started, or since [`take_events`](Self::take_events).
    #[track_caller]
    pub fn events(&self, player: PlayerId) -> &[Event] {
        &self.machines[self.index(player)].events
    }

    /// Takes a player's events.
    #[track_caller]
    pub fn take_events(&mut self, player: PlayerId) -> Vec<Event> {
        std::mem::take(&mut self.machine(player).events)
    }

    /// Everyone whose session has not ended, crashed or quit, in the order they were added.
    pub fn players(&self) -> Vec<PlayerId> {
        let playing = self.machines.iter().filter_map(Machine::in_game);
        playing.map(|session| session.me()).collect()
    }

    /// Everyone who takes themselves for the host, and is not frozen.
    pub fn hosts(&self) -> Vec<PlayerId> {
        let awake = self
            .machines
            .iter()
            .filter(|machine| machine.activity != Activity::Frozen);
        let hosts = awake
            .filter_map(Machine::in_game)
            .filter(|session| session.is_host());
        hosts.map(|session| session.me()).collect()
    }

    /// The host, of which there must be exactly one.
    #[track_caller]
    pub fn current_host(&self) -> PlayerId {
        match self.hosts()[..] {
            [host] => host,
            ref hosts => self.fail(format_args!("there are {} hosts", hosts.len())),
        }
    }

    /// How often each of the protocol's rare ways of recovering has run, on any machine. The names
    /// may change in any release.
    #[doc(hidden)]
    pub fn rare_paths(&self) -> BTreeMap<String, u64> {
        let mut totals = self.rare_paths.clone();
        for session in self
            .machines
            .iter()
            .filter_map(|machine| machine.session.as_ref())
        {
            add_rare_paths(session, &mut totals);
        }
        totals
    }

    #[track_caller]
    pub(super) fn index(&self, player: PlayerId) -> usize {
        match self
            .machines
            .iter()
            .position(|machine| machine.player == player)
        {
            Some(index) => index,
            None => self.fail(format_args!("{player:.8} is not in this cluster")),
        }
    }

    #[track_caller]
    fn machine(&mut self, player: PlayerId) -> &mut Machine {
        let index = self.index(player);
        &mut self.machines[index]
    }

    #[track_caller]
    pub(super) fn fail(&self, what: impl fmt::Display) -> ! {
        panic!("{what}\n{self:?}")
    }
}

fn add_rare_paths(session: &Session, totals: &mut BTreeMap<String, u64>) {
    for (path, count) in session.rare_paths() {
        *totals.entry(path).or_default() += count;
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "the cluster had seed {}, and was at {:?}",
                self.seed,
                self.now()
            );
        }
        let sessions = self
            .machines
            .drain(..)
            .filter_map(|machine| machine.session);
        sessions
            .chain(self.exiting.drain(..).map(|(session, _)| session))
            .for_each(Session::discard);
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cluster with seed {}, at {:?}", self.seed, self.now())?;
        (self.machines.iter()).try_for_each(|machine| write!(f, "\n  {}", machine.summary()))
    }
}
