//! Gives each message to the part that it is for, and carries out what the node asks.

use std::{mem, time::Duration};

use super::{Driver, side::Side};
use crate::{
    ids::PlayerId,
    membership::{
        Command, Delivery, Exit, Packet, Payload, PayloadKind, ProtocolEvent, RarePath, Refusal,
    },
    net::TransportEvent,
    replica::{Divergence, OwnerWrites, RequestError},
    rpc::{EffectBatch, Fence, Inbox, RequestBatch},
    session::{
        ending::EndReason, event::Event, saving::report_dropped_play, state::Shared,
        stepping::give_way,
    },
    store::Store,
};

/// An update stops receiving once it has taken this many from the transport, or has as many more
/// for the game.
const MAX_EVENTS_PER_UPDATE: usize = 1 << 16;
/// A short frame can be a lot of work, so the rest also wait once an update has taken this long.
const MAX_RECEIVE_TIME: Duration = Duration::from_millis(250);

impl Driver {
    pub(super) fn receive(&mut self, store: &mut dyn Store) {
        let deadline = self.lanes.now() + MAX_RECEIVE_TIME;
        let most_events = self.state.events.len() + MAX_EVENTS_PER_UPDATE;
        for _ in 0..MAX_EVENTS_PER_UPDATE {
            if self.state.events.len() >= most_events || self.lanes.now() >= deadline {
                return;
            }
            let (node, replica) = (&mut self.node, &self.state.replica);
            match self.lanes.poll() {
                None => return,
                Some(TransportEvent::Connected(player)) => node.handle_connected(player, replica),
                Some(TransportEvent::Disconnected(player)) => node.handle_disconnected(player),
                Some(TransportEvent::Heard(player)) => node.handle_heard(player),
                Some(TransportEvent::RelayChanged(status)) => self.handle_relay(status),
                Some(TransportEvent::Replaced) => self.state.end(node, EndReason::Replaced),
                Some(TransportEvent::ContactChanged) => node
                    .links_mut()
                    .set_own_contact(self.lanes.transport().contact()),
                Some(TransportEvent::Message(from, bytes)) => {
                    self.counters.bytes_received += bytes.len() as u64;
                    if let Some(packet) = node.handle_message(from, &bytes, replica)
                        && let Err(offence) = self.handle_packet(packet, store)
                    {
                        self.node.drop_offender(from, &offence);
                    }
                }
            }
            self.settle(store);
        }
    }

    /// Fails with how the sender broke the protocol.
    fn handle_packet(&mut self, packet: Packet<'_>, store: &mut dyn Store) -> Result<(), String> {
        let Packet { from, process, .. } = packet;
        let limits = self.node.settings().limits;
        let malformed = |error| format!("a bad message: {error}");
        match packet.kind {
            PayloadKind::Frame | PayloadKind::Piece | PayloadKind::Notice => {
                self.handle_downstream(packet, store).map_err(malformed)?
            }
            PayloadKind::BackupFrame | PayloadKind::BackupPiece => {
                self.handle_backup(packet, store).map_err(malformed)?
            }
            PayloadKind::Inputs => self.handle_inputs(packet)?,
            PayloadKind::Divergence => {
                let report: Divergence = packet.decode(&limits).map_err(malformed)?;
                if !report.fits(self.types.catalog()) {
                    return Err("it reported changes to more than the game has".to_owned());
                }
                let is_wanted = self.state.replica.session.is_present(from)
                    && packet.bytes().len() <= limits.player_share();
                match &mut self.side {
                    Side::Host(host) if is_wanted => host.handle_divergence(from, report),
                    Side::Client(client) if is_wanted => {
                        client.handle_divergence(from, report, &self.state.replica)
                    }
                    _ => {}
                }
            }
            PayloadKind::FrameAck => {
                let ack = packet.decode(&limits).map_err(malformed)?;
                if let Side::Host(host) = &mut self.side {
                    host.handle_ack(from, &ack, &self.node, &self.state.replica);
                }
            }
            PayloadKind::BackupAck => {
                let ack = packet.decode(&limits).map_err(malformed)?;
                if let Side::Host(host) = &mut self.side {
                    host.handle_backup_ack(from, &ack, &self.node, &self.state.replica);
                }
            }
            PayloadKind::WriteAck => {
                let ack = packet.decode(&limits).map_err(malformed)?;
                if let Side::Client(client) = &mut self.side {
                    client.handle_write_ack(from, ack, &self.node);
                }
            }
            PayloadKind::Requests => {
                let batch: RequestBatch = packet.decode(&limits).map_err(malformed)?;
                if batch.has_arguments_over(limits.max_argument_bytes()) {
                    return Err("it sent a call whose arguments are over the limit".to_owned());
                }
                if let Some(inbox) = self.inbox_for(from) {
                    inbox.handle_requests(from, process, batch);
                }
            }
            PayloadKind::Fence => {
                match (packet.decode(&limits).map_err(malformed)?, &mut self.side) {
                    (Fence::Ask(fence), _) => self.node.links_mut().send(
                        from,
                        Delivery::Reliable,
                        Fence::Answer(fence).encode(),
                    ),
                    (Fence::Answer(fence), Side::Client(client)) => {
                        client.handle_fence(from, fence, &self.node)
                    }
                    (Fence::Answer(_), Side::Host(_)) => {}
                }
            }
            PayloadKind::Effects => {
                let batch: EffectBatch = packet.decode(&limits).map_err(malformed)?;
                if !batch.is_well_formed(self.types.catalog(), &limits) {
                    return Err(
                        "it sent as an unreliable call what is none, or is over the limit"
                            .to_owned(),
                    );
                }
                let now = self.node.now().time;
                if let Some(inbox) = self.inbox_for(from) {
                    inbox.handle_effects(from, process, batch, now);
                }
            }
            PayloadKind::Writes => {
                let writes = packet.decode(&limits).map_err(malformed)?;
                if packet.bytes().len() > limits.player_share() {
                    return Err(OwnerWrites::too_large(&limits).to_string());
                }
                if let Some(inbox) = self.inbox_for(from) {
                    inbox.handle_writes(from, process, writes, packet.bytes().len());
                }
            }
        }
        Ok(())
    }

