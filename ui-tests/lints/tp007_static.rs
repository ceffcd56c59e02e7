#![deny(warnings)]

use std::{
    cell::Cell,
    sync::{Mutex, RwLock, atomic::{AtomicU32, Ordering}},
};
use torchpass::prelude::*;

static NEXT_ID: AtomicU32 = AtomicU32::new(0);
static SCORES: Mutex<Vec<u32>> = Mutex::new(Vec::new());
static WAVE: RwLock<u32> = RwLock::new(0);
static mut TICKS: u64 = 0;

thread_local! {
    static SEED: Cell<u64> = const { Cell::new(0) };
}

#[torchpass::check]
pub fn update(cx: &mut Context) {
    if !cx.is_host() {
        return;
    }
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed); //~ TP007
    SCORES.lock().unwrap().push(id); //~ TP007
    *crate::WAVE.write().unwrap() += 1; //~ TP007
    unsafe { TICKS += 1 }; //~ TP007
    SEED.with(|seed| seed.set(7)); //~ TP007
    let mut scores = SCORES.lock().unwrap();
    scores[0] = 1; //~ TP007
}

fn main() {}
