//! One field of one of this player's own objects, on its way to where the newest step has put it.

use std::time::Duration;

use super::blend::BlendFn;
use crate::ids::LocalTime;

/// How long a correction takes to be seen in full.
const FADE: Duration = Duration::from_millis(200);

pub(super) struct Glide<F> {
    from: (LocalTime, F),
    to: (LocalTime, F),
    error: Option<Error<F>>,
}

/// What was being drawn, and what should have been.
struct Error<F> {
    found_at: LocalTime,
    wrong: F,
    right: F,
}

/// `value + (plus - minus)`, for a type that can only be blended: the fourth corner of a parallelogram.
fn shift<F>(value: F, plus: F, minus: F, blend: BlendFn<F>) -> F {
    blend(minus, blend(value, plus, 0.5), 2.0)
}

impl<F: Clone + PartialEq> Glide<F> {
    pub(super) fn resting(now: LocalTime, value: F) -> Self {
        Self {
            from: (now, value.clone()),
            to: (now, value),
            error: None,
        }
    }

    /// Sets off from where it is now.
    pub(super) fn head_for(
        &mut self,
        value: F,
        now: LocalTime,
        arrival: LocalTime,
        blend: BlendFn<F>,
    ) {
        self.from = (now, self.on_course(now, blend));
        self.to = (arrival, value);
    }

    /// Moves the whole course so that it ends at `value`. What is drawn does not move at once.
    pub(super) fn correct(&mut self, value: F, now: LocalTime, blend: BlendFn<F>) {
        if value == self.to.1 {
            return;
        }
        let wrong = self.at(now, blend);
        let old_end = std::mem::replace(&mut self.to.1, value.clone());
        self.from.1 = if self.from.1 == old_end {
            value
        } else {
            shift(self.from.1.clone(), value, old_end, blend)
        };
        self.error = Some(Error {
            found_at: now,
            wrong,
            right: self.on_course(now, blend),
        });
    }

    fn on_course(&self, now: LocalTime, blend: BlendFn<F>) -> F {
        let ((start, from), (arrival, to)) = (&self.from, &self.to);
        if now >= *arrival || from == to {
            return to.clone();
        }
        blend(
            from.clone(),
            to.clone(),
            (now - *start).div_duration_f32(*arrival - *start),
        )
    }

    pub(super) fn at(&self, now: LocalTime, blend: BlendFn<F>) -> F {
        let value = self.on_course(now, blend);
        let Some(Error {
            found_at,
            wrong,
            right,
        }) = self.error.as_ref().filter(|it| now - it.found_at < FADE)
        else {
            return value;
        };
        let left = blend(
            wrong.clone(),
            right.clone(),
            (now - *found_at).div_duration_f32(FADE),
        );
        shift(value, left, right.clone(), blend)
    }
}
