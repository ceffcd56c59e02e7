//! The players' comings and goings, and the hooks that hear of them.

use std::time::Duration;

use super::{HostLoop, absentees::orphan_objects_of};
use crate::{
    ids::{Contact, PlayerId, ProcessId},
    membership::{Arrival, Handoff, MAX_ABSENT, Node, Refusal, Roster, RosterChange, succession},
    replica::{LeaveReason, Pace, SessionState},
    session::{
        context::Context,
        event::Event,
        hooks::Hook,
        state::{Shared, State},
    },
};

/// A lag that comes and goes must not make a warning blink.
const RISK_LINGERS: Duration = Duration::from_secs(5);

impl HostLoop {
    pub(super) fn admit_players(&mut self, shared: &mut Shared<'_>) {
        while let Some(arrival) =
            Roster::next_arrival(shared.node.peers(&shared.state.replica.session))
        {
            match arrival {
                Arrival::Refused(player, refusal) => {
                    shared.node.links_mut().refuse(player, refusal)
                }
                Arrival::Admitted(contact, process) => {
                    let change = self.add_player(contact, process, shared);
                    self.follow_roster(change, shared);
                }
            }
        }
    }

    pub(super) fn add_player(
        &mut self,
        contact: Contact,
        process: ProcessId,
        shared: &mut Shared<'_>,
    ) -> Option<RosterChange> {
        let (now, rare) = (shared.node.now().time, shared.node.rare_paths());
        self.controls
            .roster
            .add(contact, process, &mut shared.state.replica, now, rare)
    }

    /// Removes those who were put out, said goodbye or fell silent, and forgets absent ones.
    pub(super) fn remove_players(&mut self, shared: &mut Shared<'_>) {
        loop {
            let (node, session) = (&mut *shared.node, &mut shared.state.replica.session);
            if let Some((player, reason)) = self.controls.roster.poll_expulsion() {
                if reason.is_expulsion() {
                    node.links_mut()
                        .refuse(player, Refusal::Expelled(reason.clone()));
                } else {
                    node.links_mut().close(player);
                }
                self.remove_player(player, reason, false, shared);
            } else if let Some((player, reason)) =
                self.controls.roster.poll_departure(node.peers(session))
            {
                let process = session.players.get(&player).map(|entry| entry.process);
                if reason == LeaveReason::Left
                    && process.is_some_and(|process| node.links().leads_to(player, process))
                {
                    node.links_mut().refuse(player, Refusal::Dismissed);
                }
                self.remove_player(player, reason, false, shared);
            } else if let Some((player, heir)) = self.next_forgotten(node, session) {
                let was_over = session.roster.kept.len() > MAX_ABSENT;
                self.forget_player(player, heir, shared);
                if was_over {
                    warn_of_absent_limit(shared.state);
                }
            } else {
                return;
            }
        }
    }

    pub(super) fn remove_player(
        &mut self,
        player: PlayerId,
        reason: LeaveReason,
        was_host: bool,
        shared: &mut Shared<'_>,
    ) {
        let (session, now) = (&mut shared.state.replica.session, shared.node.game_time());
        let is_turned_away = reason.is_expulsion() && self.newcomers.contains(&player);
        let change = self
            .controls
            .roster
            .remove(player, reason, was_host, session, now);
        if is_turned_away {
            // With state to come back to, they would get past the hook that refused them.
            self.controls.roster.forget_soon(player, None);
        } else {
            warn_of_absent_limit(shared.state);
        }
        self.follow_roster(change, shared);
    }

