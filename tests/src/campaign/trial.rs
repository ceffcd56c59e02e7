//! One seed from start to end: the players gather, the storm blows, and the game recovers.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use fastrand::Rng;
use torchpass::{Phase, lobby::MemoryService, prelude::*, sim::Cluster};

use super::{
    Tally, audit,
    departures::Departure,
    ensure,
    faults::Fault,
    game::{Rider, game, has_riders},
    journal,
    plan::{Pack, Plan, chance, millis, pick},
    players, saves, secrets,
};

use crate::platform::Platform;

/// What the checks must have had the chance to see, in a long run.
const SIGHTS: [&str; 11] = [
    "seen: absences",
    "seen: absences of every guest",
    "seen: deeds accounted for",
    "seen: saves loaded",
    "seen: secrets on the wire",
    "seen: throws in their own step",
    "seen: transfers",
    "seen: unreliable calls",
    "seen: wolves dying in a view",
    "seen: wolves leaving a view",
    "seen: wolves on the wire",
];

pub(super) struct Trial {
    pub(super) cluster: Cluster,
    pub(super) director: Director,
}

/// Everything of a trial but its cluster, which it is given back between updates.
pub(super) struct Director {
    pub(super) plan: Plan,
    pub(super) rng: Rng,
    pub(super) lobby: Option<MemoryService>,
    pub(super) is_stormy: bool,
    /// Whether the players make calls and walk about.
    pub(super) is_busy: bool,
    everyone: BTreeSet<PlayerId>,
    /// Frozen or hung.
    pub(super) stopped: BTreeSet<PlayerId>,
    pub(super) gone: BTreeSet<PlayerId>,
    /// Players whose games do not act on a manual migration.
    pub(super) ditherers: BTreeSet<PlayerId>,
    /// What each who is going will do next, and when.
    pub(super) departures: BTreeMap<PlayerId, (Duration, Departure)>,
    pub(super) faults_struck: BTreeMap<Fault, u64>,
    pub(super) last_fault: Duration,
}

impl Trial {
    pub(super) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let (mut plan, has_views) = (Plan::draw(&mut rng, seed % 5 == 2), seed % 3 == 1);
        if has_views {
            plan.make_room_for_backups();
        }
        if seed.is_multiple_of(11) {
            plan.play_in_tabs();
        }
        journal::with(|journal| {
            (journal.is_gentle, journal.is_stormy) = (plan.is_gentle, true);
            journal.bulk = plan.bulk;
            journal.pack = has_views.then(|| Pack::draw(&mut rng));
            journal.has_riders = seed % 2 == 1;
            (journal.travels, journal.has_rejoin_window) =
                (plan.travels, plan.rejoin_window.is_some());
        });
        let director = Director {
            lobby: plan.lobby.map(MemoryService::new),
            plan,
            rng,
            is_stormy: true,
            is_busy: true,
            departures: BTreeMap::new(),
            everyone: BTreeSet::new(),
            stopped: BTreeSet::new(),
            gone: BTreeSet::new(),
            ditherers: BTreeSet::new(),
            faults_struck: BTreeMap::new(),
            last_fault: Duration::ZERO,
        };
        let mut cluster = Cluster::new(seed, game);
        if seed % 7 == 3 {
            // The plan has its own bandwidths, so this only has messages cut into slices.
            let lane = Platform {
                bytes_per_second: u32::MAX,
                ..Platform::steam()
            };
            cluster.set_transport(move |endpoint| lane.on(endpoint));
        }
        Self { cluster, director }
    }

    pub(super) fn play(mut self) -> Tally {
        self.gather();
        self.storm();
        self.recover();

        let mut counts = self.cluster.rare_paths();
        for fault in Fault::ALL {
            let struck = self.director.faults_struck.get(fault).copied();
            counts.insert(format!("fault: {fault:?}"), struck.unwrap_or(0));
        }
        journal::with(|journal| {
            counts.insert(
                "seen: host changes".to_owned(),
                journal.reigns.len() as u64 - 1,
            );
            counts.extend(SIGHTS.map(|name| (name.to_owned(), 0)));
            counts.extend(
                journal
                    .counts
                    .iter()
                    .map(|(&name, &count)| (name.to_owned(), count)),
            );
        });
        Tally {
            seeds: 1,
            played: self.cluster.now(),
            counts,
            failures: Vec::new(),
        }
    }

    pub(super) fn run_for(&mut self, time: Duration) {
        self.cluster
            .play_for(time, |cluster, player| self.director.frame(cluster, player));
    }

    fn gather(&mut self) {
        let Self { cluster, director } = self;
        director.tell(cluster, format_args!("{:?}", director.plan));
        cluster
            .network()
            .set_conditions(Plan::fair_conditions(&mut director.rng));
        let host = cluster.host_with(game(), director.config());
        director.equip(cluster, host);
        players::settle_in(&mut cluster.cx(host));
        for _ in 1..self.director.plan.players {
            let gap = millis(&mut self.director.rng, 60);
            self.run_for(gap);
            // An ambush may have sent the host away already.
            let friend = self.cluster.players()[0];
            self.director.join(&mut self.cluster, None, friend);
        }
        // Sometimes the storm breaks while they are still arriving.
        let wait = millis(&mut self.director.rng, 1200);
        self.run_for(wait);
    }

    fn storm(&mut self) {
        let length = self.director.plan.storm;
        let ends = self.cluster.now() + length;
        while self.cluster.now() < ends {
            if let Some(victim) = self.director.choose_victim(&mut self.cluster) {
                self.director.strike(&mut self.cluster, victim);
            }
            let rng = &mut self.director.rng;
            let longest = pick(rng, &[0, 50, 300, 1500, length.as_millis() as u64]);
            let gap = millis(rng, longest).min(ends - self.cluster.now());
            self.run_for(gap);
        }
    }
}

