//! The three ways in which a term begins: a new game, a saved one, and a migration.

use super::{
    HostLoop,
    players::{add_player_state, warn_of_absent_limit},
};
use crate::{
    ids::ObjectId,
    membership::{Promotion, RosterChange},
    replica::LeaveReason,
    session::{
        capture::capture,
        client::ClientLoop,
        context::Context,
        event::Event,
        hooks::Hook,
        objects::Notify,
        state::Shared,
        vetoes::{Occasion, survey},
    },
};

impl HostLoop {
    pub(in crate::session) fn start_new_game(&mut self, shared: &mut Shared<'_>) {
        let joined = self.add_own_player(shared);
        let mut cx = self.context(shared);
        add_systems(&mut cx);
        cx.world.events.push(Event::SessionStarted);
        add_player_state(cx.me(), &mut cx);
        self.broadcast(&Hook::SessionStart {}, shared);
        self.follow_roster(joined, shared);
    }

    /// Hosts the saved game that `client` has just made live.
    pub(in crate::session) fn start_saved_game(
        &mut self,
        client: ClientLoop,
        secrets_lost: bool,
        shared: &mut Shared<'_>,
    ) {
        self.adopt_live_structs(client, secrets_lost, shared);
        let joined = self.add_own_player(shared);
        let mut cx = self.context(shared);
        add_systems(&mut cx);
        let players = cx
            .world
            .replica
            .session
            .players
            .iter()
            .map(|(&player, _)| player);
        for player in players.collect::<Vec<_>>() {
            add_player_state(player, &mut cx);
        }
        if cx.level().is_some() {
            cx.world.events.level_changed(&cx.world.replica.session);
        }
        self.resume_game(shared);
        self.follow_roster(joined, shared);
        warn_of_absent_limit(shared.state);
    }

    /// Takes over from the host whom `client` followed.
    pub(in crate::session) fn take_over(
        &mut self,
        client: ClientLoop,
        promotion: Promotion,
        shared: &mut Shared<'_>,
    ) {
        let (node, state) = (&*shared.node, &mut *shared.state);
        self.controls
            .outbox
            .take_over(&mut state.replica, node.now().time);
        state.requests.rewind(node.rare_paths());
        self.is_lone_usurper = promotion.departure == Some(LeaveReason::Lost);
        if !promotion.was_named {
            state
                .replica
                .session
                .rules
                .edit(&(), |rules| rules.dynasty = promotion.term.nonce);
        }
        self.adopt_live_structs(client, promotion.takeover.secrets_lost, shared);
        self.resume_game(shared);

        if shared.state.replica.session.filter().is_some() {
            survey(Occasion::Takeover, shared.code, &mut self.context(shared));
        }
        let previous = promotion.previous;
        shared.state.events.push(Event::BecameHost { previous });
        self.broadcast(&Hook::BecameHost { previous }, shared);
        if let Some(reason) = promotion.departure {
            self.remove_player(previous, reason, true, shared);
        }
        self.follow_up_undelivered(shared);
    }

    fn add_own_player(&mut self, shared: &mut Shared<'_>) -> Option<RosterChange> {
        let contact = shared.node.links().own_contact().clone();
        self.add_player(contact, shared.node.process(), shared)
    }

    /// Makes the live structs those of a host: without local edits, and with the secrets.
    fn adopt_live_structs(
        &mut self,
        client: ClientLoop,
        secrets_lost: bool,
        shared: &mut Shared<'_>,
    ) {
        let mut cx = self.context(shared);
        let world = &mut cx.world;
        client.finish(world);
        world.restorer().restore_secrets();
        // This player's own owner fields are newer than the replica's.
        let types = world.types;
        for object in world.replica.session.owned_by(world.me) {
            for ty in types
                .indices()
                .filter(|&ty| !types.owner_fields(ty).is_empty())
            {
                world.touch(ty, object);
            }
        }
        capture(&mut cx, Notify::No);
        if secrets_lost {
            cx.world.events.push(Event::HiddenStateLost);
        }
    }

    /// Picks up state that another host made: its tasks, and the game's own.
    fn resume_game(&mut self, shared: &mut Shared<'_>) {
        for (ty, _) in shared
            .types
            .iter()
            .filter(|(_, entry)| entry.has_host_tasks)
        {
            let components = shared.store.iter(ty).map(|(object, _)| (ty, object));
            self.controls.new_tasks.extend(components);
        }
        shared.state.events.push(Event::AfterRestore);
        self.broadcast(&Hook::AfterRestore {}, shared);
        let mut cx = self.context(shared);
        cx.world.spawn_early_placed();
        cx.run_pending_hooks();
    }
}

fn add_systems(cx: &mut Context<'_>) {
    cx.world
        .insert_defaults(ObjectId::SYSTEM, |entry| entry.is_system);
    cx.run_pending_hooks();
}
