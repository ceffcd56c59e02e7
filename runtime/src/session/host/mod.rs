//! One term of hosting.

mod absentees;
mod backups;
mod calls;
mod leads;
mod level;
mod loaded_owners;
mod pacer;
mod players;
mod takeover;
mod tasks;

use std::{mem, time::Duration};

use self::{
    backups::BackupWatch, leads::Leads, level::enter_level, loaded_owners::LoadedOwners,
    pacer::Pacer, tasks::HostTasks,
};
use super::{
    capture::capture_all,
    client::ClientLoop,
    context::Context,
    ending::EndReason,
    event::Event,
    hooks::Hook,
    objects::{HostControls, Types},
    saving::report_dropped_play,
    state::{Shared, State},
    vetoes::{Occasion, survey},
};
use crate::{
    codec::CodecError,
    ids::{GameTime, LocalTime, PlayerId, RequestId},
    input::InputInbox,
    interest::Interest,
    membership::{
        ANSWER_POLL, Delivery, Handoff, Messages, Node, Payload, Progress, Subscriber, Takeover,
    },
    replica::{Divergence, Invocation, Replica, SessionState},
    replication::{Channel, FrameAck, FrameSender, Sealed, Transmit},
    rpc::Inbox,
};

pub(super) struct HostLoop {
    controls: HostControls,
    sender: FrameSender,
    inbox: Inbox,
    inputs: InputInbox,
    leads: Leads,
    backups: BackupWatch,
    tasks: HostTasks,
    pacer: Pacer,
    /// When the last tick was begun.
    simulated_at: GameTime,
    /// Whether that tick has yet to be sealed.
    is_tick_open: bool,
    /// Those who have joined for the first time in this tick.
    newcomers: Vec<PlayerId>,
    loaded_owners: LoadedOwners,
    /// It took over from a host who fell silent, and nobody has followed it since.
    is_lone_usurper: bool,
    /// When the succession was last found to be at risk.
    risky_at: LocalTime,
    /// Kept for when this player is a client again, since a host ignores a number that it has seen.
    owner_writes_sent: u64,
}

impl HostLoop {
    pub(super) fn new(
        takeover: Option<Takeover>,
        client: &mut ClientLoop,
        node: &Node,
        replica: &Replica,
    ) -> Self {
        Self {
            controls: HostControls::new(
                replica.version().unwrap_or_default().term,
                &replica.session,
            ),
            sender: client.new_sender(takeover, node.now().time),
            inbox: Inbox::default(),
            inputs: InputInbox::default(),
            leads: Leads::default(),
            backups: BackupWatch::default(),
            newcomers: Vec::new(),
            loaded_owners: LoadedOwners::new(&replica.session),
            is_lone_usurper: false,
            risky_at: node.now().time,
            tasks: HostTasks::default(),
            pacer: Pacer::new(node.now().time),
            simulated_at: replica.time(),
            is_tick_open: false,
            owner_writes_sent: client.owner_writes().sent(),
        }
    }

    /// The loop to go on with once the term is over. The host's tasks end here.
    pub(super) fn successor_loop(&self, types: &Types) -> ClientLoop {
        ClientLoop::new(types, self.sender.parent(), self.owner_writes_sent)
    }

    pub(super) fn controls(&mut self) -> &mut HostControls {
        &mut self.controls
    }

    pub(super) fn interest(&self) -> &Interest {
        &self.controls.interest
    }

    pub(super) fn sender(&self) -> &FrameSender {
        &self.sender
    }

    pub(super) fn handle_ack(
        &mut self,
        player: PlayerId,
        ack: &FrameAck,
        node: &Node,
        replica: &Replica,
    ) {
        let (ours, now) = (replica.version().unwrap_or_default(), node.now().time);
        if let Some(settled) =
            self.sender
                .handle_ack(Channel::Frames(player), ack, ours, now, node.rare_paths())
        {
            self.controls.outbox.handle_settled(player, settled);
        }
    }

    pub(super) fn handle_backup_ack(
        &mut self,
        heir: PlayerId,
        ack: &FrameAck,
        node: &Node,
        replica: &Replica,
    ) {
        let ours = replica.version().unwrap_or_default();
        self.sender.handle_ack(
            Channel::Backups(heir),
            ack,
            ours,
            node.now().time,
            node.rare_paths(),
        );
    }

    pub(super) fn handle_divergence(&mut self, player: PlayerId, report: Divergence) {
        self.sender.handle_divergence(player, report);
    }

    /// Sends on with the frames of earlier ticks.
    pub(super) fn send_on(&mut self, node: &mut Node) {
        self.sender.handle_update(node.now().time, node.settings());
        self.transmit(node);
    }