impl Director {
    pub(super) fn tell(&self, cluster: &Cluster, line: fmt::Arguments<'_>) {
        journal::with(|journal| journal.tell(cluster.now(), line));
    }

    fn config(&self) -> Config {
        match &self.lobby {
            Some(service) => self.plan.config().lobby(service.lobby()),
            None => self.plan.config(),
        }
    }

    fn equip(&mut self, cluster: &mut Cluster, player: PlayerId) {
        let frame_rate = self.plan.tick_rate + pick(&mut self.rng, &[0, 1, 5, 20]);
        cluster.set_frame_rate(player, frame_rate);
        cluster
            .network()
            .set_clock_drift(player, self.rng.i32(-1000..=1000));
        cluster.network().tap(player);
        self.everyone.insert(player);
        self.gone.remove(&player);
    }

    /// Starts a new player, or `again` with its old key, on the word of `friend`.
    pub(super) fn join(
        &mut self,
        cluster: &mut Cluster,
        again: Option<PlayerId>,
        friend: PlayerId,
    ) -> Option<PlayerId> {
        let session = cluster.session(friend);
        let ticket = session.ticket()?;
        let code = session
            .room()
            .map(|room| room.code.clone())
            .filter(|_| self.rng.bool());
        let start = |config| match code {
            Some(code) => Session::join_room(game(), &code, config),
            None => Session::join(game(), &ticket, config),
        };
        let launched = match again {
            Some(player) => {
                self.crash(cluster, player);
                cluster
                    .relaunch(player, self.config(), start)
                    .map(|()| player)
            }
            None => cluster.launch(self.config(), start),
        };
        let player = launched.expect("the config is sound");
        journal::with(|journal| journal.add_process(player));
        self.equip(cluster, player);
        self.tell(
            cluster,
            format_args!("{player:.8} starts to join, through {friend:.8}"),
        );
        Some(player)
    }

    pub(super) fn crash(&mut self, cluster: &mut Cluster, player: PlayerId) {
        if let Some(service) = &self.lobby {
            service.cut(player);
        }
        cluster.crash(player);
        self.stopped.remove(&player);
        self.departures.remove(&player);
        self.gone.insert(player);
    }

