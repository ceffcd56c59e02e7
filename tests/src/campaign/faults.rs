//! Everything that the storm can do.

use torchpass::{prelude::*, sim::Cluster};

use super::{
    departures::{Departure, stayers},
    game::Bank,
    journal,
    plan::{Plan, chance, pick},
    players, saves,
    trial::Director,
};

/// The journal keeps sets of processes as the bits of a `u128`.
const MAX_PROCESSES: usize = 120;

macro_rules! faults {
    (gentle: $($gentle:ident),*; rough: $($rough:ident),*;) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(super) enum Fault { $($gentle,)* $($rough,)* }

        impl Fault {
            pub(super) const GENTLE: &[Self] = &[$(Self::$gentle),*];
            pub(super) const ALL: &[Self] = &[$(Self::$gentle,)* $(Self::$rough),*];
        }
    };
}

faults! {
    gentle: Join, Leave, Quit, ChainOfLeaves, HandOver, Unfit, FairWeather, FullUplink,
        Kick, Ban, Unban,
        Unwelcome, Forget, Transfer, Pause, Save;
    rough: Crash, PlayOn, Restart, Freeze, Hang, Resume, Cut, CutOneWay, Lonely, Split, Isolate,
        Heal, FoulWeather, FoulPath, FalseAlarm, Dither, Abort, LobbyTrouble;
}

impl Director {
    /// Hosts and heirs are picked on, since their faults are the ones that matter.
    pub(super) fn choose_victim(&mut self, cluster: &mut Cluster) -> Option<PlayerId> {
        let hosts = cluster.hosts();
        let host = self.rng.choice(hosts);
        let heirs = host.map(|host| cluster.session(host).heirs().to_vec());
        let favourite = match self.rng.u8(..5) {
            0 | 1 => host,
            2 => heirs.and_then(|heirs| self.rng.choice(heirs)),
            _ => None,
        };
        let players = cluster.players();
        favourite
            .filter(|player| players.contains(player))
            .or_else(|| self.rng.choice(players))
    }

    pub(super) fn strike(&mut self, cluster: &mut Cluster, victim: PlayerId) {
        let fault = pick(&mut self.rng, &self.plan.faults);
        let other = pick(&mut self.rng, &cluster.players());
        if self.inflict(cluster, fault, victim, other).is_some() {
            *self.faults_struck.entry(fault).or_default() += 1;
            self.last_fault = cluster.now();
            self.tell(
                cluster,
                format_args!("{fault:?} on {victim:.8}, with {other:.8}"),
            );
        }
    }

    /// Whether the game would go on without `victim`.
    fn can_spare(cluster: &mut Cluster, victim: PlayerId) -> Option<()> {
        stayers(cluster)
            .iter()
            .any(|&player| player != victim)
            .then_some(())
    }

