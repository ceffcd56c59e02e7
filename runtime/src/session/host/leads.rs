//! Works out how long after each tick a player's moves should be drawn, so that they are evenly spaced again.

use std::collections::BTreeMap;

use crate::{
    ids::{LocalTime, PlayerId},
    replica::{Lead, SessionState},
    smoothing::Playout,
};

#[derive(Default)]
pub(super) struct Leads(BTreeMap<PlayerId, Streams>);

#[derive(Default)]
struct Streams {
    steps: Playout,
    writes: Playout,
}

impl Leads {
    /// `due` and `made_at` are by the player's own clock.
    pub(super) fn handle_step(&mut self, player: PlayerId, due: LocalTime) {
        self.0
            .entry(player)
            .or_default()
            .steps
            .handle_arrival(due.0);
    }

    pub(super) fn handle_writes(&mut self, player: PlayerId, made_at: LocalTime) {
        self.0
            .entry(player)
            .or_default()
            .writes
            .handle_arrival(made_at.0);
    }

    /// For a player who has left, or whose program has another clock.
    pub(super) fn forget(&mut self, player: PlayerId) {
        self.0.remove(&player);
    }

    /// Call it once in each tick.
    pub(super) fn publish(&mut self, session: &mut SessionState, now: LocalTime) {
        for (&player, Streams { steps, writes }) in &mut self.0 {
            let leads = [steps, writes].map(|it| Lead::new(it.poll_lead(now, session.step())));
            session.edit_cursor(player, |cursor| {
                [cursor.step_lead, cursor.write_lead] = leads
            });
        }
    }
}
