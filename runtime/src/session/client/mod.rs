//! Playing under another machine: following its ticks, and sending it requests and owner writes.

mod calls;
mod departures;
mod frames;
mod live_tick;
mod local_edits;
mod owner_writer;
mod upstream;

use std::mem;

use self::{
    departures::Departures, live_tick::LiveTick, local_edits::LocalEdits, owner_writer::OwnerWriter,
};
use super::{
    context::Context,
    event::Event,
    hooks::Hook,
    objects::{Types, World},
    state::Shared,
};
use crate::{
    codec::CodecError,
    ids::{LocalTime, ObjectId, Version},
    membership::{ANSWER_POLL, Node},
    replica::{Changes, Incoming, PendingOwnerWrites, SessionEdits, TypeIndex},
    replication::{Applied, BackupReceiver, FrameReceiver, Intake, Repairs},
    rpc::{FenceId, Fences, RequestQueue},
};

pub(super) use live_tick::Source;

pub(super) struct ClientLoop {
    receiver: FrameReceiver,
    intake: Intake,
    backups: BackupReceiver,
    /// From those who back this player, in case it wins.
    repairs: Repairs,
    /// Whether the game has been told of the download that is under way.
    shows_download: bool,
    owner_writer: OwnerWriter,
    local_edits: LocalEdits,
    fences: Fences,
    /// The one behind the last large batch of requests.
    requests_fence: FenceId,
    next_send: LocalTime,
}

/// A tick that the replica has, and the live structs do not yet.
pub(super) struct Received {
    applied: Applied,
    /// Whether it is the first after a break.
    resumed: bool,
}

impl Received {
    /// Whether the players that a ticket names may have changed.
    pub(super) fn affects_ticket(&self) -> bool {
        let edits = &self.applied.changes.session;
        self.resumed || !edits.succession.is_empty() || !edits.players.is_empty()
    }
}

impl ClientLoop {
    /// `parent` is where the replica's term took over.
    pub(super) fn new(types: &Types, parent: Option<Version>, owner_writes_sent: u64) -> Self {
        Self {
            receiver: FrameReceiver::new(parent),
            intake: Intake::default(),
            backups: BackupReceiver::default(),
            repairs: Repairs::default(),
            shows_download: false,
            owner_writer: OwnerWriter::new(types, owner_writes_sent),
            local_edits: LocalEdits::new(types),
            fences: Fences::default(),
            requests_fence: FenceId::default(),
            next_send: LocalTime::default(),
        }
    }

    pub(super) fn owner_writes(&self) -> &PendingOwnerWrites {
        self.owner_writer.pending()
    }

    /// When there is next something to send, or the host's next frame is due.
    pub(super) fn poll_timeout(&self, node: &Node, requests: &RequestQueue) -> LocalTime {
        let now = node.now().time;
        let writes = self
            .owner_writer
            .poll_timeout()
            .filter(|_| node.upstream().is_some());
        let send = if requests.has_new() || requests.has_effects() && node.upstream().is_some() {
            Some(now)
        } else {
            writes
        };
        let wait = node.settings().tick_interval();
        let frame = now
            + if self.intake.is_busy() || self.backups.is_busy() {
                wait.min(ANSWER_POLL)
            } else {
                wait
            };
        send.map_or(frame, |send| send.max(self.next_send).min(frame))
    }

    /// Carries on in the world that this machine has just stopped hosting.
    pub(super) fn step_down(&mut self, shared: &mut Shared<'_>) {
        let code = shared.code;
        let mut cx = shared.context(None);
        self.owner_writer.offer_all(&mut cx.world);
        cx.world.events.push(Event::LostHost);
        code.broadcast(&mut cx, &Hook::LostHost {});
        cx.world.restorer().restore_secrets();
    }

    /// Ends the loop on a machine that now hosts `world`, and undoes what it wrote as a client.
    pub(super) fn finish(mut self, world: &mut World<'_>) {
        self.sort_writes(world);
        self.local_edits.revert(world);
    }

    /// Puts this player's writes that the host has yet to confirm into a store that is new.
    pub(super) fn restore_own_writes(&self, world: &mut World<'_>) {
        self.owner_writer.restore_pending(world);
    }

    /// Notes what the game has written. Call it before any frame can overwrite that.
    pub(super) fn collect_writes(&mut self, cx: &mut Context<'_>) {
        self.sort_writes(&mut cx.world);
        self.owner_writer.rewrite_holders(&mut cx.world);
        cx.run_pending_hooks();
    }

    /// Sorts what the game has touched into owner writes and local edits.
    fn sort_writes(&mut self, world: &mut World<'_>) {
        self.owner_writer.offer_teleports(world);
        for ty in world.types.indices() {
            let touched = world.take_touched(ty);
            self.sort_touched(ty, &touched, world);
        }
    }

