//! The world that every benchmark plays, and what happens in it each tick.

use std::time::Duration;

use fastrand::Rng;

pub const TICKS_PER_SECOND: u32 = 60;
pub const TICK: Duration = Duration::from_nanos(1_000_000_000u64.div_ceil(TICKS_PER_SECOND as u64));

/// Units start within this of the origin, on each axis.
pub const EXTENT: f64 = 500.0;
/// Stands for the index of a target that a machine does not hold.
pub const UNSEEN: usize = usize::MAX;

/// A unit as no library sees it. `target` is an index into the world.
#[derive(Clone, Debug, PartialEq)]
pub struct PlainUnit {
    pub pos: [f32; 3],
    pub vel: [f32; 3],
    pub health: u16,
    pub team: u8,
    pub name: String,
    pub target: Option<usize>,
    pub inventory: Vec<u16>,
}

/// The units that change in one tick, by index.
#[derive(Default)]
pub struct Changes {
    pub moved: Vec<usize>,
    pub hurt: Vec<usize>,
}

/// The units that despawn and spawn again in one tick, and those whose targets they are.
pub struct Churn {
    pub reborn: Vec<usize>,
    pub hunters: Vec<usize>,
}

/// One tick of movement.
pub fn advance(pos: &mut [f32; 3], vel: [f32; 3]) {
    for (pos, vel) in pos.iter_mut().zip(vel) {
        *pos += vel / TICKS_PER_SECOND as f32;
    }
}

/// A seeded game, and the state that every machine must end up with.
pub struct Workload {
    pub units: Vec<PlainUnit>,
    order: Vec<usize>,
    rng: Rng,
}

impl Workload {
    pub fn new(size: usize, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let units = (0..size)
            .map(|index| PlainUnit {
                pos: vector(&mut rng, EXTENT),
                vel: vector(&mut rng, 5.0),
                health: rng.u16(0..=100),
                team: rng.u8(0..=3),
                name: format!("unit-{index}"),
                target: rng.bool().then(|| (index + rng.usize(1..size)) % size),
                inventory: (0..rng.usize(0..=7)).map(|_| rng.u16(0..500)).collect(),
            })
            .collect();
        let order = (0..size).collect();
        Self { units, order, rng }
    }

    /// A tenth of the units move, and a hundredth lose one health.
    pub fn tick(&mut self) -> Changes {
        self.tick_moving(self.units.len() / 10)
    }

    /// `count` units move, and a tenth as many lose one health.
    pub fn tick_moving(&mut self, count: usize) -> Changes {
        let moved = self.pick(count);
        let mut hurt = self.pick(count / 10);
        // A write that changes nothing would cost only the libraries that do not compare.
        hurt.retain(|&index| self.units[index].health > 0);
        for &index in &moved {
            let unit = &mut self.units[index];
            advance(&mut unit.pos, unit.vel);
        }
        for &index in &hurt {
            self.units[index].health -= 1;
        }
        Changes { moved, hurt }
    }

    /// A hundredth of the units despawn, and as many just like them spawn.
    pub fn churn(&mut self) -> Churn {
        let mut reborn = self.pick(self.units.len() / 100);
        reborn.sort_unstable();
        let hunts = |&index: &usize| {
            self.units[index]
                .target
                .is_some_and(|it| reborn.binary_search(&it).is_ok())
        };
        let hunters = (0..self.units.len()).filter(hunts).collect();
        Churn { reborn, hunters }
    }

    /// `count` different indices, in no order.
    fn pick(&mut self, count: usize) -> Vec<usize> {
        for place in 0..count {
            let other = self.rng.usize(place..self.order.len());
            self.order.swap(place, other);
        }
        self.order[..count].to_vec()
    }
}

/// Drawn in double precision, so that every bit of each float is random and none packs for free.
fn vector(rng: &mut Rng, extent: f64) -> [f32; 3] {
    [(); 3].map(|()| ((rng.f64() * 2.0 - 1.0) * extent) as f32)
}
