#![deny(warnings)]

use std::ops::{Deref, DerefMut};
use torchpass::prelude::*;

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Round {
    #[sync]
    score: u32,
    wave: u32,
    spawned: Vec<u32>,
    spot: (f32, f32),
}

#[torchpass::check]
impl MigratableHooks for Round {
    fn on_host_update(&mut self, _: &mut Context, _: Duration) {
        self.score += 1;
        self.wave += 1; //~ TP001
    }
}

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    pub fn restart(&mut self, _: &mut Context) {
        self.spawned.clear(); //~ TP001
        self.spot.0 = 0.0; //~ TP001
        std::mem::take(&mut self.spawned); //~ TP001
    }
}

#[torchpass::check]
pub fn main_loop(cx: &mut Context) {
    if cx.is_host() {
        cx.get_mut(Ref::<Round>::system()).unwrap().wave = 0; //~ TP001
        if let Some(round) = cx.get_mut(Ref::<Round>::system()) {
            round.wave = 1; //~ TP001
        }
        cx.each(|round: &mut Round, _| round.wave = 2); //~ TP001
    }
}

/// Like Bevy's `Mut` and `ResMut`.
pub struct Mut<'a, T>(&'a mut T);

impl<T> Deref for Mut<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Mut<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

pub struct Parameters<'a> {
    round: Mut<'a, Round>,
}

#[torchpass::check(host)]
pub fn system(mut round: Mut<Round>, query: &mut [Mut<Round>], mut parameters: Parameters) {
    round.wave += 1; //~ TP001
    for round in query {
        round.wave += 1; //~ TP001
    }
    parameters.round.wave += 1; //~ TP001
    [1, 2].iter().for_each(|step| round.wave += step); //~ TP001
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Shop {
    restocks: u32,
}

impl MigratableHooks for Shop {
    #[torchpass::check]
    fn on_session_start(&mut self, cx: &mut Context) {
        self.restocks = 1; //~ TP001
        let mut round = Round::default();
        round.wave = 1; //~ TP001
        cx.spawn(round);
    }
}

fn main() {}