    /// `None` unless this is the host of `sender`. It sends everything again to the next.
    fn inbox_for(&mut self, sender: PlayerId) -> Option<&mut Inbox> {
        let is_served = !self.state.is_withdrawn && self.state.replica.session.is_present(sender);
        match &mut self.side {
            Side::Host(host) if is_served => Some(host.inbox()),
            _ => None,
        }
    }

    /// Carries out all that the node has asked for, and tells the game where that leaves it.
    pub(super) fn settle(&mut self, store: &mut dyn Store) {
        self.run_commands();
        self.take_node_events(store);
        let phase = self.node.phase();
        if mem::replace(&mut self.reported.phase, phase) != phase {
            self.state.events.push(Event::PhaseChanged { phase });
        }
        if let Some(reason) = self.state.ending.take() {
            let aborted = self
                .abort_reason
                .take()
                .filter(|_| reason == EndReason::Left);
            let reason = aborted.map_or(reason, EndReason::Aborted);
            tracing::debug!("the game ended: {reason:?}");
            self.side.demote(&self.types, &mut self.state);
            self.state.local_tasks.clear();
            self.background.release_tab();
            self.room.leave(self.node.me(), &self.state.replica);
            self.state.events.push(Event::Ended { reason });
        }
    }

    pub(super) fn run_commands(&mut self) {
        while let Some(command) = self.node.poll_command() {
            match command {
                Command::Dial(contact) => self.lanes.dial(&contact),
                Command::Send(to, delivery, message) => {
                    self.counters.bytes_sent += message.len() as u64;
                    self.lanes.send(to, delivery, message);
                }
                Command::Trust(player) => self.lanes.trust(player),
                Command::Close(player) => self.lanes.close(player),
                Command::ShutDown => self.lanes.shut_down(),
            }
        }
    }

    pub(super) fn take_node_events(&mut self, store: &mut dyn Store) {
        while let Some(event) = self.node.poll_event() {
            if let ProtocolEvent::Ended(Exit::Unreachable(dialled)) = &event {
                self.report_unreached(dialled);
            }

            let (side, mut shared) = self.lend(store);
            handle_node_event(event, side, &mut shared);
        }
        while let Some(request) = self.state.requests.poll_unconfirmed() {
            self.node.rare_paths().count(RarePath::RequestUnconfirmed);
            self.state
                .events
                .request_failed(request, RequestError::Unconfirmed);
        }
    }
}

fn handle_node_event(event: ProtocolEvent, side: &mut Side, shared: &mut Shared<'_>) {
    let state = &mut *shared.state;
    match event {
        ProtocolEvent::Promoted(promotion) => {
            if let Side::Client(client) = side
                && let Err(error) = client.restore_backup(shared)
            {
                return shared
                    .state
                    .end(shared.node, EndReason::BadState(error.to_string()));
            }
            give_way(shared);
            let (host, client) = side.promote(promotion.term, Some(promotion.takeover), shared);
            host.take_over(client, promotion, shared);
        }
        ProtocolEvent::Demoted => side.demote(shared.types, state).step_down(shared),
        ProtocolEvent::HostElected(elected) => {
            let is_local = elected == shared.node.me();
            state.events.push(Event::HostElected { elected, is_local });
        }
        ProtocolEvent::HostReady(host) => state.events.push(Event::HostReady { host }),
        ProtocolEvent::HandoverFailed => state.events.push(Event::HandoverFailed),
        ProtocolEvent::Unsucceeded => {
            let calls = state.last_calls.clone();
            report_dropped_play(calls, shared);
        }
        ProtocolEvent::Stranded {
            is_whole,
            can_play_on,
        } => state.events.push(Event::Stranded {
            is_whole,
            can_play_on,
        }),
        ProtocolEvent::Relinked => {
            state.requests.rewind(shared.node.rare_paths());
            if let Side::Client(client) = side {
                client.handle_new_link();
            }
        }
        ProtocolEvent::Dropped(player) => {
            if let Side::Host(host) = side {
                host.inbox().discard_from(player);
                host.inputs().discard_from(player);
            }
        }
        ProtocolEvent::Ended(exit) => {
            // A host dismisses a player only after running all that they sent.
            if !matches!(exit, Exit::Refused(Refusal::Dismissed)) {
                state.review_requests(shared.node);
                state.requests.abandon();
            }
            state.ending = Some(EndReason::from_exit(
                exit,
                shared.types.catalog().manifest(),
                state.relay.as_ref(),
            ));
        }
    }
}
