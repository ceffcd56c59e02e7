//! One term of hosting.

mod capture;
mod pacer;
mod players;
mod router;
mod takeover;
mod tasks;

use self::{capture::capture_all, pacer::Pacer, router::Router, tasks::HostTasks};
use super::{
    client::ClientLoop,
    context::Context,
    ending::EndReason,
    event::Event,
    hooks::Hook,
    objects::{HostControls, Types},
    state::Shared,
};
use crate::{
    codec::CodecError,
    ids::{LocalTime, PlayerId},
    membership::{Delivery, Handoff, Node, Payload, Progress, Roster, Subscriber, Takeover},
    replica::{Replica, SessionState},
    replication::{FrameAck, FrameSender, Transmit},
    rpc::{Inbox, Timers},
};

pub(super) struct HostLoop {
    controls: HostControls,
    sender: FrameSender,
    router: Router,
    tasks: HostTasks,
    pacer: Pacer,
    /// Kept for when this player is a client again, since a host ignores a number that it has seen.
    owner_writes_sent: u64,
}

impl HostLoop {
    pub(super) fn new(
        takeover: Option<Takeover>,
        owner_writes_sent: u64,
        node: &Node,
        replica: &Replica,
    ) -> Self {
        Self {
            controls: HostControls {
                roster: Roster::default(),
                timers: Timers::new(&replica.session),
                new_tasks: Vec::new(),
            },
            sender: FrameSender::new(takeover),
            router: Router::new(node.me()),
            tasks: HostTasks::default(),
            pacer: Pacer::new(node.now().time),
            owner_writes_sent,
        }
    }

    /// The loop to go on with once the term is over. The host's tasks end here.
    pub(super) fn successor_loop(&self, types: &Types) -> ClientLoop {
        ClientLoop::new(types, self.sender.parent(), self.owner_writes_sent)
    }

    pub(super) fn controls(&mut self) -> &mut HostControls {
        &mut self.controls
    }

    pub(super) fn sender(&self) -> &FrameSender {
        &self.sender
    }

    pub(super) fn handle_ack(&mut self, player: PlayerId, ack: FrameAck, replica: &Replica) {
        self.sender
            .handle_ack(player, ack, replica.version().unwrap_or_default());
    }

    pub(super) fn poll_timeout(&self, now: LocalTime) -> LocalTime {
        self.pacer.poll_timeout(now)
    }

    pub(super) fn inbox(&mut self) -> &mut Inbox {
        &mut self.router.inbox
    }

    #[cfg(test)]
    pub(super) fn outbox(&mut self) -> &mut crate::rpc::CallOutbox {
        &mut self.router.outbox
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
        self.pacer.is_tick_due(now, node.settings())
            || node.handover().is_some_and(|handover| handover.is_urgent())
            || self.pacer.is_eager(now) && node.peers(session).subscribers().any(is_waiting)
    }

    /// Makes one tick, and sends it.
    pub(super) fn tick(&mut self, shared: &mut Shared<'_>) {
        let since_last = shared.node.game_time() - shared.state.replica.time();
        let dt = self
            .pacer
            .begin_tick(since_last, shared.node.now().time, shared.node.settings());

        self.admit_players(shared);
        // Before departures, so that a player's last requests count.
        self.router.run_inbound(shared, &mut self.controls);
        self.remove_players(shared);
        self.router.fire_timers(shared, &mut self.controls);
        self.broadcast(&Hook::HostUpdate { dt }, shared);
        self.tasks.poll(shared, &mut self.controls);
        self.router.run_inbound(shared, &mut self.controls);

        let progress = loop {
            self.read_subscriptions(shared.node, &shared.state.replica);
            let progress = self.handover_progress(shared.node, &shared.state.replica.session);
            if let Progress::Failed = progress {
                shared.node.abandon_handover();
                self.pacer.hurry_review();
            }
            let (now, settings) = (shared.node.game_time(), shared.node.settings());
            if progress.handoff().is_some() || self.pacer.is_capture_due(now) {
                self.pacer.begin_capture(now, settings);
                self.before_capture(shared);
            }
            self.capture(shared);
            // A kick is no part of the state, and may be of the player who was to host next.
            if !self.controls.roster.has_expulsions() {
                break progress;
            }
            self.remove_players(shared);
        };

        self.review_players(progress.handoff(), shared.node, &mut shared.state.replica);
        let version = shared.state.replica.seal(shared.node.game_time());
        match self.send_frames(progress.handoff(), shared.node, &shared.state.replica) {
            Ok(()) => shared
                .node
                .handle_tick_sent(version, progress, &shared.state.replica),
            Err(error) => shared
                .state
                .end(shared.node, EndReason::BadState(error.to_string())),
        }
        shared
            .state
            .events
            .push(Event::Ticked { tick: version.tick });
        self.router
            .report_unconfirmed(shared.node.process(), &mut shared.state.events);
    }

    fn read_subscriptions(&mut self, node: &Node, replica: &Replica) {
        let subscribers = node.peers(&replica.session).subscribers();
        let ours = replica.version().unwrap_or_default();
        self.sender
            .handle_subscribers(subscribers, ours, node.now().time, node.rare_paths());
    }

    fn handover_progress(&self, node: &Node, session: &SessionState) -> Progress {
        node.handover().map_or(Progress::Playing, |handover| {
            handover.progress(node.peers(session), |player| {
                self.sender.acknowledged_whole(player)
            })
        })
    }

    pub(super) fn before_capture(&mut self, shared: &mut Shared<'_>) {
        shared.state.events.push(Event::BeforeCapture);
        self.broadcast(&Hook::BeforeCapture {}, shared);
    }

    /// Makes the replica equal to the live structs.
    pub(super) fn capture(&mut self, shared: &mut Shared<'_>) {
        capture_all(&mut self.context(shared));
    }

    fn send_frames(
        &mut self,
        handoff: Option<Handoff>,
        node: &mut Node,
        replica: &Replica,
    ) -> Result<(), CodecError> {
        let now = node.now().time;
        self.sender
            .handle_tick(replica, handoff, now, node.settings(), node.rare_paths())?;
        while let Some(transmit) = self.sender.poll_transmit() {
            match transmit {
                Transmit::Frame(to, delivery, frame) => node.links_mut().send(to, delivery, frame),
                Transmit::Refuse(player, refusal) => node.links_mut().refuse(player, refusal),
            }
        }
        if self.pacer.take_write_acks(now, node.settings()) {
            while let Some((player, process, ack)) = self.router.inbox.poll_write_ack() {
                if node.links().leads_to(player, process) {
                    node.links_mut()
                        .send(player, Delivery::Unreliable, ack.encode());
                }
            }
        }
        Ok(())
    }
}
