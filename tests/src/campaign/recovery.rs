//! After the storm: the game must come back together, go on, and account for every request.

use torchpass::{ControlError, MigrationReason, Phase, prelude::*};

use super::{
    accounts::{Accounts, Calls},
    ensure,
    game::{Bank, Rider, has_riders},
    journal::{self, Errand},
    plan::{Plan, chance},
    players, sightings,
    trial::Trial,
};

/// Time for a stall, a minority's grace and a dead player's seat to run out, one after another.
const TO_SETTLE: Duration = Duration::from_secs(30);
/// The slowest that a lost player is dialled.
pub(super) const TO_REDIAL: Duration = Duration::from_secs(30);
const TO_PROGRESS: Duration = Duration::from_secs(10);
const GLANCE: Duration = Duration::from_millis(100);
/// Between players, once they have settled.
const MAX_CLOCK_SPREAD: Duration = Duration::from_millis(500);
/// From the true time. Each new host's clock may be off by the delay of its worst path.
const MAX_CLOCK_ERROR: Duration = Duration::from_secs(3);

impl Trial {
    pub(super) fn recover(&mut self) {
        self.calm();
        // A timeout that the storm had all but run out would otherwise pass for peace.
        self.run_for(GLANCE * 2);
        self.settle();
        if self.cluster.players().is_empty() {
            return journal::with(|journal| {
                ensure!(
                    1,
                    !journal.is_gentle,
                    "nobody is left, though nobody crashed"
                );
                journal.count("skipped: the recovery, since nobody was left");
            });
        }
        if chance(&mut self.director.rng, 0.15) {
            self.welcome_newcomer();
        }
        if let Some(length) = self.director.plan.absence
            && self.make_progress().is_ok()
        {
            self.sit_out_an_absence(length);
        }
        let host = self.cluster.current_host();
        let mut progress = self.make_progress();
        // The storm's last timeout can split a game that seemed settled. The losers' writes are lost.
        if progress.is_err() && self.has_lost_a_merge(host) {
            journal::with(|journal| {
                journal.count("excused: a late merge, so the last calls were made again")
            });
            progress = self.make_progress();
        }
        let notes = progress.unwrap_or_else(|why| panic!("{why}"));
        journal::with(|journal| notes.into_iter().for_each(|note| journal.count(note)));
        self.check_clocks();
        self.check_room();
        // Nobody steers from here on, and a lobby that cannot promote may yet ask for a handover.
        let Plan {
            is_manual, lobby, ..
        } = self.director.plan;
        if !is_manual || lobby.is_none_or(|can| can.promote) {
            self.check_agreement();
        } else {
            journal::with(|journal| {
                journal.count(
                    "skipped: the replicas' agreement, since a lobby may start a manual migration",
                )
            });
        }
    }

    /// The simulator's own comparison runs no game loop, so the journal can follow no further.
    fn check_agreement(&mut self) {
        journal::with(|journal| journal.is_closed = true);
        self.cluster.assert_agreement();
    }

    pub(super) fn calm(&mut self) {
        let Self { cluster, director } = self;
        director.tell(cluster, format_args!("the storm is over"));
        (director.is_stormy, director.is_busy) = (false, false);
        journal::with(|journal| journal.is_stormy = false);
        director.ditherers.clear();
        std::mem::take(&mut director.stopped)
            .into_iter()
            .for_each(|player| cluster.resume(player));
        // A hidden host would start a migration once nobody steers.
        if director.plan.is_manual {
            for player in cluster.players() {
                cluster.session(player).set_in_background(false);
            }
        }
        cluster.network().heal();
        cluster
            .network()
            .set_conditions(Plan::fair_conditions(&mut director.rng));
        director.lobby.iter().for_each(|service| service.heal());
    }

    /// Runs until `check` finds nothing wrong, and returns its last complaint if time runs out.
    fn wait<T>(
        &mut self,
        limit: Duration,
        mut check: impl FnMut(&mut Self) -> Result<T, String>,
    ) -> Result<T, String> {
        let deadline = self.cluster.now() + limit;
        loop {
            match check(self) {
                Err(_) if self.cluster.now() < deadline => self.run_for(GLANCE),
                outcome => return outcome.map_err(|why| format!("{why}\n{:?}", self.cluster)),
            }
        }
    }

    /// Runs until everyone who is left plays under one host.
    pub(super) fn settle(&mut self) {
        let limit = TO_SETTLE
            + self
                .director
                .plan
                .absence
                .map_or(Duration::ZERO, |_| TO_REDIAL);
        while let Err(why) = self.wait(limit, Self::is_settled) {
            let is_mended = self.play_on_if_all_must_wait() || self.end_a_side_of_strangers();
            ensure!(4, is_mended, "after {limit:?}, {why}");
        }
    }

