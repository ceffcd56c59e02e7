//! What a client sends its host: inputs, owner writes, requests behind them, and unreliable calls.

use std::{iter, time::Duration};

use super::ClientLoop;
use crate::{
    ids::PlayerId,
    membership::{Delivery, Node, Payload},
    rpc::{Fence, FenceId, RequestBatch, RequestQueue, WriteAck},
    session::{
        ending::EndReason,
        state::{Shared, State},
    },
};

/// However fast the game updates, it sends the host calls no more often than this.
const MIN_SEND_GAP: Duration = Duration::from_millis(2);
const MAX_EFFECT_BATCHES: usize = 8;

fn is_host(player: PlayerId, node: &Node) -> bool {
    node.upstream().is_some_and(|to| to.leader == player)
}

/// A player who is leaving has no later datagram to make up for a lost one.
fn send_inputs(host: PlayerId, is_leaving: bool, state: &mut State, node: &mut Node) {
    let (session, now) = (&state.replica.session, node.now().time);
    if state.inputs.is_empty() || !(is_leaving || state.inputs.is_send_due(now, session.step())) {
        return;
    }
    for batch in state
        .inputs
        .take_batches(session.cursor(node.me()).input, now)
    {
        let delivery = if is_leaving {
            Delivery::Reliable
        } else {
            Delivery::quickest(&batch)
        };
        node.links_mut().send(host, delivery, batch);
    }
}

impl ClientLoop {
    /// What was on its way on the old one may be lost.
    pub(in crate::session) fn handle_new_link(&mut self) {
        self.owner_writer.rewind();
        self.fences.abandon();
    }

    pub(in crate::session) fn handle_write_ack(
        &mut self,
        from: PlayerId,
        WriteAck(number): WriteAck,
        node: &Node,
    ) {
        if is_host(from, node) {
            self.owner_writer.acknowledge(number);
        }
    }

    pub(in crate::session) fn handle_fence(&mut self, from: PlayerId, fence: FenceId, node: &Node) {
        if is_host(from, node) {
            self.fences.handle_answer(fence);
        }
    }

    /// Whether something large is still on its way to the host.
    pub(in crate::session) fn is_uploading(&self, node: &Node) -> bool {
        self.fences.is_uploading() && node.upstream().is_some()
    }

    pub(in crate::session) fn send(&mut self, is_leaving: bool, shared: &mut Shared<'_>) {
        let now = shared.node.now().time;
        if now < self.next_send && !is_leaving {
            return;
        }
        self.collect_writes(&mut shared.context(None));
        let (node, state) = (&mut *shared.node, &mut *shared.state);
        let is_backed_up = self.owner_writer.is_backed_up();
        let is_behind_upload = self.is_uploading(node)
            && (is_backed_up || !self.fences.has_passed(self.requests_fence));
        if is_behind_upload || self.intake.is_downloading() {
            state.requests.excuse_delay(now);
        }
        state.review_requests(node);
        let Some(host) = node
            .upstream()
            .filter(|_| !node.has_asked_to_leave())
            .map(|to| to.leader)
        else {
            return;
        };
        send_inputs(host, is_leaving, state, node);
        self.send_effects(host, &mut state.requests, node);
        let batch = if is_backed_up && !is_leaving {
            None
        } else {
            state
                .requests
                .poll_batch(now, &node.settings().limits, node.rare_paths())
        };
        let is_pressing = batch.is_some() || is_leaving;
        if is_pressing || self.owner_writer.is_due(now, node.settings()) {
            let (writer, fences) = (&mut self.owner_writer, &mut self.fences);
            match writer.poll_message(is_pressing, fences, &state.replica, now, node.settings()) {
                Ok(messages) => messages
                    .into_iter()
                    .for_each(|(delivery, message)| node.links_mut().send(host, delivery, message)),
                Err(error) => return state.end(node, EndReason::BadState(error.to_string())),
            }
        }
        if let Some(batch) = batch {
            self.send_requests(host, &batch, node);
        }
        if is_leaving && !state.requests.has_unsent() {
            node.ask_to_leave();
        }
    }

    fn send_effects(&mut self, host: PlayerId, requests: &mut RequestQueue, node: &mut Node) {
        for batch in iter::from_fn(|| requests.poll_effects()).take(MAX_EFFECT_BATCHES) {
            let message = batch.encode();
            node.links_mut()
                .send(host, Delivery::quickest(&message), message);
            self.next_send = self.next_send.max(node.now().time) + MIN_SEND_GAP;
        }
    }

    fn send_requests(&mut self, host: PlayerId, batch: &RequestBatch, node: &mut Node) {
        let message = batch.encode();
        let is_large = Delivery::quickest(&message) == Delivery::Reliable;
        node.links_mut().send(host, Delivery::Reliable, message);
        if is_large {
            self.requests_fence = self.fences.raise();
            node.links_mut().send(
                host,
                Delivery::Reliable,
                Fence::Ask(self.requests_fence).encode(),
            );
        }
        self.next_send = self.next_send.max(node.now().time + MIN_SEND_GAP);
    }
}