    pub(super) fn follow_roster(&mut self, change: Option<RosterChange>, shared: &mut Shared<'_>) {
        let Some(change) = change else {
            return;
        };
        self.pacer.hurry_review();
        let hook = match change {
            RosterChange::Joined(player) => {
                self.newcomers.push(player);
                add_player_state(player, &mut self.context(shared));
                Hook::PlayerJoined { player }
            }
            RosterChange::Restored(player) => {
                self.sender.forget_view(player);
                self.leads.forget(player);
                self.recall_calls_to(player, shared);
                self.controls.timers.wake_all();
                Hook::PlayerRestored { player }
            }
            RosterChange::Left {
                player,
                ref reason,
                was_host,
            } => {
                self.recall_calls_to(player, shared);
                self.sender.forget(player);
                self.inbox.forget(player);
                self.leads.forget(player);
                Hook::PlayerLeft {
                    player,
                    reason,
                    was_host,
                }
            }
        };
        shared.state.events.roster_changed(change.clone());
        self.broadcast(&hook, shared);
        if let RosterChange::Left { player, .. } = change {
            orphan_objects_of(player, &mut self.context(shared));
        }
    }

    /// For a run of a player's program that has left or been replaced.
    fn recall_calls_to(&mut self, player: PlayerId, shared: &mut Shared<'_>) {
        self.controls
            .outbox
            .recall(player, &mut shared.state.replica, shared.node.now().time);
        self.follow_up_undelivered(shared);
    }

    /// Brings the replica's account of the players up to date, before a tick is sealed.
    pub(super) fn review_players(
        &mut self,
        handoff: Option<Handoff>,
        node: &Node,
        state: &mut State,
    ) {
        let replica = &mut state.replica;
        let (now, settings) = (node.now(), node.settings());

        if let Some(slow) = self
            .controls
            .outbox
            .trim(&mut replica.session, now, settings)
        {
            self.controls.roster.expel(slow, LeaveReason::Lost);
        }
        if node.handover().is_some() {
            self.pacer.hurry_review();
        }
        if !self.pacer.take_review(now.time) {
            return;
        }
        Roster::drop_spent_entries(&mut replica.session, node.game_time(), settings);
        if self.pacer.take_pings(now.time) {
            Roster::publish_pings(node.links(), &mut replica.session);
        }
        if let Some(stuck) = self.sender.find_stuck(now, settings)
            && !node.links().outage.excuses(stuck)
        {
            self.controls.roster.expel(stuck, LeaveReason::Lost);
        }
        let own = (node.process(), node.is_fit_to_host());
        Roster::publish_profiles(node.links(), own, &mut replica.session);
        let lag = |player| self.sender.lag(player, replica);
        let mut next = succession(node.peers(&replica.session), node.handover(), handoff, lag);
        if next.risk.is_some() {
            self.risky_at = now.time;
        } else if now.time - self.risky_at < RISK_LINGERS && !next.order.is_empty() {
            next.risk = replica
                .session
                .succession
                .get(&())
                .and_then(|it| it.risk.clone());
        }
        state
            .events
            .succession_changed(replica.session.succession.get(&()), Some(&next));
        replica.session.succession.set((), next);
        if replica.session.filter().is_some() {
            self.backups
                .publish(&self.sender, replica, &mut state.events, now.time);
        }
        self.count_play(node, &mut replica.session);
    }

    fn count_play(&mut self, node: &Node, session: &mut SessionState) {
        let followers = node.peers(session).followers();
        self.is_lone_usurper &= followers == 0;
        let pace = if session.play_clock().is_paused() {
            Pace::of(0)
        } else if self.is_lone_usurper {
            // Its own link is as likely to have failed as the host, who may only pause for a moment.
            Pace::HALF
        } else {
            Pace::of(1 + followers)
        };
        let tally = session.play_tally().with_pace(pace, node.game_time());
        session.tally.set((), tally);
    }
}

/// Tells the game who goes next, if there is no room for one more absent player.
pub(super) fn warn_of_absent_limit(state: &mut State) {
    let kept = &state.replica.session.roster.kept;
    if let Some(&(_, next)) = kept.first().filter(|_| kept.len() == MAX_ABSENT) {
        state.events.push(Event::AbsentLimitReached { next });
    }
}

pub(super) fn add_player_state(player: PlayerId, cx: &mut Context<'_>) {
    cx.world
        .insert_defaults(player.into(), |entry| entry.is_player_state);
    cx.run_pending_hooks();
}
