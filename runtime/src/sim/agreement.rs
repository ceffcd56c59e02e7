//! Whether a cluster's players hold the same game.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{Cluster, inspect::Dump, machine::Machine, running::PATIENCE};
use crate::{
    ids::{PlayerId, Term, Tick},
    membership::Phase,
    session::Session,
};

/// A player who is further behind than this is waited for until they are not.
const MAX_TICKS_KEPT: usize = 256;

/// One tick of the game, and of each view.
struct Made {
    game: Dump,
    views: BTreeMap<PlayerId, Dump>,
}

/// One host's ticks since the watch began, and who has been seen to hold one.
#[derive(Default)]
struct Watch {
    term: Option<Term>,
    /// The host's tick when the watch began. It may lack what the test has just written.
    stale: Tick,
    ticks: BTreeMap<Tick, Made>,
    agreed: BTreeSet<PlayerId>,
    /// The last live struct that was wrong. That can pass, as when an owner's write is on its way.
    objection: Option<String>,
}

impl Cluster {
    /// Runs until there is one host, and every other player holds one of its new ticks: the same
    /// objects, owners, players and values, in all that they may see, live structs included. The
    /// game need not stand still. With views, each heir's backup must be one of those ticks too. Frozen and hung players are left out.
    ///
    /// # Panics
    ///
    /// If that takes a simulated minute. The message names the type and field that differ.
    #[track_caller]
    pub fn assert_agreement(&mut self) {
        let deadline = self.now() + PATIENCE;
        // Twice, so that what clients sent before this call has been to the host and back.
        for _ in 0..2 {
            if let Err(why) = self.await_agreement(deadline) {
                self.fail(format_args!("the players do not agree: {why}"));
            }
        }
    }

    fn await_agreement(&mut self, deadline: Duration) -> Result<(), String> {
        let mut watch = Watch::default();
        while let Some(player) = self.update_next(deadline) {
            let Some(host) = self.settled_host() else {
                watch = Watch::default();
                continue;
            };
            if let Some(session) = self.machines[self.index(player)].in_game() {
                watch.observe(session, host)?;
            }
            if self
                .playing()
                .all(|session| watch.agreed.contains(&session.me()))
            {
                return Ok(());
            }
        }
        Err(watch
            .objection
            .unwrap_or_else(|| "they are not all following one host".to_owned()))
    }

    fn playing(&self) -> impl Iterator<Item = &Session> {
        let running = self.machines.iter().filter(|machine| machine.is_running());
        running.filter_map(Machine::in_game)
    }

    /// The only host, if nobody is joining or migrating.
    fn settled_host(&self) -> Option<&Session> {
        let mut hosts = self.playing().filter(|session| session.is_host());
        let host = hosts.next().filter(|_| hosts.next().is_none())?;
        self.playing()
            .all(|session| session.phase() == Phase::Playing)
            .then_some(host)
    }
}

impl Watch {
    fn observe(&mut self, session: &Session, host: &Session) -> Result<(), String> {
        let (Some(version), Some(hosts)) = (session.version(), host.version()) else {
            return Ok(());
        };
        if self.term != Some(hosts.term) {
            *self = Self {
                term: Some(hosts.term),
                stale: hosts.tick,
                ..Self::default()
            };
        }
        let (player, tick) = (session.me(), version.tick);
        if session.is_host() {
            if tick == self.stale || self.ticks.contains_key(&tick) {
                return Ok(());
            }
            let players = session.replica().session.present();
            let views = players
                .filter_map(|(player, _)| Some((player, Dump::of(session.projection(player)?))));
            self.ticks.insert(
                tick,
                Made {
                    game: Dump::of(session.replica()),
                    views: views.collect(),
                },
            );
            if self.ticks.len() > MAX_TICKS_KEPT {
                self.ticks.pop_first();
            }
        }
        let made = self.ticks.get(&tick).filter(|_| version.term == hosts.term);
        let Some(made) = made.filter(|_| !self.agreed.contains(&player)) else {
            return Ok(());
        };
        let replica = session.replica();
        if host.heirs().contains(&player) && replica.is_view() {
            let backup = replica
                .game()
                .filter(|it| it.version().is_some_and(|it| it.term == hosts.term));
            let Some((backup, made)) =
                backup.and_then(|it| Some((it, self.ticks.get(&it.tick())?)))
            else {
                self.objection = Some(format!("{player:.8} is an heir, and has no new backup"));
                return Ok(());
            };
            if let Some(difference) = Dump::of(backup).difference(player, &made.game) {
                return Err(format!(
                    "in the backup of {player:.8} at tick {}, {difference}",
                    backup.tick()
                ));
            }
        }
        if let Some(difference) =
            Dump::of(replica).difference(player, made.views.get(&player).unwrap_or(&made.game))
        {
            return Err(format!(
                "in the replica of {player:.8} at tick {tick}, {difference}"
            ));
        }
        match session.live_difference() {
            Some(difference) => self.objection = Some(format!("for {player:.8}, {difference}")),
            None => drop(self.agreed.insert(player)),
        }
        Ok(())
    }
}
