//! One guest is cut off for a long time, while the rest play on. That must cost nobody anything.

use torchpass::{Phase, prelude::*};

use super::{ensure, game::Bank, journal, recovery::TO_REDIAL, trial::Trial};

impl Trial {
    pub(super) fn sit_out_an_absence(&mut self, length: Duration) {
        let host = self.cluster.current_host();
        let mut guests = self.cluster.players();
        guests.retain(|&player| player != host);
        let Some(guest) = self.director.rng.choice(guests) else {
            return;
        };
        self.director.tell(
            &self.cluster,
            format_args!("{guest:.8} is away for {length:?}"),
        );
        // A lobby would choose its own host, as it is meant to.
        if let Some(service) = &self.director.lobby {
            service.cut(guest);
        }
        self.cluster.network().isolate(guest);
        let plan = &self.director.plan;
        if length < plan.stranded_timeout && plan.lobby.is_none() && self.director.rng.bool() {
            // The router that they all share restarts.
            let host = self.cluster.current_host();
            self.cluster
                .players()
                .into_iter()
                .filter(|&it| it != host)
                .for_each(|it| self.cluster.network().isolate(it));
            journal::with(|journal| journal.count("seen: absences of every guest"));
        }
        self.director.is_busy = true;
        self.run_for(length);

        let host = self.cluster.hosts().into_iter().find(|&host| host != guest);
        let cx = self
            .cluster
            .cx(host.expect("promise 4: the others have a host"));
        let (reign, tick, host) = (Bank::of(&cx).reign, cx.tick().get(), cx.me());
        let has_ended = !self.cluster.players().contains(&guest);
        let has_waited = !has_ended && self.cluster.session(guest).phase() == Phase::Stranded;
        if has_ended {
            self.director.join(&mut self.cluster, Some(guest), host);
        }
        self.calm();
        self.settle();
        // Its patience may run out between the link's return and its next dial.
        let was_short_of_time = length + TO_REDIAL >= self.director.plan.stranded_timeout;
        if has_waited && was_short_of_time && !self.cluster.players().contains(&guest) {
            journal::with(|journal| {
                journal.count("steered: a guest timed out just after its absence, and joined again")
            });

            let host = self.cluster.current_host();
            self.director.join(&mut self.cluster, Some(guest), host);
            // A restart cuts it off from the lobby.
            self.director
                .lobby
                .iter()
                .for_each(|service| service.heal());
            self.settle();
        }

        let cx = self.cluster.cx(self.cluster.current_host());
        ensure!(
            4,
            cx.player(guest).is_some(),
            "{guest:.8} did not get back in"
        );
        journal::with(|journal| {
            let is_kept = journal.descends_from(Bank::of(&cx).reign, reign, tick);
            ensure!(
                2,
                is_kept,
                "the absence of {guest:.8} cost the others their play"
            );
            journal.count("seen: absences");
            if has_waited {
                journal.count("seen: absences spent stranded");
            }
        });
    }
}
