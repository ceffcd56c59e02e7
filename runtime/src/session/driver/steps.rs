//! The steps of one update, one at a time.

use super::{Driver, side::Side};
use crate::{input::InputBatch, membership::Packet, session::stepping, store::Store};

impl Driver {
    /// Fails with how the sender broke the protocol.
    pub(super) fn handle_inputs(&mut self, packet: Packet<'_>) -> Result<(), String> {
        let (node, session) = (&self.node, &self.state.replica.session);
        let batch: InputBatch = packet
            .decode(&node.settings().limits)
            .map_err(|error| format!("a bad message: {error}"))?;
        if !batch.is_well_formed(self.types.inputs()) {
            return Err("it sent input that is not this game's, or is over the limit".to_owned());
        }
        if let Side::Host(host) = &mut self.side {
            let times = (node.now().time, node.game_time());
            host.inputs().handle_batch(
                (packet.from, packet.process),
                batch,
                session,
                times,
                node.settings(),
            );
        }
        Ok(())
    }

    /// Lets this update's steps be taken. Call it once all that has arrived is in.
    pub(super) fn allow_steps(&mut self) {
        self.may_step = !self.types.inputs().is_empty() && !self.state.is_withdrawn;
        if let (true, Side::Host(host)) = (self.may_step, &mut self.side) {
            host.inputs().handle_update(
                self.node.me(),
                &self.state.replica.session,
                self.node.now().time,
                self.node.settings(),
            );
        }
    }

    /// Closes the open step, and opens the next if there is one.
    pub(super) fn next_step(&mut self, store: &mut dyn Store) -> bool {
        self.close_step(store);
        let is_leaving = self.leaving.is_some();
        while self.may_step && self.is_in_game() && !self.state.is_withdrawn {
            let (side, mut shared) = self.lend(store);
            let due = stepping::poll_own(is_leaving, side.controls(), &mut shared).or_else(|| {
                let Side::Host(host) = side else { return None };
                let (session, node) = (&mut shared.state.replica.session, &*shared.node);
                Some((
                    host.inputs()
                        .poll(session, node.now().time, node.settings())?,
                    false,
                ))
            });
            let Some((input, is_replay)) = due else { break };
            if let Side::Client(client) = side {
                client.search_writes(&mut shared.context(None).world);
            }
            match (
                stepping::open(input, is_replay, side.controls(), &mut shared),
                side,
            ) {
                (Ok(()), _) => return true,
                (Err((player, error)), Side::Host(host)) if player != shared.node.me() => {
                    host.inputs().discard_from(player);
                    shared
                        .node
                        .drop_offender(player, &format!("a bad input: {error}"));
                }
                (Err((_, error)), _) => {
                    tracing::error!("an input no longer decodes, and is skipped: {error}")
                }
            }
        }
        self.may_step = false;
        false
    }

    pub(super) fn close_step(&mut self, store: &mut dyn Store) {
        let (side, mut shared) = self.lend(store);
        if let (Side::Client(client), Some(_)) =
            (&mut *side, &shared.state.objects.predictions.step)
        {
            client.search_writes(&mut shared.context(None).world);
        }
        if let Some(open) = stepping::close(side.controls(), &mut shared)
            && let (Side::Host(host), Some((_, due))) = (side, open.number)
        {
            host.handle_step_run(open.step.player, due);
        }
    }

    /// Takes those that no engine has.
    pub(super) fn finish_steps(&mut self, store: &mut dyn Store) {
        while self.next_step(store) {}
    }
}
