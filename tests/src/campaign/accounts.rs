//! At the end, every call must have had its effect, or its sender must have been told.

use torchpass::prelude::*;

use super::{
    game::{Bank, Purse},
    journal::{DeedKind, Errand, Journal},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Calls {
    ToTheLiving,
    All,
}

/// The host's game, checked against the journal.
pub(super) struct Accounts<'a, 'c> {
    cx: &'a Context<'c>,
    journal: &'a Journal,
    /// The processes that are in the game, as bits.
    living: u128,
    /// Those of them that never lost their seat, on any side of any split. Calls to everyone are owed to these.
    steady: u128,
    /// One for each call that was checked or excused, to be counted.
    notes: Vec<&'static str>,
}

impl<'a, 'c> Accounts<'a, 'c> {
    /// Returns what to count, or the first thing that is missing.
    pub(super) fn check(
        cx: &'a Context<'c>,
        players: &[PlayerId],
        journal: &'a mut Journal,
        calls: Calls,
    ) -> Result<Vec<&'static str>, String> {
        let numbers = Vec::from_iter(players.iter().map(|&player| journal.number(player)));
        let is_steady = |&&number: &&usize| journal.processes[number].seat_changes == 1;
        let mut accounts = Self {
            living: numbers.iter().map(|number| 1 << number).sum(),
            steady: numbers
                .iter()
                .filter(is_steady)
                .map(|number| 1 << number)
                .sum(),
            notes: Vec::new(),
            cx,
            journal,
        };
        for sender in numbers {
            accounts.check_sender(sender, calls)?;
        }
        accounts.check_deeds()?;
        Ok(accounts.notes)
    }

    fn is_living(&self, player: PlayerId) -> bool {
        let mut processes = self.journal.processes.iter().enumerate();
        processes
            .any(|(number, process)| process.player == player && self.living >> number & 1 == 1)
    }

    fn excuse(&mut self, applies: bool, why: &'static str) -> bool {
        self.notes.extend(applies.then_some(why));
        applies
    }

    fn has_reached(&mut self, audience: u128, ran_on: u128) -> bool {
        let missed = audience & self.living & !ran_on;
        missed == 0
            || self.excuse(
                missed & self.steady == 0,
                "excused: a call to all missed a player who lost its seat",
            )
    }

    fn check_sender(&mut self, sender: usize, calls: Calls) -> Result<(), String> {
        const NO_NEWS: &str = "excused: a sender who lost its seat was not told of a failure";
        let process = &self.journal.processes[sender];
        let (player, lost_seat) = (process.player, self.steady >> sender & 1 == 0);
        for (number, request) in process.requests.iter().enumerate() {
            let has_receipt = Bank::of(self.cx).has_receipt(sender, number);
            let is_done = match request.errand {
                // The last was sent after the storm.
                _ if request.was_unconfirmed => self.excuse(
                    number + 1 < process.requests.len(),
                    "excused: a sender was told that its call is unconfirmed",
                ),
                Errand::Pay | Errand::Shout => {
                    has_receipt && self.has_reached(request.audience, request.ran_on)
                }
                Errand::Refused => {
                    has_receipt && (request.was_refused || self.excuse(lost_seat, NO_NEWS))
                }
                Errand::Nudge(to) | Errand::Whisper(to) => {
                    let must_wait = calls == Calls::ToTheLiving && self.living >> to & 1 == 0;
                    must_wait
                        || request.ran_on != 0
                        || request.was_undeliverable
                        || self.excuse(lost_seat, NO_NEWS)
                }
            };
            if !is_done {
                let errand = request.errand;
                return Err(format!(
                    "promise 3: request {number} of {player:.8}, a {errand:?}, was lost without a word"
                ));
            }
        }
        let steps = self
            .cx
            .get(Ref::<Purse>::player(player))
            .map(|purse| purse.steps);
        if steps != Some(process.steps_written) {
            return Err(format!(
                "promise 4: the host lacks the last owner write of {player:.8}"
            ));
        }
        Ok(())
    }

    /// The calls that hosts made in the ticks that have survived.
    fn check_deeds(&mut self) -> Result<(), String> {
        let (bank, journal) = (Bank::of(self.cx), self.journal);
        let deeds = journal.deeds.iter().enumerate();
        for (number, deed) in
            deeds.filter(|(_, deed)| journal.descends_from(bank.reign, deed.reign, deed.tick))
        {
            let is_done = match deed.kind {
                DeedKind::Flash => self.has_reached(deed.audience, deed.ran_on),
                // It waits for them.
                DeedKind::Gift(owner) if !self.is_living(owner) => continue,
                DeedKind::Gift(owner) => {
                    deed.ran_on != 0
                        || self.excuse(
                            bank.forgotten & journal.member_bit(owner) != 0,
                            "excused: a timer's owner was forgotten",
                        )
                        || self.excuse(
                            bank.secret_losses > 0,
                            "excused: a timer went with the secrets",
                        )
                }
            };
            if !is_done {
                return Err(format!(
                    "promise 3: deed {number}, a {:?}, was lost",
                    deed.kind
                ));
            }
            self.notes.push("seen: deeds accounted for");
        }
        Ok(())
    }
}
