//! A difference between what was drawn and what should have been, which is let go gradually.

use std::time::Duration;

use super::blend::{BlendFn, shift};
use crate::ids::LocalTime;

const SPAN: Duration = Duration::from_millis(200);

pub(super) struct Fade<F> {
    pub(super) found_at: LocalTime,
    pub(super) wrong: F,
    pub(super) right: F,
}

impl<F: Clone + PartialEq> Fade<F> {
    pub(super) fn is_over(&self, now: LocalTime) -> bool {
        now - self.found_at >= SPAN || self.wrong == self.right
    }

    /// Adds what is left of the difference to `value`.
    pub(super) fn apply(&self, value: F, now: LocalTime, blend: BlendFn<F>) -> F {
        if self.is_over(now) {
            return value;
        }
        let t = (now - self.found_at).div_duration_f32(SPAN);
        let left = blend(self.wrong.clone(), self.right.clone(), t);
        shift(value, left, self.right.clone(), blend)
    }
}
