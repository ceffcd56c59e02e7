//! The game's two levels, and what is placed in them.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use torchpass::prelude::*;

use super::{bank::Bank, deal, forest::Wolf};
use crate::campaign::{ensure, journal, plan::pick};

const LEVELS: [&str; 2] = ["farm", "mine"];
const VASES: [&str; 3] = ["blue", "green", "red"];

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub(crate) struct Vase {
    /// How often a host's spawn hook has run for it.
    #[sync]
    pub(crate) stock: u32,
    #[sync]
    cracks: u32,
    #[sync(hidden)]
    pub(crate) prize: String,
    #[sync]
    pub(crate) prize_serial: u32,
    /// The game's, when the prize was dealt.
    #[sync]
    pub(crate) secret_losses: u32,
}

/// What the vases of one level must come to, as the host has left them.
#[derive(Serialize, Deserialize, Clone, Copy, Default, PartialEq, Debug)]
pub(crate) struct Ledger {
    stocked: u32,
    smashed: u32,
    cracks: u32,
}

#[torchpass::check]
impl MigratableHooks for Vase {
    fn on_spawn(&mut self, cx: &mut Context) {
        if let Some(level) = level_number(cx).filter(|_| cx.is_host()) {
            self.stock += 1;
            (self.prize, self.prize_serial) = deal(cx.this::<Self>().id());
            let bank = cx.get_mut(Ref::<Bank>::system()).expect("systems stay");
            self.secret_losses = bank.secret_losses;
            bank.ledgers[level].stocked += 1;
        }
    }
}

pub(crate) fn level_number(cx: &Context) -> Option<usize> {
    LEVELS
        .iter()
        .position(|&name| cx.level() == Some(&name.into()))
}

pub(crate) fn load_level(cx: &mut Context) {
    for name in VASES {
        cx.place(name, Vase::default());
    }
    if journal::with(|journal| journal.pack.is_some_and(|it| it.first_tick == 0)) {
        cx.place("alpha", Wolf::default());
    }
}

impl Bank {
    pub(super) fn travel(&mut self, cx: &mut Context, rng: &mut Rng) {
        let next = rng.usize(..LEVELS.len());
        if rng.bool() {
            return cx.enter_level(LEVELS[next].into());
        }
        for level in level_number(cx).into_iter().chain([next]) {
            self.ledgers[level] = Ledger::default();
        }
        cx.set_level(LEVELS[next].into());
    }

    pub(super) fn knock_a_vase(&mut self, cx: &mut Context, rng: &mut Rng) {
        let (level, target) = (level_number(cx), cx.placed::<Vase>(pick(rng, &VASES)));
        let (Some(level), Some(vase)) = (level, cx.get_mut(target)) else {
            return;
        };
        let ledger = &mut self.ledgers[level];
        if rng.u8(..4) == 0 {
            ledger.smashed += 1;
            ledger.cracks -= vase.cracks;
            cx.despawn(target);
        } else {
            ledger.cracks += 1;
            vase.cracks += 1;
        }
    }

    /// Checks that the level is as the ledger says. A client may have placed vases that no host has yet.
    pub(crate) fn check_level(&self, cx: &Context) {
        let ledger = level_number(cx).map_or_else(Ledger::default, |level| self.ledgers[level]);
        let sum = |of: fn(&Vase) -> u32| cx.iter::<Vase>().map(|(_, vase)| of(vase)).sum::<u32>();
        let found = Ledger {
            stocked: sum(|vase| vase.stock) + ledger.smashed,
            cracks: sum(|vase| vase.cracks),
            ..ledger
        };
        let is_sound = found == ledger && ledger.stocked as usize <= VASES.len();
        ensure!(
            2,
            is_sound,
            "{:.8} has vases that come to {found:?}, not {ledger:?}",
            cx.me()
        );
    }
}