    /// The rest of one player's frame.
    fn frame(&mut self, cluster: &mut Cluster, player: PlayerId) {
        let events = cluster.take_events(player);
        for event in events.iter().filter(|event| is_notable(event)) {
            self.tell(cluster, format_args!("    {player:.8}: {event:?}"));
        }
        let now = cluster.now();
        if cluster
            .session(player)
            .cx()
            .is_some_and(|cx| audit::record_tick(&cx))
        {
            self.check_wire(cluster, player);
        }
        audit::check_update(cluster.session(player), &events, now);
        if has_riders() {
            Rider::check(cluster.session(player));
        }
        for event in &events {
            match event {
                Event::PlayDropped { snapshot, .. } => {
                    saves::check_dropped_play(snapshot, &cluster.cx(player))
                }
                Event::Ended { .. } => {
                    cluster.quit(player);
                    self.departures.remove(&player);
                    self.gone.insert(player);
                    return;
                }
                _ => {}
            }
        }

        self.check_election_ends(cluster, player);
        let session = cluster.session(player);
        if self.plan.is_manual {
            self.steer(session);
        }
        if let Some(mut cx) = session.cx() {
            if events.contains(&Event::Joined) {
                players::settle_in(&mut cx);
            }
            self.follow_level(&mut cx, &events, now);
            if self.is_busy {
                self.play_frame(&mut cx);
            }
        }
        let is_migrating =
            |event: &Event| matches!(event, Event::PhaseChanged { .. } | Event::BecameHost { .. });
        let is_exposed =
            self.is_stormy && events.iter().any(is_migrating) && session.phase() != Phase::Ended;
        if is_exposed && chance(&mut self.rng, self.plan.ambush) {
            self.strike(cluster, player);
        }
        self.follow_departure(cluster, player);
    }

    /// Even while the network stays broken, nobody may wait for ever.
    fn check_election_ends(&self, cluster: &mut Cluster, player: PlayerId) {
        let now = cluster.now();
        let calm = now - self.last_fault;
        let session = cluster.session(player);
        let stranded_at = journal::with(|journal| journal.process(player).stranded_at);
        if let Some(since) =
            stranded_at.filter(|_| session.phase() == Phase::Stranded && !self.plan.is_manual)
        {
            let limit =
                self.plan.stranded_timeout + self.plan.longest_election(self.everyone.len());
            ensure!(
                4,
                (now - since).min(calm) < limit,
                "{player:.8} has been stranded for too long"
            );
        }
        if self.is_stormy
            && stranded_at.is_none()
            && !self.plan.is_manual
            && session.phase() == Phase::Electing
            && let Some(migration) = session.migration()
        {
            let waited = migration.pause.min(calm);
            let limit = self.plan.longest_election(self.everyone.len());
            ensure!(
                4,
                waited < limit,
                "{player:.8} has had no host for {waited:?}"
            );
        }
    }

    /// `host` has just made a tick.
    fn check_wire(&self, cluster: &mut Cluster, host: PlayerId) {
        let (tick, heirs) = (
            cluster.cx(host).tick().get(),
            cluster.session(host).heirs().to_vec(),
        );
        let count = heirs.iter().filter(|&&heir| heir != host).count();
        // A handover adds the successor and the runner-up.
        ensure!(
            8,
            count <= self.plan.heirs.max(2),
            "{host:.8} has {count} heirs"
        );
        journal::with(|journal| {
            journal.heirs.insert((host, tick), heirs);
            for &to in &self.everyone {
                for packet in cluster.network().take_tapped(to) {
                    secrets::check_packet(journal, &packet, to);
                }
            }
        });
    }
}

fn is_notable(event: &Event) -> bool {
    !matches!(
        event,
        Event::Ticked { .. }
            | Event::BeforeCapture
            | Event::Downloading { .. }
            | Event::PlayDropped { .. }
            | Event::AfterRestore
            | Event::Spawned { .. }
            | Event::Despawned { .. }
            | Event::OwnerChanged { .. }
            | Event::TicketChanged { .. }
    )
}
