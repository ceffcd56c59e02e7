#![deny(warnings)]

use std::sync::Mutex;
use torchpass::prelude::*;

#[derive(Default, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Dice(u64);

impl Dice {
    pub fn roll<T: From<u8>>(&mut self) -> T {
        self.0 += 1;
        T::from(self.0 as u8)
    }

    pub fn below(&mut self, limit: impl Into<u64>) -> u64 {
        self.roll::<u64>() % limit.into()
    }

    pub fn repeat(&mut self, mut work: impl FnMut(u8)) {
        work(self.roll());
    }

    pub fn peek(&self) -> u64 {
        self.0
    }
}

static SHARED_DICE: Mutex<Dice> = Mutex::new(Dice(0));

#[derive(Migratable, Default)]
pub struct Round {
    #[sync]
    score: u64,
    #[sync(hidden)]
    synced_dice: Dice,
    #[local]
    local_dice: Dice,
    dice: Dice,
    boxed: Box<Dice>,
    cups: Vec<(u8, Dice)>,
    numbers: std::ops::Range<u64>,
}

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    pub fn play(&mut self, cx: &mut Context) {
        self.score = self.dice.roll(); //~ TP001
        self.dice.below(6_u8); //~ TP001
        self.dice.repeat(|it| self.score += u64::from(it)); //~ TP001
        self.score += self.boxed.below(self.score); //~ TP001
        self.score += self.cups[0].1.below(2_u8); //~ TP001
        self.score += self.numbers.next().unwrap_or(0); //~ TP001
        let _cup = &self.cups[self.dice.below(2_u8) as usize]; //~ TP001
        let _name = format!("Orc {} {}", self.dice.below(9_u8), self.dice.peek()); //~ TP001
        let score = &mut self.score;
        *score = (0..3).map(|_| self.dice.below(6_u8)).sum(); //~ TP001
        *score += cx.get_mut(Ref::<Self>::system()).unwrap().dice.below(6_u8); //~ TP001
        *score += SHARED_DICE.lock().unwrap().below(6_u8); //~ TP007
    }

    #[rpc(host)]
    pub fn look(&mut self, _: &mut Context) {
        self.score = self.dice.peek() + self.boxed.peek() + self.cups[0].1.peek();
        self.dice.peek();
        self.score += self.synced_dice.below(self.dice.peek()) + self.local_dice.roll::<u64>();
        self.score += self.dice.clone().below(6_u8) + SHARED_DICE.lock().unwrap().peek();
    }

    pub fn on_every_machine(&mut self) -> u8 {
        self.dice.roll()
    }
}

fn main() {}
