//! What becomes of the state of players who are away.

use super::HostLoop;
use crate::{
    ids::PlayerId,
    membership::{Node, Roster},
    replica::{Ownership, SessionState},
    session::{context::Context, event::Event, hooks::Hook, state::Shared},
};

impl HostLoop {
    /// The next absent player to forget, with whoever gets their state.
    pub(super) fn next_forgotten(
        &mut self,
        node: &Node,
        session: &SessionState,
    ) -> Option<(PlayerId, Option<PlayerId>)> {
        let is_review_due = self.pacer.is_review_due(node.now().time);
        let expired = || Roster::next_expiry(session, node.game_time()).filter(|_| is_review_due);
        self.controls
            .roster
            .poll_doomed()
            .or_else(|| Some((expired()?, None)))
    }

    pub(super) fn forget_player(
        &mut self,
        player: PlayerId,
        heir: Option<PlayerId>,
        shared: &mut Shared<'_>,
    ) {
        let session = &shared.state.replica.session;
        // They may have come back since the game asked, and the heir may have been forgotten.
        if session.is_present(player)
            || ![player]
                .into_iter()
                .chain(heir)
                .all(|it| session.keeps_state_of(it))
        {
            return;
        }
        match heir {
            Some(heir) => self.transfer(player, heir, shared),
            None => self.broadcast(&Hook::PlayerForgotten { player }, shared),
        }
        Roster::mark_forgotten(player, &mut shared.state.replica.session);
        let views = &mut shared.state.replica.session.secret.views;
        if let Some((mut view, heir)) = views.remove(&player).zip(heir) {
            let own = view
                .circles_mut()
                .iter_mut()
                .filter(|it| it.around == player.into());
            own.for_each(|circle| circle.around = heir.into());
            views.set(heir, view);
        }
        shared.state.events.push(Event::PlayerForgotten { player });
        let mut cx = self.context(shared);
        orphan_objects_of(player, &mut cx);
        cx.despawn(player);
    }

    fn transfer(&mut self, from: PlayerId, to: PlayerId, shared: &mut Shared<'_>) {
        let session = &mut shared.state.replica.session;
        session.transfer_stored(from, to);
        let timers = session
            .timers
            .iter()
            .filter(|(_, timer)| timer.call.object == from.into());
        for id in Vec::from_iter(timers.map(|(&id, _)| id)) {
            if let Some(mut timer) = self.controls.timers.remove(id, session) {
                timer.call.object = to.into();
                self.controls.timers.set(id, timer, session);
            }
        }
        let mut cx = self.context(shared);
        for object in cx.session().owned_by(from) {
            if let Some(&held) = cx.session().owners.get(&object) {
                cx.world
                    .set_owner(object, Some(Ownership { owner: to, ..held }));
            }
        }
        // The state moves, so its hooks must not do the host's part of a spawn or a despawn.
        let types = cx.world.types;
        for ty in types.indices() {
            if cx.world.store.get(ty, from.into()).is_some()
                && cx.world.store.get(ty, to.into()).is_none()
            {
                cx.as_client(|cx| {
                    cx.world
                        .insert(ty, to.into(), &mut *(types.get(ty).new_default)())
                });
                cx.world.start_tasks(ty, to.into());
            }
            cx.world.copy_synced(ty, from.into(), to.into());
        }
        cx.as_client(|cx| {
            cx.world.remove_object(from.into());
        });
    }

    /// Frees the objects whose owners have not come since the game was loaded.
    pub(super) fn free_loaded_objects(&mut self, shared: &mut Shared<'_>) {
        for player in self
            .loaded_owners
            .poll_overdue(&shared.state.replica.session, shared.node.game_time())
        {
            orphan_objects_of(player, &mut self.context(shared));
        }
    }
}

pub(super) fn orphan_objects_of(player: PlayerId, cx: &mut Context<'_>) {
    for object in cx.world.replica.session.owned_by(player) {
        // A hook set off by an earlier one may have given it away.
        let ownership = cx.world.replica.session.owners.get(&object);
        if let Some(&ownership) = ownership.filter(|held| held.owner == player) {
            cx.world.orphan(object, ownership);
            cx.run_pending_hooks();
        }
    }
}
