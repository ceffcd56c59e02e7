//! One allowance of wrong passwords for the whole game.
//!
//! Keys are free, so a limit for each guesser or each link would be none. Whoever sees a wrong guess
//! tells the host, and the host tells everyone the total, so the next host knows it too.

use std::{mem, time::Duration};

use serde::{Deserialize, Serialize};

use crate::ids::GameTime;

/// What each wrong guess costs.
const COST: Duration = Duration::from_secs(5);
/// Thirty guesses. A joiner tries its password on everyone in its ticket, so one typo is up to five.
const CREDIT: Duration = Duration::from_secs(150);
/// Enough for a guess at every player at once, before any has heard of the others.
const MAX_DEBT: Duration = Duration::from_secs(30 * 60);
/// A joiner gives whoever it answers one guess at its own password, and so answers only this many who
/// do not then show that they knew it.
const MAX_UNPROVEN_ANSWERS: u32 = 16;

/// Those who have played before have an allowance of their own, so that strangers cannot lock them out.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Guesser {
    Newcomer,
    Returning,
}

/// When the wrong guesses of each kind of [`Guesser`] will have been paid for.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct GuessDebts([GameTime; 2]);

#[derive(Default)]
pub(super) struct Guesses {
    debts: GuessDebts,
    has_news: bool,
    unproven_answers: u32,
}

impl Guesses {
    pub(super) fn allows(&self, guesser: Guesser, now: GameTime) -> bool {
        self.debts.0[guesser as usize] - now < CREDIT
    }

    pub(super) fn charge(&mut self, guesser: Guesser, now: GameTime) {
        let paid_at = &mut self.debts.0[guesser as usize];
        *paid_at = (now.max(*paid_at) + COST).min(now + MAX_DEBT);
        self.has_news = true;
    }

    pub(super) fn handle_debts(&mut self, hosts: GuessDebts, now: GameTime) {
        for (ours, theirs) in self.debts.0.iter_mut().zip(hosts.0) {
            *ours = theirs.min(now + MAX_DEBT).max(*ours);
        }
    }

    /// For a host to pass on.
    pub(super) fn poll_news(&mut self) -> Option<GuessDebts> {
        mem::take(&mut self.has_news).then_some(self.debts)
    }

    /// Says whether this joiner may answer one more challenge.
    pub(super) fn risk_answer(&mut self) -> bool {
        let may = self.unproven_answers < MAX_UNPROVEN_ANSWERS;
        self.unproven_answers += u32::from(may);
        may
    }

    pub(super) fn handle_acceptance(&mut self) {
        self.unproven_answers = self.unproven_answers.saturating_sub(1);
    }
}
