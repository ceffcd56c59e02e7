//! The recent values of one field of one object.

use std::{collections::VecDeque, time::Duration};

use super::blend::BlendFn;
use crate::ids::GameTime;

/// When ticks stop coming, what was moving goes on for this long.
const COAST: Duration = Duration::from_millis(250);
/// Two samples that are closer than this say too little of a speed to coast on.
const MIN_COAST_BASE: Duration = Duration::from_millis(1);

struct Sample<F> {
    time: GameTime,
    value: F,
    /// The value jumped here, so nothing lies between this and the one before.
    is_cut: bool,
}

/// Never empty. A value that stays the same adds nothing.
pub(super) struct Track<F> {
    /// It is not seen before this.
    born: GameTime,
    samples: VecDeque<Sample<F>>,
    /// Whether it changed in the newest tick, and so may be moving on.
    pub(super) is_moving: bool,
}

impl<F: Clone + PartialEq> Track<F> {
    pub(super) fn new(born: GameTime, time: GameTime, value: F) -> Self {
        Self {
            born,
            samples: [Sample {
                time,
                value,
                is_cut: true,
            }]
            .into(),
            is_moving: false,
        }
    }

    fn last(&self) -> &Sample<F> {
        self.samples.back().expect("a track is never empty")
    }

    pub(super) fn last_value(&self) -> &F {
        &self.last().value
    }

    pub(super) fn is_coasting_at(&self, time: GameTime) -> bool {
        self.is_moving && time > self.last().time
    }

    /// Pins what is seen at `time`, so that the next sample is blended from there.
    pub(super) fn pin(&mut self, time: GameTime, blend: BlendFn<F>) {
        if time > self.last().time
            && let Some(value) = self.at(time, blend)
        {
            self.samples.push_back(Sample {
                time,
                value,
                is_cut: false,
            });
        }
    }

    /// It takes the place of any that is no earlier.
    pub(super) fn push(&mut self, time: GameTime, value: F, mut is_cut: bool) {
        while let Some(replaced) = self.samples.pop_back_if(|it| it.time >= time) {
            is_cut |= replaced.is_cut;
        }
        self.samples.push_back(Sample {
            time,
            value,
            is_cut,
        });
    }

    pub(super) fn forget_before(&mut self, time: GameTime) {
        while self.samples.get(1).is_some_and(|next| next.time <= time) {
            self.samples.pop_front();
        }
    }

    pub(super) fn at(&self, time: GameTime, blend: BlendFn<F>) -> Option<F> {
        if time < self.born {
            return None;
        }
        let next = self.samples.partition_point(|it| it.time < time);
        let is_past_the_end = next == self.samples.len();
        let index = next.min(self.samples.len() - 1);
        let (to, from) = (&self.samples[index], &self.samples[index.saturating_sub(1)]);
        let span = to.time - from.time;
        let holds = is_past_the_end && (!self.is_moving || span < MIN_COAST_BASE);
        if holds || to.is_cut || span.is_zero() || to.time == time || from.value == to.value {
            return Some(to.value.clone());
        }
        let t = (time.min(to.time + COAST) - from.time).div_duration_f32(span);
        Some(blend(from.value.clone(), to.value.clone(), t))
    }
}