    fn sort_touched(&mut self, ty: TypeIndex, touched: &[ObjectId], world: &mut World<'_>) {
        if !touched.is_empty() {
            self.local_edits.note_touched(ty, touched, world);
            self.owner_writer.offer_changes(ty, touched, world);
        }
    }

    /// Sorts the writes that an engine's store finds only by searching. If a step is open, they are that step's.
    pub(super) fn search_writes(&mut self, world: &mut World<'_>) {
        for ty in world.types.indices() {
            let mut touched = Vec::new();
            world.store.drain_local_edits(ty, &mut touched);
            touched.retain(|object| !object.is_local());
            self.sort_touched(ty, &touched, world);
            if let Some(borrows) = &mut world.objects.borrows {
                borrows.extend(touched.into_iter().map(|object| (ty, object)));
            }
        }
    }

    /// Makes a received tick live, and tells the game of it.
    pub(super) fn follow_tick(&mut self, received: Received, shared: &mut Shared<'_>) {
        let Applied {
            tick,
            changes,
            previous_host,
        } = received.applied;
        let (new, code) = (tick.term.host, shared.code);
        let replaced = previous_host.filter(|&previous| previous != new);
        if previous_host.is_none() {
            shared.state.events.push(Event::Joined);
        }
        let source = match previous_host {
            None => Source::FirstSnapshot,
            Some(previous) if previous == new => Source::SameHost,
            Some(_) => Source::NewHost,
        };
        let mut cx = shared.context(None);
        cx.world
            .objects
            .history
            .follow_rows(&changes, cx.world.replica.is_view());
        cx.world.record_tick(cx.node.settings());
        let edits = self.make_live(changes, source, shared);

        if !shared.types.inputs().is_empty() {
            shared
                .state
                .predictor
                .handle_tick(edits.teleports.keys().copied());
        }
        let mut cx = shared.context(None);
        if received.resumed {
            self.fences.abandon();
            self.owner_writer.offer_all(&mut cx.world);
        }
        if let Some(previous) = replaced {
            cx.world.events.push(Event::HostChanged { previous, new });
            code.broadcast(&mut cx, &Hook::HostChanged { previous, new });
        }
        cx.world.events.records_changed(&edits, cx.world.replica);
        cx.world.events.push(Event::Ticked { tick: cx.tick() });
        // Hooks and RPCs may have written to owner fields, and the next frame may be waiting.
        self.sort_writes(&mut cx.world);
        cx.run_pending_hooks();
    }

    /// On an heir that is about to host from a view, makes its backup live in place of that. The view is not laid over
    /// it: an item that was picked up in view would still be in a chest that is not.
    pub(super) fn restore_backup(&mut self, shared: &mut Shared<'_>) -> Result<(), CodecError> {
        if !shared.state.replica.is_view() {
            return Ok(());
        }
        self.collect_writes(&mut shared.context(None));
        if let Some(changes) = shared.state.replica.restore_backup(shared.node.me())? {
            shared.state.objects.history.follow_rows(&changes, true);
            let edits = self.make_live(changes, Source::NewHost, shared);
            shared
                .state
                .events
                .records_changed(&edits, &shared.state.replica);
        }
        Ok(())
    }

    /// Brings the live structs to the replica's tick. No hook runs until all of it is live.
    pub(super) fn make_live(
        &mut self,
        mut changes: Changes,
        source: Source,
        shared: &mut Shared<'_>,
    ) -> SessionEdits {
        let hold = shared.state.objects.hooks.hold();
        for &(request, owner) in &changes.forwarded {
            shared
                .state
                .deliveries
                .handle_forwarded(request, owner, shared.node.now().time);
        }
        let mut incoming = mem::take(&mut changes.calls);
        let departures = Departures::expect(&mut incoming, &mut shared.state.deliveries);
        // A call may name an object that went later in its tick.
        let has_calls = incoming.iter().any(|it| matches!(it, Incoming::Call(..)));
        shared.state.objects.still_bound = has_calls.then(Vec::new);
        let mut tick = LiveTick {
            source,
            departures,
            code: shared.code,
            cx: shared.context(None),
            owner_writer: &mut self.owner_writer,
            local_edits: &mut self.local_edits,
        };
        tick.note_leavers(&changes);
        let made = tick.restore(&changes);
        tick.run_spawn_hooks(&made);
        tick.run_change_hooks();
        // Before the despawn hooks, so that a call can still reach a component that has gone.
        tick.run_calls(incoming, &changes);
        tick.unbind_departed();
        shared.state.objects.hooks.release(hold);
        shared.context(None).run_pending_hooks();
        changes.session
    }
}
