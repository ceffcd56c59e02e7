//! After the storm: the game must come back together, go on, and account for every request.

use torchpass::{MigrationReason, Phase, prelude::*};

use super::{
    ensure,
    game::{Bank, Purse},
    journal::{self, Errand, Journal, Request},
    plan::{Plan, chance},
    players,
    trial::Trial,
};

/// Time for a stall, a minority's grace and a dead player's seat to run out, one after another.
const TO_SETTLE: Duration = Duration::from_secs(30);
const TO_PROGRESS: Duration = Duration::from_secs(10);
const GLANCE: Duration = Duration::from_millis(100);
/// Between players, once they have settled.
const MAX_CLOCK_SPREAD: Duration = Duration::from_millis(500);
/// From the true time. Each new host's clock may be off by the delay of its worst path.
const MAX_CLOCK_ERROR: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
enum Calls {
    ToTheLiving,
    All,
}

impl Trial {
    pub(super) fn recover(&mut self) {
        self.calm();
        // A timeout that the storm had all but run out would otherwise pass for peace.
        self.run_for(GLANCE * 2);
        self.settle();
        if chance(&mut self.director.rng, 0.15) {
            self.welcome_newcomer();
        }
        let host = self.cluster.current_host();
        let mut progress = self.make_progress();
        // The storm's last timeout can split a game that seemed settled. The losers' writes are lost.
        if progress.is_err() && self.has_lost_a_merge(host) {
            progress = self.make_progress();
        }
        progress.unwrap_or_else(|why| panic!("{why}"));
        self.check_clocks();
        self.check_room();
        // Nobody steers from here on, and a lobby that cannot promote may yet ask for a handover.
        let Plan {
            is_manual, lobby, ..
        } = self.director.plan;
        if !is_manual || lobby.is_none_or(|can| can.promote) {
            self.cluster.assert_agreement();
        }
    }

    fn calm(&mut self) {
        let Self { cluster, director } = self;
        director.tell(cluster, format_args!("the storm is over"));
        director.is_stormy = false;
        director.ditherers.clear();
        std::mem::take(&mut director.stopped)
            .into_iter()
            .for_each(|player| cluster.resume(player));
        cluster.network().heal();
        cluster
            .network()
            .set_conditions(Plan::fair_conditions(&mut director.rng));
        director.lobby.iter().for_each(|service| service.heal());
    }