    fn transmit(&mut self, node: &mut Node) {
        while let Some(transmit) = self.sender.poll_transmit() {
            match transmit {
                Transmit::Send(to, delivery, message) => {
                    node.links_mut().send(to, delivery, message)
                }
                Transmit::Refuse(player, refusal) => node.links_mut().refuse(player, refusal),
            }
        }
    }

    pub(super) fn poll_timeout(&self, now: LocalTime) -> LocalTime {
        let tick = self.pacer.poll_timeout(now);
        if self.sender.is_sending() {
            tick.min(now + ANSWER_POLL)
        } else {
            tick
        }
    }

    pub(super) fn inbox(&mut self) -> &mut Inbox {
        &mut self.inbox
    }

    pub(super) fn inputs(&mut self) -> &mut InputInbox {
        &mut self.inputs
    }

    /// `due` is when it began, by its player's clock.
    pub(super) fn handle_step_run(&mut self, player: PlayerId, due: LocalTime) {
        self.leads.handle_step(player, due);
    }

    pub(super) fn calls_on_their_way(
        &self,
        session: &SessionState,
    ) -> Vec<(RequestId, Invocation)> {
        self.controls.outbox.on_their_way(session)
    }

    fn context<'a>(&'a mut self, shared: &'a mut Shared<'_>) -> Context<'a> {
        shared.context(Some(&mut self.controls))
    }

    fn broadcast(&mut self, hook: &Hook<'_>, shared: &mut Shared<'_>) {
        shared.code.broadcast(&mut self.context(shared), hook);
    }

    pub(super) fn is_tick_due(&self, node: &Node, session: &SessionState) -> bool {
        let now = node.now().time;
        let is_waiting = |it: Subscriber| !self.sender.has_client(it.player);
        let is_due = self.pacer.is_tick_due(now, node.settings())
            || self.controls.has_changed_level
            || node.handover().is_some_and(|handover| handover.is_urgent())
            || self.pacer.is_eager(now) && node.peers(session).subscribers().any(is_waiting);
        is_due && !self.is_tick_open
    }

    pub(super) fn is_tick_open(&self) -> bool {
        self.is_tick_open
    }

    pub(super) fn has_calls_waiting(&self) -> bool {
        self.inbox.has_requests()
    }

    /// Leaves the other players' calls and writes to the next host, whom they send them again.
    pub(super) fn discard_requests(&mut self, me: PlayerId, state: &State) {
        let others = state.replica.session.players.iter();
        for (&player, _) in others.filter(|&(&player, _)| player != me) {
            self.inbox.discard_from(player);
        }
    }

    /// Begins a tick, and runs the game's logic for it.
    pub(super) fn simulate(&mut self, shared: &mut Shared<'_>) {
        self.is_tick_open = true;
        let dt = self.begin_tick(shared.node, &mut shared.state.replica);

        self.admit_players(shared);
        // Before departures, so that a player's last requests count.
        self.run_inbound(shared);
        self.remove_players(shared);
        if shared.state.is_withdrawn {
            return;
        }
        self.free_loaded_objects(shared);
        self.fire_timers(shared);
        self.broadcast(&Hook::HostUpdate { dt }, shared);
        self.tasks.poll(shared, &mut self.controls);
        self.run_inbound(shared);
    }

    /// Ends the tick, and sends it.
    pub(super) fn seal(&mut self, shared: &mut Shared<'_>) {
        self.is_tick_open = false;
        let progress = loop {
            self.read_subscriptions(shared.node, &shared.state.replica);
            let progress = self.term_progress(shared.node, &shared.state.replica);
            let (now, settings) = (shared.node.game_time(), shared.node.settings());
            if progress.is_last() || self.pacer.is_capture_due(now) {
                self.pacer.begin_capture(now, settings);
                self.before_capture(shared);
            }
            self.capture(shared);
            // A kick is no part of the state, and may be of the player who was to host next.
            if !self.controls.roster.has_orders() {
                break progress;
            }
            self.remove_players(shared);
        };
        self.change_level(shared);

        survey(Occasion::Tick, shared.code, &mut self.context(shared));
        self.review_players(progress.handoff(), shared.node, shared.state);
        self.leads
            .publish(&mut shared.state.replica.session, shared.node.now().time);
        let version = shared.state.replica.seal(shared.node.game_time());
        let mut cx = self.context(shared);
        cx.world.record_tick(cx.node.settings());
        let sent = self.send_frames(progress.handoff(), shared.node, &mut shared.state.replica);
        self.end_tick(progress, shared);
        match sent {
            Ok(last_frame) => {
                shared
                    .node
                    .handle_tick_sent(version, progress, last_frame, &shared.state.replica)
            }
            Err(error) => shared
                .state
                .end(shared.node, EndReason::BadState(error.to_string())),
        }
    }

    /// Returns the step that the game is told of.
    fn begin_tick(&mut self, node: &Node, replica: &mut Replica) -> Duration {
        let since_last = node.game_time() - mem::replace(&mut self.simulated_at, node.game_time());
        let clock = replica.session.play_clock();
        if Pacer::is_stall(node.game_time() - replica.time(), node.settings()) {
            let tally = replica
                .session
                .play_tally()
                .with_stall(replica.time(), node.game_time());
            replica.session.tally.set((), tally);
        }
        let dt = self
            .pacer
            .begin_tick(since_last, node.now().time, node.settings());
        if clock.is_paused() {
            Duration::ZERO
        } else {
            dt
        }
    }

    /// Enters the level that the game has asked for, if it has. All else must have been captured.
    fn change_level(&mut self, shared: &mut Shared<'_>) {
        if let Some(path) = self.controls.next_level.take() {
            self.before_capture(shared);
            self.capture(shared);
            enter_level(path, &mut self.context(shared));
            self.loaded_owners = LoadedOwners::new(&shared.state.replica.session);
            self.capture(shared);
        }
    }

    /// Tells the game of a tick that has been sent.
    fn end_tick(&mut self, progress: Progress, shared: &mut Shared<'_>) {
        self.newcomers.clear();
        self.controls.logic_calls.end_tick();
        let state = &mut *shared.state;
        if mem::take(&mut self.controls.has_changed_level) {
            state.events.level_changed(&state.replica.session);
        }
        state.events.push(Event::Ticked {
            tick: state.replica.tick(),
        });
        let leaves_others_behind = matches!(progress, Progress::Unsucceeded)
            && state.replica.session.present().nth(1).is_some();
        if leaves_others_behind || matches!(progress, Progress::Yielding(_)) {
            let calls = self.calls_on_their_way(&state.replica.session);
            report_dropped_play(calls, shared);
        }
    }

    fn read_subscriptions(&mut self, node: &Node, replica: &Replica) {
        let subscribers = node.peers(&replica.session).subscribers();
        let ours = replica.version().unwrap_or_default();
        self.sender
            .handle_subscribers(subscribers, ours, node.now().time, node.rare_paths());
    }

    /// Whether this tick ends the term, by a handover or a merge.
    fn term_progress(&mut self, node: &mut Node, replica: &Replica) -> Progress {
        let whole_at = |player| self.sender.acknowledged_whole(player);
        let keeps_on = |player| {
            self.sender
                .is_keeping_on(player, node.now(), node.settings())
        };
        let handover = node
            .handover()
            .map(|handover| handover.progress(node.peers(&replica.session), whole_at, keeps_on));
        match handover {
            Some(Progress::Failed) => {
                node.abandon_handover();
                self.pacer.hurry_review();
            }
            Some(progress) if progress.is_last() => return progress,
            _ => {}
        }
        node.poll_merge(replica)
            .map_or(Progress::Playing, Progress::Yielding)
    }

    /// Carries out all that the game has asked for since the last tick, for a save.
    pub(super) fn prepare_save(&mut self, shared: &mut Shared<'_>) {
        self.run_inbound(shared);
        if self.controls.roster.has_orders() {
            self.remove_players(shared);
        }
        self.change_level(shared);
        self.before_capture(shared);
        self.capture(shared);
    }

    pub(super) fn before_capture(&mut self, shared: &mut Shared<'_>) {
        // The hook copies from plain fields, which are only defaults by then.
        if !shared.state.is_withdrawn {
            shared.state.events.push(Event::BeforeCapture);
            self.broadcast(&Hook::BeforeCapture {}, shared);
        }
    }

    /// Makes the replica equal to the live structs.
    pub(super) fn capture(&mut self, shared: &mut Shared<'_>) {
        capture_all(&mut self.context(shared));
    }

    /// Returns the successor's, if this is the last tick.
    fn send_frames(
        &mut self,
        handoff: Option<Handoff>,
        node: &mut Node,
        replica: &mut Replica,
    ) -> Result<Option<Messages>, CodecError> {
        let now = node.now().time;
        let tick = Sealed {
            replica,
            handoff,
            is_urgent: node.handover().is_some_and(|handover| handover.is_urgent()),
            now,
            settings: node.settings(),
            is_handing_over: node.handover().is_some(),
            rare: node.rare_paths(),
        };
        let last_frame = match replica.session.filter() {
            Some(_) => self
                .sender
                .handle_tick_in_views(tick, |player| self.controls.interest.in_view(player))?,
            None => self.sender.handle_tick(tick)?,
        };
        if self.sender.last_backed_up() == Some(replica.tick()) {
            replica.mark_backed_up();
        }
        self.transmit(node);
        if self.pacer.take_write_acks(now, node.settings()) {
            while let Some((player, process, ack)) = self.inbox.poll_write_ack() {
                if node.links().leads_to(player, process) {
                    node.links_mut()
                        .send(player, Delivery::Unreliable, ack.encode());
                }
            }
        }
        Ok(last_frame)
    }
}
