//! The recent values of one field of one object.

use std::{collections::VecDeque, time::Duration};

use super::blend::BlendFn;
use crate::ids::GameTime;

/// When ticks stop coming, what was moving goes on for this long.
const COAST: Duration = Duration::from_millis(250);
/// A speed is judged over no less than this, or uneven ticks would make it wild.
const MIN_COAST_BASE: Duration = Duration::from_millis(16);

const LONGEST_WAIT: Duration = Duration::from_secs(1);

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
    /// If it moved in the newest tick, how long that took, and from where.
    course: Option<(Duration, F)>,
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
            course: None,
        }
    }

    fn last(&self) -> &Sample<F> {
        self.samples.back().expect("a track is never empty")
    }

    pub(super) fn last_value(&self) -> &F {
        &self.last().value
    }

    fn is_coasting_at(&self, time: GameTime) -> bool {
        self.course.is_some() && time > self.last().time
    }

    pub(super) fn ends_in_cut(&self) -> bool {
        self.last().is_cut
    }

    /// When it came to its last value, but no longer before `time` than a thinned view leaves anything waiting.
    pub(super) fn waiting_since(&self, time: GameTime) -> GameTime {
        self.last()
            .time
            .max(GameTime::default() + time.as_duration().saturating_sub(LONGEST_WAIT))
            .min(time)
    }

    /// Whether it was moving, and news of it could still be waiting for bandwidth at `time`.
    pub(super) fn may_be_waiting(&self, time: GameTime) -> bool {
        self.course.as_ref().is_some_and(|(span, _)| {
            time - self.last().time < (*span * 2).clamp(COAST, LONGEST_WAIT)
        })
    }

    /// Moves it to `value` over `start..end`. What has been drawn, up to `drawn`, stays as it was.
    pub(super) fn move_to(
        &mut self,
        value: F,
        (start, end): (GameTime, GameTime),
        drawn: GameTime,
        blend: BlendFn<F>,
    ) {
        let course = ((end - start).max(MIN_COAST_BASE), self.last_value().clone());
        let bend = if drawn < end { start.max(drawn) } else { start };
        if bend > self.last().time {
            self.pin(bend, blend);
        }
        self.push(end, value, false);
        self.course = Some(course).filter(|_| !self.ends_in_cut());
    }

    /// Has it at `value` from the next frame on, since the rest of its tick is live by then.
    pub(super) fn jump_to(
        &mut self,
        value: F,
        (start, end): (GameTime, GameTime),
        drawn: GameTime,
        blend: BlendFn<F>,
    ) {
        self.pin(if drawn < end { drawn } else { start }, blend);
        self.push(end, value, true);
        self.course = None;
    }

    /// It did not move in the tick that was `made` then. If it was guessed to have, it comes back.
    pub(super) fn stop(&mut self, made: GameTime, drawn: GameTime, blend: BlendFn<F>) {
        if self.is_coasting_at(drawn) && drawn < made {
            let rest = self.last_value().clone();
            self.pin(drawn, blend);
            self.push(made, rest, false);
        }
        self.course = None;
    }

    /// Pins what is seen at `time`, so that the next sample is blended from there.
    fn pin(&mut self, time: GameTime, blend: BlendFn<F>) {
        if let Some(value) = self.at(time, blend) {
            self.push(time, value, false);
        }
    }

    /// It takes the place of any that is no earlier.
    fn push(&mut self, time: GameTime, value: F, mut is_cut: bool) {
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
        let Some(to) = self.samples.get(next) else {
            let last = self.last();
            let Some((span, from)) = &self.course else {
                return Some(last.value.clone());
            };
            let t = 1.0 + (time - last.time).min(COAST).div_duration_f32(*span);
            return Some(blend(from.clone(), last.value.clone(), t));
        };
        let from = &self.samples[next.saturating_sub(1)];
        if to.is_cut || to.time == time || from.value == to.value {
            return Some(to.value.clone());
        }
        let t = (time - from.time).div_duration_f32(to.time - from.time);
        Some(blend(from.value.clone(), to.value.clone(), t))
    }
}