    /// Runs until `check` finds nothing wrong, and returns its last complaint if time runs out.
    fn wait(
        &mut self,
        limit: Duration,
        mut check: impl FnMut(&mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        let deadline = self.cluster.now() + limit;
        loop {
            match check(self) {
                Err(_) if self.cluster.now() < deadline => self.run_for(GLANCE),
                outcome => return outcome.map_err(|why| format!("{why}\n{:?}", self.cluster)),
            }
        }
    }

    fn settle(&mut self) {
        while let Err(why) = self.wait(TO_SETTLE, Self::is_settled) {
            ensure!(
                4,
                self.end_a_side_of_strangers(),
                "after {TO_SETTLE:?}, {why}"
            );
        }
    }

    fn is_settled(&mut self) -> Result<(), String> {
        let (players, hosts) = (self.cluster.players(), self.cluster.hosts());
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
        let (players, hosts) = (self.cluster.players(), self.cluster.hosts());
        let bit = |player| journal::with(|journal| 1u128 << journal.number(player));
        let sides: Vec<(Vec<PlayerId>, u128)> = (hosts.iter())
            .map(|&host| {
                let cx = self.cluster.cx(host);
                let members = players
                    .iter()
                    .copied()
                    .filter(|&player| cx.player(player).is_some());
                (members.collect(), bank(&cx).acquaintances)
            })
            .collect();
        let knows = |known: u128, members: &[PlayerId]| {
            members.iter().any(|&player| known & bit(player) != 0)
        };
        let [(members, known), others @ ..] = &sides[..] else {
            return false;
        };
        let are_strangers = others
            .iter()
            .all(|(theirs, they_know)| !knows(*known, theirs) && !knows(*they_know, members));
        if others.is_empty() || !are_strangers {
            return false;
        }
        for &player in members {
            self.director.crash(&mut self.cluster, player);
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
    fn make_progress(&mut self) -> Result<(), String> {
        let players = self.cluster.players();
        let host = self.cluster.current_host();
        let beats = bank(&self.cluster.cx(host)).beats;
        let local_beats = |player| journal::with(|journal| journal.process(player).local_beats);
        let before: Vec<u32> = players.iter().map(|&player| local_beats(player)).collect();
        for &player in &players {
            let mut cx = self.cluster.cx(player);
            players::send(&mut cx, Errand::Pay);
            players::walk(&mut cx);
        }
        self.wait(TO_PROGRESS, |trial| {
            trial.account_for_all(Calls::ToTheLiving)?;
            let cx = trial.cluster.cx(trial.cluster.current_host());
            if bank(&cx).beats <= beats {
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
        // A call to an owner who has died is reported only once that seat has run out.
        self.wait(TO_SETTLE, |trial| trial.account_for_all(Calls::All))
    }

    fn has_lost_a_merge(&mut self, host: PlayerId) -> bool {
        let last = self.cluster.session(host).last_migration();
        last.is_some_and(|it| it.reason == MigrationReason::Merged && it.previous_host == host)
            && !self.cluster.session(host).is_host()
    }

    fn account_for_all(&mut self, calls: Calls) -> Result<(), String> {
        self.is_settled()
            .map_err(|why| format!("promise 4: after settling, {why}"))?;
        let players = self.cluster.players();
        let cx = self.cluster.cx(self.cluster.current_host());
        journal::with(|journal| {
            let account = |&player: &PlayerId| account_for(player, &players, calls, &cx, journal);
            players.iter().try_for_each(account)
        })
    }

    fn check_clocks(&mut self) {
        let (true_time, players) = (self.cluster.now(), self.cluster.players());
        let hosts = self
            .cluster
            .cx(self.cluster.current_host())
            .now()
            .as_duration();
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

fn bank<'a>(cx: &'a Context) -> &'a Bank {
    cx.get(Ref::system()).expect("systems stay")
}

/// Checks, on the host, that all that `player` sent has had its effect or was reported.
fn account_for(
    player: PlayerId,
    players: &[PlayerId],
    calls: Calls,
    cx: &Context,
    journal: &mut Journal,
) -> Result<(), String> {
    // Calls are owed only to those who never lost their seat, on any side of any split.
    let numbers: Vec<usize> = players
        .iter()
        .map(|&player| journal.number(player))
        .collect();
    let is_steady = |&&number: &&usize| journal.processes[number].seat_changes == 1;
    let steady: u128 = numbers
        .iter()
        .filter(is_steady)
        .map(|number| 1 << number)
        .sum();
    let sender = journal.number(player);
    let process = &journal.processes[sender];
    let may_miss_news = steady >> sender & 1 == 0;

    let is_done = |number: usize, request: &Request| {
        let has_receipt = bank(cx).has_receipt(sender, number);
        let owed = request.audience & steady & !request.ran_on;
        match request.errand {
            _ if request.was_unconfirmed => number + 1 < process.requests.len(),
            Errand::Pay => has_receipt,
            Errand::Refused => has_receipt && (request.was_refused || may_miss_news),
            Errand::Shout => has_receipt && owed == 0,
            Errand::Nudge(owner) if calls == Calls::ToTheLiving && !numbers.contains(&owner) => {
                true
            }
            Errand::Nudge(_) => request.ran_on != 0 || request.was_undeliverable || may_miss_news,
        }
    };
    let mut requests = process.requests.iter().enumerate();
    if let Some((number, request)) = requests.find(|&(number, request)| !is_done(number, request)) {
        let errand = request.errand;
        return Err(format!(
            "promise 3: request {number} of {player:.8}, a {errand:?}, was lost without a word"
        ));
    }
    let steps = cx
        .get(Ref::<Purse>::player(player))
        .map(|purse| purse.steps);
    if steps != Some(process.steps_written) {
        return Err(format!(
            "promise 4: the host lacks the last owner write of {player:.8}"
        ));
    }
    Ok(())
}
