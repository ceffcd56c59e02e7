#![deny(warnings)]

use fastrand::Rng;
use std::{sync::atomic::{AtomicU32, Ordering}, time::Instant};
use torchpass::prelude::*;

static KILLS: AtomicU32 = AtomicU32::new(0);

#[derive(Input, serde::Serialize, serde::Deserialize, Clone, PartialEq, Default)]
pub struct Keys {
    shoot: bool,
}

#[derive(Migratable, Default)]
pub struct Pawn {
    #[sync(predicted)]
    reload: u8,
    #[sync]
    wounds: u8,
    #[sync(owner)]
    facing: u8,
    heat: u8,
    #[local]
    flashes: u8,
}

#[torchpass::methods]
impl Pawn {
    #[input]
    fn careless(&mut self, cx: &mut Context, _: &Keys, _: Duration) {
        let _now = cx.now(); //~ TP013
        let _tick = cx.tick(); //~ TP013
        let start = Instant::now(); //~ TP013
        let _spent = start.elapsed(); //~ TP013
        self.reload = fastrand::u8(..); //~ TP013
        self.reload = Rng::new().u8(..); //~ TP013
        self.wounds += 1; //~ TP014
        self.facing += 1; //~ TP014
        self.heat += 1; //~ TP014
        cx.each(|other: &mut Pawn, _| other.wounds += 1); //~ TP014
        self.warm_up();
        KILLS.fetch_add(1, Ordering::Relaxed); //~ TP014
        if !cx.is_replay() {
            self.wounds += 1; //~ TP014
        }
    }

    #[input]
    fn careful(&mut self, cx: &mut Context, keys: &Keys, _: Duration) {
        self.reload = Rng::with_seed(self.reload.into()).u8(..) + self.wounds + self.heat;
        self.flashes += 1;
        println!("{}", cx.now());
        if !cx.is_replay() {
            self.heat = fastrand::u8(..);
        }
        if cx.is_host() && cx.now().to_string().is_empty() {
            self.hurt();
        }
        let victim = cx.iter::<Pawn>().next().map(|(pawn, _)| pawn);
        if let Some(victim) = victim.filter(|_| keys.shoot && cx.is_host()) {
            cx.with(victim, |pawn, _| pawn.wounds += 1);
        }
        let mut twin = Pawn::default();
        twin.wounds = 1;
        cx.spawn(twin);
    }

    pub fn warm_up(&mut self) {
        self.heat += 1; //~ TP014
    }

    fn hurt(&mut self) {
        self.wounds += 1;
    }
}

fn main() {}