    /// With no host, all wait if none holds the whole game, or one does and is alone. Their games must decide.
    fn play_on_if_all_must_wait(&mut self) -> bool {
        let players = self.cluster.players();
        let is_whole = |&player: &PlayerId| {
            journal::with(|journal| {
                journal.process(player).was_heir || journal.process(player).is_whole
            })
        };
        let mut seated = players.clone();
        seated.retain(|&player| self.cluster.session(player).phase() != Phase::Joining);
        let why = match seated[..] {
            _ if !self.cluster.hosts().is_empty() => return false,
            [only] if is_whole(&only) => "steered: the last player, who was whole, played on",
            _ if !seated.iter().any(is_whole) => "steered: nobody whole was left, so one played on",
            _ => return false,
        };
        journal::with(|journal| journal.count(why));
        let refusals = Vec::from_iter(
            seated
                .iter()
                .map_while(|&player| players::play_on(self.cluster.session(player)).err()),
        );
        if refusals.len() < seated.len() {
            return true;
        }
        let is_world_lost =
            !seated.iter().any(is_whole) && refusals.contains(&ControlError::OnlyAView);
        if is_world_lost {
            journal::with(|journal| journal.count("removed: players who had only their views"));
            players
                .into_iter()
                .for_each(|player| self.director.crash(&mut self.cluster, player));
        }
        is_world_lost
    }

    fn is_settled(&mut self) -> Result<(), String> {
        let (players, hosts) = (self.cluster.players(), self.cluster.hosts());
        if players.is_empty() {
            return Ok(());
        }
        let [host] = hosts[..] else {
            return Err(format!("there are {} hosts", hosts.len()));
        };
        let reign = journal::with(|journal| journal.process(host).reign);
        for player in players {
            let (shown, is_leaving) = journal::with(|journal| {
                let process = journal.process(player);
                (process.shown.map(|(reign, _)| reign), process.is_leaving)
            });
            let is_playing = self.cluster.session(player).phase() == Phase::Playing;
            let mut seat = |viewer| {
                Some(
                    self.cluster
                        .session(viewer)
                        .cx()?
                        .player(player)?
                        .join_order(),
                )
            };
            let is_seated = seat(host).is_some_and(|order| seat(player) == Some(order));
            let is_in_step = is_seated && shown == reign && {
                let hosts = self.cluster.cx(host).tick().get();
                hosts - self.cluster.cx(player).tick().get()
                    <= u64::from(self.director.plan.tick_rate / 2)
            };
            if !is_playing || is_leaving || !is_in_step {
                return Err(format!("{player:.8} is not playing under {host:.8}"));
            }
        }
        Ok(())
    }

    /// Two sides that have never met each other's members cannot find each other without a lobby.
    /// If that is all that is wrong, this ends one of them.
    fn end_a_side_of_strangers(&mut self) -> bool {
        let mut players = self.cluster.players();
        players.retain(|&player| self.cluster.session(player).phase() != Phase::Joining);
        let known = Vec::from_iter(
            players
                .iter()
                .map(|&player| Bank::of(&self.cluster.cx(player)).acquaintances),
        );
        let knows = |a: usize, b: usize| {
            journal::with(|journal| known[a] >> journal.number(players[b]) & 1 == 1)
        };
        let mut side = vec![0];
        while let Some(next) = (0..players.len()).find(|&next| {
            !side.contains(&next) && side.iter().any(|&it| knows(it, next) || knows(next, it))
        }) {
            side.push(next);
        }
        if side.len() >= players.len() {
            return false;
        }
        journal::with(|journal| journal.count("removed: a side that had never met the rest"));
        for member in side {
            self.director.crash(&mut self.cluster, players[member]);
        }
        true
    }

    fn welcome_newcomer(&mut self) {
        self.check_room();
        self.settle();
        let host = self.cluster.current_host();
        let newcomer = self
            .director
            .join(&mut self.cluster, None, host)
            .expect("a host has a ticket");
        self.settle();
        ensure!(
            4,
            self.cluster.players().contains(&newcomer),
            "a newcomer did not get in"
        );
    }

