//! The host's work: taking the role, each tick, the players' comings and goings, and giving it up.

use std::time::Duration;

use super::{Context, Event, capture::Notify, hooks::Hook};
use crate::{
    ids::{GameTime, ObjectId, PlayerId},
    protocol::{Inbound, RosterChange},
    replica::{LeaveReason, OwnerWrites},
    schema::FieldAccess,
};

/// How often in one tick the host runs requests that its own RPCs sent. Any more wait a tick.
const MAX_REQUEST_ROUNDS: usize = 16;

impl Context<'_> {
    /// Starts a new game.
    pub(super) fn start_session(&mut self) {
        let seated = self.core.node.seat_self();
        self.add_systems();
        self.emit(Event::SessionStarted);
        self.add_player_state(self.me());
        self.run_hook_everywhere(&Hook::SessionStart {});
        self.follow_roster(seated);
    }

    pub(super) fn add_systems(&mut self) {
        for (ty, _) in self.registry.types().filter(|(_, code)| code.is_system) {
            self.put_default(ty, ObjectId::SYSTEM);
        }
        self.run_deferred();
    }

    pub(super) fn add_player_state(&mut self, player: PlayerId) {
        for (ty, _) in self
            .registry
            .types()
            .filter(|(_, code)| code.is_player_state)
        {
            self.put_default(ty, player.into());
        }
        self.run_deferred();
    }

    /// Takes over from `previous`, whose replica this was a moment ago.
    pub(super) fn take_over(
        &mut self,
        previous: PlayerId,
        departure: Option<LeaveReason>,
        secrets_lost: bool,
    ) {
        self.take_up_state(secrets_lost);
        self.resume_hosting();
        self.emit(Event::BecameHost { previous });
        self.run_hook_everywhere(&Hook::BecameHost { previous });
        let left =
            departure.and_then(|reason| self.core.node.unseat_previous_host(previous, reason));
        self.follow_roster(left);
    }

    /// Makes the live structs those of a host: without scribbles, and with the secrets.
    pub(super) fn take_up_state(&mut self, secrets_lost: bool) {
        self.deferring_hooks(|cx| {
            cx.collect_writes();
            cx.reset_scribbles();
            cx.restore_secrets();
            // This player's own owner fields are newer than the replica's.
            for object in cx.session().owned_by(cx.me()) {
                for (ty, _) in cx
                    .registry
                    .types()
                    .filter(|(_, code)| !code.owner_fields.is_empty())
                {
                    cx.store.get_mut(ty, object);
                }
            }
            cx.capture(Notify::No);
        });
        if secrets_lost {
            self.emit(Event::HiddenStateLost);
        }
    }

    /// Picks up state that another host made: its timers, its tasks, and the game's own.
    pub(super) fn resume_hosting(&mut self) {
        self.core.next_timer = GameTime::default();
        for (ty, code) in self
            .registry
            .types()
            .filter(|(_, code)| !code.host_tasks().is_empty())
        {
            for object in self.objects_with(ty) {
                self.core
                    .tasks
                    .start_for_host(ty, object, code.host_tasks());
            }
        }
        self.emit(Event::AfterRestore);
        self.run_hook_everywhere(&Hook::AfterRestore {});
    }

    pub(super) fn give_up_hosting(&mut self) {
        self.core.tasks.drop_host_tasks();
        self.offer_all_writes();
        self.emit(Event::LostHost);
        self.run_hook_everywhere(&Hook::LostHost {});
        self.restore_secrets();
    }

    /// Makes hidden and private fields what this machine may now see.
    fn restore_secrets(&mut self) {
        let is_secret = |access| matches!(access, FieldAccess::Private | FieldAccess::Hidden);
        let catalog = &self.registry.catalog;
        for ty in catalog.type_indices() {
            if catalog
                .fields(ty)
                .any(|key| is_secret(catalog.field(key).access))
            {
                for (slot, _) in self.replica().table(ty).rows().collect::<Vec<_>>() {
                    self.restore_fields(ty, slot, is_secret);
                }
            }
        }
    }

    pub(super) fn host_tick(&mut self, dt: Duration, capture_interval: Duration) {
        while let Some(change) = self.core.node.next_arrival() {
            self.follow_roster(Some(change));
        }
        // Before departures, so that a player's last requests count.
        self.take_inbound();
        self.take_departures();
        self.fire_timers();
        self.run_hook_everywhere(&Hook::HostUpdate { dt });
        self.poll_host_tasks();
        self.take_inbound();

        loop {
            let is_last = self.core.node.is_last_tick();
            if is_last || self.now() >= self.core.next_capture {
                self.core.next_capture = self.now() + capture_interval;
                self.before_capture();
            }
            self.capture_all();
            // A kick is no part of the state, and may be of the player who was to host next.
            if !self.core.node.has_expulsions() {
                break;
            }
            self.take_departures();
        }
        if let Some(version) = self.core.node.end_tick() {
            self.emit(Event::Ticked { tick: version.tick });
        }
    }

    pub(super) fn before_capture(&mut self) {
        self.emit(Event::BeforeCapture);
        self.run_hook_everywhere(&Hook::BeforeCapture {});
    }

    fn take_departures(&mut self) {
        while let Some(change) = self.core.node.next_departure() {
            self.follow_roster(Some(change));
        }
    }

    fn take_inbound(&mut self) {
        for round in 0..MAX_REQUEST_ROUNDS {
            if !self.core.node.queue_own_requests() && round > 0 {
                return;
            }
            while let Some(inbound) = self.core.node.next_inbound() {
                match inbound {
                    Inbound::Request(origin, body) => self.take_request(origin, body),
                    Inbound::Writes(sender, writes) => self.take_writes(sender, &writes),
                }
            }
        }
    }

    fn take_writes(&mut self, sender: PlayerId, writes: &OwnerWrites) {
        // The host's own writes must be stamped first, or these would overwrite them.
        self.capture(Notify::Yes);
        let limits = self.core.node.settings().limits;
        match self
            .core
            .node
            .replica_mut()
            .accept_writes(sender, writes, &limits)
        {
            Ok(columns) => {
                self.deferring_hooks(|cx| {
                    columns.iter().for_each(|column| cx.restore_column(column))
                });
            }
            Err(error) => self.core.node.drop_offender(sender, &error.to_string()),
        }
    }

    pub(super) fn follow_roster(&mut self, change: Option<RosterChange>) {
        match change {
            None => {}
            Some(RosterChange::Joined(player)) => {
                self.add_player_state(player);
                self.emit(Event::PlayerJoined { player });
                self.run_hook_everywhere(&Hook::PlayerJoined { player });
            }
            Some(RosterChange::Restored(player)) => {
                self.emit(Event::PlayerRestored { player });
                self.run_hook_everywhere(&Hook::PlayerRestored { player });
            }
            Some(RosterChange::Left {
                player,
                reason,
                was_host,
            }) => {
                self.emit(Event::PlayerLeft {
                    player,
                    reason: reason.clone(),
                    was_host,
                });
                self.run_hook_everywhere(&Hook::PlayerLeft {
                    player,
                    reason: &reason,
                    was_host,
                });
                self.orphan_objects_of(player);
            }
            Some(RosterChange::Expired(player)) => {
                self.orphan_objects_of(player);
                self.remove_object(player.into());
            }
        }
    }

    fn orphan_objects_of(&mut self, player: PlayerId) {
        for object in self.session().owned_by(player) {
            // A hook set off by an earlier one may have given it away.
            let ownership = self
                .session()
                .owners
                .get(&object)
                .filter(|held| held.owner == player);
            if let Some(&ownership) = ownership {
                self.orphan(object, ownership);
            }
        }
    }
}
