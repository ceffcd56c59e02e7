//! The bulk of the world: a flock that moves on a grid, and enough ground to take a while to send.

use fastrand::Rng;
use torchpass::{SyncVec, prelude::*};

use super::is_off_the_record;
use crate::campaign::{
    ensure, journal,
    plan::{chance, pick},
};

const PRECISION: f64 = 0.01;

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub(crate) struct Meadow {
    #[sync]
    ground: SyncVec<u8>,
    /// Of the flock and the ground, as the host left them.
    #[sync]
    checksum: u64,
}

#[derive(Migratable, Default)]
pub(super) struct Sheep {
    #[sync(precision = PRECISION)]
    at: [f32; 2],
    #[sync]
    pace: [f32; 2],
    /// It cannot be packed, so that a flock can fill a link.
    #[sync]
    wool: u64,
}

/// Owner fields: one on a grid, and one that can be too large for a datagram.
#[derive(Migratable, Default)]
pub(crate) struct Saddlebag {
    #[sync(owner, precision = 0.5)]
    pub(crate) sway: f32,
    #[sync(owner)]
    pub(crate) load: Vec<u8>,
}

#[torchpass::methods]
impl Meadow {
    #[rpc(all, anyone, unreliable)]
    pub(crate) fn bleat(&mut self, cx: &mut Context, serial: u64) {
        journal::with(|journal| {
            let is_new = journal.process(cx.me()).bleats.insert(serial);
            ensure!(3, is_new, "{:.8} heard bleat {serial} twice", cx.me());
            journal.count("seen: unreliable calls");
        });
    }
}

#[torchpass::check]
impl MigratableHooks for Meadow {
    fn on_session_start(&mut self, cx: &mut Context) {
        let (bulk, mut rng) = journal::with(|journal| (journal.bulk, journal.rng.fork()));
        let is_bare = rng.bool();
        for _ in 0..bulk.ground {
            self.ground.push(if is_bare && chance(&mut rng, 0.99) {
                0
            } else {
                rng.u8(..)
            });
        }
        for _ in 0..bulk.sheep {
            cx.spawn(Sheep::default());
        }
    }

    fn on_host_update(&mut self, cx: &mut Context, _: Duration) {
        if is_off_the_record() {
            return;
        }
        let mut rng = journal::with(|journal| journal.rng.fork());
        cx.each(|sheep: &mut Sheep, _| sheep.graze(&mut rng));
        if chance(&mut rng, 0.05) {
            let flock = cx.iter::<Sheep>().map(|(sheep, _)| sheep);
            flock.min().map(|oldest| cx.despawn(oldest));
            cx.spawn(Sheep::default());
        }
        if !self.ground.is_empty() && chance(&mut rng, 0.1) {
            let tile = rng.usize(..self.ground.len());
            self.ground[tile] = rng.u8(..);
        }
        self.checksum = self.sum(cx);
    }
}

impl Meadow {
    fn sum(&self, cx: &Context) -> u64 {
        let multiple = |float: f32| (f64::from(float) / PRECISION).round() as i64 as u64;
        let flock = cx.iter::<Sheep>().map(|(_, sheep)| {
            let [x, y] = sheep.at.map(multiple);
            Rng::with_seed(x ^ y.rotate_left(32) ^ sheep.wool).u64(..)
        });
        let ground = self.ground.iter().map(|&tile| u64::from(tile)).sum();
        flock.fold(ground, u64::wrapping_add)
    }

    pub(crate) fn check(cx: &Context) {
        let meadow = cx.get(Ref::<Self>::system()).expect("systems stay");
        ensure!(
            2,
            meadow.sum(cx) == meadow.checksum,
            "the meadow of {:.8} is not the host's",
            cx.me()
        );
    }
}

impl Sheep {
    fn graze(&mut self, rng: &mut Rng) {
        match rng.u8(..100) {
            0 => self.at = [pick(rng, &[0.0, 900.0, 1e9, f32::NAN]), 0.0],
            1..10 => self.pace = [(); 2].map(|()| rng.f32() - 0.5),
            10..40 => self.wool = rng.u64(..),
            40..50 => return,
            _ => {}
        }
        self.at = [0, 1].map(|axis| self.at[axis] + self.pace[axis]);
    }
}