    /// The game of `player`, if it hosts and its loop is running.
    fn host_cx<'a>(&self, cluster: &'a mut Cluster, player: PlayerId) -> Option<Context<'a>> {
        let cx = cluster.session(player).cx()?;
        (cx.is_host() && !self.stopped.contains(&player)).then_some(cx)
    }

    /// `None` if the fault does not apply just now.
    fn inflict(
        &mut self,
        cluster: &mut Cluster,
        fault: Fault,
        victim: PlayerId,
        other: PlayerId,
    ) -> Option<()> {
        let network = cluster.network().clone();
        let is_awake = (!self.stopped.contains(&victim)).then_some(());
        let has_room =
            journal::with(|journal| journal.processes.len() < MAX_PROCESSES).then_some(());
        let say_goodbye = || {
            journal::with(|journal| {
                let process = journal.process(victim);
                (process.is_leaving, process.has_said_goodbye) = (true, true);
            })
        };
        match fault {
            Fault::Join if !self.plan.carries(cluster.players().len()) => return None,
            Fault::Join => has_room.and_then(|()| self.join(cluster, None, other).map(drop))?,
            Fault::Leave | Fault::Quit => {
                is_awake.and(Self::can_spare(cluster, victim))?;
                let how = if fault == Fault::Leave {
                    Departure::Leave
                } else {
                    Departure::Exit
                };
                self.depart(victim, cluster.now(), how);
                self.follow_departure(cluster, victim);
            }
            Fault::ChainOfLeaves => self.depart_in_a_chain(cluster)?,
            Fault::Kick | Fault::Ban => {
                Self::can_spare(cluster, other).filter(|()| other != victim)?;
                let mut cx = self.host_cx(cluster, victim)?;
                journal::with(|journal| journal.put_out.insert(other));
                if fault == Fault::Kick {
                    cx.kick(other, "lagging")
                } else {
                    cx.ban(other, "cheating")
                }
            }
            Fault::Unban => {
                let player = journal::with(|journal| self.rng.choice(&journal.put_out).copied())?;
                self.host_cx(cluster, victim)?.unban(player);
            }
            Fault::Unwelcome => {
                let player = has_room.and_then(|()| self.join(cluster, None, other))?;
                journal::with(|journal| {
                    journal.unwelcome.insert(player);
                    journal.put_out.insert(player);
                });
            }
            Fault::Forget => {
                let mut cx = self.host_cx(cluster, victim)?;
                let absent = self.rng.choice(cx.absent_players())?;
                journal::with(|journal| journal.to_forget.insert(absent));
                cx.forget_player(absent);
            }
            Fault::Transfer => {
                let absent = self
                    .rng
                    .choice(self.host_cx(cluster, victim)?.absent_players())?;
                journal::with(|journal| journal.process(victim).transfer = Some((absent, other)));
            }
            Fault::Pause => {
                let now = cluster.now();
                let mut cx = self.host_cx(cluster, victim)?;
                journal::with(|journal| journal.has_paused = true);
                cx.with(Ref::system(), |bank: &mut Bank, cx| {
                    bank.toggle_pause(cx, now)
                });
            }
            Fault::Save => is_awake.and_then(|()| saves::check_save(cluster.session(victim)))?,
            Fault::PlayOn => {
                let mut awake = cluster.players();
                awake.retain(|player| !self.stopped.contains(player));
                self.rng.shuffle(&mut awake);
                awake
                    .into_iter()
                    .find_map(|player| players::play_on(cluster.session(player)).ok())?;
            }
            Fault::HandOver => {
                let to = self.rng.bool().then_some(other);
                is_awake.and_then(|()| cluster.session(victim).hand_over(to).ok())?;
            }
            Fault::Unfit if self.plan.has_tabs => cluster
                .session(victim)
                .set_in_background(chance(&mut self.rng, 0.7)),
            Fault::Unfit => cluster
                .session(victim)
                .set_fit_to_host(chance(&mut self.rng, 0.3)),
            Fault::FairWeather => network.set_conditions(Plan::fair_conditions(&mut self.rng)),
            Fault::FullUplink => {
                journal::with(|journal| journal.has_filled_uplink = true);
                // Enough for everyone's statuses, and far too little for a large flock.
                let each = self.rng.u64(10_000..30_000);
                network.set_uplink(victim, each * cluster.players().len().max(4) as u64)
            }
            Fault::Crash => {
                Self::can_spare(cluster, victim)?;
                self.crash(cluster, victim);
            }
            Fault::Restart => {
                let gone = self
                    .rng
                    .choice(&self.gone)
                    .copied()
                    .filter(|_| self.rng.bool());
                let player = gone.unwrap_or(victim);
                has_room
                    .and(Self::can_spare(cluster, player))
                    .filter(|()| player != other)?;
                self.join(cluster, Some(player), other)?;
            }
            Fault::Freeze => {
                self.stopped.insert(victim);
                cluster.freeze(victim);
            }
            Fault::Hang => {
                self.stopped.insert(victim);
                cluster.hang(victim);
            }
            Fault::Resume => {
                let player = *self.rng.choice(&self.stopped)?;
                self.stopped.remove(&player);
                self.tell(cluster, format_args!("{player:.8} resumes"));
                cluster.resume(player);
            }
            Fault::Cut => network.cut(victim, other),
            Fault::CutOneWay if self.rng.bool() => network.cut_one_way(victim, other),
            Fault::CutOneWay => network.cut_one_way(other, victim),
            Fault::Lonely => {
                let (mut others, hosts) = (cluster.players(), cluster.hosts());
                others.retain(|player| !hosts.contains(player));
                network.split(&[victim], &others);
            }
            Fault::Split => self.split(cluster),
            Fault::Isolate => network.isolate(victim),
            Fault::Heal => network.heal(),
            Fault::FoulWeather => network.set_conditions(Plan::foul_conditions(&mut self.rng)),
            Fault::FoulPath => {
                network.set_path(victim, other, Plan::foul_conditions(&mut self.rng))
            }
            Fault::FalseAlarm => {
                let session = is_awake.map(|()| cluster.session(victim))?;
                let host = session.cx()?.host();
                session.report_host_lost(host);
            }
            Fault::Dither => drop(self.plan.is_manual.then(|| self.ditherers.insert(other))?),
            Fault::Abort => {
                is_awake.and(Self::can_spare(cluster, victim))?;
                cluster.session(victim).abort_migration("bored").ok()?;
                say_goodbye();
            }
            Fault::LobbyTrouble => match (self.lobby.as_ref()?, self.rng.u8(..5)) {
                (service, 0) => service.stop(),
                (service, 1) => service.stall(),
                (service, 2) => service.cut(victim),
                (service, 3) => service.elect(other),
                (service, _) => service.heal(),
            },
        }
        Some(())
    }

    /// Makes two or three sides. Sometimes the third is a bridge, which reaches both of the others.
    fn split(&mut self, cluster: &Cluster) {
        let mut sides = [Vec::new(), Vec::new(), Vec::new()];
        let count = self.rng.usize(2..=3);
        for player in cluster.players() {
            sides[self.rng.usize(..count)].push(player);
        }
        let is_bridged = self.rng.bool();
        self.tell(
            cluster,
            format_args!("the sides are {sides:?}, bridged: {is_bridged}"),
        );
        let [first, second, third] = &sides;
        cluster.network().split(first, second);
        if !is_bridged {
            cluster.network().split(first, third);
            cluster.network().split(second, third);
        }
    }
}
