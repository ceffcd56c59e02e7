#![deny(warnings)]

use std::fmt::Write;
use torchpass::prelude::*;

#[derive(Default)]
pub enum Phase {
    #[default]
    Rest,
    Fight { left: u32 },
}

#[derive(Migratable, Default)]
pub struct Round {
    #[sync]
    score: u32,
    wave: u32,
    spawned: Vec<u32>,
    target: Option<u32>,
    phase: Phase,
    log: String,
    ends: TimeUntil,
    numbers: std::ops::Range<u32>,
}

#[derive(Migratable, Default)]
pub struct Streak(u32, #[sync] u32);

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    pub fn through_names(&mut self, _: &mut Context) {
        let Self { wave, score, spawned: list, numbers, .. } = self;
        *score += *wave;
        *wave += 1; //~ TP001
        list.push(1); //~ TP001
        numbers.next(); //~ TP001
    }

    #[rpc(host)]
    pub fn through_ref_mut(&mut self, _: &mut Context) {
        let Round { ref mut wave, ref mut score, .. } = *self; //~ TP001
        (*wave, *score) = (1, 1);
        if let Some(ref mut target) = self.target { //~ TP001
            *target += 1;
        }
        match self.phase { //~ TP001
            Phase::Fight { ref mut left } => *left -= 1,
            Phase::Rest => {}
        }
        [self.wave, self.score] = [0, 0]; //~ TP001
    }

    #[rpc(host)]
    pub fn only_reading(&mut self, _: &mut Context) {
        let Round { mut wave, ref spawned, .. } = *self;
        wave += spawned.len() as u32;
        if let Phase::Fight { ref left } = self.phase {
            self.score = left + wave;
        }
        let Round { spawned, score, .. } = self;
        *score += spawned.iter().sum::<u32>();
    }
}

#[torchpass::check(host)]
pub fn elsewhere(cx: &mut Context, rounds: &mut [Round], Streak(length, best): &mut Streak) -> Option<()> {
    *best = *length;
    *length = 0; //~ TP001
    if let Some(Round { wave, .. }) = cx.get_mut(Ref::system()) {
        *wave = 0; //~ TP001
    }
    let Round { target: Some(target), .. } = cx.get_mut(Ref::system())? else { return None };
    *target = 0; //~ TP001
    for (_, Round { wave, .. }) in rounds.iter_mut().enumerate() {
        *wave = 0; //~ TP001
    }
    cx.each(|Round { wave, .. }: &mut Round, _| *wave = 0); //~ TP001
    rounds[0].wave = 1; //~ TP001
    rounds[0].score = 1;
    let first = &mut rounds[0];
    (*first).wave = 2; //~ TP001
    write!(first.log, "restarted").ok()?; //~ TP001
    let Round { ends, .. } = first;
    let _due = ends.is_due(cx.now()); //~ TP003
    Some(())
}

#[torchpass::check]
pub fn checked_later(round: &mut Round, cx: &Context) {
    let Round { wave, spawned, .. } = round;
    spawned.clear();
    if cx.is_host() {
        *wave += 1; //~ TP001
    }
}

fn main() {}
