//! The ways in which a player goes of its own accord.

use torchpass::{Phase, prelude::*, sim::Cluster};

use super::{
    journal::{self, Journal},
    plan::{millis, pick},
    trial::Director,
};

/// How long a program that drops its session waits to be let go.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

/// What a player's program is going to do.
#[derive(Clone, Copy, Debug)]
pub(super) enum Departure {
    Leave,
    /// As dropping its session does, but in sight of the checks.
    Exit,
    StopWaiting,
}

/// Those who are in the game, and mean to stay.
pub(super) fn stayers(cluster: &mut Cluster) -> Vec<PlayerId> {
    let mut players = cluster.players();
    players.retain(|&player| {
        let is_going = journal::with(|journal| {
            journal.put_out.contains(&player) || journal.process(player).is_leaving
        });
        !is_going && cluster.session(player).phase() != Phase::Joining
    });
    players
}

impl Director {
    pub(super) fn depart(&mut self, player: PlayerId, at: Duration, how: Departure) {
        journal::with(|journal| journal.process(player).is_leaving = true);
        self.departures.entry(player).or_insert((at, how));
    }

    /// All but one go within moments of each other, often in the order in which they would host.
    pub(super) fn depart_in_a_chain(&mut self, cluster: &mut Cluster) -> Option<()> {
        let (mut chain, host) = (stayers(cluster), self.rng.choice(cluster.hosts())?);
        self.rng.shuffle(&mut chain);
        if self.rng.bool() {
            let line = cluster.session(host).candidates();
            chain.sort_by_key(|player| line.iter().position(|next| next == player));
        }
        chain.pop().filter(|_| !chain.is_empty())?;
        let (mut at, longest_gap) = (cluster.now(), pick(&mut self.rng, &[0, 60, 300]));
        for player in chain.into_iter().take(8) {
            let how = pick(&mut self.rng, &[Departure::Leave, Departure::Exit]);
            self.depart(player, at, how);
            at += millis(&mut self.rng, longest_gap);
        }
        Some(())
    }

    /// Takes a player's next step in going, if that is due.
    pub(super) fn follow_departure(&mut self, cluster: &mut Cluster, player: PlayerId) {
        let now = cluster.now();
        let Some(&(_, how)) = self.departures.get(&player).filter(|&&(at, _)| at <= now) else {
            return;
        };
        self.departures.remove(&player);
        self.tell(cluster, format_args!("    {player:.8} goes: {how:?}"));
        journal::with(|journal| journal.process(player).has_said_goodbye = true);
        let session = cluster.session(player);
        match how {
            Departure::Leave => session.leave(),
            Departure::Exit => {
                session.begin_exit();
                let can_wait = self.plan.is_gentle || !self.plan.has_tabs;
                let patience = if can_wait {
                    EXIT_PATIENCE
                } else {
                    Duration::ZERO
                };
                self.depart(player, now + patience, Departure::StopWaiting);
            }
            Departure::StopWaiting => {
                if session.phase() != Phase::Ended {
                    journal::with(Journal::note_exit_cut_short);
                }
                session.end_exit();
            }
        }
    }
}
