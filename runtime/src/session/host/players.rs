//! The players' comings and goings, and the hooks that hear of them.

use super::HostLoop;
use crate::{
    ids::{Contact, PlayerId, ProcessId},
    membership::{Arrival, Handoff, Node, Refusal, Roster, RosterChange, succession},
    replica::{LeaveReason, Replica},
    session::{context::Context, hooks::Hook, state::Shared},
};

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

    /// Removes those who were put out, said goodbye or fell silent, and forgets the long absent.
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
                self.remove_player(player, reason, false, shared);
            } else if self.pacer.is_review_due(node.now().time)
                && let Some(player) = Roster::expire_next(session, node.game_time())
            {
                let mut cx = self.context(shared);
                orphan_objects_of(player, &mut cx);
                cx.despawn(player);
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
        let change = self
            .controls
            .roster
            .remove(player, reason, was_host, session, now);
        self.follow_roster(change, shared);
    }

    pub(super) fn follow_roster(&mut self, change: Option<RosterChange>, shared: &mut Shared<'_>) {
        let Some(change) = change else {
            return;
        };
        self.pacer.hurry_review();
        let hook = match change {
            RosterChange::Joined(player) => {
                add_player_state(player, &mut self.context(shared));
                Hook::PlayerJoined { player }
            }
            RosterChange::Restored(player) => {
                self.recall_calls_to(player, shared);
                Hook::PlayerRestored { player }
            }
            RosterChange::Left {
                player,
                ref reason,
                was_host,
            } => {
                self.recall_calls_to(player, shared);
                self.sender.forget(player);
                self.router.inbox.forget(player);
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
        let (acknowledged, now) = (self.sender.acknowledged(player), shared.node.now().time);
        self.router
            .outbox
            .recall(player, acknowledged, &mut shared.state.replica, now);
    }

    /// Brings the replica's account of the players up to date, before a tick is sealed.
    pub(super) fn review_players(
        &mut self,
        handoff: Option<Handoff>,
        node: &Node,
        replica: &mut Replica,
    ) {
        let (now, settings) = (node.now(), node.settings());
        let acknowledged = |player| self.sender.acknowledged(player);
        if let Some(slow) =
            self.router
                .outbox
                .trim(&mut replica.session, acknowledged, now, settings)
        {
            self.controls.roster.expel(slow, LeaveReason::Lost);
        }
        if node.handover().is_some() {
            self.pacer.hurry_review();
        }
        if !self.pacer.take_review(now.time) {
            return;
        }
        if self.pacer.take_pings(now.time) {
            Roster::publish_pings(node.links(), &mut replica.session);
        }
        if let Some(stuck) = self.sender.find_stuck(now, settings) {
            self.controls.roster.expel(stuck, LeaveReason::Lost);
        }
        let own = (node.process(), node.is_fit_to_host());
        Roster::publish_profiles(node.links(), own, &mut replica.session);
        let lag = |player| self.sender.lag(player, replica);
        let next = succession(node.peers(&replica.session), node.handover(), handoff, lag);
        replica.session.succession.set((), next);
    }
}

pub(super) fn add_player_state(player: PlayerId, cx: &mut Context<'_>) {
    cx.world
        .insert_defaults(player.into(), |entry| entry.is_player_state);
    cx.run_pending_hooks();
}

fn orphan_objects_of(player: PlayerId, cx: &mut Context<'_>) {
    for object in cx.world.replica.session.owned_by(player) {
        // A hook set off by an earlier one may have given it away.
        let ownership = cx.world.replica.session.owners.get(&object);
        if let Some(&ownership) = ownership.filter(|held| held.owner == player) {
            cx.world.orphan(object, ownership);
            cx.run_pending_hooks();
        }
    }
}
