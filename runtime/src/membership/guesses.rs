//! One allowance of wrong passwords for the whole game.
//!
//! Keys are free, so a limit for each guesser or each link would be none. Whoever sees a wrong guess
//! tells the host, and the host tells everyone the total, so the next host knows it too.

use std::{mem, time::Duration};

use serde::{Deserialize, Serialize};

use crate::ids::{GameTime, LocalTime};

/// What each wrong guess costs.
const COST: Duration = Duration::from_secs(5);
/// Thirty guesses.
const CREDIT: Duration = Duration::from_secs(150);
/// Enough for a guess at every player at once, before any has heard of the others.
const MAX_DEBT: Duration = Duration::from_secs(30 * 60);
/// A joiner gives whoever it answers one guess at its own password, and so answers only this many who
/// do not then show that they knew it.
const MAX_UNPROVEN_ANSWERS: u32 = 16;
/// A joiner waits this long for one verdict before it asks for another, so that a typo counts once.
const VERDICT_TIME: Duration = Duration::from_secs(1);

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
    /// Whether anyone has accepted this player's password.
    is_proven: bool,
    next_answer: LocalTime,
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

    /// Says whether this joiner may answer a challenge now.
    pub(super) fn take_turn(&mut self, now: LocalTime) -> bool {
        let is_due = self.is_proven || now >= self.next_answer;
        let may = is_due && self.unproven_answers < MAX_UNPROVEN_ANSWERS;
        if may {
            self.unproven_answers += 1;
            self.next_answer = now + VERDICT_TIME;
        }
        may
    }

    pub(super) fn handle_acceptance(&mut self) {
        self.unproven_answers = self.unproven_answers.saturating_sub(1);
        self.is_proven = true;
    }
}