    /// Everyone pays and walks once more, and all of it must reach everyone.
    fn make_progress(&mut self) -> Result<Vec<&'static str>, String> {
        // A host's write, as in a transfer, wins over any that an owner made before seeing it.
        let tick = self.cluster.cx(self.cluster.current_host()).tick();
        self.wait(TO_PROGRESS, |trial| {
            trial.is_settled()?;
            let mut players = trial.cluster.players().into_iter();
            let is_seen = players.all(|player| trial.cluster.cx(player).tick() > tick);
            is_seen
                .then_some(())
                .ok_or_else(|| "promise 4: ticks do not arrive".to_owned())
        })?;
        let players = self.cluster.players();
        let host = self.cluster.current_host();
        let beats = Bank::of(&self.cluster.cx(host)).beats;
        let local_beats = |player| journal::with(|journal| journal.process(player).local_beats);
        let before: Vec<u32> = players.iter().map(|&player| local_beats(player)).collect();
        let mut throws = Vec::new();
        for &player in &players {
            let mut cx = self.cluster.cx(player);
            players::send(&mut cx, Errand::Pay);
            players::walk(&mut cx);
            throws.extend(has_riders().then(|| (player, Rider::steer(&mut cx, 0, true))));
        }
        self.wait(TO_PROGRESS, |trial| {
            trial.end_any_pause();
            trial.account_for_all(Calls::ToTheLiving)?;
            let cx = trial.cluster.cx(trial.cluster.current_host());
            if let Some((player, _)) = throws
                .iter()
                .find(|&&(player, count)| Rider::throws_run(&cx, player) < count)
            {
                return Err(format!(
                    "promise 10: the last input of {player:.8} never ran"
                ));
            }
            if Bank::of(&cx).beats <= beats {
                return Err("promise 4: the host's task does not run".to_owned());
            }
            if players
                .iter()
                .zip(&before)
                .any(|(&player, &before)| local_beats(player) <= before)
            {
                return Err("promise 5: a local task has stopped".to_owned());
            }
            Ok(())
        })?;
        self.wait(TO_PROGRESS, |trial| {
            let lacking = players.iter().find(|&&player| {
                !trial.cluster.session(player).is_host()
                    && !sightings::check_view(&trial.cluster.cx(player))
            });
            lacking.map_or(Ok(()), |player| {
                Err(format!("promise 11: {player:.8} lacks some of its view"))
            })
        })?;
        // A call to an owner who has died is reported only once that seat has run out.
        self.wait(TO_SETTLE, |trial| trial.account_for_all(Calls::All))
    }

    fn end_any_pause(&mut self) {
        let now = self.cluster.now();
        for host in self.cluster.hosts() {
            let mut cx = self.cluster.cx(host);
            if cx.is_paused() {
                cx.with(Ref::system(), |bank: &mut Bank, cx| {
                    bank.toggle_pause(cx, now)
                });
            }
        }
    }

    fn has_lost_a_merge(&mut self, host: PlayerId) -> bool {
        let last = self.cluster.session(host).last_migration();
        last.is_some_and(|it| it.reason == MigrationReason::Merged && it.previous_host == host)
            && !self.cluster.session(host).is_host()
    }

    fn account_for_all(&mut self, calls: Calls) -> Result<Vec<&'static str>, String> {
        self.is_settled()
            .map_err(|why| format!("promise 4: after settling, {why}"))?;
        let players = self.cluster.players();
        let cx = self.cluster.cx(self.cluster.current_host());
        journal::with(|journal| Accounts::check(&cx, &players, journal, calls))
    }

    fn check_clocks(&mut self) {
        let (now, players) = (self.cluster.now(), self.cluster.players());
        let cx = self.cluster.cx(self.cluster.current_host());
        let (hosts, true_time) = (cx.now().as_duration(), now - Bank::of(&cx).pauses.0);
        let is_true = hosts.abs_diff(true_time) < MAX_CLOCK_ERROR;
        ensure!(
            7,
            is_true,
            "the host's clock reads {hosts:?} at {true_time:?}"
        );
        let outcome = self.wait(TO_PROGRESS, |trial| {
            let clocks: Vec<_> = players
                .iter()
                .map(|&player| trial.cluster.cx(player).now())
                .collect();
            let spread = clocks
                .iter()
                .max()
                .zip(clocks.iter().min())
                .map(|(&max, &min)| max - min);
            (spread < Some(MAX_CLOCK_SPREAD))
                .then_some(())
                .ok_or_else(|| format!("{clocks:?}"))
        });
        outcome.unwrap_or_else(|why| panic!("promise 7: the clocks stay apart: {why}"));
    }

    /// The lobby must end with one room, which holds everyone.
    fn check_room(&mut self) {
        let Some(service) = self.director.lobby.clone() else {
            return;
        };
        let outcome = self.wait(TO_SETTLE, |trial| {
            let mut players = trial.cluster.players();
            players.sort_unstable();
            match &service.rooms()[..] {
                [room] if room.members.keys().eq(&players) => Ok(()),
                rooms => Err(format!("{rooms:?}")),
            }
        });
        outcome.unwrap_or_else(|why| panic!("the lobby does not match the game: {why}"));
    }
}
